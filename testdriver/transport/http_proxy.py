"""An HTTP/1.1 reverse proxy for one client's connection, which may become a WebSocket.

The connection is a Channel of whole requests and responses, so whatever wraps a WebSocket, faults or an observer, can
wrap it too. A request for a WebSocket ends that channel. The handshake is passed on, and the two ends of the
WebSocket are given to the caller's relay.
"""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import AbstractContextManager, suppress
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import unquote

import h11

from testdriver.transport import tcp
from testdriver.transport.channel import CannotConnect, Channel, ChannelClosed
from testdriver.transport.frames import frame_channels
from testdriver.transport.http_message import Headers, HttpMessage
from testdriver.transport.server_policy import Refusal, ServerPolicy
from testdriver.transport.target import Target
from testdriver.transport.tcp import TcpChannel

T = TypeVar("T")
# Takes the client's and the server's end of a connection, and gives them as they shall be used.
Wrap = Callable[[Channel, Channel], AbstractContextManager[tuple[Channel, Channel]]]
Relay = Callable[[Channel, Channel], Awaitable[None]]

# These describe one hop, or a framing that is gone once the body is whole.
_HOP_HEADERS = (b"connection", b"keep-alive", b"proxy-connection", b"te", b"trailer", b"upgrade", b"expect")
# A compressed message may refer to earlier ones, so none could be dropped or read on its own.
_EXTENSIONS = b"sec-websocket-extensions"
_UPGRADE_HEADERS = [(b"Connection", b"Upgrade"), (b"Upgrade", b"websocket")]
_PROBLEMS = (h11.ProtocolError, CannotConnect, ChannelClosed, Refusal)
_GIVEN_UP_SECONDS = 1
_GOING_AWAY = 1001
_AS_BYTES = "To let it through as it is, name the server with tcp://."


def _passed_on(headers: Iterable[tuple[bytes, bytes]], body: bytes) -> Headers:
    kept = [(name, value) for name, value in headers if name.lower() not in (*_HOP_HEADERS, _EXTENSIONS)]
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


def _asks_for_websocket(head: h11.Request) -> bool:
    return any(name == b"upgrade" and value.lower() == b"websocket" for name, value in head.headers)


def is_handshake(head: bytes) -> bool:
    """Whether these bytes start with a request for a WebSocket that the proxy can read."""
    http = h11.Connection(h11.SERVER)
    http.receive_data(head)
    try:
        event = http.next_event()
    except h11.RemoteProtocolError:
        return False
    return isinstance(event, h11.Request) and _asks_for_websocket(event)


class _Peer:
    def __init__(self, role: Any, connection: TcpChannel, upstream: "Upstream") -> None:
        self.http = h11.Connection(role)
        self.connection = connection
        self._limit, self._warn = upstream.policy.max_message_bytes, upstream.warn

    async def read(self) -> tuple[Any, bytes]:
        """The head and the body. Raises ChannelClosed, Refusal and h11.RemoteProtocolError."""
        head, body = None, bytearray()
        while not isinstance(event := self.http.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                if self.http.they_are_waiting_for_100_continue:
                    self.connection.write(self.http.send(h11.InformationalResponse(status_code=100, headers=[])))
                self.http.receive_data(await self.connection.read())
            elif isinstance(event, h11.Request | h11.Response):
                head = event
                if any(name == b"content-type" and b"text/event-stream" in value for name, value in head.headers):
                    self._warn(f"an event stream is passed on only once it has ended. {_AS_BYTES}")
            elif isinstance(event, h11.Data):
                body += event.data
                if len(body) > self._limit:
                    problem = f"the body is larger than {self._limit:,} bytes: see --max-message"
                    raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, problem)
            elif not isinstance(event, h11.InformationalResponse):
                raise ChannelClosed(1000)
            elif event.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
                return event, b""
        return head, bytes(body)

    async def write(self, head: h11.Request | h11.Response, body: bytes) -> None:
        events = [head, h11.Data(body), h11.EndOfMessage()] if body else [head, h11.EndOfMessage()]
        await self.connection.send(b"".join(self.http.send(event) or b"" for event in events))

    def after_upgrade(self) -> TcpChannel:
        """The connection, with what has come after the last head still to be read."""
        self.connection.unread(self.http.trailing_data[0])
        return self.connection


