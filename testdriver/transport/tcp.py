"""TCP connections as Channels. A message is what one read gave, and an empty one ends that direction."""

import asyncio
import itertools
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from testdriver.core.errors import UserError
from testdriver.transport.channel import ABNORMAL_CLOSURE, CannotConnect, ChannelClosed
from testdriver.transport.system import system

LOOPBACK = "127.0.0.1"
_READ_BYTES = 1 << 16
_CONNECT_SECONDS = 10
# Below those that systems hand out by themselves, since any new socket could get one of those before the program does.
_PORTS = range(20_000, 32_768)
_port_turns = itertools.count(int.from_bytes(os.urandom(2)))


class TcpChannel:
    """A Channel that also has `read`, `peek`, `unread` and `write`, for the protocols that run on it."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader = reader
        self.writer = writer
        self._unread = b""
        self._has_read_all = False
        self._has_written_all = asyncio.Event()
        self._closed: ChannelClosed | None = None

    async def read(self) -> bytes:
        """The next bytes, or none at the end of the input. Raises ChannelClosed."""
        data, self._unread = self._unread, b""
        try:
            data = data or await self.reader.read(_READ_BYTES)
        except OSError:
            raise ChannelClosed from None
        if self._closed:
            raise self._closed
        return data

    async def peek(self) -> bytes:
        """Like `read`, but the bytes are still there for the next one."""
        data = await self.read()
        self.unread(data)
        return data

    def unread(self, data: bytes) -> None:
        """Puts bytes back for the next read."""
        self._unread = data + self._unread

    def write(self, data: bytes) -> None:
        """Sends without waiting for room, and does nothing if the connection is gone."""
        if not self.writer.is_closing():
            self.writer.write(data)

    async def send(self, message: str | bytes) -> None:
        assert isinstance(message, bytes)
        try:
            if self._closed or self.writer.is_closing():
                raise BrokenPipeError
            if message:
                self.writer.write(message)
                await self.writer.drain()
            else:
                self._has_written_all.set()
                self.writer.write_eof()
        except OSError:
            await self.close(ABNORMAL_CLOSURE)
            raise ChannelClosed from None

    async def receive(self) -> bytes:
        if self._has_read_all:
            await self._has_written_all.wait()
            raise self._closed or ChannelClosed(1000)
        data = await self.read()
        self._has_read_all = not data
        return data

    async def close(self, code: int = 1000, reason: str = "") -> None:
        """Code 1006 resets the connection."""
        self._closed = self._closed or ChannelClosed(code, reason)
        self._has_written_all.set()
        if self.writer.is_closing():
            return
        if code == ABNORMAL_CLOSURE:
            # macOS refuses the option once the other side has reset the connection.
            with suppress(OSError):
                self.writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, system.NO_LINGER)
            self.writer.transport.abort()
        self.writer.close()


@asynccontextmanager
async def listen(handler: Callable[[TcpChannel], Awaitable[None]], bound: socket.socket) -> AsyncIterator[int]:
    """Runs `handler` for each connection to the socket, and gives its port. The handler may let ChannelClosed out.

    Leaving cancels the handlers, and raises the first other exception of one.
    """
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

    port = bound.getsockname()[1]
    server = await asyncio.start_server(accept, sock=bound)
    try:
        yield port
    finally:
        server.close()
        for task in handlers:
            task.cancel()
        await asyncio.gather(*handlers, return_exceptions=True)
    if errors:
        raise errors[0]


async def connect(host: str, port: int, uses_tls: bool = False) -> TcpChannel:
    try:
        opening = asyncio.open_connection(host, port, ssl=uses_tls or None)
        return TcpChannel(*await asyncio.wait_for(opening, _CONNECT_SECONDS))
    except (OSError, UnicodeError) as error:
        raise CannotConnect(f"{host} port {port}", str(error) or "timed out") from None


async def accepts_connections(port: int, host: str = LOOPBACK) -> bool:
    try:
        await (await connect(host, port)).close()
    except CannotConnect:
        return False
    return True


def free_port() -> int:
    """One for another program to listen on. It is not that of an earlier call, which may not be in use yet."""
    for _ in _PORTS:
        port = _PORTS[next(_port_turns) % len(_PORTS)]
        with suppress(OSError), socket.create_server((LOOPBACK, port)):
            return port
    raise UserError(f"no port from {_PORTS[0]} to {_PORTS[-1]} is free")
