"""Holds known issues against a run: which results they excuse, and which of their claims are stale.

A claim is stale only on evidence: nothing is said of tests that were left out, skipped or not reached.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain

from testdriver.core.results import FAILURES, Outcome, Result
from testdriver.record.reader import Record, Section
from testdriver.triage.following import Followed, follow
from testdriver.triage.known import Claim, Issue, labels_of
from testdriver.triage.passed import is_whole

_NO_EVIDENCE = (Outcome.NOT_RUN, Outcome.SKIPPED, Outcome.INCONCLUSIVE)


class Staleness(StrEnum):
    PASSES = "passes"
    DIFFERS = "differs"
    MATCHES_NOTHING = "matches_nothing"


@dataclass
class Review:
    """`excused` is by section id and position. `idle` issues are for another executor, type or version.

    `followed` is by section id too, and tells of the pins that did not hold under their labels.
    """

    excused: dict[int, dict[int, Issue]] = field(default_factory=dict)
    stale: dict[Claim, Staleness] = field(default_factory=dict)
    idle: list[Issue] = field(default_factory=list)
    followed: dict[int, Followed] = field(default_factory=dict)


def covered(results: Iterable[Result], claims: Collection[Claim]) -> Iterator[tuple[Result, Claim]]:
    """Each result with each claim whose label and condition fit it."""
    by_label: dict[str, tuple[Claim, ...]] = {}
    patterns: list[Claim] = []
    for claim in claims:
        if claim.is_exact:
            by_label[claim.label] = (*by_label.get(claim.label, ()), claim)
        else:
            patterns.append(claim)
    for result in results if claims else ():
        for label in labels_of(result):
            for claim in by_label.get(label, ()):
                if claim.issue.admits(result):
                    yield result, claim
        for claim in patterns:
            if claim.covers(result):
                yield result, claim


def _stale(record: Record, unused: Sequence[tuple[Section, list[Claim]]], found: Review) -> dict[Claim, Staleness]:
    seen: dict[Claim, set[Outcome]] = {claim: set() for _, claims in unused for claim in claims}
    undecided: set[Claim] = set()
    for section, claims in unused:
        tests = found.followed[section.id].tests
        pairs = [(tests[claim], claim) for claim in claims if claim in tests]
        under_their_labels = set()
        for result, claim in chain(pairs, covered(section.results(), [c for c in claims if c.pin.input is None])):
            seen[claim].add(result.outcome)
            if claim.is_exact and claim.label in labels_of(result):
                under_their_labels.add(claim)
            if result.flaky or result.outcome in _NO_EVIDENCE or claim.issue.flaky:
                undecided.add(claim)
        if not is_whole(record, section):
            undecided.update(claim for claim in claims if claim not in under_their_labels)
    return {claim: _staleness(outcomes) for claim, outcomes in seen.items() if claim not in undecided}


def _staleness(outcomes: set[Outcome]) -> Staleness:
    if not outcomes:
        return Staleness.MATCHES_NOTHING
    return Staleness.PASSES if outcomes == {Outcome.PASS} else Staleness.DIFFERS


def _excuse(section: Section, claims: Sequence[Claim], found: Review) -> set[Claim]:
    """Notes what the claims excuse in one section, and returns those that excuse something."""
    excused = found.excused[section.id] = {}
    used: set[Claim] = set()
    taken = bytearray(section.total)
    outcomes = FAILURES.union(*{claim.pin.outcomes for claim in claims})
    for result, claim in covered(section.results(outcomes), claims):
        if claim.pin.holds(result):
            used.add(claim)
            taken[result.index] |= claim.pin.input is not None
            excused.setdefault(result.index, claim.issue)
    strays = [claim for claim in claims if claim.pin.input is not None and claim not in used]
    found.followed[section.id] = follow(section, strays, taken)
    for claim, result in found.followed[section.id].tests.items():
        if claim.pin.holds(result):
            used.add(claim)
            excused.setdefault(result.index, claim.issue)
    return used


def review(record: Record, issues: Sequence[Issue]) -> Review:
    found = Review()
    applying = [(section, [issue for issue in issues if issue.applies_to(section)]) for section in record.sections]
    claimed = [(section, [claim for issue in own for claim in issue.claims]) for section, own in applying]
    used = set[Claim]().union(*(_excuse(section, claims, found) for section, claims in claimed))
    unused = [(section, [claim for claim in claims if claim not in used]) for section, claims in claimed]
    found.stale = _stale(record, unused, found)
    active = {issue for _, own in applying for issue in own}
    found.idle = [issue for issue in issues if issue not in active]
    return found