class Upstream:
    """The server, for one client.

    A client that was led to the proxy has asked for this server itself. Its requests are passed on as they are, the
    first on the connection that is already `opened` for it. The requests of any other client go under the
    target's own path. `warn` hears of everything that the proxy refuses or holds up by itself.
    """

    def __init__(
        self, target: Target, policy: ServerPolicy, warn: Callable[[str], None], opened: TcpChannel | None = None
    ) -> None:
        self.policy = policy
        self.warn = warn
        self._target = target
        self._url = target.url
        self._opened = opened
        self._is_led = opened is not None

    def admit(self, request: HttpMessage) -> None:
        """Takes our token out of the request, or raises Refusal. A client that was led is the server's to judge."""
        if not self._is_led:
            request.target = self.policy.admit(request.target, request.values)
            request.headers = [pair for pair in request.headers if not self._is_our_token(*pair)]

    async def answer(
        self, request: HttpMessage, wants_websocket: bool = False
    ) -> tuple[HttpMessage, TcpChannel | None]:
        """The response, and the connection if the server has made it a WebSocket.

        Each request has a new connection, since one that met a stale connection could not safely be sent again.
        If the server gives no answer, that is a 502, or ChannelClosed for a client that was led.
        """
        server, upgraded = None, None
        try:
            server = _Peer(h11.CLIENT, await self._connect(), self)
            await server.write(self._head_of(request, wants_websocket), bytes(request))
            head, body = await server.read()
            if head.status_code == HTTPStatus.SWITCHING_PROTOCOLS:
                upgraded = server.after_upgrade()
        except _PROBLEMS as error:
            if self._is_led and not isinstance(error, Refusal):
                # Its client knows of no proxy, and shall see the server hang up.
                raise ChannelClosed from None
            problem = str(error) if isinstance(error, CannotConnect) else f"no answer from {self._authority}: {error}"
            self.warn(problem)
            return _own_answer(request.method, request.target, HTTPStatus.BAD_GATEWAY, problem), None
        finally:
            if server and not upgraded:
                await server.connection.close()
        headers = _passed_on(head.headers.raw_items(), body)
        return HttpMessage.of(body, request.method, request.target, headers, head.status_code), upgraded

    @property
    def _authority(self) -> str:
        return self._url.netloc.rpartition("@")[2]

    def _is_our_token(self, name: bytes, value: bytes) -> bool:
        return name.lower() == b"authorization" and value.decode("latin-1").removeprefix("Bearer ") == self.policy.token

    async def _connect(self) -> TcpChannel:
        opened, self._opened = self._opened, None
        return opened or await tcp.connect(self._target.host, self._target.port, self._target.uses_tls)

    def _head_of(self, request: HttpMessage, wants_websocket: bool) -> h11.Request:
        target, headers = request.target, request.headers
        if not (self._is_led and request.values("host")):
            headers = [(b"Host", self._authority.encode()), *(pair for pair in headers if pair[0].lower() != b"host")]
        if not self._is_led:
            target = self._under_own_path(target, wants_websocket)
            if self._url.username and not request.values("authorization"):
                login = unquote(f"{self._url.username}:{self._url.password or ''}").encode()
                headers = [*headers, (b"Authorization", b"Basic " + base64.b64encode(login))]
        hop = _UPGRADE_HEADERS if wants_websocket else [(b"Connection", b"close")]
        return h11.Request(method=request.method, target=target.encode(), headers=[*headers, *hop])

    def _under_own_path(self, target: str, wants_websocket: bool) -> str:
        """The client's path goes under the URL's own. A WebSocket also gets the URL's query."""
        prefix = self._url.path.rstrip("/")
        if not wants_websocket:
            return prefix + target
        path, _, query = target.partition("?")
        path = (self._url.path or "/") if path == "/" else prefix + path
        query = "&".join(filter(None, [self._url.query, query]))
        return f"{path}?{query}" if query else path


