"""Bytes in, messages out, for XML and for JSON lines. The first character tells which it is."""

import codecs
from collections.abc import Callable, Iterator

from testdriver.core.errors import DataError
from testdriver.monitor.traffic.framing import XmlFramer
from testdriver.monitor.traffic.messages import Batch, Broken, from_json_line
from testdriver.monitor.xmlfile import MAX_MESSAGE_BYTES, TOO_LARGE


class _JsonLines:
    def __init__(self) -> None:
        self._rest = b""
        self._line = 0
        self._is_skipping = False

    def feed(self, data: bytes, last: bool = False) -> Iterator[Batch]:
        *lines, self._rest = (self._rest + data + b"\n" * last).split(b"\n")
        for line in lines:
            self._line += 1
            if self._is_skipping:
                self._is_skipping = False
            elif len(line) > MAX_MESSAGE_BYTES:
                yield Broken(TOO_LARGE, self._line)
            elif line.strip():
                try:
                    yield [from_json_line(line)]
                except ValueError as error:
                    yield Broken(str(error), self._line)
        if len(self._rest) > MAX_MESSAGE_BYTES and not self._is_skipping:
            self._is_skipping = True
            yield Broken(TOO_LARGE, self._line + 1)
        if self._is_skipping:
            self._rest = b""


class StreamReader:
    def __init__(self, name: str, warn: Callable[[str], None]) -> None:
        self._name = name
        self._warn = warn
        self._start = b""
        self._format: XmlFramer | _JsonLines | None = None

    def feed(self, data: bytes) -> list[Batch]:
        """No data means the end of the stream."""
        last = not data
        if self._format is None:
            data = self._start = self._start + data
            if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise DataError(self._name, "the stream is UTF-16", hint="Save it as UTF-8.")
            first = data.removeprefix(codecs.BOM_UTF8).lstrip()[:1]
            is_too_short = len(data) < len(codecs.BOM_UTF8) and not last
            if is_too_short or (not first and len(data) <= MAX_MESSAGE_BYTES):
                return []
            data, self._start = data.removeprefix(codecs.BOM_UTF8), b""
            self._format = _JsonLines() if first in (b"{", b"[") else XmlFramer(self._warn_at)
        return join_batches(self._format.feed(data, last))

    def _warn_at(self, problem: str, line: int) -> None:
        self._warn(f"{self._name}:{line}: {problem}")


def join_batches(batches: Iterator[Batch]) -> list[Batch]:
    """Fewer and longer, which is quicker to check."""
    joined: list[Batch] = []
    for batch in batches:
        if joined and isinstance(batch, list) and isinstance(joined[-1], list):
            joined[-1] += batch
        else:
            joined.append(batch)
    return joined
