"""Decides what happens to each message, by a schedule or by an earlier run's hits, and notes it. No I/O."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from testdriver.core.errors import DataError, UserError
from testdriver.core.text import plural
from testdriver.faults.hits import Direction, Hit, Occurrences, hits_of, preview
from testdriver.faults.model import FailureModel
from testdriver.faults.modes import Mode
from testdriver.record.reader import Record
from testdriver.transport.channel import ChannelInfo

Clock = Callable[[], float]
# Bursts that hit nothing only serve to draw a timeline, and an idle link has them without end.
_IDLE_BURSTS_NOTED = 10_000
# The link that the bursts of a shared clock are noted for.
ALL_LINKS = "(all)"


def no_note(topic: str, **fields: object) -> None:
    """Stands for RecordWriter.note where there is no record."""


@dataclass(frozen=True)
class Seeded:
    model: FailureModel
    mode: Mode = Mode.DROP
    same_schedule: bool = False
    shared_clock: bool = False

    @property
    def seed(self) -> int:
        return self.model.seed

    def __str__(self) -> str:
        model = self.model
        clock = ", on a shared clock" if self.shared_clock else ""
        return f"mode {self.mode}, seed {model.seed}, MTBF {model.mtbf} ms, MFD {model.mfd} ms{clock}"


@dataclass(frozen=True)
class Replay:
    """The hits of an earlier run. `seed` is that run's, for its jitter and its slices."""

    hits: Sequence[Hit]
    mode: Mode
    seed: int = 0

    def __str__(self) -> str:
        return f"mode {self.mode}, a replay of {plural(len(self.hits), 'fault')}"

    @classmethod
    def of(cls, record: Record) -> "Replay":
        declared = record.notes("faults")
        if not declared:
            raise UserError(f"{record.folder} is a run without injected faults, so there are none to replay")
        if declared[0].get("mode") not in list(Mode):
            raise DataError(record.folder, "the record's failure mode is unknown to this release")
        return cls(hits_of(record), Mode(declared[0]["mode"]), declared[0].get("seed", 0))


class Injector:
    """The faults of one run. `note` is RecordWriter.note, or a function like it."""

    def __init__(
        self, plan: Seeded | Replay, note: Callable[..., None] = no_note, clock: Clock = time.monotonic
    ) -> None:
        self.plan = plan
        self.clock = clock
        self.hits = 0
        self.bursts = 0
        self.has_had_links = False
        self.occurrences = Occurrences()
        self.open_links: set[LinkFaults] = set()
        earlier = plan.hits if isinstance(plan, Replay) else ()
        self.to_replay = {(hit.direction, hit.key, hit.occurrence): hit for hit in earlier}
        self._note = note
        self._epoch = time.time() - clock()
        self._shared = (
            _Schedule(self, ALL_LINKS, plan.model) if isinstance(plan, Seeded) and plan.shared_clock else None
        )
        if self._shared:
            self._shared.start()

    def link(self, info: ChannelInfo) -> "LinkFaults":
        self.has_had_links = True
        if isinstance(self.plan, Replay):
            return _ReplayedFaults(self, info)
        model = self.plan.model.for_connection(0 if self.plan.same_schedule else info.number)
        return _ScheduledFaults(self, info, self._shared or _Schedule(self, str(info), model))

    def finish(self) -> None:
        for link in list(self.open_links):
            link.close()

    def note_burst(self, link: str, start: float, end: float, has_hit: bool) -> None:
        self.bursts += 1
        if has_hit or self.bursts <= _IDLE_BURSTS_NOTED:
            self._note("fault_burst", link=link, start=self._epoch + start, end=self._epoch + end)

    def note_hit(self, link: "LinkFaults", message: "_Message", now: float, seconds: float) -> None:
        self.hits += 1
        direction, key, occurrence, content, _ = message
        at, seconds = self._epoch + now, round(seconds, 6)
        hit = Hit(link.name, at, direction, link.mode, preview(content), key, occurrence, seconds, bool(link.info.link))
        self._note("fault", **hit.as_note())


# Direction, key, occurrence, content, time. A plain tuple, since every healthy message makes one.
_Message = tuple[Direction, str, int, str | bytes, float]


