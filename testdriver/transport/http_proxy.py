"""An HTTP/1.1 reverse proxy. Each client's connection is a Channel of whole requests and responses,
so whatever wraps a WebSocket, faults or an observer, can wrap it too. A request for a WebSocket is handed on.
"""

import asyncio
import zlib
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from http import HTTPStatus
from typing import Any, Self
from urllib.parse import urlsplit

import h11

from testdriver.core.errors import UserError
from testdriver.transport.channel import Channel, ChannelClosed
from testdriver.transport.server_policy import Refusal, ServerPolicy
from testdriver.transport.websocket import Upgrade

Headers = list[tuple[bytes, bytes]]
# Takes the client's and the server's end of a connection, and gives them as they shall be used.
Wrap = Callable[[Channel, Channel], AbstractContextManager[tuple[Channel, Channel]]]

_CONNECT_SECONDS = 10.0
# These describe one hop, or a framing that is gone once the body is whole.
_NOT_PASSED_ON = (b"connection", b"keep-alive", b"proxy-connection", b"te", b"trailer", b"upgrade", b"expect")


class HttpMessage(bytes):
    """A whole body with its head. A response has a `status`, and its request's `method` and `target`.

    `is_ours` marks the proxy's own answer, given when the server gave none.
    """

    method: str
    target: str
    headers: Headers
    status: int | None
    is_ours: bool = False

    @classmethod
    def of(cls, body: bytes, method: str, target: str, headers: Headers, status: int | None = None) -> Self:
        message = cls(body)
        message.method, message.target, message.headers, message.status = method, target, headers, status
        return message

    def values(self, name: str) -> list[str]:
        return [value.decode("latin-1") for key, value in self.headers if key.lower() == name.encode()]

    def content(self, limit: int) -> bytes:
        """Uncompressed, and cut just past `limit`. Raises ValueError."""
        coding = "".join(self.values("content-encoding")).lower()
        if coding in ("", "identity") or not self:
            return bytes(self)
        if coding not in ("gzip", "deflate"):
            raise ValueError(f"its Content-Encoding is {coding[:40]}, and only gzip and deflate are read")
        try:
            return zlib.decompressobj(zlib.MAX_WBITS + 32).decompress(self, limit + 1)
        except zlib.error as error:
            raise ValueError(f"it is not valid {coding}: {error}") from None


def _passed_on(headers: Iterable[tuple[bytes, bytes]], body: bytes) -> Headers:
    kept = [(name, value) for name, value in headers if name.lower() not in _NOT_PASSED_ON]
    if any(name.lower() == b"transfer-encoding" for name, _ in kept):
        kept = [pair for pair in kept if pair[0].lower() not in (b"transfer-encoding", b"content-length")]
        kept.append((b"Content-Length", b"%d" % len(body)))
    return kept


def _own_answer(method: str, target: str, status: int, text: str) -> HttpMessage:
    body = ascii(text)[1:-1].encode() + b"\n"
    headers = [(b"Content-Type", b"text/plain"), (b"Content-Length", b"%d" % len(body)), (b"Connection", b"close")]
    answer = HttpMessage.of(b"" if method == "HEAD" else body, method, target, headers, status)
    answer.is_ours = True
    return answer


class _Peer:
    def __init__(self, role: Any, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, limit: int) -> None:
        self.http = h11.Connection(role)
        self.reader, self.writer = reader, writer
        self._limit = limit

    async def read(self) -> tuple[Any, bytes]:
        """The head and the body. Raises ChannelClosed, Refusal, OSError and h11.RemoteProtocolError."""
        head, body = None, bytearray()
        while not isinstance(event := self.http.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                if self.http.they_are_waiting_for_100_continue:
                    self.writer.write(self.http.send(h11.InformationalResponse(status_code=100, headers=[])))
                self.http.receive_data(await self.reader.read(1 << 16))
            elif isinstance(event, h11.Request | h11.Response):
                head = event
            elif isinstance(event, h11.Data):
                body += event.data
                if len(body) > self._limit:
                    problem = f"the body is larger than {self._limit:,} bytes: see --max-message"
                    raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, problem)
            elif not isinstance(event, h11.InformationalResponse):
                raise ChannelClosed(1000)
        return head, bytes(body)

    async def write(self, head: h11.Request | h11.Response, body: bytes) -> None:
        for event in (head, *([h11.Data(body)] if body else []), h11.EndOfMessage()):
            self.writer.write(self.http.send(event) or b"")
        await self.writer.drain()


