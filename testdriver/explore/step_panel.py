"""Puts lists of steps to several executors, and finds the fewest steps that they still disagree on.

A step's expectation holds only after the very steps that the suite puts before it. So, as elsewhere in `explore`, the
answers are held against each other, and each list runs in fresh processes.

Some results differ and are right all the same, such as the id of a new item. `calibrate` learns those from a sequence
as the suite has it: where a step passes on every executor, the parts in which its results differ are not compared.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from msgspec.structs import replace as changed

from testdriver.core.block import unpack_case
from testdriver.core.comparisons import comparison_to_show
from testdriver.core.exactjson import dumps_as_written, equal, loads_as_written, request_as_written
from testdriver.core.paths import Steps as Path
from testdriver.core.paths import flatten, without_paths
from testdriver.core.replies import Verifier
from testdriver.core.results import MISSING, Case, Outcome, Verdict
from testdriver.core.sequences import read_annotation
from testdriver.core.shrink import Budget, shrink
from testdriver.driver.jobs.sequences.alone import Step, run_steps
from testdriver.driver.jobs.task import ExecutorState
from testdriver.driver.settings import DriverSettings
from testdriver.explore.hits import Hit
from testdriver.explore.panel import Member, referee_for
from testdriver.explore.warm import Stopped
from testdriver.transport.signals import Stop


def relabelled(step: Step, label: str) -> Step:
    """A step may stand twice in a list, and its labels must differ."""
    request, expected_reply, annotation = step
    indent = expected_reply[: expected_reply.index(b"{")]
    reply = indent + dumps_as_written(loads_as_written(expected_reply) | {"label": label})
    return request_as_written(loads_as_written(request) | {"label": label}), reply, annotation


def _differing_parts(results: Sequence[Any]) -> set[Path]:
    """The paths at which the results differ. The empty path stands for the whole."""
    if not all(isinstance(result, dict) for result in results):
        return set() if all(equal(results[0], result) for result in results) else {()}
    first, *others = map(flatten, results)
    paths = set(first).union(*others)
    return {path for path in paths if not all(equal(first.get(path), other.get(path)) for other in others)}


class StepPanel:
    """`compare` and `verifier` are the suite's. The lists of steps are one and the same for every member."""

    def __init__(self, members: Sequence[Member], compare: Any, verifier: Verifier | None, stop: Stop) -> None:
        self.members = members
        self._compare, self._verifier, self._stop = compare, verifier, stop
        self._referee = referee_for(members, None, verifier)
        self._states = [member.state for member in members]
        # By a step's request, the parts of its result that may differ.
        self._free_parts: dict[bytes, set[Path]] = {}

    def _answers(self, steps: Sequence[Step], verify: bool = False) -> list[tuple[Verdict, ...]]:
        def column(member: Member, state: ExecutorState) -> list[Verdict]:
            settings = DriverSettings(timeout=member.timeout, verify=verify, verifier=self._verifier)
            return run_steps(state, numbered, self._compare, settings, self._stop)

        first_places = {step: place for place, step in reversed(list(enumerate(steps)))}
        numbered = [
            step if first_places[step] == place else relabelled(step, f"again {place}")
            for place, step in enumerate(steps)
        ]
        with ThreadPoolExecutor(len(self.members)) as threads:
            columns = list(threads.map(column, self.members, self._states))
        if self._stop.requested:
            raise Stopped
        return list(zip(*columns, strict=True))

    def calibrate(self, sequence: Sequence[Step]) -> None:
        for step, answers in zip(sequence, self._answers(sequence, verify=True), strict=True):
            if all(answer.outcome is Outcome.PASS and answer.actual is not MISSING for answer in answers):
                normal_form = comparison_to_show(self.case_of(step).compare).normal_form
                if parts := _differing_parts([normal_form(answer.actual) for answer in answers]):
                    self._free_parts[step[0]] = parts

    def case_of(self, step: Step) -> Case:
        return unpack_case(step[0], step[1], self._compare, step[2])

    def _hit(self, step: Step, answers: Sequence[Verdict]) -> Hit | None:
        case = self.case_of(step)
        comparison, free = comparison_to_show(case.compare), self._free_parts.get(step[0], set())
        takes_any = () in free or (comparison.takes_any_result and case.expected is MISSING)

        def as_compared(answer: Verdict) -> Verdict:
            if answer.actual is MISSING:
                return answer
            result = None if takes_any else without_paths(comparison.normal_form(answer.actual), free)
            return changed(answer, actual=result)

        referee = replace(self._referee, compare=case.compare if comparison.passes_identical else None)
        hit = referee.hit(case.input, list(map(as_compared, answers)))
        return replace(hit, answers=answers) if hit else None

    def judged(self, steps: Sequence[Step]) -> Iterator[tuple[Step, Sequence[Verdict], Hit | None]]:
        """Each step with its answers and any hit, up to a hit that may have left the executors in different states."""
        rows = self._answers(steps)
        for place, (step, answers) in enumerate(zip(steps, rows, strict=True)):
            if any(answer.outcome is Outcome.NOT_RUN for answer in answers):
                return
            hit = self._hit(step, answers)
            yield step, answers, replace(hit, steps=steps[: place + 1], earlier_answers=rows[:place]) if hit else None
            if hit and not read_annotation(step[2]).only_reads:
                return

    def hit_on_last(self, steps: Sequence[Step]) -> Hit | None:
        *earlier, last = self._answers(steps)
        hit = self._hit(steps[-1], last)
        return replace(hit, steps=steps, earlier_answers=earlier) if hit else None

    def shrunk(self, found: Hit, budget: Budget) -> tuple[Hit, bool]:
        """Drops earlier steps while the same executors disagree in the same way. Also says whether none can go."""
        *earlier, last = found.steps
        smallest = found

        def still_shows(kept: list[Step]) -> bool:
            nonlocal smallest
            again = self.hit_on_last([*kept, last])
            if again and again.is_like(found):
                smallest = again
            return smallest is again

        if not earlier or still_shows([]):
            return smallest, True
        writing = [step for step in earlier if not read_annotation(step[2]).only_reads]
        if 0 < len(writing) < len(earlier) and still_shows(writing):
            earlier = writing
        is_minimal = shrink(earlier, still_shows, budget).is_minimal
        return smallest, is_minimal
