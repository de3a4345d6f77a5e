"""Counts what changed between two figures, by the definition that `diff` has.

That definition is put into `TABLE`, by which the page's script also lists the tests behind each count. A key has three
characters: the test's letter before, its letter after, and how the two compare. `ff!` is a test that fails in both
with different answers, `+p=` is a new test that passes, `pp-` is a pass that has lost its expectation, and `tt>` is a
test that times out again although it had more time.

A result that was not measured is no change. The table has no key with the letter `UNMEASURED`, which also
stands for a test that a selection left out.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from testdriver.core.identity import Identity
from testdriver.core.results import FAILURES, Outcome
from testdriver.reports.analysis import what_changed
from testdriver.site.archive import Archive
from testdriver.site.sheets import LETTERS, UNMEASURED, Answer, read_answers, read_letters
from testdriver.site.timeline import Figure
from testdriver.triage.changes.diff import Kind, Pair, is_regression, judge_pair

ABSENT, SAME, OTHER_ANSWER, OTHER_INPUT, LOST_EXPECTATION, MORE_TIME = "+", "=", "!", "?", "-", ">"
_PASS = LETTERS[Outcome.PASS]
# Only with these outcomes does a test have an answer of its own, which may change while the outcome stays.
WITH_OWN_ANSWER = "".join(sorted(LETTERS[outcome] for outcome in (*FAILURES, Outcome.INCONCLUSIVE)))


class Entry(NamedTuple):
    """`before` is None for an added test. `after` is None for one that was removed, or has lost its expectation."""

    kind: Kind
    before: Outcome | None
    after: Outcome | None
    is_regression: bool


def _entries() -> Iterator[tuple[str, Entry]]:
    for outcome in Outcome:
        yield ABSENT + LETTERS[outcome] + SAME, Entry(Kind.ADDED, None, outcome, is_regression(None, outcome))
        yield LETTERS[outcome] + ABSENT + SAME, Entry(Kind.REMOVED, outcome, None, False)
    for before, after, relation in (
        *product(Outcome, Outcome, (SAME, OTHER_ANSWER, OTHER_INPUT)),
        (Outcome.PASS, Outcome.PASS, LOST_EXPECTATION),
        (Outcome.TIMEOUT, Outcome.TIMEOUT, MORE_TIME),
    ):
        is_lost = relation == LOST_EXPECTATION
        pair = Pair(before, after, relation != OTHER_ANSWER, relation == OTHER_INPUT, is_lost, is_lost)
        judged = judge_pair(pair, is_data=True, unproven=[before] if relation == MORE_TIME else [])
        if judged.kind:
            now = None if is_lost else after
            yield LETTERS[before] + LETTERS[after] + relation, Entry(judged.kind, before, now, judged.is_worse)


TABLE = dict(_entries())


def _relation_of(old: Answer, new: Answer) -> str:
    if old.mark and new.mark and old.mark != new.mark:
        return OTHER_ANSWER
    return MORE_TIME if 0 < old.limit < new.limit else SAME


def _count(archive: Archive, old: Figure, new: Figure) -> dict[str, int]:
    """How many tests have each key of the table."""
    before, after = (read_letters(archive.folder, figure.id).decode().lower() for figure in (old, new))
    old_answers, new_answers = (read_answers(archive.folder, figure.id) for figure in (old, new))
    counts: Counter[str] = Counter()
    old_single, new_single, nothing = Counter(before), Counter(after), Answer()
    compared: Counter[tuple[str, str, str]] = Counter()
    for old_index, index, is_edited, is_lost in archive.pairs(old.tests, new.tests):
        was, now, relation = before[old_index], after[index], OTHER_INPUT if is_edited else SAME
        if was == now and now in WITH_OWN_ANSWER and not is_edited:
            relation = _relation_of(old_answers.get(old_index, nothing), new_answers.get(index, nothing))
        elif is_lost and was == now == _PASS:
            relation = LOST_EXPECTATION
        compared[was, now, relation] += 1
    for (was, now, relation), count in compared.items():
        counts[was + now + relation] += count
        old_single[was] -= count
        new_single[now] -= count
    not_in_old, not_in_new = (chr(UNMEASURED) if figure.is_selection else ABSENT for figure in (old, new))
    counts.update({not_in_old + now + SAME: count for now, count in new_single.items()})
    counts.update({was + not_in_new + SAME: count for was, count in old_single.items()})
    return {key: count for key, count in sorted(counts.items()) if count and key in TABLE}


class Tally(NamedTuple):
    """The changes of one kind. `before` and `after` count them by their outcomes."""

    kind: Kind
    tests: int
    regressions: int
    before: Counter[Outcome | None]
    after: Counter[Outcome | None]


@dataclass(frozen=True)
class Change:
    """What differs between an executor's figure and its own earlier one, or that of the version before."""

    suite: str
    against: Identity
    identity: Identity
    before: Figure
    after: Figure
    counts: dict[str, int]

    @classmethod
    def between(
        cls, archive: Archive, suite: str, old: tuple[Identity, Figure], new: tuple[Identity, Figure]
    ) -> "Change":
        (against, before), (identity, after) = old, new
        archive.match(before.tests, after.tests)
        counts = archive.memo(("changes", before.id, after.id), dict[str, int], lambda: _count(archive, before, after))
        return cls(suite, against, identity, before, after, counts)

    @property
    def tallies(self) -> list[Tally]:
        found = []
        for kind in Kind:
            own = [(TABLE[key], count) for key, count in self.counts.items() if TABLE[key].kind is kind]
            before: Counter[Outcome | None] = Counter()
            after: Counter[Outcome | None] = Counter()
            for entry, count in own:
                before[entry.before] += count
                after[entry.after] += count
            if own:
                regressions = sum(count for entry, count in own if entry.is_regression)
                found.append(Tally(kind, before.total(), regressions, before, after))
        return found

    @property
    def time(self) -> float:
        return self.after.first

    @property
    def cause(self) -> str:
        is_other = self.against != self.identity or self.before.told != self.after.told
        changed = what_changed(self.before.data != self.after.data, is_other)
        return f"{changed} changed" if changed else "the same data and version"
