"""Keeps the servers that an executor needs running for as long as its process does.

To the driver, the executor and its servers are one program. They start together, and when a server dies, the link ends
as if the executor had crashed. So the usual search finds the test that killed the server, and the next test gets a
new one. A server that hangs is replaced in the same way.

The executor usually notices the death first, and replies with an error or even a rejection. Such a reply says nothing
about its test. So before the link passes one on, it checks that every server is still there.
"""

import asyncio
import re
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

import msgspec

from testdriver.core.commands import join_words
from testdriver.core.errors import UserError
from testdriver.driver.executors.servers import Servers, port_variable
from testdriver.transport.link import CANNOT_START, Ended, Event, Link, Output, Starting, Stderr
from testdriver.transport.process import describe_status
from testdriver.transport.program import Program
from testdriver.transport.programs import Programs
from testdriver.transport.tcp import LOOPBACK

LINKS_VARIABLE = "TESTDRIVER_LINKS_TO_OPEN"
LINKS_ARE_OPEN = "the links are open: "
_LINK_HOST = "(links)"
_NO_RESULT = re.compile(rb'"(?:error|rejected|unsupported|crashed|unusable)"')
_DYING_SECONDS, _TICK_SECONDS = 2.0, 0.005
_AFTER_A_CRASH_SECONDS, _AFTER_A_REFUSAL_SECONDS = 0.25, 0.01
_LINES_KEPT = 40


class _Running:
    """Servers that are starting or running. `variables` tells their addresses, once all are ready."""

    def __init__(self, servers: Servers) -> None:
        self.users = 0
        self.variables: Future[dict[str, str]] = Future()
        self._printed: deque[str] = deque(maxlen=_LINES_KEPT)
        self._servers = servers
        command = join_words([sys.executable, "-P", "-m", "testdriver.project.link_host"])
        declared = servers.programs | {_LINK_HOST: Program(command, ready=LINKS_ARE_OPEN)}
        self._programs = Programs(declared, Path(), self._on_line)
        self._link_variables: dict[str, str] = {}
        self._is_stopping = False
        self._starter = threading.Thread(target=lambda: asyncio.run(self._start_unless_stopped()), daemon=True)
        self._starter.start()

    def _on_line(self, name: str, line: str) -> None:
        if name == _LINK_HOST and line.startswith(LINKS_ARE_OPEN):
            self._link_variables = msgspec.json.decode(line.removeprefix(LINKS_ARE_OPEN))
        else:
            self._printed.append(f"{name}: {line}\n")

    def take_printed(self) -> str:
        """The last of what they have printed since the previous call."""
        printed, self._printed = self._printed, deque(maxlen=_LINES_KEPT)
        return "".join(printed.copy())

    async def _start_unless_stopped(self) -> None:
        starting = asyncio.create_task(self._start())
        while not (starting.done() or self._is_stopping):
            await asyncio.wait([starting], timeout=_TICK_SECONDS)
        if starting.done() and (error := starting.exception()):
            self.variables.set_exception(error)
        elif starting.done():
            self.variables.set_result(starting.result())

    async def _start(self) -> dict[str, str]:
        ports = {name: port for name in self._servers.programs if (port := self._programs.port(name))}
        if self._servers.links:
            order = msgspec.json.encode({"links": self._servers.links, "ports": ports}).decode()
            await self._programs.start(_LINK_HOST, {LINKS_VARIABLE: order})
        variables = {port_variable(name): str(port) for name, port in ports.items()} | self._link_variables
        for name in self._servers.programs:
            await self._programs.start(name, variables)
        return variables

    def death(self) -> tuple[str, int] | None:
        """The name and the status of a server that has ended."""
        for name in self._programs.declared:
            if (service := self._programs.service(name)) and service.status is not None:
                # That also waits for its last words.
                return name, service.stop()
        return None

    def wait_for_the_dying(self, seconds: float) -> None:
        """Waits so long for a server to end, and longer for one that no longer listens.

        A process that dies closes its connections before it closes its port, and ends only after that.
        """
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self.death():
            time.sleep(_TICK_SECONDS)
        deadline = time.monotonic() + _DYING_SECONDS
        for name in self._servers.programs:
            if (port := self._programs.port(name)) and _refuses_connections(port):
                while self._programs.is_running(name) and time.monotonic() < deadline:
                    time.sleep(_TICK_SECONDS)

    def stop(self) -> None:
        self._is_stopping = True
        self._starter.join()
        for name in reversed(self._programs.declared):
            if service := self._programs.service(name):
                service.stop()


