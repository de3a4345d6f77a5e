"""A connection that carries whole messages both ways, such as a WebSocket."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from testdriver.core.errors import UserError

# The WebSocket code for a connection that ended without a closing handshake.
ABNORMAL_CLOSURE = 1006


class CannotConnect(UserError):
    """`status` is the HTTP status with which the server refused, if it answered at all."""

    def __init__(self, url: str, problem: str, status: int | None = None) -> None:
        super().__init__(f"cannot connect to {url.partition('?')[0]}: {problem}")
        self.status = status


class ChannelClosed(Exception):
    def __init__(self, code: int = ABNORMAL_CLOSURE, reason: str = "") -> None:
        super().__init__(f"closed with code {code}" + (f": {reason}" if reason else ""))
        self.code = code
        self.reason = reason


class Channel(Protocol):
    """`send` and `receive` raise ChannelClosed once the connection is gone."""

    async def send(self, message: str | bytes) -> None: ...

    async def receive(self) -> str | bytes: ...

    async def close(self, code: int = 1000, reason: str = "") -> None: ...


class ChannelInfo(Struct, frozen=True):
    """`role` says whose connections these are, such as `step-client`; `number` counts them from 0.

    `link` is the name of the `[links.NAME]` table that they pass through, if any. A connection that `is_stream`
    carries plain TCP, so its messages are just what each read gave.
    """

    role: str
    number: int
    link: str = ""
    is_stream: bool = False

    def __str__(self) -> str:
        return f"{self.role} {self.number}"


ChannelWrapper = Callable[[Channel, ChannelInfo], Channel]
