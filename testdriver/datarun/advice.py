"""What a user who is kept waiting is told on stderr."""

import os
import time
from collections.abc import Callable, Sequence

from testdriver.datarun.probes import Probes
from testdriver.driver.jobs.auto_jobs import usable_cores
from testdriver.driver.jobs.task import Task
from testdriver.transport.system import system

_QUIET_SECONDS = 4.0
_LONG_RUN_SECONDS = 30.0
_MOST_BUSY_SHARE = 0.7
_FEWEST_TESTS = 10


class Silences:
    """Says, once for each executor, what the run is waiting for."""

    def __init__(self, probes: Probes, tasks: Sequence[Task], say: Callable[[str], None]) -> None:
        self._probes = probes
        self._tasks = tasks
        self._say = say
        self._asked_at: dict[str, float] = {}
        self._told: set[str] = set()

    def check(self) -> None:
        now = time.monotonic()
        for name in self._probes.asking.copy():
            if now - self._asked_at.setdefault(name, now) > _QUIET_SECONDS:
                self._tell(name, f"waiting for {name} to start and answer #VERSION")
        for task in self._tasks:
            started = task.started
            if started is None or task.state.buffering.has_answered:
                continue
            if now - started > min(_QUIET_SECONDS, task.timeout):
                self._tell(task.name, f"{task.name} has answered no test yet; waiting up to --timeout for each try")

    def _tell(self, executor: str, message: str) -> None:
        if executor not in self._told:
            self._told.add(executor)
            self._say(f"note: {message}")


def cpu_seconds() -> tuple[float, float]:
    """The driver's, and those of the processes that have ended."""
    times = os.times()
    return times.user + times.system, times.children_user + times.children_system


def would_gain_from_jobs(tasks: Sequence[Task], driver_seconds: float, executor_seconds: float) -> bool:
    """Whether a run with one job was long, left cores idle, and was held up by neither the driver nor one test."""
    seconds = sum(task.seconds for task in tasks)
    if seconds < _LONG_RUN_SECONDS or any(task.halted for task in tasks):
        return False
    cores = usable_cores()
    slowest = max((took for task in tasks for took, _ in task.slowest), default=0.0)
    is_divisible = sum(task.done for task in tasks) >= _FEWEST_TESTS and slowest < seconds / 2
    has_room = driver_seconds < seconds / 2 and driver_seconds + executor_seconds < _MOST_BUSY_SHARE * cores * seconds
    return cores > 1 and is_divisible and has_room and not system.is_crowded()
