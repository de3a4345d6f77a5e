"""Reduces a section's failures to a few groups: a kind of difference, and the tests that it happens for.

The groups are learnt from a sample. `explain` then counts every test; `estimate` stops at the sample.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, compress
from operator import gt, ne
from random import Random
from typing import Any

from testdriver.core.conditions import TAGS, Condition, facts_of, in_words, meets
from testdriver.core.results import FAILURES, Outcome, Result
from testdriver.record.reader import Section
from testdriver.triage.groups.differences import Difference, Kinds, Symptom, difference_of
from testdriver.triage.groups.rules import Learner
from testdriver.triage.groups.wording import group_in_words
from testdriver.triage.identity import mask_of as mask_of


def positions(mask: bytearray, start: int = 0, end: int | None = None) -> list[int]:
    end = len(mask) if end is None else end
    return list(compress(range(start, end), mask[start:end]))


def sample(section: Section, mask: bytearray, size: int, most_blocks: int) -> list[int]:
    """Up to `size` positions that `mask` marks. A block's chance of being used is its share of them."""
    bounds = list(zip(section.suite.starts, [*section.suite.starts[1:], section.total], strict=False))
    counts = [mask.count(1, start, end) for start, end in bounds]
    total, random = sum(counts), Random(0)
    if sum(map(bool, counts)) <= most_blocks:
        ranks = range(total) if total <= size else set(random.sample(range(total), size))
        return [index for rank, index in enumerate(compress(range(len(mask)), mask)) if rank in ranks]
    running = list(accumulate(counts))
    picks = [bisect_right(running, (turn + 0.5) * total / most_blocks) for turn in range(most_blocks)]
    chosen = []
    for block in sorted(set(picks)):
        chosen += random.sample(
            positions(mask, *bounds[block]), min(counts[block], picks.count(block) * size // most_blocks)
        )
    return sorted(chosen)


_SAMPLE, _SAMPLED_BLOCKS = 4000, 200
_TAGS_NAMED = 4

# Gives the results at some positions, which come in ascending order.
Reader = Callable[[Iterable[int]], Iterator[Result]]


@dataclass(frozen=True)
class Group:
    """Failures with one likely cause: they share a `symptom`, and all meet the `clauses`.

    `difference` and `condition` say the same in words, on one line and not escaped for any markup. `brief_condition`
    only counts a large set of values. The last group may hold the rarest failures of all kinds, and has no symptom.

    Besides the members, the clauses hold for `passing` tests that pass, and for `others` that fail in another way.
    `mixed` members also have an edit that another group is about. `tags` counts the members' commonest tags, leaving
    out those that all of them have.
    """

    difference: str
    condition: str
    indices: list[int]
    passing: int
    example: Result
    mixed: int = 0
    others: int = 0
    brief_condition: str = ""
    tags: dict[str, int] = field(default_factory=dict)
    symptom: Symptom | None = None
    clauses: Condition = ()
    is_aftermath: bool = False

    @property
    def description(self) -> str:
        condition = self.brief_condition or self.condition
        return f"{self.difference}, only where {condition}" if condition else self.difference

    @property
    def count(self) -> int:
        return len(self.indices)

    @property
    def failing(self) -> int:
        """The failures that meet the condition, of whichever group."""
        return self.count + self.others

    @property
    def rate(self) -> float:
        """The share of failures among the tests that meet the condition."""
        return self.failing / (self.failing + self.passing)

    def as_json(self) -> dict[str, Any]:
        names = ("description", "difference", "condition", "count", "others", "passing", "rate", "mixed", "tags")
        return {name: getattr(self, name) for name in names} | {"example": self.example.as_json()}


@dataclass(eq=False)
class _Tally:
    """The failures of one group, as they are counted."""

    condition: Condition
    indices: list[int] = field(default_factory=list)
    differences: Counter[Difference] = field(default_factory=Counter)
    examples: dict[Difference, Result] = field(default_factory=dict)
    tags: Counter[str] = field(default_factory=Counter)

    def add(self, result: Result, difference: Difference, tags: Any) -> None:
        self.indices.append(result.index)
        self.differences[difference] += 1
        if tags and TAGS not in result.input:
            self.tags.update(tags)
        if len(self.examples) < 100:
            self.examples.setdefault(difference, result)

    def as_group(self, kinds: Kinds, passing: int, failing: int) -> Group:
        def is_mixed(difference: Difference) -> bool:
            return len(difference.edits) > 1 and not kinds.common_edits.isdisjoint(difference.edits)

        most_exact: Counter[Symptom] = Counter()
        for difference, count in self.differences.items():
            most_exact[kinds.ladder(difference)[0]] += count
        first, *ladders = dict.fromkeys(map(kinds.ladder, self.differences))
        shared = next((symptom for symptom in first if all(symptom in ladder for ladder in ladders)), first[0])
        size = len(self.indices)
        tags = [(tag, count) for tag, count in self.tags.most_common() if 1 < count < size]
        return Group(
            group_in_words(shared, most_exact),
            in_words(self.condition),
            self.indices,
            passing,
            example=self.examples[min(self.examples, key=lambda d: (len(d.edits), -self.differences[d]))],
            mixed=sum(count for difference, count in self.differences.items() if is_mixed(difference)),
            others=failing - size if self.condition else 0,
            brief_condition=in_words(self.condition, brief=True),
            tags=dict(tags[:_TAGS_NAMED]),
            symptom=shared,
            clauses=self.condition,
        )


def _tally(learner: Learner, failures: Iterable[Result], most: int) -> list[_Tally]:
    """Puts each failure into one group. The largest comes first."""
    by_kind: dict[Symptom, list[_Tally]] = defaultdict(list)
    for rule in learner.rules(most):
        tally = _Tally(rule.condition)
        for kind in rule.kinds:
            by_kind[kind].append(tally)
    for result in failures:
        difference, facts = difference_of(result), facts_of(result)
        candidates = by_kind[learner.kinds.of(difference)]
        if not candidates:
            candidates.append(_Tally(()))
        fitting = next((tally for tally in candidates if meets(facts, tally.condition)), None)
        if fitting is None:
            # A failure outside the sample has shown a condition to be too narrow.
            fitting = min(candidates, key=lambda tally: sum(not clause.holds(facts) for clause in tally.condition))
            fitting.condition = tuple(filter(None, (clause.widened(facts) for clause in fitting.condition)))
        fitting.add(result, difference, facts[TAGS])
    tallies = dict.fromkeys(tally for candidates in by_kind.values() for tally in candidates if tally.indices)
    return sorted(tallies, key=lambda tally: -len(tally.indices))


def _count_meeting(tests: Iterable[Result], conditions: Collection[Condition]) -> dict[Condition, int]:
    listed = list(conditions)
    totals = [0] * len(listed)
    for facts in map(facts_of, tests) if listed else ():
        for number, condition in enumerate(listed):
            totals[number] += meets(facts, condition)
    return dict(zip(listed, totals, strict=True))


def _groups(
    kinds: Kinds,
    tallies: Sequence[_Tally],
    failures: Iterable[Result],
    passes: Iterable[Result],
    passed: int,
    most: int,
) -> list[Group]:
    """`failures` are all that count against a condition, and `passed` is the number of `passes`."""
    tallies, rare = (tallies, []) if len(tallies) <= most else (tallies[: most - 1], tallies[most - 1 :])
    conditions = {tally.condition for tally in tallies if tally.condition}
    passing, failing = _count_meeting(passes, conditions), _count_meeting(failures, conditions)
    passing[()] = passed
    groups = [tally.as_group(kinds, passing[tally.condition], failing.get(tally.condition, 0)) for tally in tallies]
    if rare:
        indices = sorted(index for tally in rare for index in tally.indices)
        groups.append(Group("other differences", "", indices, passed, rare[0].as_group(kinds, 0, 0).example))
    return groups


def _learn(
    section: Section, read: Reader, failed: bytearray, passed: bytearray, size: int, blocks: int
) -> tuple[Learner, list[Result], list[Result]]:
    failures: list[Result] = []
    passes: list[Result] = []
    for result in read(sorted(sample(section, failed, size, blocks) + sample(section, passed, size, blocks))):
        (failures if failed[result.index] else passes).append(result)
    weight = (passed.count(1) / max(1, len(passes))) / (failed.count(1) / len(failures))
    return Learner(failures, passes, weight), failures, passes


def failure_mask(section: Section, outcomes: Collection[Outcome] = FAILURES, skip_known: bool = False) -> bytearray:
    mask = mask_of(section, outcomes)
    for index in section.known if skip_known else ():
        mask[index] = 0
    return mask


def without_aftermath(section: Section, marked: bytearray) -> bytearray:
    """The mask without the failures that come after a marked one in their sequence, and so may only follow from it.

    A step that only reads leaves nothing behind. So each wrong answer to a query counts, and a failed `CREATE TABLE`
    stands for every later failure of its script.
    """
    causes = bytearray(marked)
    if not (changing := section.suite.changing_steps):
        return causes
    failed, starts = mask_of(section, FAILURES), [span.start for span in section.suite.sequences]
    for index in changing:
        if causes[index] and failed[index]:
            later = slice(index + 1, section.suite.sequences[bisect_right(starts, index) - 1].stop)
            causes[later] = bytes(map(gt, causes[later], failed[later]))
    return causes


def contrast(
    section: Section, read: Reader, marked: bytearray, bad: bytearray, good: bytearray, most: int
) -> list[Group]:
    """Groups the `marked` tests by what sets them apart from the `good`. They are some or all of the `bad`."""

    def results(mask: bytearray) -> Iterator[Result]:
        return read(compress(range(len(mask)), mask))

    if 1 not in marked:
        return []
    learner = _learn(section, read, marked, good, _SAMPLE, _SAMPLED_BLOCKS)[0]
    tallies = _tally(learner, results(marked), most)
    return _groups(learner.kinds, tallies, results(bad), results(good), good.count(1), most)


def explain(section: Section, most: int = 12, mask: bytearray | None = None) -> list[Group]:
    """At most `most` groups, largest first, with each failure in exactly one. The rarest share a last group.

    `mask` marks other tests to explain than all the failures; none of them may be a pass. The aftermath of failures
    in sequences is one more group, at the very end.
    """
    failed = failure_mask(section)
    marked = failed if mask is None else mask
    if mask is not None:
        for index in compress(range(len(mask)), mask):
            failed[index] = 1
    causes, passed = without_aftermath(section, marked), mask_of(section, [Outcome.PASS])
    aftermath = [] if causes == marked else list(compress(range(len(marked)), map(ne, causes, marked)))
    for index in aftermath:
        failed[index] = 0
    groups = contrast(section, section.results_at, causes, failed, passed, most)
    if aftermath:
        example = next(section.results_at(aftermath[:1]))
        words = "after an earlier failure in the same sequence"
        groups.append(Group(words, "", aftermath, passed.count(1), example, is_aftermath=True))
    return groups


def estimate(section: Section, size: int, most: int = 12) -> list[Group]:
    """Like `explain` for the failures that are not known, but the groups hold only a sample of `size` of them."""
    failed = without_aftermath(section, failure_mask(section, skip_known=True))
    if 1 not in failed:
        return []
    learner, failures, passes = _learn(section, section.results_at, failed, mask_of(section, [Outcome.PASS]), size, 6)
    return _groups(learner.kinds, _tally(learner, failures, most), failures, passes, len(passes), most)
