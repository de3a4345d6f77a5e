"""A project's links and the programs behind them, while they are up."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from testdriver.core.doubts import Doubt
from testdriver.core.errors import UserError
from testdriver.core.text import did_you_mean, show_value
from testdriver.driver.executors.servers import link_variable
from testdriver.faults.attachment import FaultAttachment
from testdriver.faults.environment import exported
from testdriver.faults.impairments import ImpairmentOptions
from testdriver.proxy.link import LinkPlan, Note, ProxiedLink
from testdriver.proxy.relay import Proxy
from testdriver.proxy.switchboard import Route
from testdriver.run.attachment import Attachment
from testdriver.transport.channel import ChannelWrapper
from testdriver.transport.process import describe_status
from testdriver.transport.program import Program
from testdriver.transport.programs import Programs
from testdriver.transport.service import Service
from testdriver.transport.signals import Stop
from testdriver.transport.tcp import LOOPBACK, accepts_connections

_POLL_SECONDS = 0.05
_DYING_SECONDS = 2.0


def _never_used(link: LinkPlan, were_clients_led: bool) -> Doubt:
    remedy = f"Have the client dial the address in {link_variable(link.name)}."
    if were_clients_led and link.target.uses_tls:
        remedy += f" Or name the server as tcp://{link.target.host}:{link.target.port}, which lets TLS pass."
    elif were_clients_led:
        remedy += " Only a Python or Node program is led there by itself, if it keeps our PYTHONPATH or NODE_OPTIONS."
    cause = "no client connected to the server through it"
    return Doubt(f"the link to {link.target}", cause, remedy, unless_failed=True)


class Network:
    """Carries out orders to links and programs, and notes them. Orders that cannot be met raise UserError.

    `routes` are for a switchboard that shall lead programs through the links.
    """

    def __init__(self, programs: Programs, note: Note) -> None:
        self.programs = programs
        self.links: dict[str, ProxiedLink] = {}
        self.urls: dict[str, str] = {}
        self.routes: list[Route] = []
        self.note = note
        self._expects_traffic = False
        self._stopped_at: dict[str, float] = {}
        self._variables: dict[str, Mapping[str, str] | None] = {}
        # Each start of a program behind a link, until it is stopped or its death is reported.
        self._meant_to_run: dict[Service, str] = {}

    def link(self, name: str) -> ProxiedLink:
        if name not in self.links:
            problem = f"the configuration file names no link {show_value(name, 80)}"
            raise UserError(problem, did_you_mean(name, list(self.links)))
        return self.links[name]

    async def cut(self, name: str) -> None:
        await self.link(name).cut()

    async def slow(self, name: str, options: ImpairmentOptions) -> None:
        await self.link(name).slow(options)

    async def restore(self, name: str) -> None:
        await self.link(name).restore()

    async def start(self, name: str, variables: Mapping[str, str] | None = None, port: int | None = None) -> int:
        """Returns its process id once it is ready. `port` stands in for its own."""
        service = await self.programs.start(name, variables, port)
        self._variables[name] = variables
        if name in self._servers():
            self._meant_to_run[service] = name
        if name in self._stopped_at:
            self.note("link_fault", link=name, at=time.time(), message="started again")
            self._end_outage(name)
        return service.pid

    async def stop(self, name: str, signal_name: str = "SIGTERM") -> int:
        """Returns its exit status."""
        at = time.time()
        if (service := self.programs.service(name)) and service.status is None:
            self._meant_to_run.pop(service, None)
        status = await self.programs.stop(name, signal_name)
        self._stopped_at[name] = at
        self.note("link_fault", link=name, at=at, message=f"stopped with {signal_name}")
        return status

    async def abandon(self, name: str) -> None:
        """Stops a program for a reason of our own. That is no order, so it is not noted."""
        if service := self.programs.service(name):
            self._meant_to_run.pop(service, None)
            await asyncio.to_thread(service.stop)

    async def start_servers(self, stop: Stop | None = None) -> None:
        """Starts the programs that its links lead to. A request to `stop` ends the wait for them."""
        for name in self._servers():
            starting = asyncio.create_task(self.start(name))
            try:
                while not starting.done():
                    if stop and stop.requested:
                        return
                    await asyncio.wait([starting], timeout=_POLL_SECONDS)
            finally:
                starting.cancel()
            starting.result()

    def status_of(self, name: str) -> list[int | None]:
        """The exit status of the program's latest process, None while it runs. Empty if it has had none."""
        return [service.status] if (service := self.programs.service(name)) else []

    async def wait_for_the_dying(self) -> None:
        """Gives each server that no longer listens a moment to end.

        A server that crashes closes its sockets first, and its client may be done before the process is gone.
        """
        deadline = time.monotonic() + _DYING_SECONDS
        for service, name in list(self._meant_to_run.items()):
            port = self.programs.port(name)
            if port and not await accepts_connections(port):
                while service.status is None and time.monotonic() < deadline:
                    await asyncio.sleep(_POLL_SECONDS)

    async def take_deaths(self) -> list[str]:
        """Describes each program behind a link that has ended without an order since the last call."""
        deaths = []
        for service in [service for service in self._meant_to_run if service.status is not None]:
            name = self._meant_to_run.pop(service)
            # Also waits for its last words.
            status = await asyncio.to_thread(service.stop)
            last_words = [line for line in service.last_lines if line.strip()][-1:]
            deaths.append(
                ": ".join([f"the program {name} was not stopped, but {describe_status(status)}", *last_words])
            )
        return deaths

    def expect_traffic(self) -> None:
        """Says that the run is there to test through these links."""
        self._expects_traffic = True

    def doubts(self) -> list[Doubt]:
        """A test that counts on a link has shown nothing about it if its traffic went another way, or was never cut."""
        relied_on = [link for link in self.links.values() if self._expects_traffic or link.had_orders]
        doubts = []
        for link in relied_on:
            if not link.was_used:
                doubts.append(_never_used(link.plan, self._expects_traffic))
            elif link.had_limit and not link.has_reached_limit:
                cause = "no connection carried enough bytes to be cut"
                doubts.append(Doubt(f"the link to {link.plan.target}", cause, "Lower cut_after.", unless_failed=True))
        return doubts

    @asynccontextmanager
    async def undoing(self) -> AsyncIterator[None]:
        """Afterwards each link is as it was, and the same programs run."""
        states = {link: link.state for link in self.links.values()}
        ran = {name: self.programs.is_running(name) for name in self.programs.declared}
        yield
        for link, state in states.items():
            await link.become(state)
        for name, was_running in ran.items():
            if self.programs.is_running(name) and not was_running:
                await self.abandon(name)
        for name, was_running in ran.items():
            if was_running and not self.programs.is_running(name):
                await self.start(name, self._variables[name])

    def finish(self) -> None:
        for name in list(self._stopped_at):
            self._end_outage(name)
        for link in self.links.values():
            link.finish()

    def _servers(self) -> list[str]:
        return list(dict.fromkeys(link.plan.program for link in self.links.values() if link.plan.program))

    def _end_outage(self, name: str) -> None:
        self.note("fault_burst", link=name, start=self._stopped_at.pop(name), end=time.time(), message="stopped")


