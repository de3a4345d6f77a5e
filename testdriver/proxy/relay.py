"""Relays WebSocket messages, HTTP requests or TCP bytes between clients and one server."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from http import HTTPStatus

from testdriver.proxy.target import Target, forwarded_headers
from testdriver.transport import tcp, websocket
from testdriver.transport.channel import Channel, ChannelClosed
from testdriver.transport.server_policy import Refusal, ServerPolicy
from testdriver.transport.websocket import ABNORMAL_CLOSURE, CannotConnect, Handshake, Listening, WebSocketChannel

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
    """A proxy for `target`. `wrap` goes around each client's connection, and `warn` hears of those that fail."""

    def __init__(
        self, target: Target, policy: ServerPolicy, wrap: Callable[[Channel], Channel], warn: Callable[[str], None]
    ) -> None:
        self._target = target
        self._policy = policy
        self._wrap = wrap
        self._warn = warn

    def listen(self) -> AbstractAsyncContextManager[Listening]:
        if self._target.kind == "http":
            from testdriver.transport.http_proxy import http_proxy

            return http_proxy(self._policy, self._target.url.geturl(), self._wrap)
        if self._target.kind == "tcp":
            return tcp.listen(self._relay_bytes, self._policy)
        return websocket.listen(self._relay_messages, self._policy, negotiate=self._dial, on_refusal=self._warn)

    async def _relay_bytes(self, client: tcp.TcpChannel) -> None:
        assert self._target.url.hostname and self._target.url.port
        try:
            server = await tcp.connect(self._target.url.hostname, self._target.url.port)
        except CannotConnect as error:
            self._warn(str(error))
            await client.close(ABNORMAL_CLOSURE)
        else:
            await relay(self._wrap(client), server)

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
        await relay(self._wrap(client), server)
