"""Checks that a test which passed by being refused was refused for its input.

A script that dies on import refuses everything, and so passes every test of invalid input. Such passes count only if
the executor also gives a result to some test of the same type. Usually the run itself shows that. If it does not,
because it has only invalid tests or selects only those, the executor is given valid inputs until one gets a result;
see evidence.py. If none does, the passes are in doubt.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from testdriver.core.doubts import Doubt
from testdriver.core.metadata import SectionInfo
from testdriver.core.results import MISSING, Outcome, Verdict
from testdriver.core.text import show_value
from testdriver.datarun.evidence import EvidenceSearch, example_for, is_interrupted
from testdriver.driver.jobs.task import Task
from testdriver.driver.settings import ResultSink

_MOST_MESSAGES = 10_000
_MESSAGE_CHARACTERS = 1000


class Answers:
    """A ResultSink that notes what kinds of answer one task gets, and passes them on to `sink`."""

    def __init__(self, sink: ResultSink | None = None) -> None:
        self._sink = sink
        self.has_result = False
        self.passed_by_refusal = 0
        # What the tests got that had to get a result.
        self.valid_got: Counter[str] = Counter()

    def describe(self, info: SectionInfo) -> None:
        if self._sink:
            self._sink.describe(info)

    def passed(self, indices: Sequence[int]) -> None:
        if indices:
            self.has_result = True
        if self._sink:
            self._sink.passed(indices)

    def actuals(self, outcome: Outcome, indices: Sequence[int], actuals: Sequence[Any]) -> None:
        if indices:
            self.has_result = True
        if self._sink:
            self._sink.actuals(outcome, indices, actuals)

    def verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        rows = list(verdicts)
        for _, verdict in rows:
            self.note(verdict)
        if self._sink:
            self._sink.verdicts(rows)

    def note(self, verdict: Verdict) -> None:
        if verdict.actual is not MISSING and verdict.outcome is not Outcome.UNSUPPORTED:
            self.has_result = True
        elif verdict.outcome is Outcome.PASS:
            self.passed_by_refusal += 1
        elif verdict.outcome is not Outcome.UNSUPPORTED and len(self.valid_got) < _MOST_MESSAGES:
            self.valid_got[(verdict.message or verdict.reason)[:_MESSAGE_CHARACTERS]] += 1


def unproven_refusals(task: Task, answers: Answers, search: EvidenceSearch) -> Iterator[Doubt]:
    """Raises a doubt if tests passed by a refusal, and no input at all can be found that gets a result."""
    if answers.has_result or not answers.passed_by_refusal or task.gave_up or task.state.cannot_start:
        return
    tried = Answers()
    for _, verdict in search.tries(task, search.inputs(task), has_failed_one=bool(answers.valid_got)):
        tried.note(verdict)
        if tried.has_result:
            return
    if is_interrupted(task):
        return
    cause = f"it refused the invalid inputs of {task.type}, but nothing shows that it accepts any input"
    # Those that were tried are mostly the run's own again.
    for message, count in (answers.valid_got or tried.valid_got).most_common(1):
        cause += f". {f'{count:,} valid ones' if count > 1 else 'A valid one'} got: {show_value(message, 200)}"
    remedy = f"If it works, add a valid test, or name an input that it accepts in its table: {example_for(task)}"
    yield Doubt(task.name, cause, remedy, task.name, unless_failed=True)
