"""Shrinks the input of a dispute on warm processes, and finds out which of its traits the dispute needs."""

import math
import time
from collections.abc import Callable, Sequence
from itertools import count, product
from typing import Any

from testdriver.core.paths import value_at
from testdriver.core.results import Outcome
from testdriver.core.shrink import Budget, shrink_input
from testdriver.explore.disputes import REFUSAL, Hit, kind_of
from testdriver.explore.fields import Field, Input, Kind
from testdriver.explore.panel import Panel
from testdriver.explore.schema import InputSchema
from testdriver.explore.smaller_inputs import ways_to_shrink
from testdriver.explore.traits import Traits, traits_of

# Without --time, budgets count only inputs, so that a seed always gives the same findings.
_MOST_TRIALS = 4000
# A hit that is met at the deadline may still be shrunk for so long.
_LEAST_SECONDS = 2
_COST_OF_CRASH, _COST_OF_HANG = 25, 100
# How many other values a field gets, by the cost of trying one.
_ALTERNATIVES = {1: 8, _COST_OF_CRASH: 3, _COST_OF_HANG: 1}
_MOST_VALUES = 32
_MOSTLY = 0.75


def cost_of(dispute: Hit | None) -> int:
    """What the answers took, counted in ordinary inputs."""
    outcomes = {answer.outcome for answer in dispute.answers} if dispute else set()
    return _COST_OF_HANG if Outcome.TIMEOUT in outcomes else _COST_OF_CRASH if Outcome.CRASH in outcomes else 1


def _leafwise(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list):
        return [_leafwise(item, change) for item in value]
    return {key: _leafwise(item, change) for key, item in value.items()} if isinstance(value, dict) else change(value)


def _filled(value: Any) -> Any:
    return _leafwise(value, lambda leaf: "a" if leaf == "" else leaf + 1 if type(leaf) in (int, float) else leaf)


def _told_apart(value: Any) -> Any:
    numbers = count()
    return _leafwise(value, lambda leaf: leaf + next(numbers) if type(leaf) is int else leaf)


def _padded(value: Any) -> Any:
    return _leafwise(value, lambda leaf: f"a{leaf}a" if leaf and isinstance(leaf, str) else leaf)


def _is_same(dispute: Hit, other: Hit) -> bool:
    """An input that crashes one executor should stay one that the others accept."""
    refusals = [sum(kind_of(answer) == REFUSAL for answer in each.answers) for each in (dispute, other)]
    return other.splits_like(dispute) and refusals[1] <= refusals[0]


class Reducer:
    """Changes only `fields`. `spent` counts what all its work has cost. `deadline` is on the monotonic clock."""

    def __init__(self, panel: Panel, fields: Sequence[Field], schema: InputSchema, deadline: float = math.inf) -> None:
        self._panel, self._schema, self._deadline = panel, schema, deadline
        self.fields = fields
        self.spent = 0
        self.fatal_patterns: list[Traits] = []

    def is_known_to_be_fatal(self, given: Input) -> bool:
        """Whether the input has the pattern of a crash or hang. Each of those costs a process, or a long wait."""
        named = {trait.field for pattern in self.fatal_patterns for trait in pattern}
        traits = traits_of(given, [field for field in self.fields if field.name in named])
        return any(pattern and pattern <= traits for pattern in self.fatal_patterns)

    def _disputes(self, inputs: Sequence[Input]) -> list[Hit | None]:
        found: list[Hit | None] = self._panel.disputes(inputs)
        self.spent += sum(map(cost_of, found))
        return found

    def shrunk(self, dispute: Hit, may_become: Callable[[Hit, Hit], bool] = lambda *_: True) -> Hit:
        """The smallest dispute with the same split. `may_become` can forbid a step from one to another."""
        best, limit = dispute, self.spent + _MOST_TRIALS
        # A suite may hold inputs that its schema forbids.
        keeps_to_schema = self._schema.allows(dispute.input)

        def first_failing(inputs: list[Input]) -> int | None:
            nonlocal best
            places = [place for place, given in enumerate(inputs) if not keeps_to_schema or self._schema.allows(given)]
            places = [place for place in places if dispute.is_fatal or not self.is_known_to_be_fatal(inputs[place])]
            while places and self.spent < limit:
                # Among others, a fatal input would have to be sent again, alone, to be blamed.
                found = self._disputes([inputs[place] for place in (places[:1] if dispute.is_fatal else places)])
                for place, other in zip(places, found, strict=False):
                    if other and _is_same(best, other) and may_become(best, other):
                        best = other
                        return place
                places = places[len(found) :]
            return None

        seconds = max(self._deadline - time.monotonic(), _LEAST_SECONDS)
        shrink_input(dispute.input, ways_to_shrink(self.fields), first_failing, Budget(_MOST_TRIALS, seconds))
        return best

    def needed_traits(self, dispute: Hit) -> Traits:
        """The traits of the fields that matter. A field does not if the suite's other values do as well.

        Shrinking itself makes things empty, zero or equal, and brings spaces to the ends. Such traits are tried apart.
        """
        fields = [field for field in self.fields if self._matters(field, dispute)]
        needed = traits_of(dispute.input, fields)
        for field, change in product(fields, (_filled, _told_apart, _padded)):
            given = field.put(dispute.input, change(value_at(dispute.input, field.path)))
            kept = needed & traits_of(given, fields)
            is_worth_trying = field.kind is Kind.STRUCTURE or (field.kind is Kind.TEXT and change is _padded)
            if is_worth_trying and kept and kept != needed and self._schema.allows(given):
                other = self._disputes([given])[0]
                needed = kept if other and other.splits_like(dispute) else needed
        return needed

    def _matters(self, field: Field, dispute: Hit) -> bool:
        own = repr(value_at(dispute.input, field.path))
        most = _ALTERNATIVES[cost_of(dispute)]
        values = [value for value in field.choices[:: len(field.choices) // _MOST_VALUES + 1] if repr(value) != own]
        inputs = [given for value in values if self._schema.allows(given := field.put(dispute.input, value))]
        inputs = inputs[::-1][:: max(1, len(inputs) // most)][:most]
        if field.kind is Kind.LABEL or not inputs:
            return False
        found: list[Hit | None] = []
        while len(found) < len(inputs):
            found += self._disputes(inputs[len(found) :][: 1 if dispute.is_fatal else None])
        return sum(other is not None and other.splits_like(dispute) for other in found) < _MOSTLY * len(found)
