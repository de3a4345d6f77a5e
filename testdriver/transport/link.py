"""What the driver needs from a connection to an executor: lines in, events out."""

from collections.abc import Callable
from itertools import groupby
from typing import Protocol

from msgspec import Struct


class Output(Struct, frozen=True):
    """Bytes of the executor's stdout, cut anywhere."""

    data: bytes


class Stderr(Struct, frozen=True):
    data: bytes


class Lost(Struct, frozen=True):
    """An injected fault swallowed these tests or their replies. The driver sends them again."""

    labels: tuple[str, ...]


class Starting(Struct, frozen=True):
    """The executor cannot take tests yet. The link itself limits how long this lasts."""


class Ended(Struct, frozen=True):
    """The last event. `status` is an exit status, or minus a signal. Nobody is blamed if `injected`.

    `may_be_cut` says that a child of the process still held its stdout, and might have written more.
    """

    status: int
    injected: bool = False
    may_be_cut: bool = False


# The status of a process that SIGKILL ended. An injected crash has it on every system.
KILLED = -9
# A shell's statuses for a program that it cannot run. With one of them, the last line on stderr says why.
CANNOT_START = 127
SHELL_CANNOT_RUN = (126, CANNOT_START)

Event = Output | Stderr | Lost | Starting | Ended


def joined(events: list[Event]) -> list[Event]:
    """With neighbouring pieces of output as one. A link may give each reply apart, although they came together."""
    whole: list[Event] = []
    for _, group in groupby(events, type):
        same = list(group)
        pieces = [event.data for event in same if isinstance(event, Output)]
        whole += [Output(b"".join(pieces))] if pieces else same
    return whole


class Link(Protocol):
    """A connection to an executor, for one thread at a time. Only `receive` and `close` may block."""

    def send(self, lines: bytes) -> None:
        """Queues whole lines, each with its newline."""

    def end_input(self) -> None:
        """Signals the end of input once the queued lines have gone out."""

    def receive(self, seconds: float) -> list[Event]:
        """Moves queued lines, and returns as soon as there are events, or without any after `seconds`."""

    def close(self) -> None:
        """Stops the executor and everything that it started."""


class LinkInfo(Struct, frozen=True):
    """Whose link this is. `number` counts the links that were opened for this executor and type, from 0."""

    executor: str
    type: str
    number: int


LinkWrapper = Callable[[Link, LinkInfo], Link]
