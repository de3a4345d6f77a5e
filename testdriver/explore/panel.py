"""Puts the same inputs to several executors at once."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, Self

from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps, escape_non_ascii
from testdriver.core.replies import Verifier
from testdriver.core.results import Verdict
from testdriver.driver.executors.base import Executor
from testdriver.driver.jobs.task import ExecutorState
from testdriver.driver.probe import Probe, probe_version
from testdriver.driver.replies.protocol import as_raw_utf8
from testdriver.driver.settings import DriverSettings
from testdriver.explore.fields import Input
from testdriver.explore.hits import Hit, Referee
from testdriver.explore.releases import upgrade_of
from testdriver.explore.warm import WarmExecutor
from testdriver.suites.suite import Suite
from testdriver.transport.signals import Stop
from testdriver.triage.disagreement import FATAL

# One process answers this many inputs sooner than a thread for a second one starts.
_SMALLEST_SHARE = 16
_REPEATS_TO_CONFIRM = 8
_MOST_REMEMBERED = 5000


@dataclass(frozen=True)
class Member:
    """An executor as it was `declared` and after its set-up command, and what asking for its version showed."""

    declared: Executor
    executor: Executor
    version: dict[str, Any]
    timeout: float
    start_up: float

    @property
    def state(self) -> ExecutorState:
        """A new one, for the parts of the driver that take an executor which has been asked for its version."""
        return ExecutorState(self.executor, Probe(self.version, seconds=0.1))

    def for_suite(self, suite: Suite) -> Self:
        declared = self.declared.for_suite(suite.info, suite.blocks)
        return replace(self, declared=declared, executor=self.executor.changed(inputs=declared.inputs))


def member_of(executor: Executor, timeout: float, stop: Stop) -> Member:
    probe = probe_version(executor, timeout, stop)
    if probe.problem:
        raise UserError(f"{executor.name} cannot start: {probe.problem}")
    limit = timeout if executor.timeout is None else executor.timeout
    return Member(executor, executor.with_variables(probe.exported), probe.version, limit, 1 + 3 * probe.seconds)


def referee_for(members: Sequence[Member], compare: Any, verifier: Verifier | None) -> Referee:
    executors = [member.executor for member in members]
    naming = frozenset(column for column, executor in enumerate(executors) if executor.names_rejections)
    return Referee(compare, verifier, names_rejections=naming, is_upgrade=bool(upgrade_of(executors)))


class Panel:
    """Warm processes of each member. A lone member is asked everything twice, and so fills two columns."""

    def __init__(
        self, members: Sequence[Member], test_type: str, referee: Referee, settings: DriverSettings, stop: Stop
    ) -> None:
        self.members, self._stop = members, stop
        self.is_alone = len(members) == 1
        self.referee = replace(referee, is_alone=self.is_alone)
        self._type, self._raw_utf8 = test_type, settings.raw_utf8
        processes = max(1, settings.jobs // len(members))
        self._warm = [[self._process(member) for _ in range(processes)] for member in members]
        self.lately_asked: deque[Input] = deque(maxlen=_MOST_REMEMBERED)
        self._threads = ThreadPoolExecutor(processes * len(members))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._threads.shutdown()
        self.restart()

    def restart(self) -> None:
        """Ends the warm processes. The next inputs go to new ones."""
        for processes in self._warm:
            for process in processes:
                process.close()

    def _process(self, member: Member) -> WarmExecutor:
        return WarmExecutor(member.executor, member.timeout, member.start_up, self._stop)

    def warm_up(self, usual: Input) -> None:
        """Finds out which members hold their replies back until their input ends."""
        for processes in self._warm:
            buffers = processes[0].holds_back(self.lines([usual])[0])
            for process in processes:
                process.buffers = buffers

    def be_more_patient(self) -> None:
        for member, processes in zip(self.members, self._warm, strict=True):
            for process in processes:
                process.patience = min(4 * process.patience, member.timeout)

    def unblamed_deaths(self) -> dict[str, str]:
        """By member, how a process ended whose death no single input explains."""
        processes = (process for own in self._warm for process in own)
        return {process.executor.name: process.unblamed_death for process in processes if process.unblamed_death}

    def lines(self, inputs: Sequence[Input]) -> list[bytes]:
        joined = escape_non_ascii(b"\n".join([dumps({**given, "test_type": self._type})[1:] for given in inputs]))
        return (as_raw_utf8(joined) if self._raw_utf8 else joined).split(b"\n")

    def ask(self, inputs: Sequence[Input], most_fatal: int = 1) -> list[tuple[Verdict, ...]]:
        """The answers to each input. They end early with a member's `most_fatal`-th crash or hang."""
        if not inputs:
            return []
        self.lately_asked += inputs
        lines = self.lines(inputs)
        columns = self._columns(inputs, lines, most_fatal)
        if self.is_alone:
            # Inputs that were fatal are not sent again.
            safe = [place for place, answer in enumerate(columns[0]) if answer.outcome not in FATAL]
            again = self._columns([inputs[p] for p in safe], [lines[p] for p in safe], most_fatal)[0]
            second = dict(zip(safe, again, strict=False))
            columns.append([second.get(place, answer) for place, answer in enumerate(columns[0])])
        return list(zip(*columns, strict=False))

    def _columns(self, inputs: Sequence[Input], lines: Sequence[bytes], most_fatal: int) -> list[list[Verdict]]:
        share = max(_SMALLEST_SHARE, -(-len(lines) // len(self._warm[0])))
        if len(lines) <= _SMALLEST_SHARE:
            for processes in self._warm:
                processes[0].send_ahead(lines)
            return [processes[0].answers(inputs, lines, most_fatal) for processes in self._warm]
        starts = range(0, len(lines), share)
        pending = [
            [
                self._threads.submit(process.answers, inputs[at : at + share], lines[at : at + share], most_fatal)
                for process, at in zip(processes, starts, strict=False)
            ]
            for processes in self._warm
        ]
        columns = [[answer for part in parts for answer in part.result()] for parts in pending]
        # Cut where a single process would have stopped, so that the number of jobs changes nothing.
        return columns if len(starts) == 1 else [_until_fatal(column, most_fatal) for column in columns]

    def hits(self, inputs: Sequence[Input]) -> list[Hit | None]:
        """For each input, up to the first that is fatal."""
        return [self.referee.hit(*each) for each in zip(inputs, self.ask(inputs), strict=False)]

    def ask_each_process(self, inputs: Sequence[Input]) -> list[tuple[int, list[Verdict]]]:
        """The answers of each process that is running, with the column of its member."""
        running = [(column, each) for column, own in enumerate(self._warm) for each in own if each.is_running]
        lines = self.lines(inputs)
        for _, process in running:
            process.send_ahead(lines)
        return [(column, process.answers(inputs, lines, 1)) for column, process in running]

    def ask_after(self, column: int, earlier: Sequence[Input], given: Input) -> Verdict:
        """The answer of a new process of one member, which gets the earlier inputs first."""
        inputs = [*earlier, given]
        with closing(self._process(self.members[column])) as process:
            return process.answers(inputs, self.lines(inputs), len(inputs))[-1]

    def ask_afresh(self, given: Input) -> list[Verdict]:
        """The answers of new processes, which get the whole timeout and no other input."""
        answers = list(self._threads.map(lambda column: self._afresh(column, given), range(len(self.members))))
        if not self.is_alone:
            return [own[0] for own in answers]
        first = answers[0][0]
        return [first, next((later for later in answers[0] if self.referee.hit(given, [first, later])), first)]

    def _afresh(self, column: int, given: Input) -> list[Verdict]:
        member, inputs = self.members[column], [given] * (_REPEATS_TO_CONFIRM if self.is_alone else 1)
        process = self._process(member)
        process.buffers = self._warm[column][0].buffers
        try:
            lines = self.lines(inputs)
            first = process.answers(inputs[:1], lines[:1], 1)
            return first if first[0].outcome in FATAL else first + process.answers(inputs[1:], lines[1:], 1)
        finally:
            process.close()

    def confirm(self, given: Input) -> Hit | None:
        return self.referee.hit(given, self.ask_afresh(given))


def _until_fatal(answers: list[Verdict], most_fatal: int) -> list[Verdict]:
    fatal = [place for place, answer in enumerate(answers) if answer.outcome in FATAL]
    return answers[: fatal[most_fatal - 1] + 1] if len(fatal) >= most_fatal else answers