def _asks_for_websocket(head: h11.Request) -> bool:
    return any(name == b"upgrade" and value.lower() == b"websocket" for name, value in head.headers)


def _as_bytes(head: h11.Request) -> bytes:
    lines = [b"%s %s HTTP/%s" % (head.method, head.target, head.http_version)]
    return b"\r\n".join([*lines, *(b"%s: %s" % header for header in head.headers.raw_items()), b"", b""])


class _ClientChannel:
    """As a channel it ends when the client asks for a WebSocket. The connection then lives on, under `upgrade`."""

    def __init__(self, peer: _Peer, policy: ServerPolicy, upgrade: Upgrade) -> None:
        self._peer, self._policy, self._upgrade = peer, policy, upgrade
        self._is_upgraded = False
        self._read_ahead: str | bytes | None = None
        self._answered = asyncio.Event()
        self._answered.set()

    async def wait_for_request(self) -> None:
        self._read_ahead = await self.receive()

    async def receive(self) -> str | bytes:
        if (early := self._read_ahead) is not None:
            self._read_ahead = None
            return early
        while not self._answered.is_set():
            # A fault may have swallowed the request, and its client given up.
            has_next_request = bool(self._peer.http.trailing_data[0])
            if self._peer.reader.at_eof() and not has_next_request:
                raise ChannelClosed
            with suppress(TimeoutError):
                await asyncio.wait_for(self._answered.wait(), 1)
        method = "GET"
        try:
            if self._peer.http.our_state is h11.DONE and self._peer.http.their_state is h11.DONE:
                self._peer.http.start_next_cycle()
            if self._peer.http.our_state is h11.IDLE:
                head, body = await self._peer.read()
                if _asks_for_websocket(head) and not self._peer.writer.is_closing():
                    self._is_upgraded = True
                    self._upgrade(_as_bytes(head) + self._peer.http.trailing_data[0])
                    raise ChannelClosed(1000)
                method = head.method.decode()
                request = HttpMessage.of(body, method, "", _passed_on(head.headers.raw_items(), body))
                request.target = self._policy.admit(head.target.decode("latin-1"), request.values)
                self._answered.clear()
                return request
        except Refusal as refusal:
            await self.send(_own_answer(method, "", refusal.status, refusal.text))
        except h11.RemoteProtocolError as error:
            await self.send(_own_answer(method, "", error.error_status_hint, str(error)))
        except OSError:
            pass
        raise ChannelClosed(1000)

    async def send(self, message: str | bytes) -> None:
        assert isinstance(message, HttpMessage) and message.status
        reason = next((status.phrase for status in HTTPStatus if status == message.status), "")
        try:
            head = h11.Response(status_code=message.status, headers=message.headers, reason=reason)
            await self._peer.write(head, bytes(message))
        except (OSError, h11.LocalProtocolError):
            raise ChannelClosed from None
        finally:
            self._answered.set()

    async def close(self, code: int = 1000, reason: str = "") -> None:
        if not self._is_upgraded:
            self._peer.writer.close()
        self._answered.set()


