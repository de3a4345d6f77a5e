"""A data run that asks a second time for the answers which may become expectations.

The second answers show which results vary. They also never pass through the record, so they have no stand-ins.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from testdriver.core.metadata import SectionInfo
from testdriver.core.results import Outcome, Verdict
from testdriver.core.sequences import with_whole_sequences
from testdriver.datarun.producer import DataRun
from testdriver.datarun.request import DataRequest
from testdriver.driver.jobs.queue import TestQueue
from testdriver.driver.jobs.task import RunContext, Task
from testdriver.driver.settings import Unheard
from testdriver.record.reader import Record, Section
from testdriver.run.producer import Run


class _Verdicts(dict[int, Verdict]):
    """A ResultSink for tests that are not verified, so that none passes."""

    def describe(self, info: SectionInfo) -> None:
        pass

    def passed(self, indices: Sequence[int]) -> None:
        pass

    def actuals(self, outcome: Outcome, indices: Sequence[int], actuals: Sequence[Any]) -> None:
        self.verdicts((index, Verdict(outcome, actual)) for index, actual in zip(indices, actuals, strict=True))

    def verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        self.update(verdicts)


class RunTwice(DataRun):
    """Tests with one of the `outcomes` run again. A test need not have an expectation.

    Afterwards, `second_tries` and `tasks` have an item for each section of the run, by its id.
    """

    needs_expectations = False

    def __init__(self, request: DataRequest, outcomes: Sequence[Outcome]) -> None:
        super().__init__(request, streams_suites=False)
        self._outcomes = outcomes
        self.second_tries: dict[int, dict[int, Verdict]] = {}
        self.tasks: dict[int, Task] = {}

    def _to_try_again(self, section: Section) -> bytes:
        wanted = bytearray(section.total)
        for index in section.indices(self._outcomes):
            wanted[index] = 1
        wanted = bytearray(with_whole_sequences(wanted, section.suite.sequences))
        for index in section.indices([Outcome.SKIPPED]):
            wanted[index] = 0
        return bytes(wanted)

    def after_stage(self, tasks: Sequence[Task], run: Run) -> None:
        context = RunContext(replace(tasks[0].run.settings, verify=False, max_fail=None), Unheard(), run.stop)
        for task, section in zip(tasks, Record(run.record.folder).sections[-len(tasks) :], strict=True):
            self.tasks[section.id], verdicts = task, _Verdicts()
            self.second_tries[section.id] = verdicts
            if any(wanted := self._to_try_again(section)) and not task.halted:
                self._runner([task.for_tests(TestQueue(task.queue.blocks, wanted), verdicts, context)], context)
