"""Relays WebSocket messages, HTTP requests or TCP bytes between clients and one server."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

from testdriver.proxy.link import ProxiedLink
from testdriver.transport import tcp
from testdriver.transport.channel import ABNORMAL_CLOSURE, CannotConnect, Channel, ChannelClosed
from testdriver.transport.http_proxy import Upstream, serve_http
from testdriver.transport.target import Target
from testdriver.transport.tcp import TcpChannel


async def _carry(source: Channel, sink: Channel) -> None:
    while True:
        try:
            message = await source.receive()
        except ChannelClosed as closed:
            await sink.close(closed.code, closed.reason)
            return
        try:
            await sink.send(message)
        except ChannelClosed:
            # The other direction delivers the sink's last messages, and then passes on the close.
            continue


async def relay(client: Channel, server: Channel) -> None:
    """Returns once both are closed, each with the code of the one that closed first."""
    directions = [asyncio.create_task(_carry(client, server)), asyncio.create_task(_carry(server, client))]
    try:
        await asyncio.gather(*directions)
    finally:
        for direction in directions:
            direction.cancel()


class Proxy:
    """The proxy of a link, whose server is at `target`. `warn` hears of the connections that fail."""

    def __init__(self, target: Target, link: ProxiedLink, warn: Callable[[str], None]) -> None:
        self.target = target
        self._link = link
        self._policy = link.plan.policy
        self._warn = warn

    @asynccontextmanager
    async def listen(self) -> AsyncIterator[str]:
        """Opens the link's own port, and gives the address to dial. One port carries HTTP and WebSockets."""
        async with tcp.listen(self.carry, self._policy.bind()) as port:
            url = self._policy.url(port, self.target.kind)
            # A client appends its paths to an HTTP address, so the token cannot stand at the end.
            yield url.partition("/?")[0] if self.target.kind == "http" else url

    async def carry(self, client: TcpChannel, opened: TcpChannel | None = None) -> None:
        """Relays one client. If it was led here, its connection to the server is already `opened`."""
        if self._link.turns_away():
            await client.close(ABNORMAL_CLOSURE)
        elif self._link.plan.is_stream:
            await self._carry_bytes(client, opened)
        else:
            wrap = partial(self._link.connection, is_http=True)
            await serve_http(client, Upstream(self.target, self._policy, self._warn, opened), wrap, self._relay)

    async def _carry_bytes(self, client: TcpChannel, opened: TcpChannel | None) -> None:
        try:
            server = opened or await tcp.connect(self.target.host, self.target.port)
        except CannotConnect as error:
            self._warn(str(error))
            await client.close(ABNORMAL_CLOSURE)
            return
        try:
            await self._relay(client, server)
        finally:
            await server.close()

    async def _relay(self, client: Channel, server: Channel) -> None:
        try:
            with self._link.connection(client, server) as ends:
                await relay(*ends)
        except ChannelClosed:
            await asyncio.gather(client.close(ABNORMAL_CLOSURE), server.close(ABNORMAL_CLOSURE))
