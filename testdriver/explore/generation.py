"""Makes new inputs from a suite's, and learns from the answers where to spend more."""

import re
from array import array
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, product
from statistics import median
from typing import Any

import xxhash

from testdriver.core.exactjson import dumps
from testdriver.core.results import MISSING, Verdict
from testdriver.explore.chance import Chance
from testdriver.explore.fields import Field, Input, Kind
from testdriver.explore.mutation import Move, moved, moves_for
from testdriver.explore.schema import InputSchema

# All that is remembered has a fixed size, so that memory stays flat.
_RECENT_SLOTS, _SHAPE_SLOTS, _MOST_PROMISING = 1 << 18, 1 << 16, 1000
_LARGEST_PARENT, _LARGEST_INPUT = 2000, 200_000
_TIMES_USUAL_SIZE = 20
_MOST_PAIRS, _MOST_NEWS, _TEXTS_FOR_NEWS = 20_000, 3000, 3
_ATTEMPTS = 30
_ATTEMPTS_AT_NOVELTY = 3
_CHANGES = (1, 1, 1, 1, 2, 2, 2, 3, 3, 5)
# A second field mostly gets a value that was made lately: the combination is as new, and costs far less.
_REUSE, _RECENT_VALUES = 0.75, 64
_LEAST_SHARE = 0.1
# How often the parent is no test of the suite.
_SHARE_OF_EXAMPLES, _SHARE_OF_PROMISING = 0.04, 0.3
_PARTICULARS = re.compile(r"\w+")


@dataclass(slots=True)
class _Score:
    """How often a move on a field gave an input that someone accepted."""

    tried: int = 1
    accepted: int = 1


def _lacking_pairs(options: Sequence[Field], inputs: Sequence[Input]) -> Iterator[list[tuple[Field, Any]]]:
    columns = {field: [repr(field.get(given)) for given in inputs] for field in options}
    for one, other in sorted(combinations(options, 2), key=lambda pair: len(pair[0].choices) * len(pair[1].choices)):
        if other.path not in one.tied:
            present = set(zip(columns[one], columns[other], strict=True))
            for first, second in product(one.choices, other.choices):
                if (repr(first), repr(second)) not in present:
                    yield [(one, first), (other, second)]


def _with_news(field: Field) -> Iterator[list[tuple[Field, Any]]]:
    """The shortest texts with a keyword, in whose place goes each word near it that only one release or library has."""
    for keyword in sorted(word for word in field.keywords if len(word) > 1):
        texts = sorted(("".join(tokens) for tokens in field.texts if keyword in tokens), key=len)[:_TEXTS_FOR_NEWS]
        for word, text in product(filter(str.isalpha, field.lexicon.news_beside(keyword)), texts):
            yield [(field, text.replace(keyword, word))]


def _without_giants(parents: Sequence[Input]) -> Sequence[Input]:
    """One huge test would take most of the time, and its hits longer still. Pieces of it are still used."""
    sizes = [len(dumps(given)) for given in parents]
    most = max(_LARGEST_PARENT, _TIMES_USUAL_SIZE * median(sizes or [0]))
    return [given for given, size in zip(parents, sizes, strict=True) if size <= most]


