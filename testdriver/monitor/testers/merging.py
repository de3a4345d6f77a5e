"""Puts the messages of several sources into one stream, in the order of their times. It does no I/O.

Each source has a lane, in which its messages wait. The earliest waiting message is released once every other lane has
a message waiting, has ended, or is live and has been silent for longer than a message takes to reach us.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from testdriver.core.errors import UserError
from testdriver.core.text import show_value
from testdriver.files.xml import Element
from testdriver.monitor.testers.local import microseconds
from testdriver.monitor.traffic.messages import Batch, Broken

# A message that was in time may still be on its way to us.
TRANSIT_SECONDS = 1.0


@dataclass
class Lane:
    """One source. `held` has each message with its time, and the moment when it came.

    `heard_at` is the moment of its latest bytes. Until there are any, it may hold messages of any age.
    """

    name: str
    is_live: bool
    held: deque[tuple[float, float, Element | Broken]] = field(default_factory=deque)
    clock: float = -math.inf
    heard_at: float = math.inf
    has_ended: bool = False

    def add(self, batches: Sequence[Batch], moment: float) -> None:
        """Hold messages that came at `moment`, in epoch seconds. Raises UserError for one that cannot be placed."""
        if batches or self.heard_at == math.inf:
            self.heard_at = moment
        for batch in batches:
            for message in [batch] if isinstance(batch, Broken) else batch:
                if not isinstance(message, Broken):
                    self.clock = max(self.clock, self._time_of(message, moment))
                self.held.append((self.clock, moment, message))

    def _time_of(self, message: Element, moment: float) -> int:
        if self.is_live and message.get("time") is None:
            message.set("time", f"{moment:.6f}")
        try:
            return microseconds(message.get("time", ""))
        except (ValueError, OverflowError):
            has = "no time" if message.get("time") is None else f"the time {show_value(message.get('time'), 40)}"
            problem = f"{self.name}: a message has {has}, so its place among those of the other sources is unknown"
            raise UserError(problem, "Give each message a `time`: seconds, or a date and time.") from None


class Merger:
    """Holds a message until no lane can still give an earlier one."""

    def __init__(self, lanes: Sequence[Lane]) -> None:
        self.lanes = lanes
        self._clock = -math.inf

    @property
    def held(self) -> int:
        return sum(len(lane.held) for lane in self.lanes)

    def release(self, now: float) -> Iterator[tuple[Lane, Batch]]:
        """Yield the messages whose turn has come. A late one follows a Broken, since verdicts were made without it."""
        while holding := [lane for lane in self.lanes if lane.held]:
            first = min(holding, key=lambda lane: lane.held[0][0])
            time, came_at, message = first.held[0]
            if not all(lane.held or lane.has_ended or _is_silent(lane, came_at, now) for lane in self.lanes):
                return
            first.held.popleft()
            if time < self._clock and not isinstance(message, Broken):
                yield first, Broken("it came after later messages of another source were checked")
            self._clock = max(self._clock, time)
            yield first, message if isinstance(message, Broken) else [message]


def _is_silent(lane: Lane, since: float, now: float) -> bool:
    return lane.is_live and now - max(since, lane.heard_at) > TRANSIT_SECONDS
