"""Learns the groups of `explain` from a sample of failures and passes: as few as can be, each with one cause.

A group is a *rule*: one or more kinds of difference (see differences.py), and a condition on the input. Say that
30 of 100 tests of a clock fail:

    24 failures: U+202F became a plain space, only where clock is 12
     6 failures: "12" became "0",             only where hour is 0

A rule is judged by its *purity*: its members, as a share of its members and the passes that also meet its condition.
At 100% the condition tells exactly when this failure happens. From 80% on, a rule counts as *clean*.

`Learner.rules` takes four steps.

1. Each failure goes into the bucket of its kind. Many small kinds with the same general symptom, such as twenty
   different wrong words, are joined first, if one condition fits them all or if there is no room for each.
2. Each bucket gets the condition that best separates it from the passes. `separation.py` searches for that.
3. A bucket that is not clean may hold several causes, as "true became false" often does. Clean parts are cut off
   from it, one after another. The cuts are kept if what is left is clean too, or is the smaller half.
4. Rules with the same general symptom and the same condition on the input are joined.

Some passes could not have shown the failure. If `true became false`, a test that expects false passes whether or not
the bug is there. So a rule that is not clean is tried again with a clause on the expected value, called its *exposure*.

A set of tests is an integer with one bit for each test of the sample. The failures have the low bits and the passes
the high ones, so `&` is intersection, `bit_count()` is size, and the `sum` of disjoint sets is their union.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from testdriver.core.comparisons import comparison_to_show
from testdriver.core.conditions import EXPECTED, Clause, Condition, facts_of, key_of
from testdriver.core.results import MISSING, Result
from testdriver.triage.bookkeeping import bookkeeping
from testdriver.triage.groups.clauses import FEWEST_DOCUMENTS, Candidate
from testdriver.triage.groups.differences import Kinds, Symptom, difference_of
from testdriver.triage.groups.separation import Table, meeting, numbers_in

# The share of the failures that deserves a group of its own.
_NOTABLE = 0.04
# A condition under which this share of the tests fails needs no refining.
_CLEAN = 0.8
# A kind is small if it has at most this share of the failures with its general symptom.
_SMALL_SHARE = 0.25
# It takes so many small kinds to think that they are variants of one.
_FEWEST_VARIANTS = 4
# A clause on the expected value is harder to read, so it must make a rule so many times purer, or clean.
_GAIN_FROM_EXPOSURE = 1.5
# Fewer failures than this share a condition too easily by chance.
_SMALLEST_PART = 5
_QUOTED_CHARACTERS = 60


class Rule(NamedTuple):
    """The failures of these `kinds` that meet the `condition` form a group.

    `members` is the set of those failures in the sample, and `passes` the set of passes that also meet the condition.
    """

    kinds: tuple[Symptom, ...]
    condition: Condition
    members: int
    passes: int


class Learner:
    """Learns rules from sampled `failures` and `passes`.

    The two are sampled at different rates. `weight` corrects that: if half of the failures and a twentieth of the
    passes were sampled, a sampled pass counts as much as 10 sampled failures.
    """

    def __init__(self, failures: Sequence[Result], passes: Sequence[Result], weight: float) -> None:
        self._enough = max(2, round(_NOTABLE * len(failures)))
        self._failures = failures
        self._differences = [difference_of(result) for result in failures]
        self.kinds = Kinds(self._differences, self._enough)
        self._ladders = list(map(self.kinds.ladder, self._differences))
        tests = [*failures, *passes]
        self._facts = [facts_of(test) for test in tests]
        all_failures = (1 << len(failures)) - 1
        self._table = Table(self._facts, {EXPECTED, *bookkeeping(tests)}, all_failures)
        self._passes = (1 << len(tests)) - 1 - all_failures
        self._must_fail = sum(
            1 << number for number, test in enumerate(tests) if comparison_to_show(test.compare).expects_refusal
        )
        self._weight = weight

    def rules(self, most: int) -> list[Rule]:
        """The rules for the largest kinds. There may be more than `most`: the caller puts the smallest together."""
        self._join_variants(most)
        buckets = self._buckets()
        largest = sorted(buckets, key=lambda kind: -buckets[kind].bit_count())[: 2 * most]
        # One group is kept for the rarest failures, and one for each kind that is at least half notable.
        # The others may go to the parts of large buckets.
        room = most - 1 - sum(buckets[kind].bit_count() >= self._enough / 2 for kind in largest)
        rules: list[Rule] = []
        for kind in largest:
            parts = self._parts(self._rule((kind,), buckets[kind]), room)
            room -= len(parts) - 1
            rules += parts
        return self._join_twins(rules)

    def _buckets(self) -> dict[Symptom, int]:
        """The set of the failures of each kind."""
        buckets: dict[Symptom, int] = defaultdict(int)
        for number, ladder in enumerate(self._ladders):
            buckets[self.kinds.on(ladder)] |= 1 << number
        return buckets

    def _passes_like(self, members: int) -> int:
        """The passes to compare the members with.

        If all members are tests of invalid input, those are the passing tests of invalid input. If none is, the others.
        """
        must_fail = members & self._must_fail
        if must_fail == members:
            return self._passes & self._must_fail
        return self._passes if must_fail else self._passes & ~self._must_fail

    def _purity(self, rule: Rule) -> float:
        return rule.members.bit_count() / (rule.members.bit_count() + self._weight * rule.passes.bit_count())

    def _exposure(self, members: int) -> Candidate | None:
        """A clause on the expected value that a test must meet to show the members' difference, with the tests that do.

        If "AM" is missing from every member's answer, it is `the expected value contains "AM"`.
        """
        numbers = numbers_in(members)
        results = [self._failures[number] for number in numbers]
        expected, actual = {key_of(r.expected) for r in results}, {key_of(r.actual) for r in results}
        first, difference = results[0], self._differences[numbers[0]]
        clauses = []
        if isinstance(first.expected, bool) and len(expected) == 1 and not members & self._must_fail:
            clauses.append(Clause((EXPECTED,), "in", tuple(expected)))
        # All members gave one short answer, so a test that expects that very answer cannot show the bug.
        if difference.answer and len(actual) == 1 < len(expected):
            clauses.append(Clause((EXPECTED,), "not", key_of(first.actual)))
        lost = (old for old, _ in difference.edits if 0 < len(old) <= _QUOTED_CHARACTERS)
        clauses += (Clause((EXPECTED,), "contains", old) for old in lost if len(numbers) >= _SMALLEST_PART)
        for clause in clauses if first.actual is not MISSING else ():
            if all(clause.holds(self._facts[number]) for number in numbers):
                return clause, sum(1 << number for number, facts in enumerate(self._facts) if clause.holds(facts))
        return None

    def _fitted(self, kinds: tuple[Symptom, ...], members: int, given: Sequence[Candidate]) -> Rule:
        """The best rule that ends in the `given` clauses."""
        passes = self._passes_like(members)

        def rule_of(chosen: Sequence[Candidate]) -> Rule:
            chosen = [*chosen, *given]
            return Rule(kinds, tuple(clause for clause, _ in chosen), members, meeting(chosen, passes))

        chosen = self._table.separate(members, meeting(given, passes))
        rule = rule_of(chosen)
        # Long texts share many words by chance. A clause on their content is kept only if it makes the rule clean.
        if self._purity(rule) < _CLEAN or members.bit_count() < FEWEST_DOCUMENTS:
            return rule_of([found for found in chosen if found[0].path not in self._table.documents])
        return rule

    def _rule(self, kinds: tuple[Symptom, ...], members: int) -> Rule:
        """The rule for these members. Its condition is on the input alone, unless the exposure makes it much purer."""
        plain = self._fitted(kinds, members, [])
        if self._purity(plain) < _CLEAN and (exposure := self._exposure(members)):
            exposed = self._fitted(kinds, members, [exposure])
            # That `true became false` only where true is expected is no news.
            is_news = len(exposed.condition) > 1 or exposure[0].test == "contains"
            if (
                is_news
                and self._purity(exposed) >= min(_CLEAN, _GAIN_FROM_EXPOSURE * self._purity(plain))
                and exposed.passes != self._passes_like(members)
            ):
                return exposed if self._purity(exposed) >= _CLEAN / 2 else plain
        return plain

    def _clean_part(self, whole: Rule) -> Rule | None:
        """A clean rule for some of the members of `whole`, but not for all. None if no such part is found."""
        exposure = self._exposure(whole.members)
        others = meeting([exposure] if exposure else [], self._passes_like(whole.members))
        chosen = self._table.search(whole.members, others, max(self._enough, _SMALLEST_PART))
        if (members := meeting(chosen, whole.members)) == whole.members:
            return None
        part = self._rule(whole.kinds, members)
        return part if part.condition and self._purity(part) >= _CLEAN else None

    def _parts(self, whole: Rule, room: int) -> list[Rule]:
        """Cuts a rule into several, each with its own condition, or returns it alone if that explains too little.

        At most `room` parts are cut off. The last rule has the members that are left.
        """
        difference = self._differences[whole.members.bit_length() - 1]
        is_one_edit = bool(difference.edits) and whole.kinds[0] == difference.ladder(self.kinds.common_edits)[0]
        # An exact edit seldom has more than one cause, so its bucket is cut at most once. A message may have many.
        room = min(room, 1) if is_one_edit else room
        parts, rest = list[Rule](), whole
        while len(parts) < room and self._purity(rest) < _CLEAN and (part := self._clean_part(rest)):
            parts.append(part)
            rest = self._rule(whole.kinds, rest.members & ~part.members)
        is_mostly_explained = not is_one_edit and 2 * rest.members.bit_count() <= whole.members.bit_count()
        return [*parts, rest] if self._purity(rest) >= _CLEAN or is_mostly_explained else [whole]

    def _families(self) -> Iterator[dict[Symptom, list[Symptom]]]:
        """The kinds that share a general symptom. Each comes with the exact symptoms of its failures."""
        families: dict[Symptom, dict[Symptom, list[Symptom]]] = defaultdict(lambda: defaultdict(list))
        for ladder in dict.fromkeys(self._ladders):
            *exact, general = ladder
            families[general][self.kinds.on(ladder)] += exact
        yield from families.values()

    def _join_variants(self, most: int) -> None:
        """Joins the small kinds of a family, if one condition fits them all or there are more kinds than `most`."""
        buckets = self._buckets()
        for family in self._families():
            total = sum(buckets[kind] for kind in family).bit_count()
            small = [kind for kind in family if buckets[kind].bit_count() <= _SMALL_SHARE * total]
            if len(small) >= _FEWEST_VARIANTS and (
                len(buckets) > most or self._are_one([buckets[kind] for kind in small])
            ):
                self.kinds.dissolve({name for kind in small for name in family[kind]})

    def _are_one(self, buckets: Sequence[int]) -> bool:
        """Whether one condition for all the buckets is at least half as pure as their own conditions are on average."""
        joined = self._rule((), sum(buckets))
        # Unlike `separate`, `search` does not drop a condition for having few members. Even such a one is a hint.
        alike = [(members, self._passes_like(members)) for members in buckets]
        apart = [Rule((), (), own, meeting(self._table.search(own, passes), passes)) for own, passes in alike]
        mean = sum(self._purity(rule) * rule.members.bit_count() for rule in apart) / joined.members.bit_count()
        return bool(joined.condition) and self._purity(joined) >= mean / 2

    def _join_twins(self, rules: Sequence[Rule]) -> list[Rule]:
        """Related differences under one condition, such as a number that is too high or too low, are one group."""
        twins: dict[object, list[Rule]] = defaultdict(list)
        for rule in rules:
            general = self._ladders[rule.members.bit_length() - 1][-1]
            on_input = frozenset(clause for clause in rule.condition if clause.path != (EXPECTED,))
            twins[(general, on_input) if on_input else rule].append(rule)
        return [
            self._rule(tuple(kind for rule in same for kind in rule.kinds), sum(rule.members for rule in same))
            if len(same) > 1
            else same[0]
            for same in twins.values()
        ]