class LinkFaults(ABC):
    """The faults of one link. Nothing is hit before `start`. Times are those of the injector's clock.

    In the modes that cut, the link's wrapper asks `cut_if_due` before each message, and again at `cut_at`.
    """

    def __init__(self, injector: Injector, info: ChannelInfo) -> None:
        self.info = info
        self.name = str(info)
        self.mode = injector.plan.mode.on_a_stream if info.is_stream else injector.plan.mode
        self.clock = injector.clock
        self.cut_at = math.inf
        self.is_cut = False
        self._injector = injector
        self._cuts = self.mode.cuts
        self._last: _Message | None = None

    @property
    def started(self) -> bool:
        return self._last is not None

    def start(self) -> None:
        self._injector.open_links.add(self)
        self.meet("open", self.name, "")

    def meet(self, direction: Direction, key: str, content: str | bytes) -> float | None:
        """If a burst hits this message, when it ends."""
        now = self.clock()
        message = (direction, key, self._injector.occurrences.count(direction, key), content, now)
        if self._last is None and direction != "open":
            return None
        self._last = message
        end = self._burst_end(message)
        if end is not None:
            self._injector.note_hit(self, message, now, end - now)
        return end

    def cut_if_due(self, before_message: bool = False) -> bool:
        if self._cuts and not self.is_cut and self._last and self._is_cut_due(before_message):
            self.is_cut, now = True, self.clock()
            self._injector.note_hit(self, self._last, now, now - self._last[4])
            self.close()
        return self.is_cut

    def close(self) -> None:
        self._injector.open_links.discard(self)

    @abstractmethod
    def _burst_end(self, message: _Message) -> float | None: ...

    @abstractmethod
    def _is_cut_due(self, before_message: bool) -> bool: ...


class _Schedule:
    """A model's bursts on the injector's clock. `begins` and `ends` are those of the current or the next one."""

    def __init__(self, injector: Injector, link: str, model: FailureModel) -> None:
        self.begins = self.ends = self._origin = math.inf
        self._injector = injector
        self._link = link
        self._bursts = model.bursts()
        self._is_noted = False

    def start(self) -> None:
        """If it already runs, it skips the bursts that are over."""
        if self._origin < math.inf:
            self.is_failing(self._injector.clock())
        else:
            self._origin = self._injector.clock()
            self._next_burst()

    def is_failing(self, now: float) -> bool:
        while self.ends <= now:
            self.note_burst(has_hit=False)
            self._next_burst()
        return self.begins <= now

    def note_burst(self, has_hit: bool) -> None:
        if not self._is_noted:
            self._is_noted = True
            self._injector.note_burst(self._link, self.begins, self.ends, has_hit)

    def _next_burst(self) -> None:
        burst = next(self._bursts)
        self.begins, self.ends = self._origin + burst.start_ms / 1000, self._origin + burst.end_ms / 1000
        self._is_noted = False


class _ScheduledFaults(LinkFaults):
    def __init__(self, injector: Injector, info: ChannelInfo, schedule: _Schedule) -> None:
        super().__init__(injector, info)
        self._schedule = schedule

    def start(self) -> None:
        self._schedule.start()
        if self._cuts:
            self.cut_at = self._schedule.begins
        super().start()

    def close(self) -> None:
        if self in self._injector.open_links:
            # On a shared clock another link may have moved the schedule on.
            if self.is_cut and self._schedule.begins == self.cut_at:
                self._schedule.note_burst(has_hit=True)
            elif self._schedule.is_failing(self.clock()):
                self._schedule.note_burst(has_hit=False)
        super().close()

    def _burst_end(self, message: _Message) -> float | None:
        now, schedule = message[4], self._schedule
        if now < schedule.begins or self._cuts or message[0] == "open" or not schedule.is_failing(now):
            return None
        schedule.note_burst(has_hit=True)
        return schedule.ends

    def _is_cut_due(self, before_message: bool) -> bool:
        return self.clock() >= self.cut_at


class _ReplayedFaults(LinkFaults):
    def _burst_end(self, message: _Message) -> float | None:
        hit = self._injector.to_replay.pop(message[:3], None)
        if hit is None:
            return None
        if self._cuts:
            self.cut_at = message[4] + hit.seconds
            return None
        return message[4] + hit.seconds

    def _is_cut_due(self, before_message: bool) -> bool:
        # This run may be quicker than the recorded one; no further message may get through.
        return self.clock() >= self.cut_at or (before_message and self.cut_at < math.inf)
