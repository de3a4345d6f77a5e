"""Reads a stream of XML or of JSON lines into messages. Its first character tells which of the two it is."""

from collections.abc import Callable, Iterator

from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.monitor.traffic.framing import XmlFramer
from testdriver.monitor.traffic.messages import Batch, Broken, first_byte, from_json_line
from testdriver.monitor.xmlfile import MAX_MESSAGE_BYTES, TOO_LARGE


class _JsonLines:
    """Cuts a stream into lines. The rest of a line that is too long is skipped."""

    def __init__(self) -> None:
        self._rest = b""
        self._line = 0
        self._is_skipping = False

    def feed(self, data: bytes, last: bool = False) -> Iterator[Batch]:
        *lines, self._rest = (self._rest + data + (b"\n" if last else b"")).split(b"\n")
        for line in lines:
            self._line += 1
            if self._is_skipping:
                self._is_skipping = False
            elif len(line) > MAX_MESSAGE_BYTES:
                yield Broken(TOO_LARGE, self._line)
            elif first_byte(line):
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
    """Reads the source called `name`. `tell` takes a doubt, or the text of a warning."""

    def __init__(self, name: str, tell: Callable[[Doubt | str], None]) -> None:
        self._name = name
        self._tell = tell
        self._start = b""
        self._format: XmlFramer | _JsonLines | None = None

    def feed(self, data: bytes) -> list[Batch]:
        """Return the messages that these bytes complete. No data means the end of the stream."""
        last = not data
        if self._format is None:
            data = self._start = self._start + data
            first = first_byte(data)
            if not (first or last or len(data) > MAX_MESSAGE_BYTES):
                return []
            if first in (b"\xfe", b"\xff"):
                raise DataError(self._name, "the stream is UTF-16", hint="Save it as UTF-8.")
            self._start = b""
            self._format = _JsonLines() if first in (b"{", b"[") else XmlFramer(self._name, self._tell)
        return join_batches(self._format.feed(data, last))


def join_batches(batches: Iterator[Batch]) -> list[Batch]:
    """Join neighbouring lists of messages, because a few long ones are quicker to check."""
    joined: list[Batch] = []
    for batch in batches:
        if joined and isinstance(batch, list) and isinstance(joined[-1], list):
            joined[-1] += batch
        else:
            joined.append(batch)
    return joined
