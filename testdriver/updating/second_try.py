"""A data run that asks a second time for the answers which may become expectations.

The second answers show which results vary. They also never pass through the record, so they have no stand-ins.
"""

from collections.abc import Sequence
from dataclasses import replace

from testdriver.core.results import Outcome, Verdict
from testdriver.core.sequences import with_whole_sequences
from testdriver.datarun.producer import DataRun
from testdriver.datarun.request import DataRequest
from testdriver.driver.jobs.queue import TestQueue
from testdriver.driver.jobs.task import RunContext, Task
from testdriver.driver.settings import Unheard, Verdicts
from testdriver.record.reader import Record, Section
from testdriver.run.producer import Run


class RunTwice(DataRun):
    """Tests with one of the `outcomes` run again. A test need not have an expectation.

    Afterwards, `second_tries` and `tasks` have an item for each section of the run, by its id.
    """

    needs_expectations = False
    takes_answers = True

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
            self.tasks[section.id], verdicts = task, Verdicts()
            self.second_tries[section.id] = verdicts
            if any(wanted := self._to_try_again(section)) and not (task.halted or section.id in self.with_one_answer):
                self._runner([task.for_tests(TestQueue(task.queue.blocks, wanted), verdicts, context)], context)
