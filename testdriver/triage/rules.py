"""Learns from a sample of tests which groups there are: the fewest that each have one cause."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from testdriver.core.compare import MUST_FAIL, kind_of
from testdriver.core.results import MISSING, Result
from testdriver.triage.clauses import FEWEST_DOCUMENTS, Candidate
from testdriver.triage.conditions import EXPECTED, Clause, Condition, facts_of, key_of
from testdriver.triage.differences import Kinds, difference_of
from testdriver.triage.fields import bookkeeping
from testdriver.triage.separation import Table, meeting, numbers_in

# The share of the failures that deserves a group of its own.
_NOTABLE = 0.04
# A condition under which this share of the tests fails needs no refining.
_CLEAN = 0.8
_MANY = 4
_SMALLEST_PART = 5
_QUOTED_CHARACTERS = 60


class Rule(NamedTuple):
    """Failures of these kinds that meet the condition form a group. `members` and `passes` are sets of the sample."""

    kinds: tuple[str, ...]
    condition: Condition
    members: int
    passes: int


class Learner:
    """`weight` is the number of passes that a sampled pass stands for, in units of sampled failures."""

    def __init__(self, failures: Sequence[Result], passes: Sequence[Result], weight: float) -> None:
        self._enough = max(2, round(_NOTABLE * len(failures)))
        self._failures = failures
        self._differences = [difference_of(result) for result in failures]
        self.kinds = Kinds(self._differences, self._enough)
        tests = [*failures, *passes]
        self._facts = [facts_of(test) for test in tests]
        all_failures = (1 << len(failures)) - 1
        self._table = Table(self._facts, {EXPECTED, *bookkeeping(tests)}, all_failures)
        self._passes = (1 << len(tests)) - 1 - all_failures
        self._must_fail = sum(1 << number for number, test in enumerate(tests) if kind_of(test.compare) in MUST_FAIL)
        self._weight = weight

    def rules(self, most: int) -> list[Rule]:
        self._join_variants(most)
        buckets = self._buckets()
        largest = sorted(buckets, key=lambda kind: -buckets[kind].bit_count())[: 2 * most]
        # Kinds too rare to be notable give up their places to the parts of common ones.
        room = most - 1 - sum(buckets[kind].bit_count() >= self._enough / 2 for kind in largest)
        rules: list[Rule] = []
        for kind in largest:
            parts = self._parts(self._rule((kind,), buckets[kind]), room)
            room -= len(parts) - 1
            rules += parts
        return self._join_twins(rules)

    def _buckets(self) -> dict[str, int]:
        buckets: dict[str, int] = defaultdict(int)
        for number, difference in enumerate(self._differences):
            buckets[self.kinds.of(difference)] |= 1 << number
        return buckets

    def _passes_like(self, members: int) -> int:
        """A test that must fail says nothing about one that must not, nor the other way round."""
        must_fail = members & self._must_fail
        if must_fail == members:
            return self._passes & self._must_fail
        return self._passes if must_fail else self._passes & ~self._must_fail

    def _purity(self, rule: Rule) -> float:
        return rule.members.bit_count() / (rule.members.bit_count() + self._weight * rule.passes.bit_count())

    def _exposure(self, members: int) -> Candidate | None:
        """What a test must expect to show the members' difference at all. Any other pass says nothing."""
        numbers = numbers_in(members)
        results = [self._failures[number] for number in numbers]
        expected, actual = {key_of(r.expected) for r in results}, {key_of(r.actual) for r in results}
        first, difference = results[0], self._differences[numbers[0]]
        clauses = []
        if isinstance(first.expected, bool) and len(expected) == 1 and not members & self._must_fail:
            clauses.append(Clause((EXPECTED,), "in", tuple(expected)))
        if difference.answer and len(actual) == 1 < len(expected):
            clauses.append(Clause((EXPECTED,), "not", key_of(first.actual)))
        lost = (old for old, _ in difference.edits if 0 < len(old) <= _QUOTED_CHARACTERS)
        clauses += (Clause((EXPECTED,), "contains", old) for old in lost if len(numbers) >= _SMALLEST_PART)
        for clause in clauses if first.actual is not MISSING else ():
            if all(clause.holds(self._facts[number]) for number in numbers):
                return clause, sum(1 << number for number, facts in enumerate(self._facts) if clause.holds(facts))
        return None

    def _fitted(self, kinds: tuple[str, ...], members: int, given: Sequence[Candidate]) -> Rule:
        """The best rule that ends in the `given` clauses."""
        passes = self._passes_like(members)

        def rule_of(chosen: Sequence[Candidate]) -> Rule:
            chosen = [*chosen, *given]
            return Rule(kinds, tuple(clause for clause, _ in chosen), members, meeting(chosen, passes))

        chosen = self._table.separate(members, meeting(given, passes))
        rule = rule_of(chosen)
        # Documents have much in common by chance, so what their text has must settle the matter.
        if self._purity(rule) < _CLEAN or members.bit_count() < FEWEST_DOCUMENTS:
            return rule_of([found for found in chosen if found[0].path not in self._table.documents])
        return rule

    def _rule(self, kinds: tuple[str, ...], members: int) -> Rule:
        """A condition on the input alone is preferred, unless the expected value tells much more."""
        plain = self._fitted(kinds, members, [])
        if self._purity(plain) < _CLEAN and (exposure := self._exposure(members)):
            exposed = self._fitted(kinds, members, [exposure])
            # That `true became false` only where true is expected is no news.
            is_news = len(exposed.condition) > 1 or exposure[0].test == "contains"
            if (
                is_news
                and self._purity(exposed) >= min(_CLEAN, 1.5 * self._purity(plain))
                and exposed.passes != self._passes_like(members)
            ):
                return exposed if self._purity(exposed) >= _CLEAN / 2 else plain
        return plain

    def _clean_part(self, whole: Rule) -> Rule | None:
        exposure = self._exposure(whole.members)
        others = meeting([exposure] if exposure else [], self._passes_like(whole.members))
        chosen = self._table.search(whole.members, others, max(self._enough, _SMALLEST_PART))
        if (members := meeting(chosen, whole.members)) == whole.members:
            return None
        part = self._rule(whole.kinds, members)
        return part if part.condition and self._purity(part) >= _CLEAN else None

    def _parts(self, whole: Rule, room: int) -> list[Rule]:
        """The rules of several causes that show one difference, if the conditions prove that there are several."""
        difference = self._differences[whole.members.bit_length() - 1]
        is_one_edit = bool(difference.edits) and whole.kinds[0] == difference.ladder(self.kinds.common_edits)[0]
        # An exact edit nearly names its cause, whereas a message or a wrong truth value may have many.
        room = min(room, 1) if is_one_edit else room
        parts, rest = list[Rule](), whole
        while len(parts) < room and self._purity(rest) < _CLEAN and (part := self._clean_part(rest)):
            parts.append(part)
            rest = self._rule(whole.kinds, rest.members & ~part.members)
        is_mostly_explained = not is_one_edit and 2 * rest.members.bit_count() <= whole.members.bit_count()
        return [*parts, rest] if self._purity(rest) >= _CLEAN or is_mostly_explained else [whole]

    def _families(self) -> Iterator[dict[str, list[str]]]:
        """For each general name, its kinds, each with the more exact names that lead to it."""
        families: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for difference in dict.fromkeys(self._differences):
            *exact, general = self.kinds.ladder(difference)
            families[general][self.kinds.of(difference)] += exact
        yield from families.values()

    def _join_variants(self, most: int) -> None:
        """Many small kinds under one general name become one, if one condition fits them or they lack room."""
        buckets = self._buckets()
        for family in self._families():
            total = sum(buckets[kind] for kind in family).bit_count()
            small = [kind for kind in family if _MANY * buckets[kind].bit_count() <= total]
            if len(small) >= _MANY and (len(buckets) > most or self._are_one([buckets[kind] for kind in small])):
                self.kinds.dissolve({name for kind in small for name in family[kind]})

    def _are_one(self, buckets: Sequence[int]) -> bool:
        joined = self._rule((), sum(buckets))
        # Even a condition that has too few members to be printed speaks for keeping them apart.
        alike = [(members, self._passes_like(members)) for members in buckets]
        apart = [Rule((), (), own, meeting(self._table.search(own, passes), passes)) for own, passes in alike]
        mean = sum(self._purity(rule) * rule.members.bit_count() for rule in apart) / joined.members.bit_count()
        return bool(joined.condition) and self._purity(joined) >= mean / 2

    def _join_twins(self, rules: Sequence[Rule]) -> list[Rule]:
        """Related differences under one condition, such as a number that is too high or too low, are one group."""
        twins: dict[object, list[Rule]] = defaultdict(list)
        for rule in rules:
            general = self.kinds.ladder(self._differences[rule.members.bit_length() - 1])[-1]
            on_input = frozenset(clause for clause in rule.condition if clause.path != (EXPECTED,))
            twins[(general, on_input) if on_input else rule].append(rule)
        return [
            self._rule(tuple(kind for rule in same for kind in rule.kinds), sum(rule.members for rule in same))
            if len(same) > 1
            else same[0]
            for same in twins.values()
        ]