class _ClientChannel:
    """As a channel it ends when the client asks for a WebSocket. That request is then in `upgrade`."""

    def __init__(self, peer: _Peer, upstream: Upstream) -> None:
        self.upgrade: HttpMessage | None = None
        self._peer, self._upstream = peer, upstream
        self._read_ahead: str | bytes | None = None
        self._answered = asyncio.Event()
        self._answered.set()

    async def wait_for_request(self) -> None:
        self._read_ahead = await self.receive()

    async def receive(self) -> str | bytes:
        if (early := self._read_ahead) is not None:
            self._read_ahead = None
            return early
        await self._wait_until_answered()
        http, method = self._peer.http, "GET"
        try:
            if http.our_state is h11.DONE and http.their_state is h11.DONE:
                http.start_next_cycle()
            if http.our_state is h11.IDLE:
                head, body = await self._peer.read()
                method, headers = head.method.decode(), _passed_on(head.headers.raw_items(), body)
                request = HttpMessage.of(body, method, head.target.decode(), headers)
                self._upstream.admit(request)
                if not _asks_for_websocket(head):
                    self._answered.clear()
                    return request
                self.upgrade = request
        except Refusal as refusal:
            self._upstream.warn(refusal.text)
            await self.send(_own_answer(method, "", refusal.status, refusal.text))
        except h11.RemoteProtocolError as error:
            self._upstream.warn(f"refused a request that is not valid HTTP/1.1 ({error}). {_AS_BYTES}")
            await self.send(_own_answer(method, "", error.error_status_hint, str(error)))
        raise ChannelClosed(1000)

    async def send(self, message: str | bytes) -> None:
        assert isinstance(message, HttpMessage) and message.status
        reason = next((status.phrase for status in HTTPStatus if status == message.status), "")
        try:
            head = h11.Response(status_code=message.status, headers=message.headers, reason=reason)
            await self._peer.write(head, bytes(message))
        except h11.LocalProtocolError:
            raise ChannelClosed from None
        finally:
            self._answered.set()

    async def close(self, code: int = 1000, reason: str = "") -> None:
        if self.upgrade is None:
            await self._peer.connection.close()
        self._answered.set()

    async def _wait_until_answered(self) -> None:
        """Raises ChannelClosed once the client can send no further request, since a fault may have taken the answer.

        That ends only the client's direction. An answer that is still under way is sent before the channel is closed.
        """
        while not self._answered.is_set():
            has_next_request = bool(self._peer.http.trailing_data[0])
            if self._peer.connection.reader.at_eof() and not has_next_request:
                raise ChannelClosed
            with suppress(TimeoutError):
                await asyncio.wait_for(self._answered.wait(), _GIVEN_UP_SECONDS)


class _ServerChannel:
    """The server's end of a client's connection: a request that is sent has its answer to receive."""

    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self._answers: asyncio.Queue[HttpMessage | None] = asyncio.Queue()

    async def send(self, message: str | bytes) -> None:
        assert isinstance(message, HttpMessage)
        answer = None
        with suppress(ChannelClosed):
            answer, _ = await self._upstream.answer(message)
        self._answers.put_nowait(answer)

    async def receive(self) -> str | bytes:
        if (answer := await self._answers.get()) is None:
            raise ChannelClosed
        return answer

    async def close(self, code: int = 1000, reason: str = "") -> None:
        self._answers.put_nowait(None)


async def _unless_it_leaves(client: TcpChannel, work: Coroutine[Any, Any, T]) -> T:
    """Raises ChannelClosed if the client gives up first, so that the server does not keep its connection."""
    working, peek = asyncio.create_task(work), asyncio.create_task(client.peek())
    try:
        await asyncio.wait([working, peek], return_when=asyncio.FIRST_COMPLETED)
        if not working.done() and not peek.result():
            raise ChannelClosed
        return await working
    finally:
        working.cancel()
        peek.cancel()
        await asyncio.gather(working, peek, return_exceptions=True)


async def serve_http(connection: TcpChannel, upstream: Upstream, wrap: Wrap, relay: Relay) -> None:
    """Passes on a client's requests until it leaves. If it asks for a WebSocket, `relay` carries that.

    The connection is wrapped only once it has made a plain request.
    """
    peer = _Peer(h11.SERVER, connection, upstream)
    channel = _ClientChannel(peer, upstream)
    with suppress(ChannelClosed):
        await channel.wait_for_request()
        with wrap(channel, _ServerChannel(upstream)) as (client, server):
            with suppress(ChannelClosed):
                while True:
                    await server.send(await client.receive())
                    await client.send(await server.receive())
            await client.close()
    if channel.upgrade is None:
        return
    answer, upgraded = await _unless_it_leaves(connection, upstream.answer(channel.upgrade, wants_websocket=True))
    if upgraded is None:
        await channel.send(answer)
        return
    status, headers = HTTPStatus.SWITCHING_PROTOCOLS, answer.headers + _UPGRADE_HEADERS
    connection.write(
        peer.http.send(h11.InformationalResponse(status_code=status, headers=headers, reason=status.phrase))
    )
    ends = frame_channels(peer.after_upgrade(), upgraded, upstream.policy.max_message_bytes)
    try:
        await relay(*ends)
    finally:
        # An end that is still open learns that the proxy is stopping.
        for end in ends:
            await end.close(_GOING_AWAY)
        await upgraded.close()
