"""Has a Python program ask testdriver's switchboard where to connect and listen; see ../switchboard.py.

Python runs this file at start-up, since its folder is on PYTHONPATH. That is the user's Python, which may be as old as
3.8 and need not have testdriver.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import os
import socket
import sys
from pathlib import Path
from typing import Any

_SETTINGS = json.loads(os.environ.get("TESTDRIVER_SWITCHBOARD", "null"))
_LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
_Socket: Any = socket.socket
# The class in C, which neither this file nor a library that replaces `socket.socket` has changed.
_PlainSocket = _Socket.__base__
# For each port to which a server was moved, the one that it asked for.
_wanted_ports: dict[int, int] = {}


def _ask(verb: str, host: str | None, port: int, **more: str) -> int:
    """The port to use instead, or 0. A program that outlives the switchboard goes on as written."""
    line = json.dumps({"key": _SETTINGS["key"], "verb": verb, "host": host, "port": port, **more})
    connection = _PlainSocket(socket.AF_INET)
    try:
        connection.settimeout(None)
        connection.connect(("127.0.0.1", _SETTINGS["port"]))
        connection.sendall(line.encode() + b"\n")
        return int(connection.recv(16))
    except (OSError, ValueError):
        return 0
    finally:
        connection.close()


def _is_tcp(own: Any, address: Any) -> bool:
    is_address = isinstance(address, tuple) and len(address) >= 2 and isinstance(address[0], str)
    return is_address and own.family in _LOOPBACK and own.type == socket.SOCK_STREAM


def _way_through_link(host: str, port: int, family: Any) -> tuple[str, int] | None:
    is_of_interest = _SETTINGS["ports"] is None or port in _SETTINGS["ports"]
    instead = is_of_interest and _ask("connect", host, port, loopback=_LOOPBACK[family])
    return (_LOOPBACK[family], instead) if instead else None


def _led(own: Any, address: Any) -> Any:
    if not _is_tcp(own, address):
        return address
    return _way_through_link(address[0], address[1], own.family) or address


def _connect(self: Any, address: Any) -> None:
    # On Windows, `socketpair` connects two sockets over loopback, and checks that nothing stands between them.
    is_pair = sys._getframe(1).f_code.co_name.endswith("socketpair")
    _PlainSocket.connect(self, address if is_pair else _led(self, address))


def _connect_ex(self: Any, address: Any) -> Any:
    return _PlainSocket.connect_ex(self, _led(self, address))


def _bind(self: Any, address: Any) -> None:
    if _is_tcp(self, address) and address[1]:
        is_everywhere = self.family == socket.AF_INET6 and address[0] in ("", "::")
        has_both = is_everywhere and not self.getsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY)
        host = "::" if is_everywhere else address[0] or "0.0.0.0"
        port = _ask("listen", None if has_both else host, address[1])
        if port:
            _wanted_ports[port] = address[1]
            address = (address[0], port, *address[2:])
    _PlainSocket.bind(self, address)


def _getsockname(self: Any) -> Any:
    """A server that was moved still tells its clients the port that it asked for."""
    address = _PlainSocket.getsockname(self)
    return (address[0], _wanted_ports.get(address[1], address[1]), *address[2:]) if _is_tcp(self, address) else address


def _lead_proactor() -> None:
    """asyncio's loop for Windows connects a socket without calling its `connect`."""
    from asyncio.proactor_events import BaseProactorEventLoop

    loop: Any = BaseProactorEventLoop
    sock_connect = loop.sock_connect
    loop.sock_connect = lambda self, sock, address: sock_connect(self, sock, _led(sock, address))


def _lead_uvloop(module: Any) -> None:
    """uvloop makes its connections in C."""
    create = module.Loop.create_connection

    async def create_connection(
        self: Any, protocol_factory: Any, host: Any = None, port: Any = None, **how: Any
    ) -> Any:
        if (
            isinstance(host, str)
            and str(port).isdigit()
            and (way := _way_through_link(host, int(port), socket.AF_INET))
        ):
            if how.get("ssl") and how.get("server_hostname") is None:
                how["server_hostname"] = host
            how.update(family=socket.AF_INET, local_addr=None)
            host, port = way
        return await create(self, protocol_factory, host, port, **how)

    module.Loop.create_connection = create_connection


def _lead_gevent(module: Any) -> None:
    """gevent's sockets do not derive from the standard ones."""
    connect = module.socket.connect
    module.socket.connect = lambda self, address: connect(self, _led(self, address))


_OWN_SOCKETS = {"uvloop": _lead_uvloop, "gevent.socket": _lead_gevent}


class _LeadOnImport:
    """An import hook that changes each module of _OWN_SOCKETS, if and when the program imports it."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path) if name in _OWN_SOCKETS else None
        if spec and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            load = spec.loader.exec_module

            def load_and_lead(module: Any) -> None:
                load(module)
                _OWN_SOCKETS[name](module)

            vars(spec.loader)["exec_module"] = load_and_lead
        return spec


def _run_the_programs_own() -> None:
    """Runs the `sitecustomize` that this one hides, if there is one."""
    others = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        module = sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if _SETTINGS:
    _Socket.connect, _Socket.connect_ex = _connect, _connect_ex
    sys.meta_path.insert(0, _LeadOnImport)
    if _SETTINGS["moves_servers"]:
        _Socket.bind, _Socket.getsockname = _bind, _getsockname
    if importlib.util.find_spec("_overlapped"):
        _lead_proactor()
_run_the_programs_own()
