"""The server behind a proxy."""

from dataclasses import dataclass
from urllib.parse import SplitResult, urlsplit

from testdriver.core.errors import UserError
from testdriver.core.text import show_value

_KINDS = {"ws": "ws", "wss": "ws", "tcp": "tcp", "http": "http", "https": "http"}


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
    def uses_tls(self) -> bool:
        return self.url.scheme in ("wss", "https")

    @property
    def host(self) -> str:
        return self.url.hostname or ""

    @property
    def port(self) -> int:
        return self.url.port or (443 if self.uses_tls else 80)

    def at(self, host: str, port: int) -> "Target":
        return Target(self.url._replace(netloc=f"{host}:{port}"), self.label)
