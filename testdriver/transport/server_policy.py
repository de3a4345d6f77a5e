"""Where a server listens and whom it lets in. One set of rules for every server of ours."""

import hmac
import ipaddress
import os
import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import quote, unquote_plus, urlsplit

from testdriver.core.errors import UserError

MAX_MESSAGE_BYTES = 16 << 20


class Refusal(Exception):
    """An HTTP answer in place of the connection that a client asked for."""

    def __init__(self, status: HTTPStatus, text: str) -> None:
        super().__init__(text)
        self.status = status
        self.text = text


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _name_in(authority: str) -> str:
    """From `Example.org.:8080` to `example.org`, and from `[::1]:80` to `::1`."""
    name = authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0]
    return name.lower().removesuffix(".")


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _is_local_origin(origin: str) -> bool:
    # Not "null": files have that origin, but so has a sandboxed frame on any site.
    try:
        parts = urlsplit(origin)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and is_loopback(parts.hostname or "")


@dataclass(frozen=True)
class ServerPolicy:
    """Port 0 takes a free port. `origins` and `host_names` add to the local ones, and `*` allows all."""

    host: str = "127.0.0.1"
    port: int = 0
    token: str | None = field(default=None, repr=False)
    origins: tuple[str, ...] = ()
    no_token: bool = False
    max_message_bytes: int = MAX_MESSAGE_BYTES
    host_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (is_loopback(self.host) or self.token or self.no_token):
            raise UserError(
                f"listening on '{self.host}' lets other machines connect",
                "Give --token SECRET, or --no-token to let anyone in.",
            )

    def bind(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, self.port), family=family)
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise UserError(
                f"cannot listen on {self.host} port {self.port}: {reason}",
                "Choose another address with --host and --port; --port 0 takes a free port.",
            ) from None
        # Accepted sockets inherit this. Without it, a second small write waits 40 ms for the first to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener

    def url(self, port: int, scheme: str = "ws") -> str:
        """What a client on this machine dials, token included."""
        host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        return f"{scheme}://{address}" + (f"/?token={quote(self.token, safe='')}" if self.token else "")

    def allows_host(self, authority: str) -> bool:
        """Whether a request may have this `Host` header.

        A site can point its own name at loopback, and its pages then send no foreign `Origin`. It cannot do that
        with an address or with `localhost`, and it lacks the token. Beyond loopback, any name may be this machine's.
        """
        if not self.host_names and (self.token or not is_loopback(self.host)):
            return True
        name, allowed = _name_in(authority), set(map(_name_in, self.host_names))
        return _is_address(name) or name.rpartition(".")[2] == "localhost" or name in allowed or "*" in allowed

    def admit(self, path: str, header: Callable[[str], list[str]]) -> str:
        """Returns `path` without our token, or raises Refusal. `header` gives the values of a lower-case name."""
        for host in header("host"):
            if not self.allows_host(host):
                raise Refusal(HTTPStatus.FORBIDDEN, f"the host {host[:200]} is not allowed: see --allow-host")
        allowed = {origin.lower().rstrip("/") for origin in self.origins}
        for origin in header("origin"):
            if not (_is_local_origin(origin) or "*" in allowed or origin.lower() in allowed):
                raise Refusal(HTTPStatus.FORBIDDEN, f"the origin {origin[:200]} is not allowed: see --allow-origin")
        if not self.token:
            return path
        resource, _, query = path.partition("?")
        fields = query.split("&") if query else []
        offered = [unquote_plus(part.removeprefix("token=")) for part in fields if part.startswith("token=")]
        offered += [value.removeprefix("Bearer ") for value in header("authorization")]
        wanted = self.token.encode(errors="surrogateescape")
        if not any(hmac.compare_digest(token.encode(errors="surrogateescape"), wanted) for token in offered):
            raise Refusal(HTTPStatus.UNAUTHORIZED, "the token is missing or wrong: add ?token=SECRET to the address")
        rest = "&".join(part for part in fields if not part.startswith("token="))
        return f"{resource}?{rest}" if rest else resource
