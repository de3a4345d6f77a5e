"""--retries: a failed test runs again, and one that then passes is recorded as a flaky pass.

A failed step runs again with all of its sequence. That attempt counts only if it fails no step which was sound before.
Otherwise two attempts that each fail another step would add up to a pass.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from testdriver.core.metadata import SectionInfo
from testdriver.core.results import BAD, FAILURES, Outcome, Verdict
from testdriver.core.sequences import with_whole_sequences
from testdriver.driver.jobs.queue import TestQueue
from testdriver.driver.jobs.scheduler import Runner
from testdriver.driver.jobs.task import RunContext, Task
from testdriver.driver.settings import Unheard
from testdriver.record.reader import Record, Section
from testdriver.record.writer import RecordWriter

_AS_EXPECTED = Verdict(Outcome.PASS)


class _Attempt:
    """A sink that keeps the verdicts. Those of the tests that gave the very reply expected have no `actual` yet."""

    def __init__(self) -> None:
        self.found: dict[int, Verdict] = {}

    def describe(self, info: SectionInfo) -> None:
        pass

    def passed(self, indices: Sequence[int]) -> None:
        self.found |= dict.fromkeys(indices, _AS_EXPECTED)

    def actuals(self, outcome: Outcome, indices: Sequence[int], actuals: Sequence[Any]) -> None:
        self.verdicts((index, Verdict(outcome, actual)) for index, actual in zip(indices, actuals, strict=True))

    def verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        self.found.update(verdicts)


def _to_retry(section: Section) -> bytes:
    """A byte for each test: 1 if it failed, or if it was not skipped and a step of its sequence failed."""
    failed = bytearray(section.total)
    for index in section.indices(FAILURES):
        failed[index] = 1
    wanted = bytearray(with_whole_sequences(failed, section.suite.sequences))
    for index in section.indices([Outcome.SKIPPED]):
        wanted[index] = 0
    return bytes(wanted)


def _improvements(section: Section, found: dict[int, Verdict], attempt: int) -> Iterator[tuple[int, Verdict]]:
    """The verdicts that replace earlier ones. A test that fails again keeps its first verdict."""
    bad = set(section.indices(BAD))
    for span in section.suite.sequences:
        if any(index not in bad and found[index].outcome in BAD for index in span if index in found):
            bad.difference_update(span)
    for before in section.results_at(sorted(bad.intersection(found))):
        verdict = found[before.index]
        if verdict is _AS_EXPECTED:
            verdict = Verdict(Outcome.PASS, before.expected)
        if before.outcome is Outcome.NOT_RUN:
            yield before.index, verdict
        elif verdict.outcome is Outcome.PASS:
            verdict.flaky = True
            verdict.reason = f"passed at attempt {attempt}, after the outcome '{before.outcome}'"
            verdict.details = verdict.details | {"first_attempt": Verdict.as_json(before)}
            yield before.index, verdict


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
            mask = _to_retry(section)
            if task.halted or not any(mask):
                continue
            verdicts = _Attempt()
            again = task.for_tests(TestQueue(task.queue.blocks, mask), verdicts, run)
            runner([again], run)
            task.add_time(again.seconds)
            task.sink.verdicts(_improvements(section, verdicts.found, attempt))
