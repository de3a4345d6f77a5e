"""Guesses how to read a file whose suffix does not say: the keys of its table that come before those for fields."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from testdriver.files.reading import open_data
from testdriver.suites.archives import ARCHIVES, txtar_members
from testdriver.suites.declared.usual_names import is_usual_for_expectation, is_usual_for_input
from testdriver.suites.readers.formats import READERS, format_of

_PEEK_BYTES = 1 << 16
_COMMENT_MARKS = ("#", "//")
_SEPARATORS = ("\t", ";", ",", "|", " ")
_NAME = re.compile(r'\s*"?[^\W\d][\w ./-]*"?\s*')


def _head(path: Path) -> bytes:
    with open_data(path) as file:
        head = file.read(_PEEK_BYTES)
    return head if len(head) < _PEEK_BYTES else head.rpartition(b"\n")[0] or head


def format_by_content(path: Path) -> str | None:
    head = _head(path).lstrip()
    if re.match(rb"<=+>", head):
        return "hrx"
    if len(txtar_members(head)) > 2:
        return "txtar"
    if re.match(rb'\{\s*"|\[\s*[\[{"]', head):
        return "json"
    return "xml" if head.startswith(b"<?xml") else None


def _starts_with_header(rows: list[list[str]]) -> bool:
    """A header is made of names, one of which is a usual one for an input or an expectation."""
    names = [cell.strip(' "') for cell in rows[0]]
    is_usual = any(is_usual_for_expectation(name) or is_usual_for_input(name) for name in names)
    return is_usual and all(map(_NAME.fullmatch, filter(None, names)))


def _table_layout(path: Path, is_known_table: bool) -> dict[str, Any] | None:
    """The keys for a table whose rows all have as many cells, or None if the file is none."""
    lines = [line for line in _head(path).decode(errors="replace").splitlines() if line.strip()]
    marks = [mark for mark in _COMMENT_MARKS if any(re.match(rf"{mark}(\s|{mark}|$)", line) for line in lines)]
    for mark in marks:
        lines = [kept for line in lines if (kept := re.sub(rf"(^|\s){mark}.*", "", line).strip())]
    if is_known_table and not marks:
        return {}
    for separator in _SEPARATORS:
        rows = [re.sub(r'"[^"]*"', "q", line).split(separator) for line in lines]
        if len(rows) > 1 and any(any(row[1:]) for row in rows) and len(set(map(len, rows))) == 1:
            keys: dict[str, Any] = {"separator": separator}
            if not _starts_with_header([line.split(separator) for line in lines[:1]]):
                keys["header"] = False
            return keys | ({"comment": marks if len(marks) > 1 else marks[0]} if marks else {})
    return {} if is_known_table else None


def how_to_read(path: Path) -> dict[str, Any] | None:
    """The keys that make a reader take the file. None if it is in no format that can be told."""
    if (suffix := format_of(path)) in ("csv", "tsv"):
        return _table_layout(path, is_known_table=True)
    if suffix in READERS or suffix in ARCHIVES:
        return {}
    return {"format": name} if (name := format_by_content(path)) else _table_layout(path, is_known_table=False)


def type_of_named_files(field: str, records: Sequence[dict[str, Any]], folders: Collection[Path]) -> str | None:
    """The type for a field that names a file in each of its first records."""
    names = [record[field] for record in records if field in record][:20]

    def is_file(name: Any) -> bool:
        return isinstance(name, str) and any(os.path.isfile(folder / name) for folder in folders)  # noqa: PTH113

    if not (names and all(map(is_file, names))):
        return None
    return "json-file" if all(name.endswith((".json", ".jsonld")) for name in names) else "file"
