"""Warns when tests that must fail pass with the very error that other tests fail with: the glue may be what throws."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from testdriver.core.metadata import SectionInfo
from testdriver.core.replies import rejection_in
from testdriver.core.results import MISSING, Outcome, Verdict
from testdriver.core.text import plural, show_value
from testdriver.driver.executors.base import Executor
from testdriver.driver.settings import ResultSink

_MOST_MESSAGES = 10_000
_MESSAGE_CHARACTERS = 1000


class SameErrors:
    """Counts one executor's messages, over all its suites."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._passing: Counter[str] = Counter()
        self._failing: Counter[str] = Counter()
        self._rejections: set[str] = set()
        self.gave_a_result = False

    def count(self, verdict: Verdict) -> None:
        is_rejection = rejection_in(verdict) is not None
        if verdict.actual is not MISSING:
            self.gave_a_result = True
        elif verdict.outcome is Outcome.PASS:
            self._add(self._passing, verdict.message, is_rejection)
        elif is_rejection or (verdict.outcome is Outcome.ERROR and not verdict.protocol_error):
            self._add(self._failing, verdict.message, is_rejection)

    def _add(self, counts: Counter[str], message: str, is_rejection: bool) -> None:
        message = message[:_MESSAGE_CHARACTERS]
        if message in counts or len(counts) < _MOST_MESSAGES:
            counts[message] += 1
            if is_rejection and not self._executor.takes_errors_for_rejections:
                self._rejections.add(message)

    def warning(self) -> str:
        """Empty if there is none."""
        shared = self._passing.keys() & self._failing.keys()
        if self.gave_a_result:
            # A library that works may well refuse a valid input in the words that it has for invalid ones.
            shared -= self._rejections
        if not shared:
            return ""
        message = max(sorted(shared), key=self._passing.__getitem__)
        return (
            f"{self._executor.name} passed {plural(self._passing[message], 'test')} with the same error that it "
            f"failed {self._failing[message]:,} with: {show_value(message, 200)}. If the executor's own code "
            "throws it, and not the implementation, those passes mean nothing"
        )


class CountingSink:
    """A ResultSink that shows each result to SameErrors on its way."""

    def __init__(self, sink: ResultSink, errors: SameErrors) -> None:
        self._sink = sink
        self._errors = errors

    def describe(self, info: SectionInfo) -> None:
        self._sink.describe(info)

    def passed(self, indices: Sequence[int]) -> None:
        if indices:
            self._errors.gave_a_result = True
        self._sink.passed(indices)

    def actuals(self, outcome: Outcome, indices: Sequence[int], actuals: Sequence[Any]) -> None:
        if indices:
            self._errors.gave_a_result = True
        self._sink.actuals(outcome, indices, actuals)

    def verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        rows = list(verdicts)
        for _, verdict in rows:
            self._errors.count(verdict)
        self._sink.verdicts(rows)
