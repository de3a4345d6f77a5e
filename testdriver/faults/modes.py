"""What a burst does to a link."""

from enum import StrEnum


class Mode(StrEnum):
    DROP = "drop"
    DELAY = "delay"
    DISCONNECT = "disconnect"
    STALL = "stall"
    RESET = "reset"
    KILL = "kill"

    @property
    def holds(self) -> bool:
        return self in (Mode.DELAY, Mode.STALL)

    @property
    def on_a_stream(self) -> "Mode":
        """TCP sends a lost packet again, so to a program a burst that drops is one that stalls."""
        return Mode.STALL if self is Mode.DROP else self

    @property
    def cuts(self) -> bool:
        return self in (Mode.DISCONNECT, Mode.RESET, Mode.KILL)


# The first of each is the default.
MESSAGE_MODES = (Mode.DROP, Mode.DELAY, Mode.DISCONNECT)
EXECUTOR_MODES = (*MESSAGE_MODES, Mode.KILL)
STREAM_MODES = (Mode.STALL, Mode.RESET, Mode.DISCONNECT)
