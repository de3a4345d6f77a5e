"""What is searched: each suite of the plan, with the tests that a search may start from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from testdriver.core.comparisons import comparison_of
from testdriver.core.results import Case
from testdriver.core.sequences import has_sequences, read_annotation
from testdriver.core.tags import all_tags
from testdriver.datarun.plan import Assignment
from testdriver.datarun.skipped import skipped_tests
from testdriver.driver.executors.base import Executor
from testdriver.driver.jobs.sequences.alone import Step
from testdriver.driver.replies.batch import label_of
from testdriver.explore.learning import sample_of
from testdriver.explore.releases import in_order_of_release
from testdriver.suites.suite import Suite, sent_type


@dataclass(frozen=True)
class Subject:
    """A suite, the tests to learn from, and the executors that take it."""

    suite: Suite
    cases: list[Case]
    executors: list[Executor]
    sequences: list[list[Step]]

    @property
    def sent_type(self) -> str:
        return sent_type(self.suite.type, self.suite.info)

    @property
    def compare(self) -> Any:
        """The comparison that most tests have, of those that can hold one answer against another."""
        usable = [case.compare for case in self.cases if comparison_of(case.compare).passes_identical]
        usual = Counter(map(repr, usable)).most_common(1)
        return next((own for own in usable if repr(own) == usual[0][0]), None)


def _subject(suite: Suite, executors: list[Executor]) -> Subject:
    """Leaves out the tests that are skipped, and those with a tag that an executor goes without."""
    skipped = {index for executor in executors for index in skipped_tests(suite, executor)}
    lacking = {tag for executor in executors for tag in executor.without}
    cases = [case for index, case in sample_of(suite.blocks, suite.info.compare).items() if index not in skipped]
    usable = [case for case in cases if lacking.isdisjoint(all_tags(case.label, case.tags))]
    return Subject(suite, usable, in_order_of_release(executors), _sequences(suite, skipped, lacking))


def _sequences(suite: Suite, skipped: set[int], lacking: set[str]) -> list[list[Step]]:
    """The steps that every executor takes. In a suite that has sequences, any other test is one of a single step."""
    if not has_sequences(suite.blocks):
        return []
    lines = (zip(block.requests(), block.expected(), block.annotations(), strict=True) for block in suite.blocks)
    sequences: dict[str | int, list[Step]] = {}
    for index, step in enumerate(chain.from_iterable(lines)):
        annotation = read_annotation(step[2])
        if index not in skipped and lacking.isdisjoint(all_tags(label_of(step[1]), annotation.tags)):
            sequences.setdefault(annotation.sequence or index, []).append(step)
    return list(sequences.values())


def subjects_of(plan: Sequence[Assignment]) -> list[Subject]:
    """A file with the type of a declared suite, as `--keep` writes one, only adds its tests to that suite's."""
    suites = {assignment.suite.type: assignment.suite for assignment in plan}
    every = [_subject(suite, [a.executor for a in plan if a.suite.type == name]) for name, suite in suites.items()]
    declared = {each.sent_type: each for each in every if each.suite.info.declaration and each.cases}
    subjects = []
    for subject in every:
        if subject.suite.info.declaration or subject.sequences or subject.sent_type not in declared:
            subjects.append(subject)
        else:
            declared[subject.sent_type].cases.extend(subject.cases)
    return [subject for subject in subjects if subject.cases]
