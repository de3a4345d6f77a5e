"""Finds the condition that best separates some tests from others, and keeps what holds on tests held out.

The search adds the most telling clause, up to three times. A clause may fit the members by luck, so the condition is
then learnt four more times, each without a quarter of them. A clause is dropped if more than about a tenth of the
members that were held out miss it.

A set of tests is an integer with one bit for each.
"""

from collections.abc import Collection, Sequence
from functools import reduce
from itertools import compress
from math import log
from operator import and_
from typing import Any

from testdriver.core.conditions import TAGS, Clause, size_of
from testdriver.core.paths import Steps, flatten
from testdriver.triage.groups.clauses import FEWEST_DOCUMENTS, Candidate, Column

_MOST_CLAUSES = 3
_MOST_FIELDS = 60
# Of clauses that separate about equally well, a reader is served best by the plainest.
_PLAINNESS = {"set": 1.0, "unset": 1.0, "in": 0.99, "includes": 0.98, "not": 0.95, "least": 0.93, "most": 0.93}
_PLAINNESS |= {"starts": 0.92, "part": 0.9, "class": 0.9, "ends": 0.89, "contains": 0.88, "matches": 0.85}
_SIZE_PLAIN, _CHOICE_PLAIN, _FEW_CHOICES = 0.8, 0.98, 4
# A clause that rules out fewer of the remaining passes than this is not worth reading.
_LEAST_RULED_OUT = 0.2
_FEWEST_MEMBERS = 3
_FOLDS = 4
# The share of the members held out that may miss a condition learnt without them.
_MOST_MISSED = 0.1


def _disorder(some: int, others: int) -> float:
    return sum(count * log((some + others) / count) for count in (some, others) if count)


def _evidence(hit: int, members: int, wrongly_hit: int, others: int) -> float:
    """The log-likelihood ratio of a clause that holds more often for members than for others."""
    if hit * others <= wrongly_hit * members:
        return 0.0
    return _disorder(members, others) - _disorder(hit, wrongly_hit) - _disorder(members - hit, others - wrongly_hit)


def _plainness(clause: Clause) -> float:
    choices = min(len(clause.operand) - 1, 2 * _FEW_CHOICES) if clause.test == "in" else 0
    return _PLAINNESS[clause.test] * _SIZE_PLAIN**clause.of_size * _CHOICE_PLAIN**choices


def numbers_in(tests: int) -> list[int]:
    return [number for number, bit in enumerate(reversed(f"{tests:b}")) if bit == "1"]


def meeting(chosen: Sequence[Candidate], tests: int) -> int:
    """Those of the tests that meet all the clauses."""
    return reduce(and_, (rows for _, rows in chosen), tests)


class Table:
    """The facts of some tests, by column. Bit n stands for `facts[n]`."""

    def __init__(self, facts: Sequence[dict[str, Any]], ignored: Collection[str], failures: int) -> None:
        columns: dict[tuple[Steps, bool], Column] = {}

        def add(path: Steps, of_size: bool, value: Any, bit: int) -> None:
            if (path, of_size) not in columns:
                columns[path, of_size] = Column(path, of_size)
            columns[path, of_size].add(value, bit)

        for number, fields in enumerate(facts):
            for path, value in flatten({name: fields[name] for name in fields if name not in ignored}).items():
                add(path, False, value, 1 << number)
                if (size := size_of(value)) is not None and path != (TAGS,):
                    add(path, True, size, 1 << number)
        fullest = sorted(columns.values(), key=lambda column: -column.present.bit_count())[: 2 * _MOST_FIELDS]
        self._columns = {(column.path, column.of_size): column for column in fullest}
        self.documents = {column.path for column in fullest if column.holds_documents}
        everything = (1 << len(facts)) - 1
        self._fixed = [found for column in fullest for found in column.fixed_clauses(everything, failures)]
        self._failures_meeting = [(rows & failures).bit_count() for _, rows in self._fixed]

    def _price(self, clause: Clause) -> float:
        """The evidence that mere freedom of choice gives to a large set of values."""
        if clause.test != "in" or len(clause.operand) <= _FEW_CHOICES:
            return 0.0
        return _disorder(len(clause.operand), len(self._columns[clause.path, False].values) - len(clause.operand))

    def _best(self, members: int, others: int, at_least: int) -> Candidate | None:
        """A clause must be too telling to be the luckiest of all those that were tried."""
        needed = log(len(self._fixed) + 1) + 2
        size, other_size = members.bit_count(), others.bit_count()
        fitted = (found for column in self._columns.values() for found in column.fitted_clauses(members))
        # Most clauses are about some rare word, and hold for too few failures of any kind.
        fixed = compress(self._fixed, map(at_least.__le__, self._failures_meeting))
        best, best_score = None, 0.0
        for clause, rows in (*fixed, *fitted):
            hit = (rows & members).bit_count()
            if hit < max(at_least, 2):
                continue
            wrongly_hit = (rows & others).bit_count()
            evidence = _evidence(hit, size, wrongly_hit, other_size) - self._price(clause)
            is_telling = evidence >= needed and wrongly_hit <= (1 - _LEAST_RULED_OUT) * other_size
            if is_telling and (score := evidence * _plainness(clause)) > best_score:
                best, best_score = (clause, rows), score
        return best

    def search(self, members: int, others: int, at_least: int | None = None) -> list[Candidate]:
        """Clauses that all the members meet, or `at_least` so many, and few others. The most telling is first."""
        chosen: list[Candidate] = []
        while others and len(chosen) < _MOST_CLAUSES:
            if not (best := self._best(members, others, at_least or members.bit_count())):
                break
            chosen.append(best)
            members, others = members & best[1], others & best[1]
        return chosen

    def _trusted(self, members: int, others: int, found: Sequence[Candidate]) -> int:
        """How many clauses a search can add before it misses members that were held out from it."""
        numbers = numbers_in(members)
        most = len(found)
        missed = [0] * most
        for fold in range(min(_FOLDS, len(numbers))):
            held_out = sum(1 << number for number in numbers[fold::_FOLDS])
            chosen = self.search(members ^ held_out, others)
            for depth in range(most):
                missed[depth] += (held_out ^ meeting(chosen[: depth + 1], held_out) if chosen else held_out).bit_count()
        # A bound that is fitted to the members always misses the outermost.
        bounds = sum(clause.test in ("least", "most") for clause, _ in found)
        allowed = _MOST_MISSED * len(numbers) + max(1, bounds) * (len(numbers) >= FEWEST_DOCUMENTS)
        return sum(count <= allowed for count in missed)

    def separate(self, members: int, others: int) -> list[Candidate]:
        """Clauses that all the members meet, and that further tests like them can be expected to meet."""
        if members.bit_count() < _FEWEST_MEMBERS or not (chosen := self.search(members, others)):
            return []
        chosen = chosen[: self._trusted(members, others, chosen)]
        for entry in chosen[:-1]:
            # Later clauses may have made an earlier one needless.
            if meeting([other for other in chosen if other is not entry], others) == meeting(chosen, others):
                chosen.remove(entry)
        return chosen
