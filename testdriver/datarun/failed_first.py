"""Puts the tests that failed in an earlier run at the start of a plan."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, count
from operator import not_

from testdriver.core.block import Labels
from testdriver.core.results import FAILURES
from testdriver.datarun.plan import Assignment
from testdriver.record.reader import Record

# The labels of each executor and type.
Failures = dict[tuple[str, str], set[str]]


def failures_of(record: Record) -> Failures:
    """Known issues are not among them."""
    failures: Failures = defaultdict(set)
    for result in record.results(FAILURES):
        if result.unexpected:
            failures[result.executor, result.type].add(result.label)
    return dict(failures)


def failed_first(plan: Sequence[Assignment], failures: Failures) -> list[Assignment]:
    """The same tests: first the suites with failures, and in each of these first the failures."""
    first, rest = [], []
    for assignment in plan:
        suite = assignment.suite
        if failed := failures.get((assignment.executor.name, suite.type)):
            has_failed = bytes(map(failed.__contains__, Labels(suite.blocks)))
            order = array("I", compress(count(), has_failed))
            order.extend(compress(count(), map(not_, has_failed)))
            first.append(replace(assignment, suite=suite.with_tests(order)))
        else:
            rest.append(assignment)
    return first + rest
