"""Wrappers that report what passes on a link, and change nothing.

A message's direction is as the party that answers sees it: the executor, or the server.
"""

from collections.abc import Callable

from testdriver.core.exactjson import dumps
from testdriver.driver.replies.protocol import LineSplitter, parse_line
from testdriver.monitor.options import PARTIES
from testdriver.monitor.traffic.messages import Broken, first_byte
from testdriver.monitor.watcher import Sighting
from testdriver.monitor.xmlfile import MAX_MESSAGE_BYTES
from testdriver.transport.channel import Channel, ChannelInfo
from testdriver.transport.http_message import HttpMessage
from testdriver.transport.link import Ended, Event, Link, LinkInfo, Output

See = Callable[[Sighting], None]


def _header(name: str, caller: str, answerer: str, is_call: bool, connection: int) -> dict[str, str]:
    source, destination, direction = (caller, answerer, "reception") if is_call else (answerer, caller, "sending")
    header = {"name": name, "source": source, "destination": destination, "direction": direction}
    return header | {"connection": str(connection)}


def _replies_on(line: bytes) -> list[bytes]:
    """Split a line into its replies, since some executors print several without a line break."""
    replies = parse_line(line) if b"}{" in line or b"} {" in line else []
    return [dumps(reply) for reply in replies if isinstance(reply, dict)] if len(replies) > 1 else [line]


class LinkTap:
    """Reports the tests and replies on an executor's link. Those are the lines that start with `{`."""

    def __init__(self, inner: Link, info: LinkInfo, see: See) -> None:
        self._inner, self._see = inner, see
        self._lines = LineSplitter()
        about = {"executor": info.executor, "type": info.type}
        self._test = _header("test", "driver", "executor", True, info.number) | about
        self._reply = _header("reply", "driver", "executor", False, info.number) | about

    def send(self, lines: bytes) -> None:
        if tests := [line for line in lines.split(b"\n") if line.startswith(b"{")]:
            self._see(Sighting(self._test, tests))
        self._inner.send(lines)

    def end_input(self) -> None:
        self._inner.end_input()

    def receive(self, seconds: float) -> list[Event]:
        events = self._inner.receive(seconds)
        lines = [line for event in events if isinstance(event, Output) for line in self._lines.feed(event.data)]
        if not events or isinstance(events[-1], Ended):
            lines += self._lines.take_finished_object()
        objects = (line for line in lines if first_byte(line) == b"{")
        if replies := [reply for line in objects for reply in _replies_on(line)]:
            self._see(Sighting(self._reply, replies))
        return events

    def close(self) -> None:
        self._inner.close()


class ChannelTap:
    """Reports the messages on a client's connection. What it receives comes from the client."""

    def __init__(self, inner: Channel, info: ChannelInfo, parties: tuple[str, str], see: See) -> None:
        self._inner, self._info, self._see = inner, info, see
        # Its name tells one link's messages from another's.
        self._parties = (parties[0], info.link) if info.link and parties == PARTIES else parties

    async def send(self, message: str | bytes) -> None:
        self._report(message, False)
        await self._inner.send(message)

    async def receive(self) -> str | bytes:
        message = await self._inner.receive()
        self._report(message, True)
        return message

    async def close(self, code: int = 1000, reason: str = "") -> None:
        await self._inner.close(code, reason)

    def _report(self, message: str | bytes, is_call: bool) -> None:
        header = _header("request" if is_call else "response", *self._parties, is_call, self._info.number)
        if not isinstance(message, HttpMessage):
            if isinstance(message, str):
                self._see(Sighting(header, [message.encode(errors="backslashreplace")], None, True))
            else:
                self._see(Sighting(header, [message], "application/octet-stream"))
        elif not message.is_ours:
            self._see(_http_sighting(message, header))


def _http_sighting(message: HttpMessage, header: dict[str, str]) -> Sighting:
    path, _, query = message.target.partition("?")
    name = path.strip("/") or "root"
    header |= {"name": f"{name}Response" if message.status else name, "method": message.method, "path": path}
    header |= {"status": str(message.status)} if message.status else {"query": query} if query else {}
    try:
        body: bytes | Broken = message.content(MAX_MESSAGE_BYTES)
    except ValueError as error:
        body = Broken(str(error))
    return Sighting(header, [body], "".join(message.values("content-type")[:1]))
