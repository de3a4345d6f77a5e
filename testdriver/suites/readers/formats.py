"""The table of readers, and those for JSON and TOML. Each is named by the usual suffix of its files."""

import datetime
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.core.exactjson import loads_as_written
from testdriver.core.plugins import Table
from testdriver.files.reading import parse_json, parse_toml, read_bytes, read_json, read_text
from testdriver.suites.misspelling import repeated_keys
from testdriver.suites.native import numbered_lines
from testdriver.suites.readers.base import Document, Reader
from testdriver.suites.suite import digest_of
from testdriver.suites.table import SuiteTable


def decode_json(data: bytes, path: Path, first_line: int = 1) -> Any:
    return parse_json(data, path, first_line, loads_as_written)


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


class Json(Reader):
    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        data, first_step = read_bytes(path), table.records.partition(".")[0]
        document: Any
        try:
            if first_step and not data[:4096].lstrip().startswith(b"["):
                members = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
                records = LongList(members.pop(first_step), path)
                document = {name: loads_as_written(member) for name, member in members.items()} | {first_step: records}
            else:
                document = LongList(data, path)
        except (ValueError, KeyError, RecursionError):
            document = decode_json(data, path)
        yield None, document

    def repeated_keys(self, path: Path) -> Iterator[str]:
        return (f"{path}: {problem}" for problem in repeated_keys(read_bytes(path)))


class JsonLines(Reader):
    has_record_in_each_document = True

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        return ((number, decode_json(line, path, number)) for number, line in numbered_lines(path))

    def repeated_keys(self, path: Path) -> Iterator[str]:
        for number, line in numbered_lines(path):
            yield from (f"{path}:{number}: {problem}" for problem in repeated_keys(line))


class Toml(Reader):
    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        yield None, from_toml(parse_toml(read_text(path), path), path)


READERS = Table(
    "testdriver.readers",
    Reader,
    {
        "json": f"{__name__}:Json",
        **dict.fromkeys(("jsonl", "ndjson"), f"{__name__}:JsonLines"),
        **dict.fromkeys(("yaml", "yml"), f"{__package__}.yaml_documents:Yaml"),
        "toml": f"{__name__}:Toml",
        "csv": f"{__package__}.spreadsheet:Csv",
        "tsv": f"{__package__}.spreadsheet:Tsv",
    },
)


def format_of(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def reader_for(path: Path, table: SuiteTable) -> Reader:
    if (name := table.format or format_of(path)) in READERS:
        return READERS[name]()
    problem = f"there is no format '{name}'" if table.format else "its name does not tell its format"
    raise DataError(path, problem, hint=f"Set `format` in the suite's table to one of {', '.join(READERS.names())}.")


def plugin_digest(reader: type[Reader]) -> bytes:
    """Empty for a reader of ours, which the version of testdriver stands for."""
    file = getattr(sys.modules[reader.__module__], "__file__", None)
    return digest_of([Path(file)]).encode() if file and not reader.__module__.startswith("testdriver.") else b""


def documents_of(path: Path, table: SuiteTable, doubts: list[Doubt]) -> Iterator[Document]:
    """Adds what the reader doubts to `doubts`."""
    try:
        for found in reader_for(path, table).read(path, table):
            if isinstance(found, Doubt):
                doubts.append(found)
            else:
                yield found
    except ValueError as error:
        raise DataError(path, str(error)) from None
