"""A proxy's run: its links under the run's attachments, and optionally one client whose exit is the result."""

import asyncio
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass

from testdriver.core.metadata import SectionInfo
from testdriver.core.results import Case, Outcome, Verdict
from testdriver.files.stderr import say
from testdriver.proxy.control_server import listen_for_orders, say_line, warn
from testdriver.proxy.network import Network, NetworkPlan
from testdriver.proxy.switchboard import Switchboard
from testdriver.run.producer import Producer, Run, errors_as_notes
from testdriver.transport.dialer import URL_VARIABLE
from testdriver.transport.link import SHELL_CANNOT_RUN
from testdriver.transport.process import describe_status
from testdriver.transport.server_policy import ServerPolicy
from testdriver.transport.service import Service

CONTROL_VARIABLE = "TESTDRIVER_CONTROL_URL"
DEFAULT_CLIENT_SECONDS = 60.0
_POLL_SECONDS = 0.02
# The shell's statuses for a command that it cannot run.


@dataclass(frozen=True)
class ProxyRequest:
    """A proxy for the one link of `network`, perhaps with a control server, and with a `client` to run.

    The client is a command or the name of a program. `timeout` limits it; 0 for no limit.
    With `checks_properties` and no client, a signal is the usual end, and the verdicts decide the status.
    """

    network: NetworkPlan
    client: str | None = None
    timeout: float = DEFAULT_CLIENT_SECONDS
    checks_properties: bool = False
    control: ServerPolicy | None = None


async def _run_client(
    request: ProxyRequest, network: Network, switchboard: Switchboard, variables: dict[str, str], run: Run
) -> None:
    assert request.client
    record, stop = run.record, run.stop
    section = record.add_cases("proxy", "client", [Case(request.client)])
    started = time.monotonic()
    if request.client in network.programs.declared:
        own = network.programs.declared[request.client].environment
        client = network.programs.launch(request.client, variables | switchboard.variables(own))
    else:
        client = Service(request.client, None, variables | switchboard.variables(), say)
    try:
        while client.status is None and not stop.requested and not 0 < request.timeout < time.monotonic() - started:
            await asyncio.sleep(_POLL_SECONDS)
        status, seconds = client.status, round(time.monotonic() - started, 3)
    finally:
        await asyncio.to_thread(client.stop)
    output = [line for line in client.last_lines if line.strip()]
    verdict = Verdict(Outcome.PASS, seconds=seconds)
    if status in SHELL_CANNOT_RUN:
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
    await network.wait_for_the_dying()
    if deaths := await network.take_deaths():
        verdict.outcome, verdict.reason = Outcome.CRASH, "\n".join(filter(None, [*deaths, verdict.reason]))
    verdict.diagnostics = output if status != 0 else []
    section.verdict(0, verdict)
    section.describe(SectionInfo(seconds=seconds))


async def _relay(request: ProxyRequest, run: Run) -> None:
    [link] = request.network.links
    async with AsyncExitStack() as stack:
        network = await stack.enter_async_context(
            request.network.open(run.record.note, run.attachments, say_line, warn)
        )
        with errors_as_notes(run.record):
            await network.start_servers(run.stop)
            variables = {URL_VARIABLE: network.urls[link.name]}
            if request.control:
                control = await stack.enter_async_context(listen_for_orders(network, request.control))
                variables[CONTROL_VARIABLE] = control.url
                say(f"The control server is at {control.address}, and calls this link '{link.name}'")
            say(f"Listening on {variables[URL_VARIABLE].partition('/?')[0]} for {link.target}")
            if request.client and not run.stop.requested:
                network.expect_traffic()
                switchboard = await stack.enter_async_context(Switchboard(network.routes).open())
                await _run_client(request, network, switchboard, variables, run)
            while not (request.client or run.stop.requested):
                await asyncio.sleep(_POLL_SECONDS)


@dataclass
class ProxyRun(Producer):
    """The producer of `testdriver proxy`. It runs until a signal comes, or its client has ended."""

    request: ProxyRequest

    def run(self, run: Run) -> None:
        request = self.request
        asyncio.run(_relay(request, run))
        if request.checks_properties and not request.client:
            run.stop.accept_as_complete()
