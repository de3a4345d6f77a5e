"""The link for servers that nobody has named, whose protocol shows only in the first bytes of each connection."""

import asyncio
import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import count

from testdriver.proxy.relay import relay
from testdriver.proxy.switchboard import Route
from testdriver.transport.channel import Channel, ChannelInfo, ChannelWrapper
from testdriver.transport.http_proxy import Upstream, is_handshake, serve_http
from testdriver.transport.server_policy import ServerPolicy
from testdriver.transport.target import Target
from testdriver.transport.tcp import LOOPBACK, TcpChannel

_REQUEST_LINE = re.compile(rb"GET \S+ HTTP/1\.1\r\n")
_LONGEST_HEAD = 1 << 16


async def _first_words(client: TcpChannel, server: TcpChannel) -> bytes:
    """What the client or the server sent first, since either may begin. The bytes are still there to be read."""
    peeks = [asyncio.create_task(end.peek()) for end in (client, server)]
    try:
        await asyncio.wait(peeks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for peek in peeks:
            peek.cancel()
        ends = await asyncio.gather(*peeks, return_exceptions=True)
    return next((data for data in ends if isinstance(data, bytes)), b"")


async def _asks_for_websocket(client: TcpChannel) -> bool:
    """Looks at the head of the request that the client has begun. A malformed one is the server's to judge."""
    head = b""
    while b"\r\n\r\n" not in head and len(head) < _LONGEST_HEAD and (more := await client.read()):
        head += more
    client.unread(head)
    return is_handshake(head)


class UnnamedLink:
    """Puts `wrappers` around each WebSocket. `warn` hears of the handshakes that fail."""

    def __init__(self, wrappers: Sequence[ChannelWrapper], warn: Callable[[str], None]) -> None:
        self.was_used = False
        self._wrappers = wrappers
        self._warn = warn
        self._numbers = count()

    @property
    def route(self) -> Route:
        """For the WebSockets to any server on this machine."""
        return Route(LOOPBACK, None, self.carry)

    async def carry(self, client: TcpChannel, server: TcpChannel, wraps_streams: bool = False) -> None:
        """What is no WebSocket passes byte for byte, and is wrapped as a stream only with `wraps_streams`."""
        words = await _first_words(client, server)
        if _REQUEST_LINE.match(words) and await _asks_for_websocket(client):
            upstream = Upstream(Target.parse(f"ws://{LOOPBACK}"), ServerPolicy(), self._warn, server)
            await serve_http(client, upstream, lambda *ends: nullcontext(ends), self._relay)
        elif words and wraps_streams:
            await self._relay(client, server, is_stream=True)
        else:
            await relay(client, server)

    async def _relay(self, client: Channel, server: Channel, is_stream: bool = False) -> None:
        self.was_used = True
        info = ChannelInfo("client", next(self._numbers), is_stream=is_stream)
        for wrap in self._wrappers:
            client = wrap(client, info)
        await relay(client, server)
