"""Puts injected faults on the links of a run, and says so in its record."""

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack

from testdriver.core.doubts import Doubt
from testdriver.core.text import plural
from testdriver.faults.environment import VARIABLE, already_applied, exported
from testdriver.faults.executor_link import FaultyLink
from testdriver.faults.injector import Injector, LinkFaults, Replay, Seeded
from testdriver.record.writer import RecordWriter
from testdriver.transport.channel import Channel, ChannelInfo
from testdriver.transport.link import Link, LinkInfo
from testdriver.transport.process import ProcessLink


def doubt_of(injector: Injector) -> Doubt | None:
    """Why the passes of a run may say nothing about its faults."""
    plan = injector.plan
    if isinstance(plan, Replay):
        if not injector.to_replay:
            return None
        cause = (
            f"{len(injector.to_replay):,} of {plural(len(plan.hits), 'recorded fault')} found no such message to hit"
        )
        remedy = "The messages are not those of the recorded run. Try the faults anew, with --seeds."
        return Doubt("--replay-faults", cause, remedy, unless_failed=True)
    if injector.hits:
        return None
    remedy = "Each connection starts healthy, and these ended before a burst met a message. Lower the MTBF."
    if not injector.has_had_links:
        remedy = "No connection came through a link. For those that do, see 'Existing tests' in docs/systems/faults.md."
    cause = "no fault hit a message, so nothing was verified about faults"
    return Doubt(f"the failure model {plan.model}", cause, remedy, unless_failed=True)


class FaultAttachment:
    """A run's faults, as its first attachment. With `websockets_only`, executors on pipes are spared, and a run
    that has nothing else is a clean run, unless it `expects_websockets`.

    A run under faults claims that its tests hold up under them. So if no fault hits, that claim is in doubt.
    """

    def __init__(
        self,
        plan: Seeded | Replay,
        websockets_only: bool = False,
        announce: Callable[[str], None] | None = None,
        expects_websockets: bool = False,
    ) -> None:
        self.plan = plan
        self._websockets_only = websockets_only
        self._announce = announce
        self._expects_websockets = expects_websockets
        self._lock = threading.Lock()

    def start(self, record: RecordWriter) -> None:
        self._record = record
        self._injector = Injector(self.plan, record.note)
        self._is_declared = False
        self._cleanup = ExitStack()
        self._cleanup.enter_context(exported(already_applied(os.environ.get(VARIABLE, ""))))
        if self._expects_websockets or not self._websockets_only:
            self._declare()

    def wrap_link(self, link: Link, info: LinkInfo) -> Link:
        if self._websockets_only and isinstance(link, ProcessLink):
            return link
        scope = f"{info.executor} {info.type}"
        return FaultyLink(link, self._faults_of(ChannelInfo(scope, info.number)), f"{scope} ")

    def wrap_channel(self, channel: Channel, info: ChannelInfo) -> Channel:
        from testdriver.faults.channel import faulty_channel

        return faulty_channel(channel, self._faults_of(info))

    def finish(self) -> None:
        self._cleanup.close()
        self._injector.finish()
        if not self._is_declared:
            # The outcomes on pipes are the same with and without faults, so no verdict rests on this.
            unused = f"{VARIABLE} had no effect: this run opened no WebSocket. --failure-model applies to pipes too."
            self._record.note("warning", message=unused)
            return
        hits = plural(self._injector.hits, "connection" if self.plan.mode.cuts else "message")
        self._record.note("warning", message=f"injected faults hit {hits} ({self.plan})")
        if doubt := doubt_of(self._injector):
            self._record.doubt(doubt)

    def _faults_of(self, info: ChannelInfo) -> LinkFaults:
        self._declare()
        return self._injector.link(info)

    def _declare(self) -> None:
        with self._lock:
            was_declared, self._is_declared = self._is_declared, True
        if not was_declared:
            message = f"Faults are injected: {self.plan}."
            model = str(self.plan.model) if isinstance(self.plan, Seeded) else None
            self._record.note("faults", message=message, mode=self.plan.mode, model=model, seed=self.plan.seed)
            if self._announce:
                self._announce(message)
