"""Selecting by what a test is, and not by its place: --tag and --where."""

from collections.abc import Iterator, Sequence
from itertools import chain

from testdriver.core.block import unpack_case
from testdriver.core.condition_parser import parse_condition
from testdriver.core.conditions import facts_of, meets
from testdriver.core.errors import UserError
from testdriver.core.results import Case
from testdriver.core.selection import Selection
from testdriver.core.tags import all_tags
from testdriver.core.text import did_you_mean
from testdriver.suites.suite import Suite


def _tags_of(suite: Suite) -> Iterator[tuple[str, ...]]:
    return (all_tags(*test) for block in suite.blocks for test in zip(block.labels(), block.tags(), strict=True))


def _cases_of(suite: Suite) -> Iterator[Case]:
    for block in suite.blocks:
        for request, expected, annotation in zip(block.requests(), block.expected(), block.annotations(), strict=True):
            yield unpack_case(request, expected, annotation=annotation)


def tags_in(suite: Suite) -> set[str]:
    return set(chain.from_iterable(_tags_of(suite)))


def eligible(suite: Suite, selection: Selection) -> Iterator[bool]:
    """For each test, whether it has one of the selection's tags, and meets its condition."""
    checks: list[Iterator[bool]] = []
    if selection.tags:
        wanted = set(selection.tags)
        checks.append(not wanted.isdisjoint(tags) for tags in _tags_of(suite))
    if selection.where is not None:
        try:
            condition = parse_condition(selection.where)
        except ValueError as error:
            raise UserError(f"--where: {error}") from None
        checks.append(meets(facts_of(case), condition) for case in _cases_of(suite))
    return map(all, zip(*checks, strict=True))


def require_tags(wanted: Sequence[str], present: set[str]) -> None:
    """A mistyped tag would quietly leave its tests out."""
    for tag in wanted:
        if tag not in present:
            hint = did_you_mean(tag, sorted(present)) or "`--by tag` lists the tags of a run."
            raise UserError(f"no test has the tag '{tag}'", hint)
