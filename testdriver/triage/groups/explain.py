"""Reduces a section's failures to a few groups: a kind of difference, and the tests that it happens for.

The groups are learnt from a sample. `explain` then counts every test; `estimate` stops at the sample.
"""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, compress, repeat
from operator import gt, ne, or_
from random import Random
from typing import Any

from testdriver.core.conditions import Condition, facts_of, in_words, meets
from testdriver.core.results import FAILURES, Outcome, Result
from testdriver.record.reader import Section
from testdriver.transport.cores import in_parts, on_all_cores
from testdriver.triage.groups.differences import Symptom
from testdriver.triage.groups.rules import Learner
from testdriver.triage.groups.tally import Reader, Tally, tally
from testdriver.triage.groups.wording import group_in_words
from testdriver.triage.identity import mask_of as mask_of


def positions(mask: bytearray, start: int = 0, end: int | None = None) -> Sequence[int]:
    end = len(mask) if end is None else end
    return array("I", compress(range(start, end), mask[start:end]))


def sample(section: Section, mask: bytearray, size: int, most_blocks: int) -> list[int]:
    """Up to `size` positions that `mask` marks. A block's chance of being used is its share of them."""
    bounds = list(zip(section.suite.starts, [*section.suite.starts[1:], section.total], strict=False))
    counts = [mask.count(1, start, end) for start, end in bounds]
    total, random = sum(counts), Random(0)
    if sum(map(bool, counts)) <= most_blocks:
        marked = positions(mask)
        return list(marked) if total <= size else sorted(random.sample(marked, size))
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


@dataclass
class _Census:
    """Counts the tests that meet each condition. That means reading them all, so it waits until someone asks."""

    read: Reader
    failed: bytearray
    passed: bytearray
    conditions: Sequence[Condition] = ()

    @cached_property
    def failing(self) -> Counter[Condition]:
        return self._count(self.failed)

    @cached_property
    def passing(self) -> Counter[Condition]:
        return self._count(self.passed)

    def _count(self, mask: bytearray) -> Counter[Condition]:
        def count_part(part: Sequence[int]) -> Counter[Condition]:
            facts = list(map(facts_of, self.read(part)))
            return Counter({condition: sum(map(meets, facts, repeat(condition))) for condition in self.conditions})

        return sum(on_all_cores(count_part, in_parts(positions(mask))), Counter())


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
    example: Result
    census: _Census = field(repr=False, compare=False)
    mixed: int = 0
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
    def passing(self) -> int:
        return self.census.passing[self.clauses] if self.clauses else self.census.passed.count(1)

    @property
    def others(self) -> int:
        has_others = self.clauses and self.census.failed.count(1) > self.count
        return self.census.failing[self.clauses] - self.count if has_others else 0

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


def _as_group(own: Tally, example: Result, census: _Census) -> Group:
    size, shared = len(own.indices), next(iter(own.shared or own.most_exact))
    tags = [(tag, count) for tag, count in own.tags.most_common() if 1 < count < size]
    return Group(
        group_in_words(shared, own.most_exact, size),
        in_words(own.condition),
        own.indices,
        example,
        census,
        mixed=own.mixed,
        brief_condition=in_words(own.condition, brief=True),
        tags=dict(tags[:_TAGS_NAMED]),
        symptom=shared,
        clauses=own.condition,
    )


def _groups(read: Reader, tallies: Sequence[Tally], failed: bytearray, passed: bytearray, most: int) -> list[Group]:
    """`failed` and `passed` mark all the tests that count for and against a condition."""
    chosen = [own.example.position for own in tallies[:most]]
    examples = {result.index: result for result in read(sorted(chosen))}
    tallies, rare = (tallies, []) if len(tallies) <= most else (tallies[: most - 1], tallies[most - 1 :])
    census = _Census(read, failed, passed, list(dict.fromkeys(own.condition for own in tallies if own.condition)))
    groups = [_as_group(own, examples[own.example.position], census) for own in tallies]
    if rare:
        indices = sorted(index for own in rare for index in own.indices)
        groups.append(Group("other differences", "", indices, examples[chosen[-1]], census))
    return groups


def _learn(
    section: Section, read: Reader, failed: bytearray, passed: bytearray, size: int, blocks: int
) -> tuple[Learner, dict[int, Result]]:
    """The learner, and its sample by position."""
    chosen = sorted(sample(section, failed, size, blocks) + sample(section, passed, size, blocks))
    sampled = dict(zip(chosen, read(chosen), strict=True))
    failures = [result for index, result in sampled.items() if failed[index]]
    passes = [result for index, result in sampled.items() if not failed[index]]
    weight = (passed.count(1) / max(1, len(passes))) / (failed.count(1) / len(failures))
    return Learner(failures, passes, weight), sampled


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
    if 1 not in marked:
        return []
    learner = _learn(section, read, marked, good, _SAMPLE, _SAMPLED_BLOCKS)[0]
    tallies = tally(read, positions(marked), learner.kinds, learner.rules(most))
    return _groups(read, tallies, bad, good, most)


def explain(section: Section, most: int = 12, mask: bytearray | None = None) -> list[Group]:
    """At most `most` groups, largest first, with each failure in exactly one. The rarest share a last group.

    `mask` marks other tests to explain than all the failures; none of them may be a pass. The aftermath of failures
    in sequences is one more group, at the very end.
    """
    failed = failure_mask(section)
    marked = failed if mask is None else mask
    if 1 not in marked:
        return []
    if marked != failed:
        failed = bytearray(map(or_, failed, marked))
    causes, passed = without_aftermath(section, marked), mask_of(section, [Outcome.PASS])
    aftermath = [] if causes == marked else list(compress(range(len(marked)), map(ne, causes, marked)))
    for index in aftermath:
        failed[index] = 0
    groups = contrast(section, section.results_at, causes, failed, passed, most)
    if aftermath:
        example = next(section.results_at(aftermath[:1]))
        words = "after an earlier failure in the same sequence"
        groups.append(
            Group(words, "", aftermath, example, _Census(section.results_at, failed, passed), is_aftermath=True)
        )
    return groups


def estimate(section: Section, size: int, most: int = 12) -> list[Group]:
    """Like `explain` for the failures that are not known, but the groups hold only a sample of `size` of them."""
    failed = without_aftermath(section, failure_mask(section, skip_known=True))
    if 1 not in failed:
        return []
    learner, sampled = _learn(section, section.results_at, failed, mask_of(section, [Outcome.PASS]), size, 6)

    def read(indices: Iterable[int]) -> Iterator[Result]:
        return map(sampled.__getitem__, indices)

    failures, passes = bytearray(section.total), bytearray(section.total)
    for index in sampled:
        (failures if failed[index] else passes)[index] = True
    return _groups(
        read,
        tally(read, [index for index in sampled if failed[index]], learner.kinds, learner.rules(most)),
        failures,
        passes,
        most,
    )
