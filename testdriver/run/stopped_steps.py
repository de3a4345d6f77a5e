"""Excuses the steps that did not run because an earlier step of their sequence went wrong in a known way."""

from collections.abc import Container

from testdriver.core.results import Outcome
from testdriver.core.sequences import STOPPED_BY
from testdriver.record.reader import Section


def excuse_stopped_steps(section: Section, but_not: Container[int | None] = ()) -> None:
    """Each gets the mark of the step that stopped it."""
    if not (section.known and section.counts[Outcome.NOT_RUN] and section.suite.sequences):
        return
    marks = {result.label: result.known for result in section.results_at(sorted(section.known))}
    for result in section.results([Outcome.NOT_RUN]):
        if result.index not in but_not and (mark := marks.get(result.details.get(STOPPED_BY, ""))):
            section.known[result.index] = marks[result.label] = mark
