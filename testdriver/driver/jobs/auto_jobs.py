"""`--jobs auto`: how many cores there are, and how many jobs are worth having. No outcome rests on it."""

import math
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from testdriver.transport.system import system

MOST_JOBS = 256
_LEAST_GAIN = 1.1
# Jobs are threads of one interpreter, so a driver that is this busy cannot feed another process.
_BUSY_SHARE = 0.7
_SHORTEST_MEASURE, _LONGEST_MEASURE = 0.1, 2.0
_TESTS_TO_MEASURE = 4
_LEAST_WORK_LEFT = 0.3
_START_UPS_OF_WORK_LEFT = 4


def _quota(group: Path) -> float:
    """How many cores' worth of time a control group may use, in version 2 or 1 of Linux's files."""
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        # No limit is written `max` or -1.
        with suppress(OSError, ValueError):
            allowed, period = map(int, b" ".join((group / name).read_bytes() for name in names).split())
            if allowed > 0 and period > 0:
                return allowed / period
    return math.inf


def _own_groups(root: Path) -> list[Path]:
    """The control groups that limit this process: its own, and those above it."""
    groups: list[Path] = []
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text(encoding="utf-8").splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                own = Path(name.lstrip("/"))
                groups += [root / "sys/fs/cgroup" / controllers / group for group in (own, *own.parents)]
    return groups


def usable_cores(root: Path = Path("/")) -> int:
    """The cores that this process may use, within its CPU affinity and a container's quota."""
    return math.ceil(min(system.allowed_cores(), MOST_JOBS, *map(_quota, _own_groups(root))))


class Reading(Struct, frozen=True):
    """A run at one moment. `busy` is the driver's own CPU time, and `startup` what a new process would cost."""

    time: float
    busy: float
    done: int
    waiting: int
    startup: float


class AutoJobs:
    """Adds jobs in steps. After a step that did not make tests finish faster, it adds no more."""

    def __init__(self, jobs: int, most: int) -> None:
        self.jobs = jobs
        self._most = most
        self._first: Reading | None = None
        self._warm_at = 0.0
        self._rate_before = 0.0

    def observe(self, now: Reading) -> None:
        first = self._first
        if first is None or now.time < self._warm_at:
            self._first = now
            return
        seconds, finished = now.time - first.time, now.done - first.done
        enough = _SHORTEST_MEASURE if finished >= _TESTS_TO_MEASURE * self.jobs else _LONGEST_MEASURE
        if seconds < enough or self.jobs >= self._most:
            return
        self._first, rate = now, finished / seconds
        if 0 < rate < _LEAST_GAIN * self._rate_before:
            self._most = self.jobs
            return
        self._rate_before = 0.0
        has_work = now.waiting > rate * max(_LEAST_WORK_LEFT, _START_UPS_OF_WORK_LEFT * now.startup)
        if has_work and now.busy - first.busy < _BUSY_SHARE * seconds:
            self.jobs = min(self._most, math.ceil(1.5 * self.jobs))
            self._rate_before = rate
            self._warm_at = now.time + 2 * now.startup + _SHORTEST_MEASURE
