"""WebSocket connections as Channels, from either end.

Neither end pings: a peer that is busy with a long test cannot answer, and is not dead.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from websockets import Request, Response, Subprotocol
from websockets.asyncio import client, server
from websockets.asyncio.connection import Connection
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import EXTERNAL_CLOSE_CODES

from testdriver.transport.channel import ABNORMAL_CLOSURE, CannotConnect, ChannelClosed
from testdriver.transport.server_policy import MAX_MESSAGE_BYTES, Refusal, ServerPolicy

_CLOSE_SECONDS = 1.0
_REASON_BYTES = 123

# The library logs a traceback for each stray connection, such as a port check.
_SILENT = logging.Logger("testdriver.websocket", logging.CRITICAL + 1)


@dataclass(frozen=True)
class Handshake:
    """What a client asked for. `path` has its query, less our token."""

    path: str
    headers: list[tuple[str, str]] = field(default_factory=list)
    subprotocols: tuple[str, ...] = ()


class WebSocketChannel:
    def __init__(self, connection: Connection, handshake: Handshake) -> None:
        self._connection = connection
        self.handshake = handshake
        self.subprotocol: str | None = connection.subprotocol

    async def send(self, message: str | bytes) -> None:
        try:
            await self._connection.send(message)
        except ConnectionClosed as closed:
            raise _as_channel_closed(closed) from None

    async def receive(self) -> str | bytes:
        try:
            return await self._connection.recv()
        except ConnectionClosed as closed:
            raise _as_channel_closed(closed) from None

    async def close(self, code: int = 1000, reason: str = "") -> None:
        """Takes any code that a peer can end with: 1006 cuts the connection, and 1005 sends 1000."""
        if code == ABNORMAL_CLOSURE:
            self._connection.transport.abort()
            return
        may_be_sent = code in EXTERNAL_CLOSE_CODES or 3000 <= code < 5000
        fitting = reason.encode(errors="replace")[:_REASON_BYTES].decode(errors="ignore")
        await self._connection.close(code if may_be_sent else 1000, fitting)


def _as_channel_closed(closed: ConnectionClosed) -> ChannelClosed:
    first = closed.sent if closed.rcvd_then_sent is False else closed.rcvd or closed.sent
    return ChannelClosed(int(first.code), first.reason) if first else ChannelClosed()


@dataclass(frozen=True)
class Listening:
    """`url` holds the token, if there is one; `address` is the same without it, for showing."""

    port: int
    url: str

    @property
    def address(self) -> str:
        return self.url.partition("/?")[0]


@asynccontextmanager
async def listen(
    handler: Callable[[WebSocketChannel], Awaitable[None]],
    policy: ServerPolicy,
    *,
    negotiate: Callable[[Handshake], Awaitable[str | None]] | None = None,
    on_refusal: Callable[[str], None] | None = None,
) -> AsyncIterator[Listening]:
    """Runs `handler` for each connection, which is closed when it returns. It may let ChannelClosed out.

    `negotiate` runs before a client is accepted: it returns the subprotocol, or raises Refusal.
    Leaving closes the connections with code 1001, cancels handlers that linger, and raises the first
    other exception of a handler.
    """
    accepted: WeakKeyDictionary[Connection, tuple[Handshake, str | None]] = WeakKeyDictionary()
    handlers: set[asyncio.Task[Any]] = set()
    errors: list[Exception] = []

    async def screen(connection: server.ServerConnection, request: Request) -> Response | None:
        headers = request.headers
        offered = ",".join(headers.get_all("Sec-WebSocket-Protocol")).replace(",", " ").split()
        try:
            path = policy.admit(request.path, headers.get_all)
            handshake = Handshake(path, list(headers.raw_items()), tuple(offered))
            accepted[connection] = handshake, await negotiate(handshake) if negotiate else None
        except Refusal as refusal:
            if on_refusal:
                on_refusal(refusal.text)
            return connection.respond(refusal.status, ascii(refusal.text)[1:-1] + "\n")
        return None

    def chosen_subprotocol(connection: server.ServerConnection, offered: Sequence[Subprotocol]) -> Subprotocol | None:
        return next((name for name in offered if name == accepted[connection][1]), None)

    async def handle(connection: server.ServerConnection) -> None:
        task = asyncio.current_task()
        assert task
        handlers.add(task)
        task.add_done_callback(handlers.discard)
        try:
            with suppress(ChannelClosed):
                await handler(WebSocketChannel(connection, accepted.pop(connection)[0]))
        except Exception as error:
            errors.append(error)
            raise

    bound = policy.bind()
    port = bound.getsockname()[1]
    running = await server.serve(
        handle,
        sock=bound,
        process_request=screen,
        select_subprotocol=chosen_subprotocol,
        compression=None,
        ping_interval=None,
        close_timeout=_CLOSE_SECONDS,
        max_size=policy.max_message_bytes,
        logger=_SILENT,
    )
    try:
        yield Listening(port, policy.url(port))
    finally:
        running.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(running.wait_closed(), 1.5 * _CLOSE_SECONDS)
        for task in handlers:
            task.cancel()
    if errors:
        raise errors[0]


async def connect(url: str) -> WebSocketChannel:
    """Dials directly, whatever proxy the environment names. Raises CannotConnect."""
    try:
        connection = await client.connect(
            url,
            proxy=None,
            compression=None,
            ping_interval=None,
            close_timeout=_CLOSE_SECONDS,
            max_size=MAX_MESSAGE_BYTES,
            logger=_SILENT,
        )
    except InvalidStatus as error:
        status, said = error.response.status_code, bytes(error.response.body[:200]).decode(errors="replace").strip()
        raise CannotConnect(url, f"HTTP {status} {said}".strip(), status) from None
    except (OSError, ValueError, WebSocketException) as error:
        raise CannotConnect(url, str(error) or type(error).__name__) from None
    assert connection.request
    return WebSocketChannel(connection, Handshake(connection.request.path))
