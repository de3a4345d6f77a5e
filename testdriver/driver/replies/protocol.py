"""The executor protocol: bytes in, typed messages out, with no I/O.

Lines end at `\\n` only, since replies may hold a raw U+2028 or U+0085.
"""

import codecs
import json
import re
from typing import Any

from msgspec import Struct

from testdriver.core.exactjson import MAX_NESTING, STRICT_DECODER, loads, too_deep
from testdriver.core.replies import Reply, looks_like_reply
from testdriver.core.text import shorten, show_value

VERSION = b"#VERSION\n"
EXIT = b"#EXIT\n"
RESET = b"#RESET\n"
MAX_LINE_BYTES = 32 << 20
_KEPT_CHARACTERS = 2000
# Codes for a terminal, such as the `ESC[0m` that Maven prints before a program's own output.
_TERMINAL_CODE = r"\x1b\[[0-?]*[ -/]*[@-~]"
_CODES_AT_START = re.compile(rf"(?:\s*{_TERMINAL_CODE})+".encode())
_CODES_AT_END = re.compile(rf"(?:{_TERMINAL_CODE}\s*){{1,20}}$".encode())
_NUMBERS_AS_TEXT = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
_BAD_NUMBER = (
    "the reply holds NaN, an infinity, a number beyond the range of a double, or an integer of over 4,300 digits"
)
_NOT_SPACE = re.compile(r"\S")
_LEVEL_KEYS = ("level", "levelname", "severity", "log.level", "@level")
_LEVELS = ("trace", "debug", "info", "notice", "warn", "warning", "error", "critical", "fatal", "panic")


class Diagnostic(Struct, frozen=True):
    """A `#` or `!` line, or any other output that is not a reply."""

    text: str


class Unreadable(Struct, frozen=True):
    """A reply that cannot be trusted."""

    label: Any
    problem: str


Message = Reply | Diagnostic | Unreadable


def label_in(reply: Reply | Unreadable) -> str | None:
    """The label that a reply names. Some executors give a label of digits back as a number."""
    label = reply.label if isinstance(reply, Unreadable) else reply.get("label")
    return str(label) if type(label) in (str, int) else None


def is_log_entry(message: Reply) -> bool:
    """Whether a JSON object names a log level, or has a `msg`, as the entries of logging libraries do."""
    return "msg" in message or any(str(message[key]).lower() in _LEVELS for key in _LEVEL_KEYS if key in message)


def is_echo(message: Reply, request: bytes) -> bool:
    """Whether `message` only repeats the request, or a part of it that answers nothing."""
    sent = loads(request)
    return bool(
        message == sent or (len(message) > 1 and not looks_like_reply(message) and message.items() <= sent.items())
    )


def _trim(line: bytes) -> bytes:
    if codes := _CODES_AT_START.match(line):
        line = line[codes.end() :]
    return _CODES_AT_END.sub(b"", line).strip()


class LineSplitter:
    """Cuts output into lines, without the space, carriage returns and terminal codes at their ends."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self._size = 0

    @property
    def overflowed(self) -> bool:
        return self._size > MAX_LINE_BYTES

    def feed(self, data: bytes) -> list[bytes]:
        end = data.rfind(b"\n")
        if end < 0 or self.overflowed:
            self._parts.append(data)
            self._size += len(data)
            return []
        whole = b"".join([*self._parts, data[:end]])
        self._parts, self._size = [data[end + 1 :]], len(data) - end - 1
        lines = whole.split(b"\n")
        if b"\x1b" in whole:
            return list(map(_trim, lines))
        if b"\r" in whole or b"\n " in whole or whole.startswith(b" "):
            return [line.strip() for line in lines]
        return lines

    def unfinished(self) -> bytes:
        return _trim(b"".join(self._parts))

    def take_finished_object(self) -> list[bytes]:
        """For executors that leave out the newline: the unfinished line, if it is whole JSON objects."""
        if self._size and self._parts[-1].endswith((b"}", b"m")) and _objects(_decode(self.unfinished())):
            return self.feed(b"\n")
        return []


def _decode(line: bytes) -> str:
    return line.removeprefix(codecs.BOM_UTF8).decode(errors="replace").strip()


def _objects(text: str) -> list[Any]:
    """The objects on a line, which some executors glue together; none if anything else is on it."""
    found, start = [], 0
    while text.startswith("{", start):
        try:
            value, end = STRICT_DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            break
        found.append(value)
        following = _NOT_SPACE.search(text, end)
        start = following.start() if following else len(text)
    return found if start == len(text) else []


def _is_reply(message: Reply) -> bool:
    if "label" in message:
        return looks_like_reply(message) or not is_log_entry(message)
    return looks_like_reply(message) and not is_log_entry(message)


def _with_bad_number(text: str) -> list[Message]:
    """A labelled reply that would be JSON but for a number, such as NaN or one of 5,000 digits. Otherwise nothing."""
    if not text.startswith('{"'):
        return []
    try:
        message = _NUMBERS_AS_TEXT.decode(text)
    except (ValueError, RecursionError):
        return []
    if "label" not in message or not looks_like_reply(message):
        return []
    return [Unreadable(message["label"], _BAD_NUMBER)]


def parse_line(line: bytes) -> list[Message]:
    if line.startswith(b"{") and len(line) < 2 * MAX_NESTING:
        try:
            message = loads(line)
            if "label" in message and looks_like_reply(message):
                return [message]
        except ValueError:
            pass
    text = _decode(line)
    if not text:
        return []
    replies = list(filter(_is_reply, _objects(text)))
    if not replies:
        return _with_bad_number(text) or [Diagnostic(shorten(text, _KEPT_CHARACTERS))]
    try:
        line.decode()
    except UnicodeDecodeError as error:
        problem = f"the reply is not valid UTF-8 (byte 0x{line[error.start]:02X} at position {error.start})"
        return [Unreadable(reply.get("label"), problem) for reply in replies]
    deep = f"the reply is nested more than {MAX_NESTING} levels deep"
    may_be_deep = line.count(b"[") + line.count(b"{") > MAX_NESTING
    return [Unreadable(r.get("label"), deep) if may_be_deep and too_deep(r) else r for r in replies]


def parse_version(output: bytes) -> dict[str, Any] | None:
    """The first object that starts a line. It may lack a newline, or span several lines."""
    text = _decode(output)
    objects = []
    for start in list(re.finditer(rf"^(?:[ \t\r]|{_TERMINAL_CODE})*(?=\{{)", text, re.MULTILINE))[:100]:
        try:
            objects.append(STRICT_DECODER.raw_decode(text, start.end())[0])
        except (ValueError, RecursionError):
            continue
    usable = [found for found in objects if not looks_like_reply(found) and not too_deep(found)]
    usable = [found for found in usable if "platform" in found or not is_log_entry(found)]
    return max(usable, key=lambda found: "platform" in found, default=None)


_ESCAPE = re.compile(rb"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....")


def _unescape(match: re.Match[bytes]) -> bytes:
    character: str = json.loads(b'"%b"' % match[0])
    stays_escaped = character < "\xa0" or character in "\u2028\u2029" or "\ud800" <= character <= "\udfff"
    return match[0] if stays_escaped else character.encode()


def as_raw_utf8(requests: bytes) -> bytes:
    """Controls, line separators and lone surrogates stay escaped: raw, they break executors' readers."""
    return _ESCAPE.sub(_unescape, requests)


def reply_text(reply: Reply | Unreadable) -> str:
    return reply.problem if isinstance(reply, Unreadable) else show_value(reply)
