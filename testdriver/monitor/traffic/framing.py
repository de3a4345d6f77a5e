"""Cuts a stream of XML into messages, wherever its bytes were split. It does no I/O.

Messages are `<message>` elements and SOAP envelopes. One root element may enclose them all, and need never close. An
XML parser would give up at the first error, so the framer finds the ends of messages itself and parses them apart.

The quick way takes all of the buffer up to the last closing tag of a message, and parses it in one call. If that
fails, or gives anything but messages, the slow way goes through the buffer tag by tag. It has two states:

- Between messages, it drops text, comments and other tags until a message opens.
- In a message, it counts the tags of that name until the message closes, and then parses it.

A message that is too long or never closes is reported as broken. The scan then goes on just after its `<`, so the
sound messages that seemed to be inside it are still found.
"""

import re
from collections.abc import Callable, Iterator

from lxml import etree

from testdriver.core.doubts import Doubt
from testdriver.core.possessive import any_number_of
from testdriver.files.xml import MAX_DEPTH, TOO_DEEP, safe_parser, syntax_problem
from testdriver.monitor.spelling import is_slip
from testdriver.monitor.traffic.messages import Batch, Broken, from_soap
from testdriver.monitor.xmlfile import MAX_MESSAGE_BYTES, NO_DOCTYPE, TOO_LARGE, local_name

_ATTRIBUTES = any_number_of(r"""[^<>"']++|"[^"<]*+"|'[^'<]*+'""")
_TAG = re.compile(rf"""<(/?)([^\s<>/"'=]*+){_ATTRIBUTES}(>?)""".encode())
_SPANS = ((b"<!--", b"-->"), (b"<![CDATA[", b"]]>"), (b"<?", b"?>"))
_NAMESPACE = re.compile(rb"""\s(xmlns(?::[^\s=]+)?)\s*=\s*(?:"[^"]*"|'[^']*')""")
_ENDS = (b"</message>", b"Envelope>")
# Our own streams mark a message that could not be read with <broken>.
_FRAMED = (b"message", b"Envelope", b"broken")
_HEADER = re.compile(rb"\s(?:name|source|destination|direction)\s*=")
_MOST_WARNINGS = 10


