"""A hit is one thing that a fault did. It names its message by content, so that another run can find it."""

import re
import string
from typing import Any, Literal

import msgspec
import xxhash

from testdriver.core.errors import DataError
from testdriver.core.text import shorten
from testdriver.faults.modes import Mode
from testdriver.record.reader import Record

# `in` is from the peer (a client or an executor) and `out` is to it. `open` stands for the connection itself.
Direction = Literal["in", "out", "open"]

_PREVIEW_CHARACTERS = 160
_COMPARED_CHARACTERS, _COMPARED_WORDS = 1024, 64
_COUNTED_KEYS = 1_000_000
_SEPARATORS = bytes(set(string.punctuation.encode()) - set(b"-_.:"))
_SEPARATORS_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_DIGIT = re.compile(rb"\d")


class Hit(msgspec.Struct, frozen=True):
    """The message is the `occurrence`-th with this `key` in its direction.

    `seconds` is what remained of the burst. A cut names the last message that got through before it,
    and `seconds` is the time since that one. `link` is usually named after the peer, such as `client 0`. That of a
    `[links.NAME]` table `is_named_after_server`, such as `db 0`, so what comes in from the client goes to `db 0`.
    """

    link: str
    at: float
    direction: Direction
    mode: Mode
    message: str
    key: str
    occurrence: int
    seconds: float
    is_named_after_server: bool = False

    def as_note(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)

    def __str__(self) -> str:
        comes_from_link = self.direction == ("out" if self.is_named_after_server else "in")
        way = f"{'from' if comes_from_link else 'to'} {self.link}: {self.message}"
        if self.mode is Mode.DROP:
            return f"dropped a message {way}"
        if self.mode.holds:
            return f"held a message for {1000 * self.seconds:.0f} ms {way}"
        if self.direction == "open":
            return f"{self.mode} of {self.link} before any message"
        return f"{self.mode} after a message {way}"


def hits_of(record: Record) -> list[Hit]:
    try:
        return msgspec.convert(record.notes("fault"), list[Hit])
    except msgspec.ValidationError as error:
        raise DataError(record.folder, f"the record's list of faults is damaged ({error})") from None


def preview(message: str | bytes) -> str:
    """The start of a message, as one line of text. Bytes that are no text are written as `\\xff`."""
    if isinstance(message, bytes):
        text = message[: 4 * _PREVIEW_CHARACTERS].decode(errors="backslashreplace")
        shown = _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text[:_PREVIEW_CHARACTERS])
        return shown + "…" if len(text) > _PREVIEW_CHARACTERS else shown or "(empty)"
    return shorten(message, _PREVIEW_CHARACTERS)


def content_key(message: str | bytes) -> str:
    """Leaves out decimals, and long words with a digit: times, UUIDs and tokens differ from run to run."""
    start = message[:_COMPARED_CHARACTERS]
    data = start.encode(errors="surrogatepass") if isinstance(start, str) else start
    words = data.translate(_SEPARATORS_TO_SPACES).split(maxsplit=_COMPARED_WORDS)[:_COMPARED_WORDS]
    stable = [w for w in words if w.isalpha() or (len(w) < 8 and b"." not in w) or not _DIGIT.search(w)]
    return xxhash.xxh3_64_hexdigest(b" ".join(stable))


class Occurrences:
    """Counts equal messages over all links of a run, since clients do not always connect in one order."""

    def __init__(self) -> None:
        self._counts: dict[tuple[Direction, str], int] = {}

    def count(self, direction: Direction, key: str) -> int:
        if len(self._counts) >= _COUNTED_KEYS:
            # A proxy may run for days. A replay starts afresh at the same point.
            self._counts.clear()
        number = self._counts[direction, key] = self._counts.get((direction, key), 0) + 1
        return number
