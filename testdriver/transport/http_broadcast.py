"""Serves one growing stream over HTTP. Each reader gets all of it, whenever it connects.

The stream is kept in a temporary file, so neither its length nor a slow reader costs memory or time.
As with Prop-tester the body is not chunked, and a reader need not send a request. A header announces
an end mark, by which our own readers tell a stream that ended from one whose sender died.
"""

import socket
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Self

import h11

from testdriver.transport.server_policy import Refusal, ServerPolicy

STREAM_HEADER = "Testdriver-Stream"
END_MARK = b"<!-- end of stream -->\n"
MAX_READERS = 100
_REQUEST_SECONDS = 1.0
_STALL_SECONDS = 10.0
_TICK_SECONDS = 0.05


def _head(status: HTTPStatus, headers: Sequence[tuple[str, str]] = ()) -> bytes:
    """The start of a response. From a connection that has seen no request, h11 leaves the body unchunked."""
    response = h11.Response(status_code=status.value, reason=status.phrase, headers=list(headers))
    return h11.Connection(h11.SERVER).send(response)


def _read_request(connection: socket.socket) -> h11.Request | None:
    """None for a reader that sends nothing, or nothing that a browser could."""
    http = h11.Connection(h11.SERVER, max_incomplete_event_size=1 << 16)
    try:
        while (event := http.next_event()) is h11.NEED_DATA:
            http.receive_data(connection.recv(1 << 16))
    except TimeoutError:
        if http.trailing_data[0]:
            raise
        return None
    except h11.RemoteProtocolError as error:
        if error.error_status_hint == HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE:
            raise Refusal(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, "the request is too large") from None
        return None
    return event if isinstance(event, h11.Request) else None


def _values(request: h11.Request, header: str) -> list[str]:
    return [value.decode("latin-1") for name, value in request.headers if name == header.encode()]


class Broadcast:
    def __init__(self, policy: ServerPolicy) -> None:
        self._policy = policy
        self._listener = policy.bind()
        self._listener.settimeout(_TICK_SECONDS)
        self.url = policy.url(self._listener.getsockname()[1], "http").partition("/?")[0]
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._size = 0
        self._has_ended = self._is_closing = False
        self._served_whole = False
        self._changed = threading.Condition()
        self._readers: list[threading.Thread] = []
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def publish(self, text: str) -> None:
        self._append(text.encode())

    def _append(self, data: bytes) -> None:
        with self._changed:
            self._spool.seek(self._size)
            self._spool.write(data)
            self._size += len(data)
            self._changed.notify_all()

    def end(self, is_whole: bool = True) -> None:
        """Readers can still connect. Without `is_whole` they are told that the stream was cut off."""
        if not self._has_ended:
            self._append(END_MARK * is_whole)
            with self._changed:
                self._has_ended = True
                self._changed.notify_all()

    def linger(self, seconds: float, until_read: bool, is_stopped: Callable[[], bool]) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not is_stopped() and not (until_read and self._served_whole):
            time.sleep(_TICK_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Waits for the readers that are connected, unless they stall."""
        self.end(False)
        self._is_closing = True
        self._acceptor.join()
        self._listener.close()
        for reader in self._readers:
            reader.join()
        self._spool.close()

    def _accept(self) -> None:
        while True:
            was_closing = self._is_closing
            with suppress(OSError):
                connection = self._listener.accept()[0]
                self._readers = [reader for reader in self._readers if reader.is_alive()]
                if len(self._readers) < MAX_READERS:
                    self._readers.append(threading.Thread(target=self._serve, args=(connection,), daemon=True))
                    self._readers[-1].start()
                else:
                    with connection:
                        connection.sendall(_head(HTTPStatus.SERVICE_UNAVAILABLE))
            if was_closing:
                return

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            try:
                self._admit(connection)
            except Refusal as refusal:
                connection.sendall(
                    _head(refusal.status, [("Content-Type", "text/plain")]) + ascii(refusal.text).encode()
                )
                return
            connection.sendall(_head(HTTPStatus.OK, [("Content-Type", "application/xml"), (STREAM_HEADER, "1")]))
            self._send_stream(connection)
            self._served_whole = True
            # Closing with a late request unread would reset the connection, and lose the last verdicts.
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1 << 16)

    def _admit(self, connection: socket.socket) -> None:
        connection.settimeout(_REQUEST_SECONDS)
        if request := _read_request(connection):
            self._policy.admit(request.target.decode("latin-1"), partial(_values, request))
        else:
            self._policy.admit("/", lambda name: [])

    def _send_stream(self, connection: socket.socket) -> None:
        sent, moved_at = 0, time.monotonic()
        while True:
            with self._changed:
                while sent == self._size and not self._has_ended:
                    self._changed.wait()
                    moved_at = time.monotonic()
                self._spool.seek(sent)
                unsent = self._spool.read(1 << 16)
            if not unsent:
                return
            try:
                sent += connection.send(unsent)
                moved_at = time.monotonic()
            except TimeoutError:
                if self._is_closing and time.monotonic() > moved_at + _STALL_SECONDS:
                    raise