def _refuses_connections(port: int) -> bool:
    try:
        socket.create_connection((LOOPBACK, port), _TICK_SECONDS).close()
    except OSError as error:
        # A busy server lets a connection wait.
        return not isinstance(error, TimeoutError)
    return False


# Servers with a fixed port are shared by the executors that are open at once, as those of `explore` are.
_shared: dict[bytes, _Running] = {}
_sharing = threading.Lock()


def _use(servers: Servers) -> _Running:
    with _sharing:
        if not servers.with_fixed_port:
            running = _Running(servers)
        else:
            key = msgspec.json.encode(servers, enc_hook=str)
            if (earlier := _shared.get(key)) and earlier.users and earlier.variables.done() and earlier.death():
                earlier.stop()
            elif earlier and earlier.users:
                earlier.users += 1
                return earlier
            running = _shared[key] = _Running(servers)
        running.users += 1
        return running


def _leave(running: _Running) -> None:
    with _sharing:
        running.users -= 1
        if running.users:
            return
        if running in _shared.values():
            # The next user must wait until the port is free.
            running.stop()
    running.stop()


@contextmanager
def serving(servers: Servers | None) -> Iterator[Mapping[str, str]]:
    """Runs the servers for a caller that starts the executor itself, and gives their variables. Raises UserError."""
    if not servers:
        yield {}
        return
    running = _use(servers)
    try:
        yield running.variables.result()
    finally:
        _leave(running)


class ServedLink:
    """A Link to an executor that needs servers. `open_executor` is given their variables once they are ready."""

    def __init__(self, servers: Servers, open_executor: Callable[[Mapping[str, str]], Link]) -> None:
        self._running = _use(servers)
        self._open_executor = open_executor
        self._link: Link | None = None
        self._early_lines: list[bytes] = []
        self._input_ended = self._is_closed = False

    def send(self, lines: bytes) -> None:
        if self._link:
            self._link.send(lines)
        else:
            self._early_lines.append(lines)

    def end_input(self) -> None:
        self._input_ended = True
        if self._link:
            self._link.end_input()

    def receive(self, seconds: float) -> list[Event]:
        if self._link is None:
            return self._wait_for_servers(seconds)
        events = self._link.receive(seconds)
        if doubtful_for := max(map(_seconds_of_doubt, events), default=0):
            self._running.wait_for_the_dying(doubtful_for)
        if death := self._running.death():
            name, status = death
            return self._ending(f"the program {name} {describe_status(status)}", status or 1)
        return [*self._printed(), *events]

    def close(self) -> None:
        if self._link:
            self._link.close()
        if not self._is_closed:
            self._is_closed = True
            _leave(self._running)

    def _wait_for_servers(self, seconds: float) -> list[Event]:
        try:
            self._link = self._open_executor(self._running.variables.result(seconds))
        except TimeoutError:
            return [Starting()]
        except (UserError, OSError) as error:
            last_words = self._running.take_printed().strip().splitlines()[-1:]
            problem = error.message if isinstance(error, UserError) else str(error)
            return self._ending("; ".join([problem, *last_words]), CANNOT_START)
        self._running.take_printed()
        self._link.send(b"".join(self._early_lines))
        if self._input_ended:
            self._link.end_input()
        return [Starting()]

    def _printed(self) -> list[Event]:
        text = self._running.take_printed()
        return [Stderr(text.encode())] if text else []

    def _ending(self, why: str, status: int) -> list[Event]:
        return [*self._printed(), Stderr(f"{why}\n".encode()), Ended(status)]


def _seconds_of_doubt(event: Event) -> float:
    """How long to hold back an event that a server's death could have caused. The executor works on meanwhile."""
    if isinstance(event, Output) and _NO_RESULT.search(event.data):
        return _AFTER_A_CRASH_SECONDS if b'"crashed"' in event.data else _AFTER_A_REFUSAL_SECONDS
    return _AFTER_A_REFUSAL_SECONDS if isinstance(event, Ended) else 0
