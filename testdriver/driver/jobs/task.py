"""One executor with one suite: the state that the jobs working on it share."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from testdriver.core.doubts import Doubt
from testdriver.core.replies import Verifier
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.inputs import Inputs
from testdriver.driver.jobs.buffering import Buffering
from testdriver.driver.jobs.queue import TestQueue
from testdriver.driver.probe import Probe
from testdriver.driver.replies.batch import Test
from testdriver.driver.replies.judging import FailureBudget
from testdriver.driver.replies.pending import Labelling
from testdriver.driver.settings import DriverSettings, Listener, ResultSink
from testdriver.transport.link import Link
from testdriver.transport.signals import Stop

_SLOWEST_KEPT = 10


@dataclass
class ExecutorState:
    """What all tasks of one executor share. `cannot_start` is the reason, once that is known.

    It `is_ready` for tests once it has been asked for its version.
    """

    executor: Executor
    probe: Probe
    buffering: Buffering = field(init=False)
    cannot_start: str = field(init=False)
    labelling: Labelling = field(default_factory=Labelling)
    # The topic and the subject of each note that is made only once.
    said: set[tuple[str, str]] = field(default_factory=set)
    # How it exits when it gets no test, once that has been tried.
    idle_status: int | None = None
    is_ready: bool = True

    def __post_init__(self) -> None:
        self._learn_from_probe()

    def was_asked(self, probe: Probe) -> None:
        self.probe = probe
        self._learn_from_probe()
        self.is_ready = True

    def _learn_from_probe(self) -> None:
        self.executor = self.executor.with_variables(self.probe.exported)
        self.cannot_start = self.probe.problem
        self.buffering = Buffering(startup=self.probe.seconds)
        if not self.executor.may_buffer:
            # Messages do not wait in a buffer, and a needless restart of a browser is costly.
            self.buffering.answered_all_with_input_open()

    def open_link(self, inputs: Inputs) -> tuple[Link, bool]:
        """A link for a suite with those inputs, and whether it is the one that was asked for the version."""
        if kept := self.probe.take_open_link():
            if self.executor.starts_alike(inputs, self.probe.inputs):
                return kept, True
            kept.close()
        return self.executor.changed(inputs=inputs).open_with_servers(), False

    def refuse(self, reason: str) -> None:
        self.cannot_start = reason


@dataclass
class RunContext:
    """What all tasks of a run share. `sessions` are those whose process is running.

    `meanwhile` is called again and again while jobs work, by the thread that waits for them.
    """

    settings: DriverSettings
    listener: Listener
    stop: Stop
    clock: Callable[[], float] = time.monotonic
    meanwhile: Callable[[], None] = lambda: None
    budget: FailureBudget = field(init=False)
    idle_jobs: int = 0
    sessions: set[object] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.budget = FailureBudget(self.settings.max_fail)

    @contextmanager
    def idling(self) -> Iterator[None]:
        """Counts a job as idle. The scheduler's lock is held on the way in and out."""
        self.idle_jobs += 1
        try:
            yield
        finally:
            self.idle_jobs -= 1


@dataclass(eq=False)
class Task:
    """One executor with one suite. Others read its fields, and change them through its methods."""

    state: ExecutorState
    type: str
    compare: Any
    queue: TestQueue
    sink: ResultSink
    run: RunContext
    verifier: Verifier | None = None
    inputs: Inputs = field(default_factory=Inputs)
    link_numbers: "count[int]" = field(default_factory=count)
    done: int = 0
    jobs: int = 0
    started: float | None = None
    seconds: float = 0.0
    gave_up: str = ""
    # Grows with each process that yields no reply, and is reset by any reply.
    processes_without_reply: int = 0
    last_answered: Test | None = None
    incidents: int = 0
    slowest: list[tuple[float, int]] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def settings(self) -> DriverSettings:
        """The run's, with the suite's `verifier` unless the run has one for all suites."""
        return replace(self.run.settings, verifier=self.run.settings.verifier or self.verifier)

    def for_tests(self, queue: TestQueue, sink: ResultSink, run: RunContext) -> "Task":
        """A task that puts other tests to the same executor, as it runs this suite."""
        return Task(
            self.state, self.type, self.compare, queue, sink, run, self.verifier, self.inputs, self.link_numbers
        )

    @property
    def unfinished(self) -> int:
        return self.queue.total - self.done

    @property
    def name(self) -> str:
        return self.state.executor.name

    @property
    def timeout(self) -> float:
        own = self.state.executor.timeout
        return (self.run.settings.timeout if own is None else own) or math.inf

    @property
    def halted(self) -> bool:
        return bool(self.run.stop.requested or self.gave_up or self.state.cannot_start)

    def job_joined(self) -> None:
        self.jobs += 1
        if self.started is None:
            self.started = self.run.clock()

    def job_left(self) -> None:
        self.jobs -= 1
        if self.started is not None and not self.jobs:
            self.add_time(self.run.clock() - self.started)
            self.started = None

    def add_time(self, seconds: float) -> None:
        self.seconds += seconds

    def answered(self, test: Test) -> None:
        """Remembers a test that got a reply. Sent again, it tells a broken executor from bad tests."""
        self.last_answered = test
        self.state.buffering.answered()

    def count_process_without_reply(self, weight: int) -> int:
        self.processes_without_reply += weight
        return self.processes_without_reply

    def showed_life(self) -> None:
        self.processes_without_reply = 0

    def count_incident(self) -> int:
        self.incidents += 1
        return self.incidents

    def give_up(self, reason: str) -> bool:
        """Leaves the remaining tests unrun. Returns whether the task was still going."""
        with self.lock:
            was_going = not self.halted
            self.gave_up = reason
        return was_going

    def finished(self, tests: int, failed: int) -> None:
        with self.lock:
            self.done += tests
        self.run.listener.progress(tests, failed)
        if self.run.budget.exhausted:
            self.run.stop.request("stopped", f"stopped by --max-fail {self.run.settings.max_fail}")

    def took(self, index: int, seconds: float) -> None:
        with self.lock:
            self.slowest = sorted([*self.slowest, (round(seconds, 3), index)], reverse=True)[:_SLOWEST_KEPT]

    def note(self, topic: str, message: str, **fields: Any) -> None:
        self.run.listener.note(topic, executor=self.name, type=self.type, message=message, **fields)

    def _is_first(self, topic: str, subject: str) -> bool:
        with self.lock:
            is_first = (topic, subject) not in self.state.said
            self.state.said.add((topic, subject))
        return is_first

    def warn_once(self, subject: str, message: str) -> None:
        """Warns, unless the executor has had a warning on this subject."""
        if self._is_first("warning", subject):
            self.note("warning", f"{self.name} {message}")

    def doubt_once(self, subject: str, cause: str, remedy: str) -> None:
        """Doubts the executor's passes, unless they are in doubt over this subject already."""
        if self._is_first("doubt", subject):
            self.run.listener.note(**Doubt(self.name, cause, remedy, self.name, unless_failed=True).as_note())
