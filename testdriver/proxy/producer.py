"""A proxy's run: its links under the run's attachments, and optionally one client whose exit is the result."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count

from testdriver.core.metadata import SectionInfo
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.files.stderr import say
from testdriver.proxy.relay import Proxy
from testdriver.proxy.target import Target
from testdriver.record.writer import RecordWriter
from testdriver.run.producer import Producer, Run
from testdriver.transport.channel import Channel, ChannelInfo
from testdriver.transport.process import describe_status
from testdriver.transport.server_policy import ServerPolicy
from testdriver.transport.service import Service
from testdriver.transport.signals import Stop

DEFAULT_CLIENT_SECONDS = 60.0
_POLL_SECONDS = 0.02
# The shell's statuses for a command that it cannot run.
_CANNOT_START = (126, 127)


@dataclass(frozen=True)
class ProxyRequest:
    """A proxy for `target`, perhaps with a `client` to run. `timeout` limits the client; 0 for no limit.

    With `checks_properties` and no client, a signal is the usual end, and the verdicts decide the status.
    """

    target: Target
    policy: ServerPolicy
    client: str | None = None
    timeout: float = DEFAULT_CLIENT_SECONDS
    checks_properties: bool = False


async def _relay(request: ProxyRequest, run: Run, on_listening: Callable[[str], None]) -> None:
    numbers = count()
    role = "proxy-client" if request.target.kind == "http" else "client"

    def wrap(channel: Channel) -> Channel:
        info = ChannelInfo(role, next(numbers))
        for attachment in run.attachments:
            channel = attachment.wrap_channel(channel, info)
        return channel

    async with Proxy(request.target, request.policy, wrap, lambda text: say(f"warning: {text}")).listen() as listening:
        on_listening(listening.url)
        while not run.stop.requested:
            await asyncio.sleep(_POLL_SECONDS)


def _run_client(request: ProxyRequest, url: str, record: RecordWriter, stop: Stop) -> None:
    assert request.client
    section = record.add_cases("proxy", "client", [Case(request.client)])
    started = time.monotonic()
    client = Service(request.client, None, {"TESTDRIVER_URL": url}, say)
    try:
        while client.status is None and not stop.requested and not 0 < request.timeout < time.monotonic() - started:
            time.sleep(_POLL_SECONDS)
        status, seconds = client.status, round(time.monotonic() - started, 3)
    finally:
        client.stop()
    output = [line for line in client.last_lines if line.strip()]
    verdict = Verdict(Outcome.PASS, seconds=seconds)
    if status in _CANNOT_START:
        record.note("error", message=f"the client cannot start: {' '.join(output[-1:])}")
        return
    if status is None:
        if stop.requested:
            return
        verdict.outcome = Outcome.TIMEOUT
        verdict.reason = f"the client did not end within {request.timeout:g} s (--timeout sets the limit)"
    elif status:
        verdict.outcome = Outcome.FAIL if status > 0 else Outcome.CRASH
        verdict.reason = ": ".join([f"the client {describe_status(status)}", *output[-1:]])
    verdict.diagnostics = output if status != 0 else []
    section.verdict(0, verdict)
    section.describe(SectionInfo(seconds=seconds))


@dataclass
class ProxyRun(Producer):
    """The producer of `testdriver proxy`. It runs until a signal comes, or its client has ended."""

    request: ProxyRequest

    def run(self, run: Run) -> None:
        request = self.request
        with ThreadPoolExecutor(1) as pool:
            clients = []

            def on_listening(url: str) -> None:
                say(f"Listening on {url.partition('/?')[0]} for {request.target}")
                if request.client:
                    clients.append(pool.submit(_run_client, request, url, run.record, run.stop))
                    clients[0].add_done_callback(lambda _: run.stop.request("complete", ""))

            try:
                asyncio.run(_relay(request, run, on_listening))
            finally:
                run.stop.request("complete", "")
            for client in clients:
                client.result()
        if request.checks_properties and not request.client:
            run.stop.accept_as_complete()