class XmlFramer:
    """Frames the source called `source`. `tell` takes a doubt, or the text of a warning."""

    def __init__(self, source: str, tell: Callable[[Doubt | str], None]) -> None:
        self._source, self._tell = source, tell
        self._has_doubted = False
        self._parser = safe_parser()
        self._buffer = bytearray()
        self._line, self._offset = 1, 0
        self._declaration, self._namespaces = b"", dict[bytes, bytes]()
        self._may_be_root = True
        self._skipped = {b"stat"}
        # While the buffer starts with an unfinished message: its tag, how far it has been scanned,
        # and where the elements of that name start that are still open.
        self._tag = b""
        self._scanned = 0
        self._open: list[int] = []
        # Searching again for each end that is missing would take quadratic time.
        self._never_closed: set[int] = set()
        self._missing_closings: set[bytes] = set()
        # The tag of a message that was given up, whose remains are passed over in silence.
        self._abandoned = b""

    def feed(self, data: bytes, last: bool = False) -> Iterator[Batch]:
        self._buffer += data
        self._missing_closings.clear()
        may_hurry = True
        while self._buffer:
            if may_hurry and not self._tag and not self._may_be_root:
                may_hurry = False
                if whole := self._take_whole_messages():
                    yield whole
            size = len(self._buffer)
            if batch := self._scan_message(last) if self._tag else self._scan_between(last):
                yield batch
            if len(self._buffer) == size and not (self._tag and self._scanned == 0):
                return
        if last and self._may_be_root:
            self._tell(Doubt(self._source, "no <message>, SOAP envelope or JSON line was found"))

    def _drop(self, size: int) -> None:
        self._line += self._buffer.count(b"\n", 0, size)
        self._offset += size
        del self._buffer[:size]

    def _parse(self, size: int) -> etree._Element:
        opening = b"%b<stream%b>" % (self._declaration, b"".join(self._namespaces.values()))
        return etree.fromstring(b"".join((opening, self._buffer[:size], b"</stream>")), self._parser)

    def _take_whole_messages(self) -> Batch:
        size = max((at + len(end) for end in _ENDS if (at := self._buffer.rfind(end)) >= 0), default=0)
        if not 0 < size <= MAX_MESSAGE_BYTES or self._abandoned:
            return []
        try:
            stream = self._parse(size)
            messages = list(stream.iterchildren("{*}message"))
            if len(messages) != len(stream):
                framed = stream.iterchildren("{*}message", "{*}Envelope")
                messages = [each if local_name(each) == "message" else from_soap(each) for each in framed]
        except (etree.XMLSyntaxError, ValueError):
            return []
        if len(messages) != len(stream):
            return []
        self._drop(size)
        return messages

    def _markup_end(self, at: int) -> tuple[int, re.Match[bytes] | None]:
        """Return where the markup at `at` ends, or -1 if it is not all there yet. For a tag, also return its match."""
        for opening, closing in _SPANS:
            if self._buffer.startswith(opening, at) and closing not in self._missing_closings:
                end = self._buffer.find(closing, at + len(opening))
                return -1 if end < 0 else end + len(closing), None
        tag = _TAG.match(self._buffer, at)
        assert tag
        # A malformed tag ends where the next starts. The parser says what is wrong with it.
        return tag.end() if tag[3] or self._buffer.find(b"<", tag.end()) >= 0 else -1, tag

    def _scan_between(self, last: bool) -> Batch:
        if (start := self._buffer.find(b"<")) != 0:
            self._drop(len(self._buffer) if start < 0 else start)
            return []
        end, tag = self._markup_end(0)
        line = self._line
        if end < 0:
            if not last and len(self._buffer) <= MAX_MESSAGE_BYTES:
                return []
            self._missing_closings.update(closing for opening, closing in _SPANS if self._buffer.startswith(opening))
            self._drop(1)
            return Broken("the stream ends inside a tag or comment" if last else TOO_LARGE, line)
        markup = bytes(self._buffer[:end])
        closes, name = (bool(tag[1]), bytes(tag[2])) if tag else (False, b"")
        is_framed = name.rpartition(b":")[2] in _FRAMED
        if is_framed and not closes:
            self._tag, self._open, self._scanned, self._abandoned, self._may_be_root = name, [], 0, b"", False
            return self._abandon("it is never closed") if self._offset in self._never_closed else []
        self._drop(end)
        if self._abandoned:
            self._abandoned = b"" if closes and name == self._abandoned else self._abandoned
        elif is_framed:
            return Broken(f"</{name.decode(errors='replace')}> closes nothing: a start tag is missing", line)
        elif name == b"!DOCTYPE":
            return Broken(NO_DOCTYPE, line)
        elif markup.startswith(b"<?xml ") and self._may_be_root:
            self._declaration = markup
        elif name and not closes:
            self._pass_over(name, markup, line)
        return []

    def _pass_over(self, name: bytes, markup: bytes, line: int) -> None:
        """Skip the start tag of an element that is no message. One that looks like a message gets a doubt."""
        is_root, self._may_be_root = self._may_be_root, False
        shown, place = name[:40].decode(errors="replace"), f"{self._source}:{line}"
        problem = f"<{shown}> is not a message, and is skipped"
        is_misspelt = shown.lower() != "messages" and (is_slip("message", shown) or is_slip("Envelope", shown))
        if not self._has_doubted and (is_misspelt or (not is_root and _HEADER.search(markup))):
            self._has_doubted = True
            self._tell(Doubt(place, problem, "Name it <message>, or take it out of the stream."))
        elif not is_root and name not in self._skipped and len(self._skipped) <= _MOST_WARNINGS:
            self._tell(f"{place}: {problem}")
        if is_root:
            self._namespaces = {found[1]: found[0] for found in _NAMESPACE.finditer(markup)}
        if len(self._skipped) <= _MOST_WARNINGS:
            self._skipped.add(name)

    def _scan_message(self, last: bool) -> Batch:
        interesting = re.compile(rb"<[!?]|</?%b(?![\w.:-])" % re.escape(self._tag))
        while found := interesting.search(self._buffer, self._scanned):
            end, tag = self._markup_end(found.start())
            if end < 0:
                break
            self._scanned = end
            if tag and tag[2] == self._tag and not tag[0].endswith(b"/>"):
                if tag[1]:
                    self._open.pop()
                else:
                    self._open.append(found.start())
            if not self._open:
                return self._take_message(end)
            if len(self._open) > MAX_DEPTH:
                return self._abandon(f"{TOO_DEEP}, or is never closed", end // 2)
        else:
            self._scanned = max(self._scanned, len(self._buffer) - len(self._tag) - 2)
        if len(self._buffer) > MAX_MESSAGE_BYTES:
            return self._abandon(f"{TOO_LARGE}, or is never closed", self._scanned // 2)
        return self._abandon("it is never closed", self._scanned) if last else []

    def _abandon(self, problem: str, reach: int = 0) -> Broken:
        """Give up the current message, and go on just after its start, since the messages that follow may be sound.

        Other messages that opened before the offset `reach` and are still open are given up with it.
        """
        if reach:
            self._never_closed = {self._offset + start for start in self._open if start < reach}
        broken = Broken(problem, self._line)
        self._abandoned, self._tag = self._tag, b""
        self._drop(1)
        return broken

    def _take_message(self, size: int) -> Batch:
        line, kind, self._tag = self._line, self._tag.rpartition(b":")[2], b""
        try:
            if size > MAX_MESSAGE_BYTES:
                return Broken(TOO_LARGE, line)
            element = self._parse(size)[0]
            if kind == b"broken":
                return Broken(element.text or "", line)
            return [from_soap(element) if kind == b"Envelope" else element]
        except etree.XMLSyntaxError as error:
            return Broken(syntax_problem(error), line + max(error.lineno or 1, 1) - 1)
        except ValueError as error:
            return Broken(str(error), line)
        finally:
            self._drop(size)