class _Upstream:
    def __init__(self, url: str, limit: int) -> None:
        try:
            self._url = urlsplit(url)
            self._port = self._url.port or (443 if self._url.scheme == "https" else 80)
            self._host = self._url.netloc.rpartition("@")[2].encode("ascii")
            self._prefix = self._url.path.rstrip("/").encode("ascii")
        except ValueError as error:
            raise UserError(f"'{url}' is not a valid URL: {error}") from None
        if not self._url.hostname:
            raise UserError(f"'{url}' names no host")
        self._limit = limit

    async def answer(self, request: HttpMessage) -> HttpMessage:
        try:
            head, body = await self._exchange(request)
        except (OSError, h11.ProtocolError, ChannelClosed, Refusal) as error:
            problem = f"no answer from {self._host.decode()}: {error or type(error).__name__}"
            return _own_answer(request.method, request.target, HTTPStatus.BAD_GATEWAY, problem)
        headers = _passed_on(head.headers.raw_items(), body)
        return HttpMessage.of(body, request.method, request.target, headers, head.status_code)

    async def _exchange(self, request: HttpMessage) -> tuple[Any, bytes]:
        """On a new connection: a request that met a stale one could not safely be sent again."""
        opening = asyncio.open_connection(self._url.hostname, self._port, ssl=self._url.scheme == "https" or None)
        peer = _Peer(h11.CLIENT, *await asyncio.wait_for(opening, _CONNECT_SECONDS), self._limit)
        try:
            passed = (pair for pair in request.headers if pair[0].lower() != b"host")
            headers = [(b"Host", self._host), *passed, (b"Connection", b"close")]
            target = self._prefix + request.target.encode("latin-1")
            await peer.write(h11.Request(method=request.method, target=target, headers=headers), bytes(request))
            return await peer.read()
        finally:
            peer.writer.close()


class _ServerChannel:
    """The server's end of a client's connection: a request that is sent has its answer to receive."""

    def __init__(self, upstream: _Upstream) -> None:
        self._upstream = upstream
        self._answers: asyncio.Queue[HttpMessage | None] = asyncio.Queue()

    async def send(self, message: str | bytes) -> None:
        assert isinstance(message, HttpMessage)
        self._answers.put_nowait(await self._upstream.answer(message))

    async def receive(self) -> str | bytes:
        if (answer := await self._answers.get()) is None:
            raise ChannelClosed
        return answer

    async def close(self, code: int = 1000, reason: str = "") -> None:
        self._answers.put_nowait(None)


class HttpProxy:
    """A proxy for the server `to`, for the connections that `accept` is given.

    With `expects_websockets` a connection is wrapped only once it has made a plain request.
    """

    def __init__(self, policy: ServerPolicy, to: str, wrap: Wrap, expects_websockets: bool) -> None:
        self._policy, self._wrap, self._expects_websockets = policy, wrap, expects_websockets
        self._upstream = _Upstream(to, policy.max_message_bytes)
        self._handlers: set[asyncio.Task[None]] = set()

    def accept(self, transport: asyncio.Transport, upgrade: Upgrade) -> asyncio.StreamWriter:
        reader = asyncio.StreamReader()
        protocol = asyncio.StreamReaderProtocol(reader)
        transport.set_protocol(protocol)
        protocol.connection_made(transport)
        writer = asyncio.StreamWriter(transport, protocol, reader, asyncio.get_running_loop())
        peer = _Peer(h11.SERVER, reader, writer, self._policy.max_message_bytes)
        handler = asyncio.create_task(self._serve(_ClientChannel(peer, self._policy, upgrade)))
        self._handlers.add(handler)
        handler.add_done_callback(self._handlers.discard)
        return writer

    async def close(self) -> None:
        for handler in self._handlers:
            handler.cancel()
        await asyncio.gather(*self._handlers, return_exceptions=True)

    async def _serve(self, channel: _ClientChannel) -> None:
        try:
            with suppress(ChannelClosed):
                if self._expects_websockets:
                    await channel.wait_for_request()
                with self._wrap(channel, _ServerChannel(self._upstream)) as (client, server):
                    with suppress(ChannelClosed):
                        while True:
                            await server.send(await client.receive())
                            await client.send(await server.receive())
                    await client.close()
        finally:
            await channel.close()
