"""Feeds a tester from its sources, until they end or the run is stopped."""

import time
from collections.abc import Sequence
from itertools import groupby

from testdriver.core.errors import UserError
from testdriver.monitor.session import GlobalSession, LocalSession
from testdriver.monitor.testers.merging import TRANSIT_SECONDS, Lane, Merger
from testdriver.monitor.traffic.streams import StreamReader, join_batches
from testdriver.transport.http_source import Arrival, Source, read_sources
from testdriver.transport.signals import Stop


def _note_silence(session: LocalSession, seconds: float) -> None:
    session.wait_until((session.tester.clock or 0) + round(max(seconds - TRANSIT_SECONDS, 0) * 1e6))


def follow_messages(session: LocalSession, source: Source, wait_seconds: float, stop: Stop) -> None:
    reader, is_live = StreamReader(source.name, session.tell), source.is_live
    heard_at, has_ended = time.monotonic(), False
    for arrival in read_sources([source], wait_seconds):
        if arrival is None:
            _note_silence(session, time.monotonic() - heard_at)
        else:
            has_ended = not arrival.data
            # Blank lines and comments that keep a connection alive are silence too.
            if batches := reader.feed(arrival.data):
                heard_at = time.monotonic()
            session.feed(batches, arrival.time if is_live else None)
            if arrival.error:
                session.report_error(arrival.error)
        if stop.requested or session.has_given_up:
            break
    if stop.requested and not has_ended:
        session.mark_gap(f"the local tester was interrupted before the end of {source.name}")
    session.finish()


class MergedSources:
    """Several sources of messages for one local tester. At most `max_held` messages wait for their turn."""

    def __init__(self, session: LocalSession, sources: Sequence[Source], wait_seconds: float, max_held: int) -> None:
        self._session, self._max_held = session, max_held
        self._lanes = [Lane(source.name, source.is_live) for source in sources]
        self._merger = Merger(self._lanes)
        self._readers = [StreamReader(source.name, session.tell) for source in sources]
        self._live = [number for number, lane in enumerate(self._lanes) if lane.is_live]
        self._arrivals = read_sources([sources[number] for number in self._live], wait_seconds)
        # A file is read only as far as it is needed.
        self._files = {n: read_sources([each], wait_seconds) for n, each in enumerate(sources) if n not in self._live}

    def follow(self, stop: Stop) -> None:
        session, lanes = self._session, self._lanes
        try:
            while not (all(lane.has_ended for lane in lanes) or stop.requested or session.has_given_up):
                self._read()
                self._release()
        except UserError as error:
            session.report_error(error)
        if stop.requested and not all(lane.has_ended for lane in lanes):
            session.mark_gap("the local tester was interrupted before the end of its sources")
        session.finish()

    def _read(self) -> None:
        for number, file in self._files.items():
            if not (self._lanes[number].held or self._lanes[number].has_ended) and (arrival := next(file)):
                return self._take(number, arrival)
        if arrival := next(self._arrivals):
            self._take(self._live[arrival.source], arrival)
        elif not self._merger.held:
            _note_silence(self._session, time.time() - max(lane.heard_at for lane in self._lanes))
        return None

    def _take(self, number: int, arrival: Arrival) -> None:
        if arrival.error:
            # The other sources alone would give verdicts on half of a conversation.
            raise arrival.error
        self._lanes[number].add(self._readers[number].feed(arrival.data), arrival.time)
        self._lanes[number].has_ended = not arrival.data

    def _release(self) -> None:
        for name, released in groupby(self._merger.release(time.time()), key=lambda pair: pair[0].name):
            self._session.feed(join_batches(batch for _, batch in released), None, name)
        if sum(len(lane.held) for lane in self._lanes if lane.is_live) > self._max_held:
            problem = f"more than {self._max_held:,} messages wait for those of another source"
            raise UserError(problem, "Raise --max-open, or save the streams and give them as files.")


def follow_verdicts(session: GlobalSession, sources: Sequence[Source], wait_seconds: float, stop: Stop) -> None:
    readers = [StreamReader(source.name, session.tell) for source in sources]
    for arrival in read_sources(sources, wait_seconds):
        if arrival is None:
            session.feed([], "")
        else:
            session.feed(readers[arrival.source].feed(arrival.data), sources[arrival.source].name)
            if arrival.error:
                session.report_error(arrival.error)
        if stop.requested or session.has_given_up:
            break
    session.finish(stop.requested)
