"""The step server and the clients that we start for it. They start together and stop together."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.core.mask import Mask
from testdriver.core.text import plural, shorten
from testdriver.scenarios.model import Settings
from testdriver.scenarios.roster import Roster
from testdriver.scenarios.status import Status, StepEnded
from testdriver.transport.channel import Channel, ChannelInfo, ChannelWrapper
from testdriver.transport.chromium import BrowserLink
from testdriver.transport.devtools import DEVTOOLS_FLAG, BrowserError, has_websocket
from testdriver.transport.dialer import start_dialer
from testdriver.transport.link import SHELL_CANNOT_RUN, Ended, Link, Output, Stderr
from testdriver.transport.process import describe_status
from testdriver.transport.program import Program
from testdriver.transport.server_policy import ServerPolicy
from testdriver.transport.websocket import WebSocketChannel, listen

STEP_CLIENT = "step-client"
_POLL_SECONDS = 0.05
_OUTPUT_BYTES = 4000
# For a page that is connecting, what it threw may be harmless.
_SECONDS_AFTER_A_THROW = 2.0
# SIGINT, SIGKILL and SIGTERM, as the system and as a shell report them. A scenario may kill a client to test another.
_KILLED_ON_PURPOSE = (-2, -9, -15, 130, 137, 143)


@dataclass(frozen=True)
class ServerSetup:
    """What all servers of a run share. Their port comes from each feature's settings.

    A command may be the name of one of the `programs`.
    """

    policy: ServerPolicy
    commands: Sequence[str]
    folder: Path
    wrappers: Sequence[ChannelWrapper]
    warn: Callable[[str], None]
    mask: Mask
    programs: Mapping[str, Program] = field(default_factory=dict)
    connection_numbers: Iterator[int] = field(default_factory=count)


@dataclass
class _Launched:
    command: str
    link: Link
    status: int | None = None
    is_accounted_for: bool = False


async def _lose_hope(page: BrowserLink) -> None:
    """Returns when a page that has thrown is no longer worth waiting for."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_SECONDS_AFTER_A_THROW):
            with contextlib.suppress(BrowserError):
                if not await has_websocket(page):
                    return
            await asyncio.Future()


