"""One direction of a connection under impairments, which may change while it is open."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Iterator
from random import Random

from testdriver.faults.impairments import OneWay
from testdriver.transport.channel import Channel, ChannelClosed

# Past this many held messages the sender has to wait, as it would for a full socket.
_MOST_HELD = 1024
# Without a pause, the receiver would find the slices joined again.
_SECONDS_BETWEEN_SLICES = 0.001
# Under a bandwidth limit a stream goes out in pieces that take this long each.
_PIECE_SECONDS = 0.01


def _size(message: str | bytes) -> int:
    return len(message.encode(errors="surrogatepass") if isinstance(message, str) else message)


class ImpairedChannel:
    """Impairs what is sent on `inner`. The messages of a stream may be split; any others stay whole.

    `on_limit` is awaited when `cut_after` bytes have passed, and closes the connection.
    """

    def __init__(
        self, inner: Channel, impairments: OneWay, seed: str, is_stream: bool, on_limit: Callable[[], Awaitable[None]]
    ) -> None:
        self.receive = inner.receive
        self._inner = inner
        self._seed = seed
        self._is_stream = is_stream
        self._on_limit = on_limit
        self._held: asyncio.Queue[tuple[float, str | bytes]] = asyncio.Queue(_MOST_HELD)
        self._writer: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()
        self._is_abandoned = False
        self._generators: dict[str, Random] = {}
        self._busy_until = 0.0
        self._impairments = impairments
        self._is_impaired = impairments != OneWay()
        self._bytes_left = impairments.cut_after

    def change(self, impairments: OneWay) -> None:
        """Also applies to what is held."""
        has_new_limit = impairments.cut_after != self._impairments.cut_after
        self._impairments = impairments
        self._is_impaired = impairments != OneWay()
        if has_new_limit:
            self.count_from_now()
        self._changed.set()

    def count_from_now(self) -> None:
        """Starts the count of the bytes before a cut anew."""
        self._bytes_left = self._impairments.cut_after

    def abandon(self) -> None:
        """Lets nothing more through, not even what is held."""
        self._is_abandoned = True
        self._changed.set()

    async def send(self, message: str | bytes) -> None:
        if self._is_abandoned:
            raise ChannelClosed
        if not (self._is_impaired or self._writer):
            await self._inner.send(message)
            return
        await self._held.put((time.monotonic(), message))
        self._writer = self._writer or asyncio.create_task(self._write())

    async def close(self, code: int = 1000, reason: str = "") -> None:
        """What is under way arrives first."""
        await self._held.join()
        await self._inner.close(code, reason)

    def _random(self, purpose: str) -> float:
        """Each purpose has its own sequence, so that one impairment does not shift another's."""
        if purpose not in self._generators:
            self._generators[purpose] = Random(f"{self._seed}/{purpose}")
        return self._generators[purpose].random()

    async def _write(self) -> None:
        while not self._held.empty():
            try:
                # Whoever reads from this connection finds out, and passes it on.
                with contextlib.suppress(ChannelClosed):
                    await self._deliver(*self._held.get_nowait())
            finally:
                self._held.task_done()
        self._writer = None

    async def _deliver(self, came: float, message: str | bytes) -> None:
        share = 2 * self._random("jitter") - 1

        def arrival() -> float:
            return came + ((self._impairments.latency or 0) + share * (self._impairments.jitter or 0)) / 1000

        await self._wait_until(arrival)
        self._busy_until = max(self._busy_until, arrival())
        for piece in self._pieces(message):
            size = _size(piece)
            fits = self._bytes_left is None or size <= self._bytes_left
            if fits:
                await self._take_time_for(size)
                await self._inner.send(piece)
            if self._bytes_left is not None and size:
                self._bytes_left -= size
                # A whole message that ends at the limit may still be answered; the next one is the cut.
                if not fits or (self._is_stream and self._bytes_left <= 0):
                    await self._on_limit()
                    return
            if self._impairments.slice:
                await asyncio.sleep(_SECONDS_BETWEEN_SLICES)

    def _pieces(self, message: str | bytes) -> Iterator[str | bytes]:
        if not (self._is_stream and message):
            yield message
            return
        start = 0
        while start < len(message):
            now, size = self._impairments, self._bytes_left or len(message)
            if now.slice:
                size = min(size, 1 + int(self._random("slice") * now.slice))
            if now.bandwidth:
                size = min(size, round(1000 * now.bandwidth * _PIECE_SECONDS))
            yield message[start : start + size]
            start += size

    async def _take_time_for(self, size: int) -> None:
        def end() -> float:
            bandwidth = self._impairments.bandwidth
            return self._busy_until + (size / (1000 * bandwidth) if bandwidth else 0)

        await self._wait_until(end)
        self._busy_until = end()

    async def _wait_until(self, moment: Callable[[], float]) -> None:
        """The moment is worked out anew after each change. Raises ChannelClosed once it is abandoned."""
        while not self._is_abandoned and (seconds := moment() - time.monotonic()) > 0:
            self._changed.clear()
            timer = asyncio.get_running_loop().call_later(seconds, self._changed.set)
            await self._changed.wait()
            timer.cancel()
        if self._is_abandoned:
            raise ChannelClosed
