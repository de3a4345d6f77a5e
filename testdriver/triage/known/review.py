"""Holds known issues against a run: which results they excuse, and which of their claims are stale.

A claim is stale only on evidence: nothing is said of tests that were left out, skipped or not reached.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain
from typing import Any

from testdriver.core.results import FAILURES, Outcome, Result
from testdriver.core.text import plural, shorten, show_value
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Record, Section
from testdriver.triage.known.following import Followed, follow
from testdriver.triage.known.issues import Claim, Issue, labels_of
from testdriver.triage.known.passed import Loss, Passed, is_whole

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


_LABELS_NAMED = 3
_WORDS = {
    Staleness.PASSES: "now passes",
    Staleness.DIFFERS: "now has another answer, outcome or input",
    Staleness.MATCHES_NOTHING: "matches no test",
}


def describe_stale(stale: dict[Claim, Staleness]) -> list[dict[str, Any]]:
    grouped: dict[tuple[Issue, Staleness], list[str]] = defaultdict(list)
    for claim, why in stale.items():
        grouped[claim.issue, why] += [claim.label] if claim.key else []
    described = []
    for (issue, why), labels in grouped.items():
        named = ", ".join(show_value(label, 80) for label in labels[:_LABELS_NAMED])
        named += f" and {len(labels) - _LABELS_NAMED:,} more" if len(labels) > _LABELS_NAMED else ""
        reason = shorten(" ".join(issue.reason.split()), 160)
        message = f"{issue.place}: a known issue {_WORDS[why]}{named and f' for {named}'} ({reason})"
        described.append({"entry": issue.place, "why": why.value, "labels": labels, "message": message})
    return described


def describe_loss(passed: Passed, section: Section, loss: Loss) -> str:
    outcomes = Counter(OUTCOMES[section.codes[index]] for index in loss.unverified)
    parts = [f"{count:,} now {outcome}" for outcome, count in outcomes.items()]
    if examples := [show_value(test.label, 80) for test in section.results_at(loss.unverified[:_LABELS_NAMED])]:
        parts[-1] += f" (such as {', '.join(examples)})"
    parts += [f"{loss.gone:,} no longer in the suite, or edited"] * bool(loss.gone)
    lost = f"{section.executor} has lost {plural(loss.total, 'test')} of {section.type} that passed"
    return f"{passed.place}: {lost}: {', '.join(parts)}. If that is intended, run `testdriver accept`."
