"""Puts injected faults on the links of a run, and says so in its record."""

import threading
from collections.abc import Callable
from contextlib import ExitStack

from testdriver.core.text import plural
from testdriver.faults.environment import VARIABLE, applied_at_this_end
from testdriver.faults.executor_link import FaultyLink
from testdriver.faults.injector import Injector, LinkFaults, Replay, Seeded
from testdriver.record.writer import RecordWriter
from testdriver.transport.channel import Channel, ChannelInfo
from testdriver.transport.link import Link, LinkInfo
from testdriver.transport.process import ProcessLink


class FaultAttachment:
    """A run's faults, as its first attachment. With `websockets_only`, a run that opens none is a clean run.

    With `must_hit`, the run is there to try the faults, so its passes prove nothing unless one of them hits.
    """

    def __init__(
        self,
        plan: Seeded | Replay,
        websockets_only: bool = False,
        announce: Callable[[str], None] | None = None,
        must_hit: bool = False,
    ) -> None:
        self.plan = plan
        self._websockets_only = websockets_only
        self._announce = announce
        self._must_hit = must_hit
        self._lock = threading.Lock()

    def start(self, record: RecordWriter) -> None:
        self._record = record
        self._injector = Injector(self.plan, record.note)
        self._is_declared = False
        self._cleanup = ExitStack()
        self._cleanup.enter_context(applied_at_this_end())
        if not self._websockets_only:
            self._declare()

    def wrap_link(self, link: Link, info: LinkInfo) -> Link:
        if self._websockets_only and isinstance(link, ProcessLink):
            return link
        scope = f"{info.executor} {info.type}"
        return FaultyLink(link, self._faults_of(scope, info.number), f"{scope} ")

    def wrap_channel(self, channel: Channel, info: ChannelInfo) -> Channel:
        from testdriver.faults.channel import faulty_channel

        return faulty_channel(channel, self._faults_of(info.role, info.number))

    def finish(self) -> None:
        self._cleanup.close()
        self._injector.finish()
        if self._must_hit and not self._injector.hits:
            message = "no fault hit a message, so nothing was verified about faults"
            self._record.note("warning", message=message, proves_nothing=True)
        if not self._is_declared:
            unused = f"{VARIABLE} had no effect: this run opened no WebSocket. --failure-model applies to pipes too."
            self._record.note("warning", message=unused)
            return
        hits = plural(self._injector.hits, "connection" if self.plan.mode.cuts else "message")
        self._record.note("warning", message=f"injected faults hit {hits} ({self.plan})")
        if missed := len(self._injector.to_replay):
            self._record.note("warning", message=f"{plural(missed, 'recorded fault')} found no such message to hit")

    def _faults_of(self, kind: str, number: int) -> LinkFaults:
        self._declare()
        return self._injector.link(f"{kind} {number}", number)

    def _declare(self) -> None:
        with self._lock:
            was_declared, self._is_declared = self._is_declared, True
        if not was_declared:
            message = f"Faults are injected: {self.plan}."
            model = str(self.plan.model) if isinstance(self.plan, Seeded) else None
            self._record.note("faults", message=message, mode=self.plan.mode, model=model, seed=self.plan.seed)
            if self._announce:
                self._announce(message)