@dataclass(frozen=True)
class NetworkPlan:
    """Links, and the programs that may be started, by default in `folder`."""

    links: Sequence[LinkPlan] = ()
    programs: Mapping[str, Program] = field(default_factory=dict)
    folder: Path = Path()

    @asynccontextmanager
    async def open(
        self,
        note: Note,
        attachments: Sequence[Attachment],
        on_line: Callable[[str, str], None],
        warn: Callable[[str], None],
    ) -> AsyncIterator[Network]:
        """Its links listen, and no program runs yet. `on_line` hears a program's name and what it prints.

        The death of a server fails the run, unless the caller has taken it to report it in another way.
        """
        network = Network(Programs(self.programs, self.folder, on_line), note)
        seed = next((each.plan.seed for each in attachments if isinstance(each, FaultAttachment)), 0)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(network.programs.stop_all)
            for plan in self.links:
                wrappers = list(_wrappers(plan, attachments, warn))
                link = network.links[plan.name] = ProxiedLink(plan, seed, wrappers, note)
                if plan.impairments:
                    warn(f"the link to {plan.name} has {plan.impairments}")
                    note("impairments", link=plan.name, message=str(plan.impairments), seed=seed)
                port = network.programs.port(plan.program) if plan.program else None
                target = plan.target.at(LOOPBACK, port) if port else plan.target
                proxy = Proxy(target, link, warn)
                url = network.urls[plan.name] = await stack.enter_async_context(proxy.listen())
                stack.enter_context(exported({link_variable(plan.name): url}))
                # The proxy has no certificate with which it could answer a client that expects TLS.
                if not target.uses_tls:
                    network.routes.append(Route(target.host, target.port, proxy.carry))
            stack.callback(network.finish)
            yield network
            await network.wait_for_the_dying()
            for death in await network.take_deaths():
                note("failure", message=death)
            for doubt in network.doubts():
                note(**doubt.as_note())


def _wrappers(
    link: LinkPlan, attachments: Sequence[Attachment], warn: Callable[[str], None]
) -> Iterator[ChannelWrapper]:
    for attachment in attachments:
        if link.is_stream and not isinstance(attachment, FaultAttachment):
            warn(f"the link to {link.name} is not observed, since TCP has no messages")
        else:
            yield attachment.wrap_channel
