"""A suite that is a tree of files: each input is one file, and its expectation lies beside it."""

import base64
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.text import plural
from testdriver.files.reading import read_bytes, read_text
from testdriver.suites.declared.entries import REJECTED, Entry, Remarks, find_files
from testdriver.suites.readers.formats import decode_json
from testdriver.suites.suite import MAX_TEST_BYTES
from testdriver.suites.table import CaseTable, SuiteTable


def _beside(name: str, template: str) -> str:
    folder, file = posixpath.split(name)
    other = template.replace("{stem}", posixpath.splitext(file)[0]).replace("{name}", file)
    return posixpath.normpath(posixpath.join(folder, other))


def _rejection_file(name: str, case: CaseTable) -> str | None:
    return _beside(name, case.reject) if case.reject and isinstance(case.reject, str) else None


def _expectation_file(root: Path, name: str, case: CaseTable) -> str:
    """The file that says what an input must give. Empty if there is to be none."""
    if (marker := _rejection_file(name, case)) and (root / marker).is_file():
        return marker
    return _beside(name, case.expect) if case.expect else ""


def _listed(root: Path, only: str) -> Iterator[str]:
    for number, line in enumerate(read_text(root / only).split("\n"), 1):
        if (name := line.strip()) and not name.startswith("#"):
            if not (root / name).is_file():
                raise DataError(root / only, f"it lists {name}, and {root} has no such file", number)
            yield posixpath.normpath(name)


def _content(path: Path) -> Any:
    """Every byte of a file: its text, or `{"base64": ...}` if it is not UTF-8."""
    try:
        if path.stat().st_size > MAX_TEST_BYTES:
            raise DataError(path, f"the file is larger than the limit of {MAX_TEST_BYTES >> 20} MiB")
        with path.open("rb", buffering=0) as file:
            data = file.read()
    except OSError as error:
        raise DataError(path, error.strerror or str(error)) from None
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}


class Tree:
    """The tests under `root`. A file that several cases match belongs to the first."""

    def __init__(self, root: Path, table: SuiteTable) -> None:
        from testdriver.suites.declared.tree_index import TreeIndex

        if not root.is_dir():
            raise DataError(root, "no such folder")
        self._root, self._cases, self._warnings = root, table.cases, []
        self._index = TreeIndex(
            (name, number, _expectation_file(root, name, case))
            for number, case in enumerate(table.cases)
            for name in find_files(root, case.input)
        )
        for number, case in enumerate(table.cases):
            if isinstance(case.reject, str) and not any(
                own == number and beside == _rejection_file(name, case) for name, own, beside, _ in self._index
            ):
                raise DataError(root / case.input, f"no input has a file {case.reject} beside it, which `reject` names")
        if table.only:
            unread, example = self._index.keep_only(_listed(root, table.only))
            if unread:
                self._warnings = [f"{table.only} lists {plural(unread, 'file')} that no case takes, such as {example}"]

    def files(self) -> Iterator[str]:
        return self._index.files()

    def mistakes(self) -> Iterator[str]:
        """None are looked for, since a tree's files are inputs, which may be wrong on purpose."""
        return iter(())

    def code_digest(self) -> bytes:
        return b""

    def file_of(self, label: str) -> Path | None:
        return next((self._root / name for name, _, _, own in self._index if own == label), None)

    def _expectation(self, name: str, beside: str, case: CaseTable) -> dict[str, Any]:
        if case.reject is True or beside == _rejection_file(name, case):
            return REJECTED
        if not beside:
            return {}
        path = self._root / beside
        return {"verify": decode_json(read_bytes(path), path) if path.suffix.lower() == ".json" else _content(path)}

    def entries(self, remarks: Remarks) -> Iterator[Entry]:
        remarks.warnings += self._warnings
        for name, number, beside, label in self._index:
            path = self._root / name
            expectation = self._expectation(name, beside, self._cases[number])
            yield Entry(str(path), label, {"input": _content(path)}, expectation)
