"""Shrinks the input of a hit on warm processes, and finds out which of its traits the hit needs."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice, takewhile

from testdriver.core.exactjson import dumps
from testdriver.core.results import Outcome
from testdriver.core.shrink import Budget, shrink_input
from testdriver.explore.fields import Field, Input, Kind
from testdriver.explore.hits import REFUSAL, Hit, kind_of
from testdriver.explore.marks import Marks, beyond, carried, in_general, varying
from testdriver.explore.neighbours import near_values, reworded
from testdriver.explore.panel import Panel
from testdriver.explore.schema import InputSchema
from testdriver.explore.smaller_inputs import ways_to_shrink
from testdriver.explore.traits import Traits, has, traits_of
from testdriver.explore.usual import Usual

# Without --time, budgets count only inputs, so that a seed always gives the same findings.
_MOST_TRIALS = 4000
# A hit that is met at the deadline may still be shrunk for so long.
_LEAST_SECONDS = 2
_SHARE_FOR_ONE_HIT = 0.1
_COST_OF_CRASH, _COST_OF_HANG = 25, 100
# How many other values and how many neighbours a field gets, by the cost of trying one.
_ALTERNATIVES = {1: 8, _COST_OF_CRASH: 3, _COST_OF_HANG: 1}
_NEIGHBOURS = {1: 200, _COST_OF_CRASH: 30, _COST_OF_HANG: 12}
_BYTES_OF_LARGE = 2000
_MOST_VALUES = 32
_MOSTLY = 0.75
_MOST_SMALLER = 150
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 20_000, 200


def cost_of(hit: Hit | None) -> int:
    """What the answers took, counted in ordinary inputs."""
    outcomes = {answer.outcome for answer in hit.answers} if hit else set()
    return _COST_OF_HANG if Outcome.TIMEOUT in outcomes else _COST_OF_CRASH if Outcome.CRASH in outcomes else 1


def is_large(hit: Hit) -> bool:
    return len(dumps(hit.input)) > _BYTES_OF_LARGE


def _effort(hit: Hit) -> int:
    """What it costs to try an input that is like this one."""
    return max(cost_of(hit), _COST_OF_CRASH * is_large(hit))


def _refusals(hit: Hit) -> int:
    return sum(kind_of(answer) == REFUSAL for answer in hit.answers)


class Reducer:
    """Changes only `fields`. `spent` counts what all its work has cost. `deadline` is on the monotonic clock."""

    def __init__(self, panel: Panel, fields: Sequence[Field], schema: InputSchema, deadline: float = math.inf) -> None:
        self._panel, self.deadline = panel, deadline
        self._most_seconds = _SHARE_FOR_ONE_HIT * (deadline - time.monotonic())
        self.fields, self.schema = fields, schema
        self.spent = 0
        # The pattern of each crash or hang that was found. Each of those costs a process, or a long wait.
        self.fatal_patterns: list[Traits] = []
        # Shrinking comes to the same few small inputs again and again.
        self._remembered: dict[str, Hit | None] = {}

    def forget_answers(self) -> None:
        self._remembered.clear()

    def is_known_to_be_fatal(self, given: Input) -> bool:
        if not self.fatal_patterns:
            return False
        named = {trait.field for pattern in self.fatal_patterns for trait in pattern}
        traits = traits_of(given, [field for field in self.fields if field.name in named])
        return any(pattern and has(traits, pattern) for pattern in self.fatal_patterns)

    def _ask(self, inputs: Sequence[Input], expects_fatal: bool) -> list[Hit | None]:
        """For the first few inputs at least. Among others, a fatal one would have to be sent again to be blamed."""
        texts = [repr(given) for given in (inputs[:1] if expects_fatal else inputs)]
        found = {text: self._remembered[text] for text in texts if text in self._remembered}
        new = {text: given for text, given in zip(texts, inputs, strict=False) if text not in found}
        if len(self._remembered) > _MOST_REMEMBERED:
            self._remembered.clear()
        for text, hit in zip(new, self._panel.hits(list(new.values())), strict=False):
            self.spent += cost_of(hit)
            found[text] = hit
            # A late reply may come in time once the panel is more patient.
            if len(text) <= _LONGEST_REMEMBERED and cost_of(hit) != _COST_OF_HANG:
                self._remembered[text] = hit
        return [found[text] for text in takewhile(found.__contains__, texts)]

    def _ask_all(self, inputs: Sequence[Input], expects_fatal: bool) -> list[Hit | None]:
        found: list[Hit | None] = []
        while len(found) < len(inputs):
            found += self._ask(inputs[len(found) :], expects_fatal)
        return found

    def smaller_hits(self, hit: Hit) -> list[Hit]:
        """The hits that one step of shrinking gives, whatever their cause."""
        ways = () if _effort(hit) > 1 else ways_to_shrink(self.fields)
        inputs = [given for way in ways for given in islice(way(hit.input), _MOST_SMALLER)]
        usable = [given for given in inputs if self.schema.allows(given) and not self.is_known_to_be_fatal(given)]
        return [other for other in self._ask_all(usable, expects_fatal=False) if other]

    def _worth_asking(self, given: Input, near: Hit) -> bool:
        return near.is_fatal or not self.is_known_to_be_fatal(given)

    def shrunk(self, hit: Hit, may_become: Callable[[Hit, Hit], bool]) -> Hit:
        """The smallest hit that can be reached by steps which `may_become` allows, from an old hit to a new one."""
        best, limit = hit, self.spent + _MOST_TRIALS
        # A suite may hold inputs that its schema forbids.
        keeps_to_schema = self.schema.allows(hit.input)

        def first_failing(inputs: list[Input]) -> int | None:
            nonlocal best
            places = [place for place, given in enumerate(inputs) if not keeps_to_schema or self.schema.allows(given)]
            places = [place for place in places if self._worth_asking(inputs[place], hit)]
            while places and self.spent < limit:
                found = self._ask([inputs[place] for place in places], hit.is_fatal)
                for place, other in zip(places, found, strict=False):
                    # An input that crashes one executor should stay one that the others accept.
                    if other and _refusals(other) <= _refusals(best) and may_become(best, other):
                        best = other
                        return place
                places = places[len(found) :]
            return None

        seconds = max(min(self.deadline - time.monotonic(), self._most_seconds), _LEAST_SECONDS)
        shrink_input(hit.input, ways_to_shrink(self.fields), first_failing, Budget(_MOST_TRIALS, seconds))
        return best

    def _tried(self, hit: Hit, field: Field, values: Iterable[object]) -> list[Hit | None]:
        """What becomes of the hit with each of these values in the field, where the schema allows it."""
        inputs = [field.put(hit.input, value) for value in {repr(value): value for value in values}.values()]
        inputs = [given for given in inputs if self.schema.allows(given) and self._worth_asking(given, hit)]
        return self._ask_all(inputs, hit.is_fatal)

    def _is_indifferent(self, hit: Hit, field: Field, is_same: Callable[[Hit | None], bool]) -> bool:
        """Whether the bug mostly shows with the suite's other values of the field too."""
        own = repr(field.get(hit.input))
        values = [value for value in field.choices[:: len(field.choices) // _MOST_VALUES + 1] if repr(value) != own]
        most = _ALTERNATIVES[_effort(hit)]
        found = self._tried(hit, field, values[:: -max(1, len(values) // most)][:most])
        return bool(found) and sum(map(is_same, found)) >= _MOSTLY * len(found)

    def generalised(self, hit: Hit, usual: Usual, is_new: Callable[[Hit], bool]) -> tuple[Traits, Marks]:
        """The traits that a shrunk hit needs, and the marks that it stands for.

        A trait is needed unless an input without it gives the same marks. Such an input must be one that `is_new`,
        since a known bug could else make any trait look needless.
        """
        marks = hit.marks

        def is_same(other: Hit | None) -> bool:
            if not other or other.kinds != hit.kinds:
                return False
            return not beyond(in_general(other.marks), in_general(marks)) and is_new(other)

        fields = [field for field in self.fields if field.kind is not Kind.LABEL]
        mattering = [field for field in fields if not self._is_indifferent(hit, field, is_same)]
        for field in () if hit.is_fatal else mattering:
            for other in self._tried(hit, field, reworded(field.get(hit.input), field)):
                if other and other.kinds == hit.kinds:
                    marks |= carried(hit.marks, other.marks)
        if marks != hit.marks:
            mattering = [field for field in mattering if not self._is_indifferent(hit, field, is_same)]
        if not mattering and usual.disproves({}, hit):
            # It shows on most inputs but not on all, so it needs something. Else it would stand for any like answer.
            mattering = [field for field in fields if field.kind is not Kind.OPTION]
        alike: list[Hit] = []
        for field in mattering or fields:
            value = field.get(hit.input)
            near = islice(chain(reworded(value, field), near_values(value, field)), _NEIGHBOURS[_effort(hit)])
            alike += (other for other in self._tried(hit, field, near) if other and is_same(other))
        pattern = usual.widened(traits_of(hit.input, mattering), [traits_of(other.input, mattering) for other in alike])
        return pattern, marks | varying(marks.union(*(other.marks for other in alike)))
