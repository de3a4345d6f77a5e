"""The outcomes of one sequence, which may take several processes to learn.

Steps are sent ahead, and blame sends them again. So not every verdict that the judge makes is one to record:

- A step keeps the outcome that it got first. Running it again only brings a new process into the same state.
- A crash, a timeout, a missing reply or a failed set-up *stops* the sequence. The later steps become `not_run`,
  whatever the executor answered for them, since it did so without the state that they need.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from testdriver.core.metadata import SectionInfo
from testdriver.core.results import FAILURES, Outcome, Verdict
from testdriver.core.sequences import STOPPED_BY, read_annotation
from testdriver.core.text import show_value
from testdriver.driver.jobs.task import Task
from testdriver.driver.replies.batch import Batch, label_of


class Judged:
    """A ResultSink that holds what the judge made of some replies."""

    def __init__(self) -> None:
        self.identical: list[int] = []
        self.answered: list[tuple[Outcome, Sequence[int], Sequence[Any]]] = []
        self.rows: list[tuple[int, Verdict]] = []

    def describe(self, info: SectionInfo) -> None:
        pass

    def passed(self, indices: Sequence[int]) -> None:
        self.identical += indices

    def actuals(self, outcome: Outcome, indices: Sequence[int], actuals: Sequence[Any]) -> None:
        self.answered.append((outcome, indices, actuals))

    def verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        self.rows += verdicts

    def not_passed(self) -> Iterator[tuple[int, Outcome]]:
        for outcome, indices, _ in self.answered:
            if outcome is not Outcome.PASS:
                yield from ((index, outcome) for index in indices)
        yield from ((index, verdict.outcome) for index, verdict in self.rows if verdict.outcome is not Outcome.PASS)


class Steps:
    """One sequence of a task. A *position* counts its steps from 0, and an *index* counts the suite's tests.

    `end` is the position from which steps are no longer run.
    """

    def __init__(self, task: Task, batch: Batch) -> None:
        self._task = task
        self.batch = batch
        self.annotations = list(map(read_annotation, task.queue.annotations_of(batch)))
        self.end = len(batch)
        self._own = range(batch.indices[0], batch.indices[-1] + 1)
        self._without_outcome = set(batch.indices)

    @property
    def is_done(self) -> bool:
        return not self._without_outcome

    @property
    def was_stopped(self) -> bool:
        return self.end < len(self.batch)

    def position_of(self, index: int) -> int:
        return bisect_left(self.batch.indices, index)

    def name_at(self, position: int) -> str:
        return show_value(label_of(self.batch.expected[position]), 200)

    def without_outcome(self, end: int) -> Batch:
        """Those before the position `end`."""
        if self.is_done:
            return Batch()
        return Batch.of(test for test in self.batch[:end].tests() if test[0] in self._without_outcome)

    def stop(self, position: int, reason: str, cause: int | None, outcome: Outcome = Outcome.NOT_RUN) -> None:
        """Gives that outcome to the step at `position`, and to all after it. `cause` is the position to blame."""
        later = self.batch.indices[position : self.end]
        self.end = min(self.end, position)
        details = {} if cause is None else {STOPPED_BY: label_of(self.batch.expected[cause])}
        verdict = Verdict(outcome, reason=reason, details=details)
        self._task.sink.verdicts((index, verdict) for index in later)
        self._task.finished(self._strike_off(later), 0)

    def convict(self, index: int, verdict: Verdict) -> None:
        """Records the verdict of a step that blame has found guilty. Nothing shows that it did its work."""
        judged, position = Judged(), self.position_of(index)
        judged.verdicts([(index, verdict)])
        self.record(judged)
        self.stop(position + 1, f"the earlier step {self.name_at(position)} got no reply", position)

    def record(self, judged: Judged) -> int:
        """Passes on what counts of it. Returns how many steps got their first outcome."""
        without_outcome, budget, sink = self._without_outcome, self._task.run.budget, self._task.sink
        before, failed = len(without_outcome), 0
        # A reply that is doubled or taken back counts against a step whenever it comes.
        revised = {index for index, verdict in judged.rows if verdict.protocol_error}
        last = self._own[-1]
        for index, outcome in sorted(judged.not_passed()):
            if index > last or self._is_left_out(index):
                break
            if index in self._own and self._stop_after(self.position_of(index), outcome):
                revised.add(index)
            if outcome in FAILURES and (index in without_outcome or index in revised):
                failed += 1
                budget.spend()
                last = index if budget.exhausted else last
        stopped = before - len(without_outcome)

        def counts(index: int) -> bool:
            return (index in without_outcome and index <= last) or (index in revised and not self._is_left_out(index))

        passed = list(filter(counts, judged.identical))
        sink.passed(passed)
        recorded = passed.copy()
        for outcome, indices, actuals in judged.answered:
            kept = {index: actual for index, actual in zip(indices, actuals, strict=True) if counts(index)}
            sink.actuals(outcome, list(kept), list(kept.values()))
            recorded += kept
        rows = [row for row in judged.rows if counts(row[0])]
        sink.verdicts(rows)
        finished = self._strike_off([*recorded, *(index for index, _ in rows)])
        if finished or failed:
            self._task.finished(finished, failed)
        return finished + stopped

    def _is_left_out(self, index: int) -> bool:
        return index in self._own and self.position_of(index) >= self.end

    def _strike_off(self, indices: Iterable[int]) -> int:
        before = len(self._without_outcome)
        self._without_outcome.difference_update(indices)
        return before - len(self._without_outcome)

    def _stop_after(self, position: int, outcome: Outcome) -> bool:
        """Stops the sequence if this outcome of a step calls for that, and returns whether it does."""
        is_setup = self.annotations[position].setup
        if outcome is Outcome.CRASH:
            self.stop(position + 1, f"the earlier step {self.name_at(position)} crashed", position)
        elif outcome is Outcome.TIMEOUT:
            self.stop(position + 1, f"the earlier step {self.name_at(position)} timed out", position)
        elif is_setup and outcome in FAILURES:
            self.stop(position + 1, f"the set-up step {self.name_at(position)} failed", position)
        elif is_setup and outcome is Outcome.UNSUPPORTED:
            self.stop(position + 1, f"the set-up step {self.name_at(position)} is unsupported", position, outcome)
        else:
            return False
        return True
