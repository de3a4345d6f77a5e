"""Reads JSON and JSON Lines. Numbers keep their spelling, and an object that had a key twice is a `WithRepeat`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.exactjson import loads_as_written
from testdriver.files.reading import parse_json, read_bytes, read_text
from testdriver.suites.edits import Change
from testdriver.suites.native import numbered_lines
from testdriver.suites.readers.base import Document, Reader
from testdriver.suites.repeated_keys import decode_noting_repeats, may_repeat_keys, members_of
from testdriver.suites.table import SuiteTable

_ITEMS_AT_ONCE = 256


def _loads(text: bytes) -> Any:
    value = loads_as_written(text)
    return decode_noting_repeats(text) if may_repeat_keys(text, value) else value


def decode_json(text: bytes, path: Path, first_line: int = 1) -> Any:
    return parse_json(text, path, first_line, _loads)


class LongList:
    """A JSON list whose items are decoded a few at a time, since as objects they take many times their size.

    `listed` is its part of the `whole` text of the file.
    """

    def __init__(self, listed: bytes | msgspec.Raw, whole: bytes, path: Path) -> None:
        self._items = msgspec.json.decode(listed, type=list[msgspec.Raw])
        self._whole, self._path = whole, path

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self._items), _ITEMS_AT_ONCE):
            try:
                yield from _loads(b"[%b]" % b",".join(self._items[start : start + _ITEMS_AT_ONCE]))
            except ValueError:
                # Only the whole file tells the line.
                decode_json(self._whole, self._path)
                raise


def _with_long_list(text: bytes, name: str, path: Path) -> dict[str, Any]:
    """An object whose member `name` is a LongList. Raises ValueError or KeyError if the text is not plainly that."""
    members = members_of(text)
    records = LongList(members.pop(name), text, path)
    return {key: _loads(bytes(member)) for key, member in members.items()} | {name: records}


class _JsonReader(Reader):
    def rewritten(self, path: Path, table: SuiteTable, changes: Sequence[Change]) -> str:
        from testdriver.suites.json_text import with_changes

        return with_changes(read_text(path, newline="", encoding=table.encoding), changes)


class Json(_JsonReader):
    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        text, first_step = read_bytes(path, table.encoding), table.records.partition(".")[0]
        document: Any
        try:
            if first_step and not text[:4096].lstrip().startswith(b"["):
                document = _with_long_list(text, first_step, path)
            else:
                document = LongList(text, text, path)
        except (ValueError, KeyError, RecursionError):
            document = decode_json(text, path)
        yield None, document


class JsonLines(_JsonReader):
    has_record_in_each_document = True

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        return ((number, decode_json(line, path, number)) for number, line in numbered_lines(path, table.encoding))
