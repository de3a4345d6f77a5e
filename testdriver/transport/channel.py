"""A connection that carries whole messages both ways, such as a WebSocket."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct


class ChannelClosed(Exception):
    def __init__(self, code: int = 1006, reason: str = "") -> None:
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

    `link` is the name of the `[links.NAME]` table that they pass through, if any.
    """

    role: str
    number: int
    link: str = ""


ChannelWrapper = Callable[[Channel, ChannelInfo], Channel]
