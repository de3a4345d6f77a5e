"""Runs another producer, such as a framework's tests, with the connections of its programs led through links."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from msgspec.structs import replace

from testdriver.core.results import Case, Outcome, Verdict
from testdriver.faults.environment import exported
from testdriver.files.guard import Target
from testdriver.proxy.control_server import say_line, warn
from testdriver.proxy.network import NetworkPlan
from testdriver.proxy.producer import DEFAULT_CLIENT_SECONDS
from testdriver.proxy.switchboard import Switchboard
from testdriver.proxy.unnamed import UnnamedLink
from testdriver.record.reader import Record
from testdriver.run.producer import Producer, Run
from testdriver.transport.signals import Stop

_POLL_SECONDS = 0.02


@dataclass
class ThroughLinks(Producer):
    """If `network` has no link, every WebSocket to a server on this machine gets the run's attachments.

    A test may wait forever for a message that was lost, so `tests` is stopped after `timeout` seconds; 0 for no limit.
    Without a `timeout`, a default limit holds for tests that have met a link, since only they can lose a message.
    With `must_be_used`, a link that carries nothing is a doubt.
    """

    tests: Producer
    network: NetworkPlan
    timeout: float | None = None
    must_be_used: bool = False

    def prepare(self, resources: ExitStack) -> None:
        self.tests.prepare(resources)

    def targets(self) -> Sequence[Target]:
        return self.tests.targets()

    def finish(self, record: Record) -> None:
        self.tests.finish(record)

    def run(self, run: Run) -> None:
        asyncio.run(self._run(run))

    async def _run(self, run: Run) -> None:
        async with self.network.open(run.record.note, run.attachments, say_line, warn) as network:
            await network.start_servers(run.stop)
            if self.must_be_used:
                network.expect_traffic()
            unnamed = UnnamedLink([attachment.wrap_channel for attachment in run.attachments], warn)
            async with Switchboard(network.routes if network.links else [unnamed.route]).open() as switchboard:
                with exported(switchboard.variables()):
                    named = network.links.values()
                    await self._run_in_time(run, lambda: unnamed.was_used or any(link.was_used for link in named))

    async def _run_in_time(self, run: Run, has_met_a_link: Callable[[], bool]) -> None:
        stop, started = Stop(), time.monotonic()
        limit = DEFAULT_CLIENT_SECONDS if self.timeout is None else self.timeout
        running = asyncio.create_task(asyncio.to_thread(self.tests.run, replace(run, stop=stop, attachments=())))
        while not running.done():
            if run.stop.requested:
                stop.request(run.stop.status, run.stop.reason, run.stop.signal)
            elif 0 < limit < time.monotonic() - started and (self.timeout or has_met_a_link()):
                stop.request("stopped", "the time limit")
            await asyncio.wait([running], timeout=_POLL_SECONDS)
        running.result()
        if stop.requested and not run.stop.requested:
            reason = f"the tests did not end within {limit:g} s (the --timeout of run-tests sets the limit)"
            section = run.record.add_cases("run-tests", "limit", [Case("(whole run)")])
            section.verdict(0, Verdict(Outcome.TIMEOUT, reason=reason))
