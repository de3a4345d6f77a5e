"""Holds known issues against a run: which results they excuse, and which of their claims are stale.

A claim is stale only on evidence: nothing is said of tests that were left out, skipped or not reached.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from testdriver.core.results import FAILURES, Outcome, Result
from testdriver.record.reader import Record, Section
from testdriver.triage.known import Claim, Issue, storable

_NO_EVIDENCE = (Outcome.NOT_RUN, Outcome.SKIPPED, Outcome.INCONCLUSIVE)


class Staleness(StrEnum):
    PASSES = "passes"
    DIFFERS = "differs"
    MATCHES_NOTHING = "matches_nothing"


@dataclass
class Review:
    """`excused` is by section id and position. `idle` issues are for another executor, type or version."""

    excused: dict[int, dict[int, Issue]] = field(default_factory=dict)
    stale: dict[Claim, Staleness] = field(default_factory=dict)
    idle: list[Issue] = field(default_factory=list)


def _covered(results: Iterable[Result], claims: Collection[Claim]) -> Iterator[tuple[Result, Claim]]:
    by_label: dict[str, list[Claim]] = defaultdict(list)
    patterns: list[Claim] = []
    for claim in claims:
        (by_label[claim.label] if claim.is_exact else patterns).append(claim)
    for result in results if claims else ():
        for claim in (*by_label.get(storable(result.label), ()), *patterns):
            if claim.covers(result):
                yield result, claim


def _stale(unused: Sequence[tuple[Section, list[Claim]]], is_complete: bool) -> dict[Claim, Staleness]:
    seen: dict[Claim, set[Outcome]] = {claim: set() for _, claims in unused for claim in claims}
    undecided: set[Claim] = set()
    for section, claims in unused:
        found = set()
        for result, claim in _covered(section.results(), claims):
            found.add(claim)
            seen[claim].add(result.outcome)
            if result.flaky or result.outcome in _NO_EVIDENCE or claim.issue.flaky:
                undecided.add(claim)
        if section.is_partial or not is_complete:
            undecided.update(claim for claim in claims if not (claim.is_exact and claim in found))
    return {claim: _staleness(outcomes) for claim, outcomes in seen.items() if claim not in undecided}


def _staleness(outcomes: set[Outcome]) -> Staleness:
    if not outcomes:
        return Staleness.MATCHES_NOTHING
    return Staleness.PASSES if outcomes == {Outcome.PASS} else Staleness.DIFFERS


def review(record: Record, issues: Sequence[Issue]) -> Review:
    found = Review()
    applying = [(section, [issue for issue in issues if issue.applies_to(section)]) for section in record.sections]
    claimed = [(section, [claim for issue in own for claim in issue.claims]) for section, own in applying]
    used: set[Claim] = set()
    for section, claims in claimed:
        excused = found.excused[section.id] = {}
        outcomes = FAILURES.union(*{claim.pin.outcomes for claim in claims})
        for result, claim in _covered(section.results(outcomes), claims):
            if claim.pin.holds(result):
                used.add(claim)
                excused.setdefault(result.index, claim.issue)
    unused = [(section, [claim for claim in claims if claim not in used]) for section, claims in claimed]
    found.stale = _stale(unused, record.status == "complete")
    active = {issue for _, own in applying for issue in own}
    found.idle = [issue for issue in issues if issue not in active]
    return found
