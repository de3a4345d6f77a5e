"""Guesses how to read a file whose suffix does not say: the keys of its table that come before those for fields."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from testdriver.files.reading import open_data
from testdriver.suites.archives import txtar_members
from testdriver.suites.declared.guessing import is_usual_for_expectation, is_usual_for_input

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


def table_layout(path: Path, is_known_table: bool) -> dict[str, Any] | None:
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


def guess_case(names: Iterable[str]) -> dict[str, str] | None:
    """One of `cases` for a tree that has these files. Tests are folders, or else files that differ in their suffix."""
    paths = list(map(PurePosixPath, names))
    for parts, glob, beside in (
        (Counter(path.name for path in paths), "**/", ""),
        (Counter(path.suffix for path in paths if path.suffix), "**/*", "{stem}"),
    ):
        words = {part: PurePosixPath(part.lstrip(".")).stem for part, _ in parts.most_common()}
        expect = next((part for part, word in words.items() if is_usual_for_expectation(word)), None)
        reject = next((part for part, word in words.items() if word in ("error", "err")), None)
        others = [part for part in words if part not in (expect, reject)]
        if expect and others:
            given = next((part for part in others if is_usual_for_input(words[part])), others[0])
            return {"input": glob + given, "expect": beside + expect} | ({"reject": beside + reject} if reject else {})
    return None


def type_of_named_files(field: str, records: Sequence[dict[str, Any]], folder: Path) -> str | None:
    """The type for a field that names a file in each of its first records."""
    names = [record[field] for record in records if field in record][:20]
    if not (names and all(isinstance(name, str) and os.path.isfile(folder / name) for name in names)):  # noqa: PTH113
        return None
    return "json-file" if all(".json" in name for name in names) else "file"
