"""Starts a program under a failure model, for the control server's `spawn`.

A plain program does not know WS_FAILURE_MODEL, so the faults are injected in front of it. Its hook lets the switchboard
move it to another port, and a link takes the port that it wanted. A server in another language can be moved only if it
is told its `{port}`. A program without a `port` may be a client, so its WebSockets are led through the link too.

If none of that works, the program is stopped again, since tests would pass against it without meeting any fault.
"""

import asyncio
import socket
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from functools import partial

from testdriver.faults.attachment import doubt_of
from testdriver.faults.channel import faulty_channel
from testdriver.faults.environment import VARIABLE, already_applied
from testdriver.faults.injector import Injector, Seeded
from testdriver.faults.model import FailureModel
from testdriver.proxy.network import Network
from testdriver.proxy.switchboard import UNCHANGED, Switchboard
from testdriver.proxy.unnamed import UnnamedLink
from testdriver.transport import tcp
from testdriver.transport.channel import ABNORMAL_CLOSURE, CannotConnect
from testdriver.transport.programs import NotReady
from testdriver.transport.service import Service
from testdriver.transport.tcp import LOOPBACK, TcpChannel

_POLL_SECONDS = 0.01
# How long a program without a `port` has to listen or to open a WebSocket, once it is ready.
_GRACE_SECONDS = 5
# Where to reach a server that listens on every address.
_REACHED_AT = {None: LOOPBACK, "0.0.0.0": LOOPBACK, "::": "::1"}


def _bound(host: str | None, port: int) -> socket.socket:
    has_both = host is None and socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if has_both or ":" in (host or "") else socket.AF_INET
    listener = socket.create_server((host or "", port), family=family, dualstack_ipv6=has_both)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Front:
    """The faults in front of one start of a program. With `only_port`, its other ports are left alone."""

    def __init__(self, model: FailureModel, only_port: int | None, warn: Callable[[str], None]) -> None:
        self.injector = Injector(Seeded(model))
        self.link = UnnamedLink([lambda channel, info: faulty_channel(channel, self.injector.link(info))], warn)
        self._only_port = only_port
        self._is_listening = False
        self._moved_to: dict[tuple[str | None, int], int] = {}
        self._ports: list[asyncio.Task[None]] = []

    @property
    def has_moved(self) -> bool:
        return bool(self._moved_to)

    @property
    def is_in_place(self) -> bool:
        return self._is_listening or self.link.was_used

    async def move_server(self, host: str | None, port: int) -> int:
        if self._only_port not in (None, port):
            return UNCHANGED
        if (host, port) not in self._moved_to:
            try:
                _bound(host, port).close()
            except OSError:
                # The program shall meet that error itself.
                return UNCHANGED
            self._moved_to[host, port] = tcp.free_port()
            self._ports.append(asyncio.create_task(self._stand_in(host, port)))
        return self._moved_to[host, port]

    async def aclose(self) -> None:
        for task in self._ports:
            task.cancel()
        await asyncio.gather(*self._ports, return_exceptions=True)

    async def _stand_in(self, host: str | None, port: int) -> None:
        """Listens no sooner than the server does, so that an open port still means a server that is ready."""
        server = _REACHED_AT.get(host) or host or LOOPBACK, self._moved_to[host, port]
        while not await tcp.accepts_connections(server[1], server[0]):
            await asyncio.sleep(_POLL_SECONDS)
        async with tcp.listen(partial(self._carry, *server), _bound(host, port)):
            self._is_listening = True
            await asyncio.Event().wait()

    async def _carry(self, host: str, port: int, client: TcpChannel) -> None:
        try:
            server = await tcp.connect(host, port)
        except CannotConnect:
            await client.close(ABNORMAL_CLOSURE)
            return
        try:
            await self.link.carry(client, server, wraps_streams=True)
        finally:
            await server.close()


class FaultyPrograms:
    """The programs of a network that run under a failure model. End with `aclose`."""

    def __init__(self, network: Network, warn: Callable[[str], None]) -> None:
        self._network = network
        self._warn = warn
        # For each program, the task that takes the faults away once it has ended, and then gives their hits.
        self._keepers: dict[str, asyncio.Task[int]] = {}

    async def start(self, name: str, model: FailureModel) -> int:
        """Returns its process id once the faults are in place. Raises NotReady if they cannot be."""
        network, programs = self._network, self._network.programs
        program, port = programs.program(name), programs.port(name)
        await self.hits_once_ended(name)
        if program.reads_failure_model:
            return await network.start(name, {VARIABLE: str(model)})
        front = _Front(model, port, self._warn)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(front.aclose)
            routes = [] if port else [front.link.route]
            switchboard = await stack.enter_async_context(Switchboard(routes, front.move_server).open())
            variables = {VARIABLE: str(model), **already_applied(str(model))}
            await network.start(name, variables | switchboard.variables(program.environment))
            if port and not front.has_moved and program.is_told_its_port:
                await network.abandon(name)
                await network.start(name, variables, await front.move_server(LOOPBACK, port))
            service = programs.service(name)
            assert service
            await self._wait_for_faults(name, service, front)
            self._keepers[name] = asyncio.create_task(self._keep(service, front, stack.pop_all()))
        return service.pid

    async def hits_once_ended(self, name: str) -> int | None:
        """If the program has ended under our faults: how often they hit. Its port is then free again."""
        if name in self._keepers and not self._network.programs.is_running(name):
            return await self._keepers.pop(name)
        return None

    async def aclose(self) -> None:
        for keeper in self._keepers.values():
            keeper.cancel()
        for keeper in self._keepers.values():
            with suppress(asyncio.CancelledError):
                await keeper

    async def _wait_for_faults(self, name: str, service: Service, front: _Front) -> None:
        # An open `port` that is not ours is the program's own, so there is nothing to wait for.
        has_kept_its_port = self._network.programs.port(name) and not front.has_moved
        deadline = time.monotonic() + (0 if has_kept_its_port else _GRACE_SECONDS)
        while not front.is_in_place and service.status is None and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
        if not front.is_in_place:
            await self._network.abandon(name)
            raise NotReady(
                f"no fault can be injected into {name}, so it was stopped: it is no Python or Node program that "
                "listens on a fixed port or opens a WebSocket. Give it a port in its table, and {port} in its command. "
                f"If it reads {VARIABLE} itself, add reads_failure_model = true.",
                service.last_lines,
            )

    async def _keep(self, service: Service, front: _Front, stack: AsyncExitStack) -> int:
        try:
            async with stack:
                while service.status is None:
                    await asyncio.sleep(_POLL_SECONDS)
        finally:
            if doubt := doubt_of(front.injector):
                self._network.note(**doubt.as_note())
        return front.injector.hits
