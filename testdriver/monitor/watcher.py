"""Checks and saves observed traffic on a thread of its own, so that the links only hand it over."""

import queue
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from testdriver.monitor.session import LocalSession, Publish
from testdriver.monitor.testers.findings import broken_line
from testdriver.monitor.traffic.messages import Batch, Broken, serialize
from testdriver.monitor.traffic.observed import Observer
from testdriver.monitor.traffic.streams import join_batches

_OPENING, _CLOSING = '<observation format="1">\n', "</observation>\n"
_TICK_SECONDS = 0.1
# Past this many handovers the links wait for the checking, and nothing is dropped.
_BACKLOG = 256
_BATCH = 500


@dataclass(frozen=True)
class Sighting:
    """Bodies that passed on a link together. The other fields are the arguments of `Observer.read`."""

    header: Mapping[str, str]
    bodies: Sequence[bytes | Broken]
    media_type: str | None = None
    names_itself: bool = False


class Watcher:
    """Feeds `session` with what the taps see. Each of `outputs` gets the same stream of messages as text."""

    def __init__(self, session: LocalSession | None, outputs: Sequence[Publish]) -> None:
        self._session, self._outputs = session, outputs
        self._queue: queue.Queue[tuple[float, Sighting] | None] = queue.Queue(_BACKLOG)
        self._stamping = threading.Lock()
        self._count = 0
        self._error: Exception | None = None
        self._publish(_OPENING)
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def see(self, sighting: Sighting) -> None:
        """Stamp a sighting with the time, and queue it. Any thread may call this."""
        with self._stamping:
            self._queue.put((time.time(), sighting))

    def finish(self) -> None:
        self._queue.put(None)
        self._thread.join()
        if self._error:
            raise self._error

    def _publish(self, text: str) -> None:
        for output in self._outputs:
            output(text)

    def _sightings(self) -> Iterator[tuple[float, Sighting | None]]:
        """Yield each sighting with its time. During a silence, yield None with the time up to which nothing came."""
        while True:
            now = time.time()
            try:
                if (item := self._queue.get(timeout=_TICK_SECONDS)) is None:
                    return
                yield item
            except queue.Empty:
                if not self._stamping.locked() and self._queue.empty():
                    yield now, None

    def _work(self) -> None:
        observer, session, sightings = Observer(), self._session, self._sightings()
        try:
            for moment, sighting in sightings:
                if sighting:
                    for start in range(0, len(sighting.bodies), _BATCH):
                        self._check(join_batches(self._read(observer, moment, sighting, start)))
                elif session:
                    session.wait_until(round(moment * 1e6))
            if session:
                session.finish()
            self._publish(_CLOSING)
        except Exception as error:
            self._error = error
            # The links must not be left waiting for room.
            for _ in sightings:
                pass

    def _read(self, observer: Observer, moment: float, sighting: Sighting, start: int) -> Iterator[Batch]:
        for body in sighting.bodies[start : start + _BATCH]:
            self._count += 1
            header = {**sighting.header, "tstamp": str(self._count), "time": f"{moment:.6f}"}
            if isinstance(body, Broken):
                yield body
            else:
                yield observer.read(header, body, sighting.media_type, sighting.names_itself)

    def _check(self, batches: list[Batch]) -> None:
        for batch in batches if self._outputs else ():
            if isinstance(batch, Broken):
                self._publish(broken_line(batch))
            else:
                self._publish("".join(f"{serialize(message)}\n" for message in batch))
        if self._session:
            self._session.feed(batches, None)
