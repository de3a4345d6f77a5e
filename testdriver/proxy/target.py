"""The server behind a proxy, and what is asked of it on a client's behalf."""

from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from testdriver.core.errors import UserError
from testdriver.core.text import show_value

_KINDS = {"ws": "ws", "wss": "ws", "tcp": "tcp", "http": "http", "https": "http"}
# These describe one hop, and the next hop makes its own.
_HOP_HEADERS = ("host", "connection", "upgrade", "content-length", "transfer-encoding", "sec-websocket-", "proxy-")


@dataclass(frozen=True)
class Target:
    """The address of a server. `label` is what the user called it, if that was a program's name."""

    url: SplitResult
    label: str = ""

    @classmethod
    def parse(cls, text: str, source: str = "--to", label: str = "") -> "Target":
        """`HOST:PORT` means TCP. `source` names the option or key, for the error."""
        try:
            url = urlsplit(text if "://" in text else f"tcp://{text}")
            is_valid = (
                url.scheme in _KINDS and url.hostname and (url.port or (url.port is None and url.scheme != "tcp"))
            )
        except ValueError:
            is_valid = False
        if not is_valid:
            raise UserError(
                f"{source}: {show_value(text, 80)} is not a server's address",
                "Write ws://HOST:PORT, wss://HOST, tcp://HOST:PORT or http://HOST:PORT, or a program's name.",
            )
        return cls(url, label)

    def __str__(self) -> str:
        """Without the password and the query, which may be secret."""
        return self.label or f"{self.url.scheme}://{self.url.netloc.rpartition('@')[2]}{self.url.path}"

    @property
    def kind(self) -> str:
        return _KINDS[self.url.scheme]

    @property
    def http_url(self) -> str:
        return self.url._replace(scheme=self.url.scheme.replace("ws", "http")).geturl()

    def at(self, host: str, port: int) -> "Target":
        return Target(self.url._replace(netloc=f"{host}:{port}"), self.label)

    def url_for(self, requested: str) -> str:
        """The WebSocket for a client's request. Its path goes under the target's own, and both queries are kept."""
        path, _, query = requested.partition("?")
        path = self.url.path if path == "/" else f"{self.url.path.rstrip('/')}/{path.removeprefix('/')}"
        query = "&".join(filter(None, [self.url.query, query]))
        return self.url._replace(scheme=self.url.scheme.replace("http", "ws"), path=path, query=query).geturl()


def forwarded_headers(headers: Iterable[tuple[str, str]], own_token: str | None) -> list[tuple[str, str]]:
    return [
        (name, value)
        for name, value in headers
        if not name.lower().startswith(_HOP_HEADERS)
        and not (name.lower() == "authorization" and value.removeprefix("Bearer ") == own_token)
    ]
