"""Counts every failure into the groups that were learnt from a sample.

The failures are read in parts, on all cores. Each part gives a small summary for each group, and those are added up.
A failure that meets none of the conditions of its kind is a *misfit*. The misfits come last, one by one, because each
widens a condition.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from testdriver.core.conditions import TAGS, Condition, facts_of, meets, tags_of
from testdriver.core.results import Result
from testdriver.transport.cores import in_parts, on_all_cores
from testdriver.triage.groups.differences import Difference, Kinds, Symptom, difference_of
from testdriver.triage.groups.rules import Rule

# Gives the results at some positions, which come in ascending order.
Reader = Callable[[Iterable[int]], Iterator[Result]]

# A group names only exact symptoms that many of its members have, so a part passes on only its commonest.
_EXACT_KEPT = 20
# The example is one of the first few different failures, so that more tests seldom change it.
_EXAMPLES_WEIGHED = 100


class Example(NamedTuple):
    """A failure that could stand for its group. The least is the best: it has few edits, and many are like it."""

    edits: int = 0
    rarity: int = 0
    position: int = 0


@dataclass(eq=False)
class Tally:
    """The failures of one group. `shared` has the symptoms that all of them have, from the most exact on."""

    condition: Condition = ()
    indices: list[int] = field(default_factory=list)
    shared: tuple[Symptom, ...] = ()
    most_exact: Counter[Symptom] = field(default_factory=Counter)
    mixed: int = 0
    tags: Counter[str] = field(default_factory=Counter)
    example: Example = field(default_factory=Example)

    def add(self, other: "Tally") -> None:
        self.shared = tuple(filter(other.shared.__contains__, self.shared)) if self.indices else other.shared
        if not self.indices or other.example.edits < self.example.edits:
            self.example = other.example
        self.indices += other.indices
        self.most_exact.update(other.most_exact)
        self.mixed += other.mixed
        self.tags.update(other.tags)


class _Alike(NamedTuple):
    """Failures with the very same difference."""

    difference: Difference
    ladder: tuple[Symptom, ...]
    results: list[Result]


def _summary(members: Sequence[_Alike], kinds: Kinds) -> Tally:
    results = [result for alike in members for result in alike.results]
    ladders = [alike.ladder for alike in members]
    shared = tuple(symptom for symptom in ladders[0] if all(symptom in ladder for ladder in ladders))
    most_exact = Counter([ladder[0] for _, ladder, alike in members for _ in alike])
    examples = [Example(len(own.edits), -len(alike), alike[0].index) for own, _, alike in members[:_EXAMPLES_WEIGHED]]
    return Tally(
        indices=[result.index for result in results],
        shared=shared,
        most_exact=Counter(dict(most_exact.most_common(_EXACT_KEPT))),
        mixed=sum(len(alike) for difference, _, alike in members if kinds.is_mixed(difference)),
        tags=Counter(tag for result in results if TAGS not in result.input for tag in tags_of(result)),
        example=min(examples),
    )


# A kind, and which of its conditions is the first that a failure meets.
_Slot = tuple[Symptom, int]


def _count_part(
    failures: Iterable[Result], kinds: Kinds, conditions: dict[Symptom, list[Condition]]
) -> tuple[dict[_Slot, Tally], list[int]]:
    """A summary for each slot, and the positions of the misfits."""
    by_difference: dict[Difference, list[Result]] = defaultdict(list)
    for result in failures:
        by_difference[difference_of(result)].append(result)
    by_kind: dict[Symptom, list[_Alike]] = defaultdict(list)
    for difference, results in by_difference.items():
        ladder = kinds.ladder(difference)
        by_kind[kinds.on(ladder)].append(_Alike(difference, ladder, results))
    summaries, misfits = {}, []
    for kind, left in by_kind.items():
        for number, condition in enumerate(conditions.get(kind, [()])):
            members, left = _split(left, condition)
            if members:
                summaries[kind, number] = _summary(members, kinds)
        misfits += [result.index for alike in left for result in alike.results]
    return summaries, sorted(misfits)


def _split(failures: list[_Alike], condition: Condition) -> tuple[list[_Alike], list[_Alike]]:
    """Those that meet the condition, and the others."""
    if not condition:
        return failures, []
    meeting, others = [], []
    for alike in failures:
        missing = {result.index for result in alike.results if not meets(facts_of(result), condition)}
        if not missing:
            meeting.append(alike)
        elif len(missing) == len(alike.results):
            others.append(alike)
        else:
            meeting.append(alike._replace(results=[each for each in alike.results if each.index not in missing]))
            others.append(alike._replace(results=[each for each in alike.results if each.index in missing]))
    return meeting, others


def _add_misfits(misfits: Iterable[Result], kinds: Kinds, by_kind: dict[Symptom, list[Tally]]) -> None:
    """Each goes to the group whose condition it misses least, and that condition is widened to hold for it."""
    added: dict[Tally, list[_Alike]] = defaultdict(list)
    for result in misfits:
        difference, facts = difference_of(result), facts_of(result)
        ladder = kinds.ladder(difference)
        nearest = min(by_kind[kinds.on(ladder)], key=lambda own: sum(not c.holds(facts) for c in own.condition))
        nearest.condition = tuple(filter(None, (clause.widened(facts) for clause in nearest.condition)))
        added[nearest].append(_Alike(difference, ladder, [result]))
    for own, members in added.items():
        own.add(_summary(members, kinds))


def tally(read: Reader, failures: Sequence[int], kinds: Kinds, rules: Iterable[Rule]) -> list[Tally]:
    """Puts each failure into one group. The largest comes first. A kind without a rule is a group of its own."""
    by_kind: dict[Symptom, list[Tally]] = defaultdict(list)
    for rule in rules:
        own = Tally(rule.condition)
        for kind in rule.kinds:
            by_kind[kind].append(own)
    conditions = {kind: [own.condition for own in tallies] for kind, tallies in by_kind.items()}
    misfits: list[Sequence[int]] = []
    for summaries, left in on_all_cores(lambda part: _count_part(read(part), kinds, conditions), in_parts(failures)):
        misfits.append(left)
        for (kind, number), summary in summaries.items():
            if not by_kind[kind]:
                by_kind[kind].append(Tally())
            by_kind[kind][number].add(summary)
    for part in filter(None, misfits):
        _add_misfits(read(part), kinds, by_kind)
    filled = dict.fromkeys(own for tallies in by_kind.values() for own in tallies if own.indices)
    for own in filled:
        own.indices.sort()
    return sorted(filled, key=lambda own: -len(own.indices))