class Generator:
    """Changes the `varied` fields of `parents`, which are inputs of the suite. `changes` says how many at once."""

    def __init__(
        self,
        parents: Sequence[Input],
        varied: Sequence[Field],
        schema: InputSchema,
        seed: str,
        promising: Sequence[Input] = (),
        changes: Sequence[int] = _CHANGES,
    ) -> None:
        self._schema, self._chance, self._changes = schema, Chance(seed), changes
        self._parents = _without_giants(parents)
        # An option has few values to go through, so it needs fewer turns.
        self._fields = [field for field in varied for _ in range(1 if field.kind is Kind.OPTION else 3)]
        self._options = [field for field in varied if field.kind is Kind.OPTION]
        # What is tried systematically: each pair of options that the suite lacks, and each single byte.
        self._planned = list(islice(_lacking_pairs(self._options, parents), _MOST_PAIRS))[::-1]
        self._planned += ([(field, chr(byte))] for field in varied if field.spelling for byte in range(256))
        self._planned += (each for field in varied for each in islice(_with_news(field), _MOST_NEWS))
        self.promising = list(promising)
        self._examples: list[Input] = []
        self._scores: dict[tuple[Field, Move], _Score] = defaultdict(_Score)
        # For an option, all of its values.
        self._recent_values = {field: deque(field.choices) for field in self._options}
        self._recent_values |= {field: deque(maxlen=_RECENT_VALUES) for field in varied if field not in self._options}
        self._recent = array("Q", bytes(8 * _RECENT_SLOTS))
        self._shapes = bytearray(_SHAPE_SLOTS)
        self._moves_behind: dict[int, list[_Score]] = {}

    def take(self, count: int) -> list[Input]:
        """Fewer only if the schema allows next to nothing."""
        self._moves_behind.clear()
        return [given for _ in range(count) if (given := self._next()) is not None]

    def _next(self) -> Input | None:
        for attempt in range(_ATTEMPTS):
            scores: list[_Score] = []
            given = self._draft(scores)
            text = dumps(given)
            digest = xxhash.xxh3_64_intdigest(text)
            is_repeated = self._recent[digest % _RECENT_SLOTS] == digest and attempt < _ATTEMPTS_AT_NOVELTY
            if not is_repeated and len(text) <= _LARGEST_INPUT and self._schema.allows(given):
                self._recent[digest % _RECENT_SLOTS] = digest
                self._moves_behind[id(given)] = scores
                return given
        return None

    def _parent(self) -> Input:
        draw = self._chance.random()
        if draw < _SHARE_OF_EXAMPLES and self._examples:
            return self._chance.pick(self._examples)
        return self._chance.pick(self.promising if self.promising and draw > 1 - _SHARE_OF_PROMISING else self._parents)

    def follow_up(self, given: Input) -> None:
        if len(dumps(given)) <= _LARGEST_PARENT:
            self._examples.append(given)

    def _draft(self, scores: list[_Score]) -> Input:
        chance = self._chance
        draw = chance.random()
        given = self._parent()
        if self._planned and draw < 0.25:
            for field, value in self._planned.pop():
                given = field.put(given, value)
            return given
        if 0.25 < draw < 0.4:
            for field in self._options:
                given = field.put(given, chance.pick(field.choices))
        changed: list[Field] = []
        for _ in range(chance.pick(self._changes)):
            field = chance.pick(self._fields)
            recent = self._recent_values[field]
            if recent and (field in self._options or (changed and field not in changed and chance.random() < _REUSE)):
                given = field.put(given, chance.pick(recent))
                continue
            value = field.get(given)
            value = self._moved(chance.pick(field.values) if value is MISSING else value, field, scores)
            recent.append(value)
            changed.append(field)
            given = field.put(given, value)
        return given

    def _moved(self, value: Any, field: Field, scores: list[_Score]) -> Any:
        moves, chance = moves_for(value, field), self._chance
        while True:
            move = chance.pick(moves)
            score = self._scores[field, move]
            if chance.random() < _LEAST_SHARE + score.accepted / score.tried:
                scores.append(score)
                return moved(move, value, field, chance)

    def learn(self, given: Input, answer: Verdict) -> None:
        """Takes the answer on which the executors agreed. One of a new shape makes an input of its own a parent."""
        if id(given) not in self._moves_behind:
            return
        is_accepted = answer.actual is not MISSING
        for score in self._moves_behind[id(given)]:
            score.tried += 1
            score.accepted += is_accepted
        shape = _PARTICULARS.sub("a", str(answer.actual)[:24]) if is_accepted else answer.reason[:50]
        slot = xxhash.xxh32_intdigest(shape.encode(errors="replace")) % _SHAPE_SLOTS
        if not self._shapes[slot]:
            self._shapes[slot] = 1
            if (is_accepted or self._chance.random() < _LEAST_SHARE) and len(dumps(given)) <= _LARGEST_PARENT:
                if len(self.promising) == _MOST_PROMISING:
                    self.promising.pop(self._chance.below(_MOST_PROMISING))
                self.promising.append(given)
