"""--retries: a failed test runs again, and one that then passes is recorded as a flaky pass."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from testdriver.core.block import unpack_case
from testdriver.core.metadata import SectionInfo
from testdriver.core.results import FAILURES, Outcome, Verdict
from testdriver.driver.jobs.queue import TestQueue
from testdriver.driver.jobs.scheduler import Runner
from testdriver.driver.jobs.task import RunContext, Task
from testdriver.driver.settings import Unheard
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter


class _Passes:
    """A sink that keeps only passes: a test that fails again keeps its first verdict."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self.found: dict[int, Verdict] = {}

    def describe(self, info: SectionInfo) -> None:
        pass

    def passed(self, indices: Sequence[int]) -> None:
        for index in indices:
            _, request, expected_reply = self._task.queue.test_at(index).test(0)
            self.found[index] = Verdict(Outcome.PASS, unpack_case(request, expected_reply).expected)

    def actuals(self, outcome: Outcome, indices: Sequence[int], actuals: Sequence[Any]) -> None:
        self.verdicts((index, Verdict(outcome, actual)) for index, actual in zip(indices, actuals, strict=True))

    def verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        for index, verdict in verdicts:
            if verdict.outcome is Outcome.PASS:
                self.found[index] = verdict
            else:
                self.found.pop(index, None)


def retry_failures(
    tasks: Sequence[Task],
    section_ids: Sequence[int],
    record: RecordWriter,
    retries: int,
    runner: Runner,
) -> None:
    first = tasks[0].run
    run = RunContext(replace(first.settings, max_fail=None), Unheard(), first.stop)
    for attempt in range(2, retries + 2):
        sections = Record(record.folder).sections
        for task, section in zip(tasks, (sections[number] for number in section_ids), strict=True):
            mask = bytearray(section.total)
            for index in section.indices(FAILURES):
                mask[index] = 1
            if task.halted or not any(mask):
                continue
            passes = _Passes(task)
            again = task.for_tests(TestQueue(task.queue.blocks, bytes(mask)), passes, run)
            runner([again], run)
            task.add_time(again.seconds)
            for before in section.results_at(sorted(passes.found)):
                verdict = passes.found[before.index]
                verdict.flaky = True
                verdict.reason = f"passed at attempt {attempt}, after the outcome '{before.outcome}'"
                verdict.details = {"first_attempt": Verdict.as_json(before)}
            task.sink.verdicts(passes.found.items())
