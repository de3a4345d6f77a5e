"""Finds the test of a pin by its input, since a new release of a suite may number its tests anew."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from testdriver.core.results import FAILURES, Result
from testdriver.record.reader import Section
from testdriver.triage.known.issues import Claim, fingerprint, labels_of


@dataclass
class Followed:
    """`tests` has the test of each pin that has one. The label of a `displaced` pin now names an unrelated test."""

    tests: dict[Claim, Result] = field(default_factory=dict)
    displaced: set[Claim] = field(default_factory=set)


def _search(section: Section, claims: Sequence[Claim]) -> tuple[dict[Claim, list[Result]], dict[str, Result]]:
    """The tests that have each claim's input, and those that have the claims' labels."""
    wanted: dict[tuple[str, ...], dict[str | None, list[Result]]] = defaultdict(dict)
    same_input = {claim: wanted[claim.pin.ignore].setdefault(claim.pin.input, []) for claim in claims}
    labels = {claim.label for claim in claims}
    by_label = {}
    for result in section.results():
        for label in labels.intersection(labels_of(result)):
            by_label[label] = result
        for ignore, tests in wanted.items() if result.input else ():
            if (alike := tests.get(fingerprint(result, ignore))) is not None:
                alike.append(result)
    return same_input, by_label


def follow(section: Section, claims: Sequence[Claim], taken: bytearray) -> Followed:
    """A pin has at most one test. `taken` marks the tests that other pins have, and gains those that are found."""
    followed = Followed()
    if not claims:
        return followed
    same_input, by_label = _search(section, claims)
    named = {claim: test for claim in claims if (test := by_label.get(claim.label)) and claim.issue.admits(test)}
    for claim, test in named.items():
        if claim.pin.has_input_of(test):
            followed.tests[claim], taken[test.index] = test, True
    in_place = len(followed.tests)
    for claim in claims:
        free = (test for test in same_input[claim] if not taken[test.index] and claim.issue.admits(test))
        if claim not in followed.tests and (
            found := max(free, key=lambda test: (claim.pin.holds(test), test.outcome in FAILURES), default=None)
        ):
            followed.tests[claim], taken[found.index] = found, True
    is_renumbered = len(followed.tests) > in_place
    for claim, test in named.items():
        if claim not in followed.tests:
            # Where labels stay and mean something, another input under one is the same test, edited.
            is_edited = not claim.label.isdecimal() or claim.pin.has_answer_of(test)
            if is_edited and not is_renumbered:
                followed.tests[claim] = test
            else:
                followed.displaced.add(claim)
    return followed
