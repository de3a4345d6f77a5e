"""Leads the connections of an unchanged Python or Node program through our links.

The program is started with a hook, one of the two files in `hooks/`, which its runtime loads because PYTHONPATH or
NODE_OPTIONS names it. Its children inherit that. Before the program connects to a port that interests us, the hook
asks the switchboard, with one line of JSON, which port to use instead:

    hook         {"key": "...", "verb": "connect", "host": "localhost", "port": 8765, "loopback": "127.0.0.1"}
    switchboard  41877

The switchboard first connects to the server itself. If that works, it opens a port for this one client, and the link
carries the traffic between the two. If it does not, or if no route leads to that server, the answer is 0 and the
program goes ahead as written. So a server that is down still refuses the connection, and a suite can start its own
server and wait for it.

The verb `listen` is the like for a server: it is given another port, so that a link can take the one that it wanted.
"""

import asyncio
import hmac
import json
import os
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import msgspec

from testdriver.transport import tcp
from testdriver.transport.channel import CannotConnect
from testdriver.transport.server_policy import ServerPolicy
from testdriver.transport.tcp import LOOPBACK, TcpChannel

VARIABLE = "TESTDRIVER_SWITCHBOARD"
UNCHANGED = 0
_HOOKS = Path(__file__).with_name("hooks")
_THIS_MACHINE = {LOOPBACK, "::1", "0.0.0.0", "::", f"::ffff:{LOOPBACK}"}
# A client that is not there by then has given up its connection.
_UNCLAIMED_SECONDS = 30

# Relays between a client's connection and its server's.
Carry = Callable[[TcpChannel, TcpChannel], Awaitable[None]]
# Takes the host and the port on which a server wants to listen, and gives the port that it shall use.
MoveServer = Callable[[str | None, int], Awaitable[int]]


@dataclass(frozen=True)
class Route:
    """Connections to this host and port are given to `carry`. Without a port, those to any port of the host are."""

    host: str
    port: int | None
    carry: Carry


class _Question(msgspec.Struct):
    """`host` is None for a server that listens on every address, of IPv4 and of IPv6."""

    key: str
    verb: Literal["connect", "listen"]
    host: str | None
    port: int
    loopback: Literal["127.0.0.1", "::1"] = "127.0.0.1"


async def _resolve(host: str) -> set[str]:
    """The addresses behind a name. A program may call this machine by any of its usual ones."""
    try:
        found = {str(info[4][0]) for info in await asyncio.get_running_loop().getaddrinfo(host, None)}
    except (OSError, UnicodeError):
        return set()
    return found | _THIS_MACHINE if found & _THIS_MACHINE else found


class Switchboard:
    """Answers the hooks of the programs that are started with its `variables`."""

    def __init__(self, routes: Sequence[Route], move_server: MoveServer | None = None) -> None:
        self._routes = routes
        self._move_server = move_server
        # Any process of this machine can reach the port, and only our own programs may have ports opened.
        self._key = secrets.token_hex(16)
        self._port = 0
        self._resolved: dict[str, set[str]] = {}

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        async with tcp.listen(self._serve, ServerPolicy().bind()) as self._port:
            yield self

    def variables(self, own: Mapping[str, str] | None = None) -> dict[str, str]:
        """What to add to a program's environment. Its search path and options, inherited or its `own`, are kept."""
        earlier = {**os.environ, **(own or {})}
        ports = [route.port for route in self._routes]
        settings: dict[str, Any] = {"port": self._port, "key": self._key, "moves_servers": bool(self._move_server)}
        settings["ports"] = None if None in ports else ports
        require = "--require " + json.dumps(str(_HOOKS / "node.cjs"), ensure_ascii=False)
        return {
            VARIABLE: json.dumps(settings),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(_HOOKS), earlier.get("PYTHONPATH")])),
            "NODE_OPTIONS": " ".join(filter(None, [require, earlier.get("NODE_OPTIONS")])),
        }

    async def _serve(self, hook: TcpChannel) -> None:
        try:
            question = msgspec.json.decode(await hook.reader.readline(), type=_Question)
        except (OSError, ValueError):
            return
        if not hmac.compare_digest(question.key.encode(), self._key.encode()):
            return
        if question.verb == "connect":
            await self._lead(question, hook)
        else:
            port = await self._move_server(question.host, question.port) if self._move_server else UNCHANGED
            await _answer(hook, port)

    async def _route_to(self, host: str, port: int) -> Route | None:
        for route in self._routes:
            if route.port in (None, port) and await self._addresses(host) & await self._addresses(route.host):
                return route
        return None

    async def _addresses(self, host: str) -> set[str]:
        if not self._resolved.get(host):
            self._resolved[host] = await _resolve(host)
        return self._resolved[host]

    async def _lead(self, question: _Question, hook: TcpChannel) -> None:
        host, server = question.host or LOOPBACK, None
        if route := await self._route_to(host, question.port):
            with suppress(CannotConnect):
                server = await tcp.connect(host, question.port)
        if not (route and server):
            await _answer(hook, UNCHANGED)
            return
        try:
            with ServerPolicy(question.loopback).bind() as door:
                await _answer(hook, door.getsockname()[1])
                client = await _first_client(door)
            if client:
                try:
                    await route.carry(client, server)
                finally:
                    await client.close()
        finally:
            await server.close()


async def _answer(hook: TcpChannel, port: int) -> None:
    await hook.send(b"%d\n" % port)
    await hook.close()


async def _first_client(door: socket.socket) -> TcpChannel | None:
    door.setblocking(False)
    try:
        accepted, _ = await asyncio.wait_for(asyncio.get_running_loop().sock_accept(door), _UNCLAIMED_SECONDS)
        return TcpChannel(*await asyncio.open_connection(sock=accepted))
    except OSError:
        return None
