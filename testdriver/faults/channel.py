"""Faults on a connection that carries whole messages."""

import asyncio
import contextlib
import math

from testdriver.faults.hits import content_key
from testdriver.faults.injector import LinkFaults
from testdriver.faults.modes import Mode
from testdriver.transport.channel import Channel, ChannelClosed

# "Unexpected condition", so that the peer does not take it for an orderly goodbye.
_CUT_CODE, _CUT_REASON = 1011, "injected fault"
_RESET_CODE = 1006
# Past this many held messages the sender has to wait, as it would for a full socket.
_MOST_HELD = 1024


def faulty_channel(channel: Channel, faults: LinkFaults) -> Channel:
    """Call as the connection opens, in its event loop."""
    faults.start()
    kind = _Cutting if faults.mode.cuts else _Holding if faults.mode.holds else _Dropping
    return kind(channel, faults)


class _Faulty:
    def __init__(self, inner: Channel, faults: LinkFaults) -> None:
        self._inner = inner
        self._faults = faults

    async def close(self, code: int = 1000, reason: str = "") -> None:
        self._faults.close()
        await self._inner.close(code, reason)

    async def _next(self) -> str | bytes:
        try:
            return await self._inner.receive()
        except ChannelClosed:
            self._faults.close()
            raise


class _Dropping(_Faulty):
    async def send(self, message: str | bytes) -> None:
        if self._faults.meet("out", content_key(message), message) is None:
            await self._inner.send(message)

    async def receive(self) -> str | bytes:
        while True:
            message = await self._next()
            if self._faults.meet("in", content_key(message), message) is None:
                return message


class _Holding(_Faulty):
    """Each direction has a queue, so that a message meets the schedule when it comes and not when its turn does."""

    def __init__(self, inner: Channel, faults: LinkFaults) -> None:
        super().__init__(inner, faults)
        self._outgoing: asyncio.Queue[tuple[float | None, str | bytes]] = asyncio.Queue(_MOST_HELD)
        self._incoming: asyncio.Queue[tuple[float | None, str | bytes | ChannelClosed]] = asyncio.Queue(_MOST_HELD)
        self._head: tuple[float | None, str | bytes | ChannelClosed] | None = None
        self._closed: ChannelClosed | None = None
        self._reader = asyncio.create_task(self._read())
        self._writer: asyncio.Task[None] | None = None

    async def send(self, message: str | bytes) -> None:
        if self._closed:
            raise self._closed
        await self._outgoing.put((self._faults.meet("out", content_key(message), message), message))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write())

    async def receive(self) -> str | bytes:
        # Kept on the object, so that a cancelled call loses nothing.
        self._head = self._head or await self._incoming.get()
        release, message = self._head
        await self._wait_until(release)
        if isinstance(message, ChannelClosed):
            # Not before its turn: a peer that has only ended its output still waits for answers to what is held.
            self._closed = message
            raise message
        self._head = None
        return message

    async def close(self, code: int = 1000, reason: str = "") -> None:
        await self._outgoing.join()
        await super().close(code, reason)
        self._closed = self._closed or ChannelClosed(code, reason)
        if self._incoming.full():
            # The reader waits for room that nobody will make.
            self._reader.cancel()
            self._head = None, self._closed

    async def _wait_until(self, release: float | None) -> None:
        if release is not None:
            await asyncio.sleep(release - self._faults.clock())

    async def _read(self) -> None:
        try:
            while True:
                message = await self._next()
                await self._incoming.put((self._faults.meet("in", content_key(message), message), message))
        except ChannelClosed as closed:
            await self._incoming.put((None, closed))

    async def _write(self) -> None:
        while not self._outgoing.empty():
            release, message = self._outgoing.get_nowait()
            await self._wait_until(release)
            # The reader finds out, and reports it.
            with contextlib.suppress(ChannelClosed):
                await self._inner.send(message)
            self._outgoing.task_done()


class _Cutting(_Faulty):
    def __init__(self, inner: Channel, faults: LinkFaults) -> None:
        super().__init__(inner, faults)
        self._code = _RESET_CODE if faults.mode is Mode.RESET else _CUT_CODE
        self._timer: asyncio.TimerHandle | None = None
        self._closing: asyncio.Task[None] | None = None
        self._set_timer()

    async def send(self, message: str | bytes) -> None:
        self._check_before_message()
        self._faults.meet("out", content_key(message), message)
        await self._inner.send(message)
        self._set_timer()

    async def receive(self) -> str | bytes:
        try:
            message = await self._next()
        except ChannelClosed:
            self._stop_timer()
            raise
        self._check_before_message()
        self._faults.meet("in", content_key(message), message)
        self._set_timer()
        return message

    async def close(self, code: int = 1000, reason: str = "") -> None:
        self._stop_timer()
        await (self._closing or super().close(code, reason))

    def _check_before_message(self) -> None:
        if self._faults.cut_if_due(before_message=True):
            self._cut()
            raise ChannelClosed(self._code, _CUT_REASON)

    def _set_timer(self) -> None:
        if self._timer is None and self._faults.cut_at < math.inf:
            seconds = self._faults.cut_at - self._faults.clock()
            self._timer = asyncio.get_running_loop().call_later(seconds, self._on_timer)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _on_timer(self) -> None:
        self._timer = None
        if self._faults.cut_if_due():
            self._cut()
        else:
            self._set_timer()

    def _cut(self) -> None:
        self._closing = self._closing or asyncio.create_task(self._inner.close(self._code, _CUT_REASON))
