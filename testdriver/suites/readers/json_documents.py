"""Reads JSON and JSON Lines. Numbers keep their spelling, and an object that had a key twice is a `WithRepeat`."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.exactjson import MAX_NESTING, loads_as_written
from testdriver.files.reading import parse_json, read_bytes, read_text
from testdriver.suites.edits import Change
from testdriver.suites.native import numbered_lines
from testdriver.suites.readers.base import Document, Reader
from testdriver.suites.repeated_keys import DECODER_NOTING_REPEATS, may_repeat_keys, members_of
from testdriver.suites.table import SuiteTable

_ITEMS_AT_ONCE = 256
# Between the values of a sequence. RFC 7464 puts U+001E before each.
_NEXT_VALUE = re.compile(r"[^ \t\r\n\x1e]")


def loads_noting_repeats(text: bytes) -> Any:
    value = loads_as_written(text)
    return DECODER_NOTING_REPEATS.decode(text.decode()) if may_repeat_keys(text, value) else value


def json_values(text: str) -> Iterator[tuple[int, Any]]:
    """Each of any number of values in a text, after the line on which it starts. Raises ValueError."""
    line, start, end = 1, 0, 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = DECODER_NOTING_REPEATS.raw_decode(text, start)
        except RecursionError:
            raise ValueError(f"nested more than {MAX_NESTING} levels deep") from None
        # Otherwise a mistake such as 007 would be read as three values.
        if text[end - 1 : end].isalnum() and (text[end : end + 1].isalnum() or text.startswith("-", end)):
            raise json.JSONDecodeError("Extra data", text, end)
        yield line, value


def decode_json(text: bytes, path: Path, first_line: int = 1) -> Any:
    return parse_json(text, path, first_line, loads_noting_repeats)


class LongList:
    """A JSON list whose items are decoded a few at a time, since as objects they take many times their size.

    `listed` is its part of the `whole` text of the file.
    """

    def __init__(self, listed: bytes | msgspec.Raw, whole: bytes, path: Path) -> None:
        self._items = msgspec.json.decode(listed, type=list[msgspec.Raw])
        self._whole, self._path = whole, path

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._parts())

    def _parts(self) -> Iterator[list[Any]]:
        for start in range(0, len(self._items), _ITEMS_AT_ONCE):
            try:
                yield loads_noting_repeats(b"[%b]" % b",".join(self._items[start : start + _ITEMS_AT_ONCE]))
            except ValueError:
                # Only the whole file tells the line.
                decode_json(self._whole, self._path)
                raise


def _with_long_list(text: bytes, name: str, path: Path) -> dict[str, Any]:
    """An object whose member `name` is a LongList. Raises ValueError or KeyError if the text is not plainly that."""
    members = members_of(text)
    records = LongList(members.pop(name), text, path)
    return {key: loads_noting_repeats(bytes(member)) for key, member in members.items()} | {name: records}


def _without_comments(text: bytes, marks: Sequence[str]) -> bytes:
    """Each comment ends with its line, but for one that starts with `/*`. The lines keep their numbers."""
    comments = (rb"/\*[\s\S]*?\*/" if mark == "/*" else re.escape(mark.encode()) + b".*" for mark in marks)
    token = b"|".join([rb'("[^"\\\n]*(?:\\.[^"\\\n]*)*")', *comments])
    return re.sub(token, lambda found: found[1] or b" " + b"\n" * found[0].count(b"\n"), text)


def _documents(text: bytes) -> list[Document]:
    try:
        return [(None, loads_noting_repeats(text))]
    except json.JSONDecodeError:
        if not (documents := list[Document](json_values(text.decode()))):
            raise
        return documents


class _JsonReader(Reader):
    def rewritten(self, path: Path, table: SuiteTable, changes: Sequence[Change]) -> str:
        from testdriver.suites.json_text import with_changes

        return with_changes(read_text(path, newline="", encoding=table.encoding), changes)


class Json(_JsonReader):
    """Reads a file of one value, or of several in a row."""

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        text, first_step = read_bytes(path, table.encoding), table.records.partition(".")[0]
        if table.comment:
            text = _without_comments(text, table.comment)
        document: Any
        try:
            if first_step and not text[:4096].lstrip().startswith(b"["):
                document = _with_long_list(text, first_step, path)
            else:
                document = LongList(text, text, path)
        except (ValueError, KeyError, RecursionError):
            yield from parse_json(text, path, decode=_documents)
        else:
            yield None, document


class JsonLines(_JsonReader):
    has_record_in_each_document = True

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        return ((number, decode_json(line, path, number)) for number, line in numbered_lines(path, table.encoding))
