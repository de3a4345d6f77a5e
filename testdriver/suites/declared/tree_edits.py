"""Puts new expectations into the files of a tree."""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from testdriver.core.bytes_form import bytes_in
from testdriver.core.errors import DataError
from testdriver.core.results import MISSING
from testdriver.core.streams import IF_ABSENT, STATUS, WRITTEN
from testdriver.files.reading import read_text
from testdriver.suites.declared.entries import Entry, FilesOfTest
from testdriver.suites.edits import Edits, Wanted, is_same, stored_like
from testdriver.suites.json_text import with_value
from testdriver.suites.table import SuiteTable

_NO_TEXT = "its answer is no text, and only a .json file can hold that"
_SHARED = "a file that it expects is also an input, or is read by another test"
_LINKED_AWAY = "a link leads from its expectation out of the suite's folder"


class _Unwritable(Exception):
    """Holds the reason."""


def _as_bytes(value: Any) -> bytes:
    with suppress(ValueError):
        if isinstance(value, str):
            return value.encode()
    if (data := bytes_in(value)) is not None:
        return data
    raise _Unwritable(_NO_TEXT)


def _as_json(path: Path, wanted: Wanted) -> bytes:
    if wanted.old is not MISSING:
        with suppress(DataError):
            return stored_like(path, with_value(read_text(path, newline=""), wanted.new))
    return json.dumps(wanted.new, ensure_ascii=False, indent=2).encode(errors="backslashreplace") + b"\n"


def _as_status(path: Path, status: int) -> bytes:
    old = path.read_bytes() if path.is_file() else b""
    new, count = re.subn(rb"\d+", b"%d" % status, old)
    return new if count else b"%d\n" % status


def _of_streams(root: Path, files: FilesOfTest, wanted: Wanted) -> Iterator[tuple[str, bytes | None]]:
    for stream, new in wanted.new.items():
        old = wanted.old.get(stream, MISSING)
        if is_same(old, new):
            continue
        if not (name := files.expectations.get(stream)):
            raise _Unwritable(f"its {stream} differs, and no file is named for that")
        if stream == WRITTEN:
            for file in (file for file in old | new if old.get(file) != new.get(file)):
                yield posixpath.join(name, file), _as_bytes(new[file]) if file in new else None
        elif new == IF_ABSENT[stream] and name != files.marker:
            yield name, None
        else:
            yield name, _as_status(root / name, new) if stream == STATUS else _as_bytes(new)


def _contents(root: Path, table: SuiteTable, files: FilesOfTest, wanted: Wanted) -> dict[str, bytes | None]:
    """The new content of each of the test's files that must change. Raises _Unwritable."""
    if files.obstacle:
        raise _Unwritable(files.obstacle)
    if table.streams:
        return dict(_of_streams(root, files, wanted))
    if not (name := files.expectations.get(None)):
        raise _Unwritable("its case has no `expect`")
    is_json = name.lower().endswith(".json") or "expect" in table.column_types
    return {name: _as_json(root / name, wanted) if is_json else _as_bytes(wanted.new)}


def _is_linked_away(real_path: Callable[[str], str], name: str, input_name: str) -> bool:
    """Whether a link leads from the file to a place outside both the tree and the real folder of the test's input."""
    real, folder = real_path(name), posixpath.dirname(input_name)
    if real.startswith(os.path.join(real_path(""), "")):  # noqa: PTH118
        return False
    real_folder = Path(real_path(folder))
    named = os.path.normpath(real_folder / posixpath.relpath(name, folder or "."))
    return real != named and not Path(real).is_relative_to(real_folder)


def tree_edits(
    root: Path, table: SuiteTable, tests: Sequence[tuple[str, Entry]], wanted: Mapping[str, Wanted]
) -> Edits:
    """`tests` are all of the suite's. A file that several of them expect changes only if they all want the same."""
    edits, files_of = Edits(), {label: entry.origin for label, entry in tests}
    changes: dict[str, dict[str, bytes | None]] = {}
    real_path = cache(lambda name: os.path.realpath(os.path.join(root, name)))  # noqa: PTH118 (a Path costs more)
    for label in wanted:
        try:
            contents = _contents(root, table, files_of[label], wanted[label])
            if any(_is_linked_away(real_path, name, files_of[label].inputs[0]) for name in contents):
                raise _Unwritable(_LINKED_AWAY)
            changes[label] = contents
        except _Unwritable as reason:
            edits.refused[label] = str(reason)
    inputs = {real_path(name) for files in files_of.values() for name in files.inputs}
    # For each real file or folder, the tests that expect it, with their own name for it.
    readers: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for label, files in files_of.items():
        for name in files.expectations.values():
            readers[real_path(name)].append((label, name))

    def part(label: str, name: str) -> dict[str, bytes | None]:
        own = changes.get(label, {}).items()
        return {file.removeprefix(name): content for file, content in own if f"{file}/".startswith(f"{name}/")}

    def disputed() -> Iterator[str]:
        for label, contents in changes.items():
            # The others are the files within a `written` folder, which may be links too.
            within = contents.keys() - files_of[label].expectations.values()
            if any((real := real_path(name)) in inputs or real in readers for name in within):
                yield label
        for real, own in readers.items():
            if real in inputs or any(part(*reader) != part(*own[0]) for reader in own[1:]):
                yield from (label for label, name in own if part(label, name))

    # A test that is refused no longer agrees with those that it shares another file with.
    while labels := set(disputed()):
        edits.refuse(labels, _SHARED)
        changes = {label: own for label, own in changes.items() if label not in labels}
    for label, own in changes.items():
        edits.contents |= {root / name: content for name, content in own.items()}
        files = files_of[label]
        edits.files_of[label] = [root / name for name in (*files.inputs, *files.expectations.values(), *own)]
    return edits
