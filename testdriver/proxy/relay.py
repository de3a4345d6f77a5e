"""Relays WebSocket messages, HTTP requests or TCP bytes between clients and one server."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import replace
from functools import partial
from http import HTTPStatus

from testdriver.proxy.link import ProxiedLink
from testdriver.proxy.target import Target, forwarded_headers
from testdriver.transport import tcp, websocket
from testdriver.transport.channel import Channel, ChannelClosed
from testdriver.transport.server_policy import Refusal
from testdriver.transport.websocket import (
    ABNORMAL_CLOSURE,
    CannotConnect,
    Handshake,
    Listening,
    Upgrade,
    WebSocketChannel,
)

# A client that is not there by then has failed its handshake.
_UNCLAIMED_SECONDS = 10
_GOING_AWAY = 1001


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
        await server.close(_GOING_AWAY)


class Proxy:
    """The proxy of a link, whose server is at `target`. `warn` hears of the connections that fail."""

    def __init__(self, target: Target, link: ProxiedLink, warn: Callable[[str], None]) -> None:
        self._target = target
        self._link = link
        self._policy = link.plan.policy
        self._warn = warn

    def listen(self) -> AbstractAsyncContextManager[Listening]:
        return tcp.listen(self._relay_bytes, self._policy) if self._target.kind == "tcp" else self._listen_for_web()

    @asynccontextmanager
    async def _listen_for_web(self) -> AsyncIterator[Listening]:
        """One port for HTTP and WebSockets."""
        from testdriver.transport.http_proxy import HttpProxy

        is_websocket = self._target.kind == "ws"
        wrap = partial(self._link.connection, is_http=True)
        http = HttpProxy(self._policy, self._target.http_url, wrap, expects_websockets=is_websocket)

        def accept(transport: asyncio.Transport, upgrade: Upgrade) -> object:
            reader = http.accept(transport, upgrade)
            if self._link.state.is_cut:
                transport.abort()
            return reader

        async with websocket.listen(
            self._relay_messages, self._policy, negotiate=self._dial, on_refusal=self._warn, divert=accept
        ) as listening:
            try:
                yield listening if is_websocket else replace(listening, url=listening.address.replace("ws", "http", 1))
            finally:
                await http.close()

    async def _relay(self, client: Channel, server: Channel) -> None:
        try:
            with self._link.connection(client, server) as ends:
                await relay(*ends)
        except ChannelClosed:
            await asyncio.gather(client.close(ABNORMAL_CLOSURE), server.close(ABNORMAL_CLOSURE))

    async def _relay_bytes(self, client: tcp.TcpChannel) -> None:
        if self._link.state.is_cut:
            await client.close(ABNORMAL_CLOSURE)
            return
        assert self._target.url.hostname and self._target.url.port
        try:
            server = await tcp.connect(self._target.url.hostname, self._target.url.port)
        except CannotConnect as error:
            self._warn(str(error))
            await client.close(ABNORMAL_CLOSURE)
        else:
            await self._relay(client, server)

    async def _dial(self, handshake: Handshake) -> str | None:
        """The server is asked first, since its choice of subprotocol is part of our answer."""
        try:
            server = await websocket.connect(
                self._target.url_for(handshake.path),
                subprotocols=handshake.subprotocols,
                headers=forwarded_headers(handshake.headers, self._policy.token),
                max_message_bytes=self._policy.max_message_bytes,
            )
        except CannotConnect as error:
            statuses = (status for status in HTTPStatus if status == error.status and status >= 400)
            problem = str(error).partition(": ")[2]
            raise Refusal(
                next(statuses, HTTPStatus.BAD_GATEWAY), f"cannot connect to {self._target}: {problem}"
            ) from None
        expiry = asyncio.get_running_loop().call_later(
            _UNCLAIMED_SECONDS, lambda: asyncio.create_task(server.close(ABNORMAL_CLOSURE))
        )
        handshake.state = server, expiry
        return server.subprotocol

    async def _relay_messages(self, client: WebSocketChannel) -> None:
        server, expiry = client.handshake.state
        expiry.cancel()
        await self._relay(client, server)
