"""TCP connections as Channels. A message is what one read gave, and an empty one ends that direction."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from testdriver.transport.channel import ChannelClosed
from testdriver.transport.server_policy import ServerPolicy
from testdriver.transport.system import system
from testdriver.transport.websocket import ABNORMAL_CLOSURE, CannotConnect, Listening

_READ_BYTES = 1 << 16
_CONNECT_SECONDS = 10


class TcpChannel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._has_read_all = False
        self._has_written_all = asyncio.Event()
        self._closed: ChannelClosed | None = None

    async def send(self, message: str | bytes) -> None:
        assert isinstance(message, bytes)
        try:
            if self._closed or self._writer.is_closing():
                raise BrokenPipeError
            if message:
                self._writer.write(message)
                await self._writer.drain()
            else:
                self._has_written_all.set()
                self._writer.write_eof()
        except OSError:
            await self.close(ABNORMAL_CLOSURE)
            raise ChannelClosed from None

    async def receive(self) -> bytes:
        if self._has_read_all:
            await self._has_written_all.wait()
            raise self._closed or ChannelClosed(1000)
        try:
            data = await self._reader.read(_READ_BYTES)
        except OSError:
            raise ChannelClosed from None
        if self._closed:
            raise self._closed
        self._has_read_all = not data
        return data

    async def close(self, code: int = 1000, reason: str = "") -> None:
        """Code 1006 resets the connection."""
        self._closed = self._closed or ChannelClosed(code, reason)
        self._has_written_all.set()
        if self._writer.is_closing():
            return
        if code == ABNORMAL_CLOSURE:
            # macOS refuses the option once the other side has reset the connection.
            with suppress(OSError):
                self._writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, system.NO_LINGER)
            self._writer.transport.abort()
        self._writer.close()


@asynccontextmanager
async def listen(handler: Callable[[TcpChannel], Awaitable[None]], policy: ServerPolicy) -> AsyncIterator[Listening]:
    """Like websocket.listen, but bytes have no origin or token to check."""
    handlers: set[asyncio.Task[None]] = set()
    errors: list[Exception] = []

    async def handle(channel: TcpChannel) -> None:
        try:
            with suppress(ChannelClosed):
                await handler(channel)
        except Exception as error:
            errors.append(error)
        finally:
            await channel.close()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(handle(TcpChannel(reader, writer)))
        handlers.add(task)
        task.add_done_callback(handlers.discard)

    bound = policy.bind()
    port = bound.getsockname()[1]
    server = await asyncio.start_server(accept, sock=bound)
    try:
        yield Listening(port, policy.url(port, "tcp"))
    finally:
        server.close()
        for task in handlers:
            task.cancel()
        await asyncio.gather(*handlers, return_exceptions=True)
    if errors:
        raise errors[0]


async def connect(host: str, port: int) -> TcpChannel:
    try:
        return TcpChannel(*await asyncio.wait_for(asyncio.open_connection(host, port), _CONNECT_SECONDS))
    except (OSError, UnicodeError) as error:
        raise CannotConnect(f"{host} port {port}", str(error) or "timed out") from None