class StepServer:
    """`started` is when it last began to listen, in epoch seconds. `url` is its `address` with the token.

    With `waits_for_clients`, starting includes waiting for as many clients as were launched.
    `pages` are the browsers that steps have opened.
    """

    def __init__(self, setup: ServerSetup, settings: Settings, waits_for_clients: bool) -> None:
        self.roster = Roster(settings.step_timeout, setup.warn)
        self.address = self.url = ""
        self.started = 0.0
        self.pages: list[BrowserLink] = []
        self._setup = setup
        self._settings = settings
        self._waits_for_clients = waits_for_clients
        self._running = contextlib.AsyncExitStack()
        self._launched: list[_Launched] = []
        self._output = b""
        self._last_refusal = ""

    async def start(self) -> None:
        """Does nothing if it is listening. Raises UserError if it cannot."""
        if self.address:
            return
        setup = self._setup
        self.started = time.time()
        self.roster.departed.clear()
        self._last_refusal = ""
        # Last to run, so that clients see an orderly close before they get a signal.
        self._running.callback(self._stop_clients)
        policy = replace(setup.policy, port=self._settings.port)
        server = listen(self._serve, policy, on_refusal=self._note_refusal)
        listening = await self._running.enter_async_context(server)
        self.address, self.url = listening.address, listening.url
        for command in setup.commands:
            program = setup.programs.get(command) or Program(command)
            folder = program.folder or setup.folder
            link = start_dialer(program.command, self.url, folder, program.environment, [DEVTOOLS_FLAG])
            self._launched.append(_Launched(command, link))
        self._running.callback(asyncio.create_task(self._watch_clients()).cancel)
        if self._waits_for_clients:
            wanted = len(self._launched)
            await self._wait(lambda aligned: len(aligned) >= wanted, plural(wanted, "client"))

    async def stop(self) -> None:
        self.address = ""
        await self._running.aclose()

    async def wait_for(self, name: str) -> None:
        await self._wait(lambda aligned: name in aligned, name)

    def status_of(self, program: str) -> list[int | None]:
        """The exit status, or None, of each client that was launched by this name."""
        self._read_clients()
        named = [client for client in self._launched if client.command == program]
        for client in named:
            # The feature watches this one itself, so its end is no surprise.
            client.is_accounted_for |= client.status is not None
        return [client.status for client in named]

    def take_deaths(self) -> list[str]:
        """Describe each launched client that has failed since the last call, as after an exception in a timer."""
        self._read_clients()
        deaths = []
        for client in self._launched:
            if client.status and not client.is_accounted_for and client.status not in _KILLED_ON_PURPOSE:
                client.is_accounted_for = True
                deaths.append(f"the client `{client.command}` {describe_status(client.status)}")
        return deaths

    def add_output(self, program: str, line: str) -> None:
        """Keeps a line of another program among those of the clients."""
        self._output = (self._output + f"[{program}] {line}\n".encode(errors="replace"))[-_OUTPUT_BYTES:]

    def take_output(self) -> str:
        """The end of what the launched clients have printed since the last call."""
        self._read_clients()
        output, self._output = self._output, b""
        return output.decode(errors="replace").strip()

    def who_is_there(self) -> str:
        roster = self.roster
        facts = [f"{name} is connected" for name in roster.aligned()]
        facts += [f"{name} has not sent STEPS_ALIGNED" for name, c in roster.clients.items() if not c.is_aligned]
        facts += [f"{name} disconnected ({how})" for name, how in roster.departed.items()]
        facts += [f"a connection was refused: {self._last_refusal}"] if self._last_refusal else []
        return shorten("; ".join(facts), 1000) or "no client has connected"

    def _note_refusal(self, why: str) -> None:
        self._last_refusal = why
        self._setup.warn(f"refused a connection: {why}")

    async def _wait(self, is_enough: Callable[[list[str]], bool], whom: str) -> None:
        if not self.address:
            raise StepEnded("the web socket server is not running")
        seconds = self._settings.connect_timeout
        hopes: dict[BrowserLink, asyncio.Task[None]] = {}
        try:
            async with asyncio.timeout(seconds):
                while not is_enough(self.roster.aligned()):
                    self._check_clients(whom)
                    self._check_pages(whom, hopes)
                    self.roster.changed.clear()
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(_POLL_SECONDS):
                            await self.roster.changed.wait()
        except TimeoutError:
            problem = f"waited {seconds:g} s for {whom}: {self.who_is_there()}"
            raise StepEnded(f"{problem} (clientConnectTimeoutSeconds sets the limit)", Status.TIMEOUT) from None
        finally:
            for hope in hopes.values():
                hope.cancel()

    def _check_clients(self, whom: str) -> None:
        for client in self._launched:
            if client.status in SHELL_CANNOT_RUN:
                raise UserError(f"the client `{client.command}` cannot start", self.take_output())
            if client.status:
                problem = f"waited for {whom}, but `{client.command}` {describe_status(client.status)}"
                raise StepEnded(problem, Status.DISCONNECTED)

    def _check_pages(self, whom: str, hopes: dict[BrowserLink, asyncio.Task[None]]) -> None:
        pages = [*self.pages, *(client.link for client in self._launched if isinstance(client.link, BrowserLink))]
        if len(self.roster.in_browsers.intersection(self.roster.aligned())) >= len(pages):
            return
        for page in pages:
            if page.uncaught and page not in hopes:
                hopes[page] = asyncio.create_task(_lose_hope(page))
            elif page.uncaught and hopes[page].done():
                raise StepEnded(f"waited for {whom}, but a page threw {page.uncaught}", Status.DISCONNECTED)

    async def _serve(self, socket: WebSocketChannel) -> None:
        channel: Channel = socket
        is_page = any(name.lower() == "origin" for name, _ in socket.handshake.headers)
        info = ChannelInfo(STEP_CLIENT, next(self._setup.connection_numbers))
        for wrap in self._setup.wrappers:
            channel = wrap(channel, info)
        await self.roster.serve(channel, is_page)

    async def _watch_clients(self) -> None:
        while self._launched:
            self._read_clients()
            await asyncio.sleep(_POLL_SECONDS)

    def _read_clients(self) -> None:
        for client in self._launched:
            for event in client.link.receive(0) if client.status is None else ():
                if isinstance(event, Output | Stderr):
                    self._output = (self._output + event.data)[-_OUTPUT_BYTES:]
                elif isinstance(event, Ended):
                    client.status = event.status
                    self.roster.changed.set()

    def _stop_clients(self) -> None:
        self._read_clients()
        while self._launched:
            self._launched.pop().link.close()
