"""One of DDT's JSON files, whose long list is read a piece at a time.

A first pass cuts the list after a `},`. A piece counts only if it parses as whole entries, which proves that the cut
was between two of them. All that lies outside the pieces is then parsed as one small document.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import msgspec

from testdriver.core.block import BLOCK_TESTS
from testdriver.core.errors import DataError
from testdriver.core.exactjson import loads_as_written
from testdriver.files.reading import open_data, parse_json, read_bytes
from testdriver.suites.repeated_keys import may_repeat_keys, members_of, refuse_repeats, repeats_in

_PIECE_BYTES = 1 << 19
_CUTS_TRIED = 16
_check_syntax = msgspec.json.Decoder(msgspec.Raw).decode
_decode_entries = msgspec.json.Decoder(list[msgspec.Raw]).decode

# Entries as a JSON list; or decoded already, in a file that only the lenient parser reads.
Piece = bytes | list[Any]


def _whole_entries(text: bytes) -> int:
    """The length of a start of `text` that is whole entries of a list and is followed by a comma; or 0."""
    end = len(text)
    for _ in range(_CUTS_TRIED):
        end = text.rfind(b"},", 0, end) + 1
        if not end:
            break
        try:
            _check_syntax(b"[%b]" % text[:end])
            return end
        except ValueError:
            continue
    return 0


class Document:
    """`header` has the members other than the list `list_key`."""

    def __init__(self, path: Path, list_key: str) -> None:
        self._path = path
        self._list_key = list_key
        self._pieces: list[tuple[int, int]] = []
        self._last_entries: list[Any] = []
        self.header: dict[str, Any] = {}
        try:
            with open_data(path) as file:
                self._skim(file)
        except (ValueError, LookupError, RecursionError):
            self._pieces = []
            self._read_whole()

    def _skim(self, file: IO[bytes]) -> None:
        offset = file.tell()
        opening = re.search(rb'"%b"\s*:\s*\[' % self._list_key.encode(), file.read(_PIECE_BYTES))
        if not opening:
            raise LookupError(self._list_key)
        head, start = opening.string[: opening.end()], offset + opening.end()
        while file.seek(start) and len(text := file.read(_PIECE_BYTES)) == _PIECE_BYTES:
            if not (size := _whole_entries(text)):
                break
            self._pieces.append((start, size))
            start += size + 1
        # It stands for the pieces, and shows that they were in the right list.
        marker = b'"%b"' % os.urandom(8).hex().encode()
        file.seek(start)
        members = members_of(b"%b%b,%b" % (head, marker, file.read()))
        first, *self._last_entries = _decode_entries(members.pop(self._list_key))
        if bytes(first) != marker:
            raise LookupError(self._list_key)
        self.header = {key: msgspec.json.decode(value) for key, value in members.items()}

    def _read_whole(self) -> None:
        data = read_bytes(self._path)
        try:
            members = members_of(data)
            self._last_entries = _decode_entries(members.pop(self._list_key))
            self.header = {key: msgspec.json.decode(value) for key, value in members.items()}
        except (ValueError, KeyError, RecursionError):
            whole = parse_json(data, self._path)
            refuse_repeats(data, self._path)
            if not isinstance(whole, dict) or not isinstance(whole.get(self._list_key), list):
                raise DataError(self._path, f"expected a JSON object with a list named '{self._list_key}'") from None
            self._last_entries, self.header = whole.pop(self._list_key), whole

    def pieces(self) -> Iterator[Piece]:
        """The list's entries, some thousands at a time, for `decode`."""
        with open_data(self._path) as file:
            for start, size in self._pieces:
                file.seek(start)
                yield b"[%b]" % file.read(size)
        for start in range(0, len(self._last_entries), BLOCK_TESTS):
            entries = self._last_entries[start : start + BLOCK_TESTS]
            yield b"[%b]" % b",".join(entries) if isinstance(entries[0], msgspec.Raw) else entries

    def decode(self, piece: Piece) -> list[Any]:
        if isinstance(piece, list):
            return piece
        try:
            entries: list[Any] = loads_as_written(piece)
        except (ValueError, RecursionError) as error:
            parse_json(read_bytes(self._path), self._path)
            raise DataError(self._path, f"invalid JSON: {error}") from None
        if may_repeat_keys(piece, entries) and any(repeats_in(piece)):
            # Only the whole file tells the line.
            refuse_repeats(read_bytes(self._path), self._path)
        return entries
