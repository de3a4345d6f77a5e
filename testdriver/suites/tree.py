"""A suite that is a tree of files: each input is one file, and its expectation lies beside it."""

import base64
import posixpath
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.text import plural
from testdriver.files.reading import read_bytes, read_text
from testdriver.suites.documents import decode_json
from testdriver.suites.entries import REJECTED, Entry, Remarks, matching_files
from testdriver.suites.suite import MAX_TEST_BYTES
from testdriver.suites.table import CaseTable, SuiteTable


def _without_suffix(name: str) -> str:
    return posixpath.splitext(name)[0]


def _expectation_file(name: str, case: CaseTable) -> str | None:
    if not case.expect:
        return None
    folder, file = posixpath.split(name)
    beside = case.expect.replace("{stem}", _without_suffix(file)).replace("{name}", file)
    return posixpath.normpath(posixpath.join(folder, beside))


def _listed(root: Path, only: str) -> set[str]:
    names = set()
    for number, line in enumerate(read_text(root / only).split("\n"), 1):
        if (name := line.strip()) and not name.startswith("#"):
            if not (root / name).is_file():
                raise DataError(root / only, f"it lists {name}, and {root} has no such file", number)
            names.add(posixpath.normpath(name))
    return names


def _content(path: Path) -> Any:
    """Every byte of a file: its text, or `{"base64": ...}` if it is not UTF-8."""
    try:
        if path.stat().st_size > MAX_TEST_BYTES:
            raise DataError(path, f"the file is larger than the limit of {MAX_TEST_BYTES >> 20} MiB")
        data = path.read_bytes()
    except OSError as error:
        raise DataError(path, error.strerror or str(error)) from None
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}


class Tree:
    """The tests under `root`. A file that several cases match belongs to the first."""

    def __init__(self, root: Path, table: SuiteTable) -> None:
        if not root.is_dir():
            raise DataError(root, "no such folder")
        self._root, self._only = root, table.only
        self._cases: dict[str, CaseTable] = {}
        for case in table.cases:
            for name in matching_files(root, case.input):
                self._cases.setdefault(name, case)
        # `*.json` with `{stem}.out.json` also matches the expectations.
        for name, case in list(self._cases.items()):
            if (beside := _expectation_file(name, case)) and beside != name:
                self._cases.pop(beside, None)
        stems = Counter(map(_without_suffix, self._cases))
        self._shared_stems = {stem for stem, uses in stems.items() if uses > 1}
        self._unread: list[str] = []
        if table.only:
            listed = _listed(root, table.only)
            self._cases = {name: case for name, case in self._cases.items() if name in listed}
            listed.difference_update(self.files())
            self._unread = sorted(listed)

    def files(self) -> Iterator[str]:
        for name, case in self._cases.items():
            yield name
            if beside := _expectation_file(name, case):
                yield beside

    def _label(self, name: str) -> str:
        stem = _without_suffix(name)
        return name if stem in self._shared_stems else stem

    def file_of(self, label: str) -> Path | None:
        return next((self._root / name for name in self._cases if self._label(name) == label), None)

    def _expectation(self, name: str, case: CaseTable) -> dict[str, Any]:
        beside = _expectation_file(name, case)
        if beside is None:
            return REJECTED if case.reject else {}
        path = self._root / beside
        return {"verify": decode_json(read_bytes(path), path) if path.suffix.lower() == ".json" else _content(path)}

    def entries(self, remarks: Remarks) -> Iterator[Entry]:
        if self._unread:
            count = plural(len(self._unread), "file")
            remarks.warnings.append(f"{self._only} lists {count} that no case takes, such as {self._unread[0]}")
        for name, case in self._cases.items():
            path = self._root / name
            yield Entry(str(path), self._label(name), {"input": _content(path)}, self._expectation(name, case))
