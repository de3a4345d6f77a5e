"""Reads streams of bytes from files, stdin and HTTP, several at once, without ever blocking for long."""

import http.client
import os
import queue
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from testdriver.core.errors import DataError, UserError
from testdriver.transport.http_broadcast import END_MARK, STREAM_HEADER

CHUNK_BYTES = 1 << 16
_TICK_SECONDS = 0.1
_RETRY_SECONDS = 0.2


class Source:
    """A path, `-` for stdin, or a file:, http: or https: URL. `name` leaves out a URL's secrets."""

    def __init__(self, address: str, on_connected: Callable[[str], None] | None = None) -> None:
        self._on_connected = on_connected
        self.is_http = address.lower().startswith(("http://", "https://"))
        self.path: Path | None = None
        self.name = "stdin"
        try:
            self._url = urlsplit(address if self.is_http or address.startswith("file:") else "")
            self._port = self._url.port
        except ValueError as error:
            raise UserError(f"'{address}' is not a valid URL: {error}") from None
        if self.is_http:
            self.name = f"{self._url.scheme}://{self._url.netloc.rpartition('@')[2]}{self._url.path.rstrip('/')}"
            if not self._url.hostname:
                raise UserError(f"'{address}' names no host")
        elif "://" in address and not self._url.scheme:
            raise UserError(f"cannot read {address.partition('?')[0]}", "A source is a path, -, or a file or http URL.")
        elif address != "-":
            self.path = Path(url2pathname(self._url.path) if self._url.scheme else address)
            self.name = str(self.path)
            if not self.path.exists() or self.path.is_dir():
                raise DataError(self.path, "is a folder" if self.path.is_dir() else "no such file")

    @property
    def is_live(self) -> bool:
        """Whether its bytes arrive as things happen."""
        if self.is_http or self.path:
            return not (self.path and self.path.is_file())
        with suppress(OSError):
            return not stat.S_ISREG(os.fstat(0).st_mode)
        return True

    def chunks(self, wait_seconds: float) -> Iterator[bytes]:
        """Blocks. Raises UserError."""
        try:
            if self.is_http:
                yield from self._http_chunks(wait_seconds)
            else:
                with open(self.path or os.dup(sys.stdin.fileno()), "rb", buffering=0) as file:  # noqa: PTH123
                    while chunk := file.read(CHUNK_BYTES):
                        yield chunk
        except http.client.IncompleteRead:
            raise self._cut_off() from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise UserError(f"cannot read {self.name}: {getattr(error, 'strerror', None) or ascii(error)}") from None

    def _connect(self, wait_seconds: float) -> http.client.HTTPResponse:
        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        target = (self._url.path or "/") + (f"?{self._url.query}" if self._url.query else "")
        deadline = time.monotonic() + wait_seconds
        while True:
            patience = min(max(2.0, deadline - time.monotonic()), 3600)
            connection = kind(self._url.hostname or "", self._port or kind.default_port, timeout=patience)
            try:
                connection.request("GET", target, headers={"Connection": "close"})
                bound = connection.sock
                response = connection.getresponse()
                # Once it has answered, a stream may be silent for as long as it likes.
                bound.settimeout(None)
                return response
            except OSError as error:
                connection.close()
                if time.monotonic() >= deadline:
                    raise UserError(
                        f"cannot reach {self.name} within {wait_seconds:g} s: {error.strerror or error}",
                        "Start it first, or raise --wait.",
                    ) from None
            time.sleep(_RETRY_SECONDS)

    def _http_chunks(self, wait_seconds: float) -> Iterator[bytes]:
        with closing(self._connect(wait_seconds)) as response:
            if response.status != http.client.OK:
                raise UserError(f"cannot read {self.name}: status {response.status} {response.reason}")
            if self._on_connected:
                self._on_connected(self.name)
            tail = b""
            while chunk := response.read1(CHUNK_BYTES):
                tail = (tail + chunk[-len(END_MARK) :])[-len(END_MARK) :]
                yield chunk
            if response.length or (response.getheader(STREAM_HEADER) and tail != END_MARK):
                raise self._cut_off()

    def _cut_off(self) -> UserError:
        return UserError(f"{self.name} was cut off before its end")


@dataclass(frozen=True)
class Arrival:
    """Without data, the source has ended: with an `error` if it did so badly."""

    source: int
    data: bytes
    time: float
    error: UserError | None = None


def read_sources(sources: Sequence[Source], wait_seconds: float) -> Iterator[Arrival | None]:
    """Yields None for each tenth of a second in which nothing came. Ends when all sources have."""
    arrivals: queue.Queue[Arrival] = queue.Queue(8)
    abandoned = threading.Event()

    def arrivals_of(number: int) -> Iterator[Arrival]:
        try:
            for chunk in sources[number].chunks(wait_seconds):
                yield Arrival(number, chunk, time.time())
        except UserError as error:
            yield Arrival(number, b"", time.time(), error)
        else:
            yield Arrival(number, b"", time.time())

    def pump(number: int) -> None:
        for arrival in arrivals_of(number):
            while True:
                if abandoned.is_set():
                    return
                with suppress(queue.Full):
                    arrivals.put(arrival, timeout=_TICK_SECONDS)
                    break

    for number, source in enumerate(sources):
        if source.is_live:
            threading.Thread(target=pump, args=(number,), daemon=True).start()
    try:
        for number, source in enumerate(sources):
            if not source.is_live:
                yield from arrivals_of(number)
        running = sum(source.is_live for source in sources)
        while running:
            try:
                arrival = arrivals.get(timeout=_TICK_SECONDS)
            except queue.Empty:
                yield None
            else:
                running -= not arrival.data
                yield arrival
    finally:
        abandoned.set()
