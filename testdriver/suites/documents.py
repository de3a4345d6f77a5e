"""Reads a data file of any format as JSON values: its documents. A line of JSONL and a row of CSV are one each."""

import datetime
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.errors import DataError
from testdriver.files.reading import parse_json, parse_toml, read_bytes, read_json, read_text
from testdriver.suites.misspelling import repeated_keys
from testdriver.suites.native import numbered_lines
from testdriver.suites.prepare import decode_test
from testdriver.suites.spreadsheet import read_rows
from testdriver.suites.table import SuiteTable

# Each document, with its line if the file can have several.
Documents = Iterator[tuple[int | None, Any]]


def decode_json(data: bytes, path: Path, first_line: int = 1) -> Any:
    """Long decimals keep their digits."""
    try:
        return decode_test(data)
    except (ValueError, RecursionError):
        return parse_json(data, path, first_line)


def from_toml(value: Any, path: Path) -> Any:
    """A TOML value as JSON has it: dates and times become text."""
    if isinstance(value, dict):
        return {key: from_toml(item, path) for key, item in value.items()}
    if isinstance(value, list):
        return [from_toml(item, path) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise DataError(path, f"JSON has no number {value}; put it in quotes")
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else value


class LongList:
    """A JSON list whose items are decoded one at a time, since as objects they take many times their size."""

    def __init__(self, data: bytes | msgspec.Raw, path: Path) -> None:
        self._items, self._path = msgspec.json.decode(data, type=list[msgspec.Raw]), path

    def __iter__(self) -> Iterator[Any]:
        for item in self._items:
            try:
                yield decode_json(bytes(item), self._path)
            except DataError:
                # The whole file tells the line.
                read_json(self._path)
                raise


def _json(path: Path, table: SuiteTable) -> Documents:
    data, first_step = read_bytes(path), table.records.partition(".")[0]
    document: Any
    try:
        if first_step and not data[:4096].lstrip().startswith(b"["):
            members = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
            records = LongList(members.pop(first_step), path)
            document = {name: decode_test(member) for name, member in members.items()} | {first_step: records}
        else:
            document = LongList(data, path)
    except (ValueError, KeyError, RecursionError):
        document = decode_json(data, path)
    yield None, document


def _json_lines(path: Path, table: SuiteTable) -> Documents:
    return ((number, decode_json(line, path, number)) for number, line in numbered_lines(path))


def _toml(path: Path, table: SuiteTable) -> Documents:
    yield None, from_toml(parse_toml(read_text(path), path), path)


def _yaml(path: Path, table: SuiteTable) -> Documents:
    from testdriver.suites.yaml_documents import read_documents

    return read_documents(path)


READERS: dict[str, Callable[[Path, SuiteTable], Documents]] = {
    ".json": _json,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".yaml": _yaml,
    ".yml": _yaml,
    ".toml": _toml,
    ".csv": read_rows,
    ".tsv": read_rows,
}


def is_json_lines(path: Path) -> bool:
    return READERS.get(path.suffix.lower()) is _json_lines


def repeated_keys_in(path: Path) -> Iterator[str]:
    """A sentence for each key that an object has twice, which only JSON lets through. The last value counts."""
    reader = READERS.get(path.suffix.lower())
    if reader is _json:
        yield from (f"{path}: {problem}" for problem in repeated_keys(read_bytes(path)))
    elif reader is _json_lines:
        for number, line in numbered_lines(path):
            yield from (f"{path}:{number}: {problem}" for problem in repeated_keys(line))


def documents_of(path: Path, table: SuiteTable) -> Documents:
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise DataError(path, "its name does not tell its format", hint=f"Records are read from {', '.join(READERS)}.")
    return reader(path, table)
