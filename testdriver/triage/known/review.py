"""Holds known issues against a run: which results they excuse, and which of their claims are stale.

A claim without a fingerprint is a rule: it is tried on every failure that its label and condition cover. A claim with
a fingerprint of an input belongs to one test, which `_find_tests` looks for, since a new release of a suite may number
its tests anew.

A claim that excuses nothing is stale only on evidence: nothing is said of tests that were left out, skipped or not
reached. One file may serve ordinary runs and `explore`, so a claim about a finding is never taken for one about a test
of the suite, nor the other way round.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain, compress, count
from typing import Any, Literal

from testdriver.core.conditions import facts_of
from testdriver.core.doubts import Doubt
from testdriver.core.exactjson import equal
from testdriver.core.paths import path_text
from testdriver.core.results import FAILURES, MISSING, Outcome, Result
from testdriver.core.tags import FINDING
from testdriver.core.text import shorten, show_value
from testdriver.record.layout import CODES
from testdriver.record.reader import Record, Section
from testdriver.triage.answers import recorded_value
from testdriver.triage.identity import Mask, Tests, by_blocks, identities, labels, mask_of
from testdriver.triage.known.issues import Claim, Issue, fingerprint, fits, storable
from testdriver.triage.known.passed import is_whole

_NO_EVIDENCE = (Outcome.NOT_RUN, Outcome.SKIPPED, Outcome.INCONCLUSIVE)
_LABELS_NAMED = 3

# The claims that name one test, its position, and how it was found.
_Found = tuple[list[Claim], int, Literal["in place", "moved", "edited"]]


class Staleness(StrEnum):
    PASSES = "passes"
    DIFFERS = "differs"
    MATCHES_NOTHING = "matches_nothing"


@dataclass
class Review:
    """`idle` issues are for another executor, type, version or system.

    The first two are by section id: the issue that excuses each position, and the position of each fingerprinted
    claim's test. A claim has `moved` if it holds under another label.
    """

    excused: dict[int, dict[int, Issue]] = field(default_factory=dict)
    tests: dict[int, dict[Claim, int]] = field(default_factory=dict)
    moved: set[Claim] = field(default_factory=set)
    stale: dict[Claim, Staleness] = field(default_factory=dict)
    idle: list[Issue] = field(default_factory=list)


def covered(results: Iterable[Result], claims: Collection[Claim]) -> Iterator[tuple[Result, Claim]]:
    """Each result with each claim whose label and condition fit it."""
    exact: dict[tuple[bool, str], list[Claim]] = defaultdict(list)
    for claim in claims:
        if claim.is_exact:
            exact[claim.by_note, claim.label].append(claim)
    patterns = [claim for claim in claims if not claim.is_exact]
    for result in results if claims else ():
        names = (False, storable(result.label)), (True, storable(result.note or result.label))
        named = chain.from_iterable(exact.get(name, ()) for name in names)
        for claim in chain(named, (claim for claim in patterns if fits(result.label, claim.label))):
            if claim.issue.admits(result):
                yield result, claim


def with_results(section: Section, tests: dict[Claim, int]) -> Iterator[tuple[Result, Claim]]:
    """Each claim with the result at its position."""
    claims = sorted(tests, key=tests.__getitem__)
    return zip(section.results_at(map(tests.__getitem__, claims)), claims, strict=True)


def _find_tests(section: Section, claims: Sequence[Claim], ignore: Collection[str]) -> Iterator[_Found]:
    """Finds at most one test for each claim: under its label, else by its input alone, else as an edited test."""
    waiting: dict[tuple[str, str], list[Claim]] = {}
    for claim in claims:
        waiting.setdefault((claim.label, claim.pin.input or ""), []).append(claim)
    failed, others = mask_of(section, FAILURES), list[tuple[int, str, str]]()

    def names_in(part: Tests, mask: Mask) -> list[tuple[str, str]]:
        inputs = map(fingerprint, identities(part, ignore, mask))
        return list(zip(map(storable, labels(part, mask)), inputs, strict=True))

    # Mostly each claim finds its test among the failures, and the other tests are never read.
    for mask in (failed, mask_of(section, set(Outcome) - FAILURES)):
        wanted: set[str] = set()
        names = chain.from_iterable(by_blocks(section.suite, names_in, mask) if waiting else ())
        for name, index in zip(names, compress(count(), mask), strict=False):
            if own := waiting.pop(name, None):
                yield own, index, "in place"
            elif waiting and not (wanted := wanted or set(chain.from_iterable(waiting))).isdisjoint(name):
                others.append((index, *name))
    by_input: dict[tuple[bool, str], list[int]] = defaultdict(list)
    for index, label, input in reversed(others):
        by_input[label.startswith(FINDING), input].append(index)
    # As long as no test has moved, another input under a claim's label is the same test, edited. A label that is
    # only a number says too little for that, unless its test still fails.
    has_moved = any((label.startswith(FINDING), input) in by_input for label, input in waiting)
    by_label = {
        label: index for index, label, _ in others if not has_moved and (failed[index] or not label.isdecimal())
    }
    for (label, input), own in waiting.items():
        if alike := by_input.get((label.startswith(FINDING), input)):
            yield own, alike.pop(), "moved"
        elif label in by_label:
            yield own, by_label[label], "edited"


def _excuse(section: Section, claims: Sequence[Claim], found: Review) -> Iterator[Claim]:
    """Notes what the claims excuse in one section, and yields those that excuse something."""
    excused, tests = found.excused.setdefault(section.id, {}), found.tests.setdefault(section.id, {})
    rules, pins = [c for c in claims if c.pin.input is None], [c for c in claims if c.pin.input is not None]
    unread, wrong_answer = {}, CODES[Outcome.FAIL]
    for ignore in dict.fromkeys(claim.issue.entry.ignore for claim in pins):
        for alike, index, how in _find_tests(section, [c for c in pins if c.issue.entry.ignore == ignore], ignore):
            value = recorded_value(section, index) if section.codes[index] == wrong_answer else MISSING
            for claim in alike:
                tests[claim] = index
                if how == "moved":
                    found.moved.add(claim)
                # Most pins are just a wrong value, for which the test need not be unpacked.
                if how != "edited" and claim.pin.is_plain and equal(claim.pin.actual, value) and not claim.issue.where:
                    excused.setdefault(index, claim.issue)
                    yield claim
                elif how != "edited":
                    unread[claim] = index
    outcomes = {Outcome(name) for claim in rules for name in claim.pin.outcomes}
    for result, claim in chain(covered(section.results(outcomes), rules), with_results(section, unread)):
        if claim.pin.holds(result) and claim.issue.admits(result):
            excused.setdefault(result.index, claim.issue)
            yield claim


def _stale(record: Record, unused: dict[int, list[Claim]], found: Review) -> dict[Claim, Staleness]:
    seen: dict[Claim, set[Outcome]] = {claim: set() for claims in unused.values() for claim in claims}
    undecided: set[Claim] = set()
    for section in record.sections:
        claims, tests = unused[section.id], found.tests[section.id]
        own_tests = with_results(section, {claim: tests[claim] for claim in claims if claim in tests})
        named = set()
        for result, claim in chain(own_tests, covered(section.results(), [c for c in claims if c.pin.input is None])):
            seen[claim].add(result.outcome)
            if claim.by_note or (claim.is_exact and claim.label == storable(result.label)):
                named.add(claim)
            if result.flaky or result.outcome in _NO_EVIDENCE or claim.issue.entry.flaky:
                undecided.add(claim)
        has_all_tests = is_whole(record, section)
        undecided.update(c for c in claims if c not in named and (c.label.startswith(FINDING) or not has_all_tests))
    return {claim: _staleness(outcomes) for claim, outcomes in seen.items() if claim not in undecided}


def _staleness(outcomes: set[Outcome]) -> Staleness:
    if not outcomes:
        return Staleness.MATCHES_NOTHING
    return Staleness.PASSES if outcomes == {Outcome.PASS} else Staleness.DIFFERS


def review(record: Record, issues: Sequence[Issue]) -> Review:
    found = Review(idle=[issue for issue in issues if not any(issue.applies_to(record, s) for s in record.sections)])
    claims = {
        s.id: [c for issue in issues if issue.applies_to(record, s) for c in issue.claims] for s in record.sections
    }
    used = {claim for section in record.sections for claim in _excuse(section, claims[section.id], found)}
    found.moved &= used
    found.stale = _stale(record, {key: [c for c in own if c not in used] for key, own in claims.items()}, found)
    return found


def fields_that_no_test_has(record: Record, found: Review) -> Iterator[Doubt]:
    """`txt is not set` holds for every test if the field is called `text`. No other clause can hold by such a slip."""
    for issue in dict.fromkeys(issue for excused in found.excused.values() for issue in excused.values()):
        sections = [section for section in record.sections if issue.applies_to(record, section)]
        for clause in issue.where:
            if clause.test == "unset" and all(is_whole(record, section) for section in sections):
                results = (result for section in sections for result in section.results())
                if all(clause.holds(facts_of(result)) for result in results):
                    cause = f"no test has the field '{path_text(clause.path)}', so that clause holds for all"
                    yield Doubt(issue.place, cause, "Correct the name, or take the clause out of `where`.")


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
    for (issue, why), names in grouped.items():
        named = ", ".join(show_value(name, 80) for name in names[:_LABELS_NAMED])
        named += f" and {len(names) - _LABELS_NAMED:,} more" if len(names) > _LABELS_NAMED else ""
        reason = shorten(" ".join(issue.entry.reason.split()), 160)
        message = f"{issue.place}: a known issue {_WORDS[why]}{named and f' for {named}'} ({reason})"
        described.append({"entry": issue.place, "why": why.value, "labels": names, "message": message})
    return described
