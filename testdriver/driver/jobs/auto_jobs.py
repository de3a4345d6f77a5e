"""`--jobs auto`: how many cores there are, and how many jobs are worth having. No outcome rests on it."""

import math
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from testdriver.transport.system import system

MOST_JOBS = 256
MEASURE_SECONDS = 0.01
# Jobs are threads of one interpreter, so a driver that is this busy cannot feed another process.
_BUSY_SHARE = 0.7
# A job is worth having if it gets this many times as much work as its start costs.
_START_UPS_OF_WORK = 2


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
    """Raises the number of jobs to as many as the work that is left can occupy, and as the driver can feed.

    It decides after a moment and in one step, so that even a run of one second gets its jobs in time. A short suite
    does not start many copies of a program that is slow to start.
    """

    def __init__(self, jobs: int, most: int) -> None:
        self.jobs = jobs
        self._most = most
        self._first: Reading | None = None
        self._warm_at = 0.0

    def observe(self, now: Reading) -> None:
        first = self._first
        # The time in which processes start says nothing about the tests.
        if first is None or not first.waiting or now.time < self._warm_at or (now.done and not first.done):
            self._first = now
            return
        seconds, finished = now.time - first.time, now.done - first.done
        if seconds < MEASURE_SECONDS + (0 if finished else 2 * now.startup):
            return
        if finished:
            self._first = now
        # If no test has finished, each takes at least as long as the wait so far.
        work_left = now.waiting * self.jobs * seconds / max(finished, 1)
        occupied = int(work_left / (_START_UPS_OF_WORK * now.startup + MEASURE_SECONDS))
        busy_share = (now.busy - first.busy) / seconds
        fed = math.ceil(self.jobs * _BUSY_SHARE / busy_share) if busy_share > 0 else self._most
        if (jobs := min(self._most, occupied, fed)) > self.jobs:
            self.jobs, self._first, self._warm_at = jobs, now, now.time + 2 * now.startup
