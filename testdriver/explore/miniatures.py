"""Cuts a suite's texts down to their syntax, and makes new inputs of that. No I/O.

A *miniature* is a line or a few lines of a test in which every word but the keywords is `a`. So `[owner.address]` gives
`[a.a]`, and `enabled = true  # for the time being` gives `a = true  # a a`. Any two miniatures name the same thing,
which is what bugs in references and redefinitions need. They are also quick to answer and to shrink, and an input made
of them seldom holds a second bug that hides the first.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, zip_longest

from testdriver.core.exactjson import readable_json
from testdriver.core.results import MISSING, Verdict
from testdriver.explore.constructs import LETTERS
from testdriver.explore.fields import Field, Input
from testdriver.explore.generation import Generator
from testdriver.explore.schema import InputSchema

_NAME = re.compile(r"\ba(?:[_-]?[a0-9])+\b")
_PROSE = re.compile(r"\ba a(?: a)+\b")
_MOST_LINES, _LONGEST, _MOST_READ = 3, 60, 3000
_VALUE = r'"(?:[^"\\]|\\.)*"|-?[0-9]+'
_FEWEST, _MOST_KEPT = 20, 2000
_CHANGES = (1, 1, 1, 2, 2, 3)


def _miniatures(text: str, keywords: Collection[str]) -> Iterator[str]:
    named = LETTERS.sub(lambda word: word[0] if word[0] in keywords else "a", text)
    lines = _PROSE.sub("a a", _NAME.sub("a", named)).splitlines(keepends=True)
    for size in range(1, _MOST_LINES + 1):
        for start in range(len(lines) - size + 1):
            some = lines[start : start + size]
            if some[0].strip() and some[-1].strip() and len(whole := "".join(some)) <= _LONGEST:
                yield whole


def miniatures_of(inputs: Sequence[Input], field: Field) -> list[Input]:
    """Each with the other fields of the first input that has it. Those that are short and common come first.

    A field with only a few has no syntax to speak of, and gets none.
    """
    counts: Counter[str] = Counter()
    first: dict[str, Input] = {}
    for given in inputs[:: len(inputs) // _MOST_READ + 1]:
        if isinstance(text := field.get(given), str):
            for miniature in dict.fromkeys(_miniatures(text, field.keywords)):
                counts[miniature] += 1
                first.setdefault(miniature, given)
    ranked = sorted(counts, key=lambda miniature: len(miniature) ** 2 / counts[miniature])
    return (
        [field.put(first[miniature], miniature) for miniature in ranked[:_MOST_KEPT]] if len(ranked) >= _FEWEST else []
    )


def _shape_of(result: object) -> str:
    """A text without its words, or any other result without its texts and numbers."""
    return re.sub(r"\w+" if isinstance(result, str) else _VALUE, "a", readable_json(result))


class Miniatures:
    """Gives the miniatures of one field as they are. Then it changes and joins those that the executors accept."""

    def __init__(
        self, miniatures: Sequence[Input], field: Field, varied: Sequence[Field], schema: InputSchema, seed: str
    ) -> None:
        self._field, self._varied, self._schema, self._seed = field, varied, schema, f"{seed} {field.name}"
        self._all = miniatures
        self._untried = iter(self._all)
        # The shape of the result of each miniature, by its identity. It is None unless all gave the same result.
        self._shapes: dict[int, str | None] = dict.fromkeys(map(id, self._all))
        self._examples: list[Input] = []
        self._generator: Generator | None = None

    def take(self, count: int) -> list[Input]:
        if untried := list(islice(self._untried, count)):
            return untried
        self._generator = self._generator or self._make_generator()
        return self._generator.take(count) if self._generator else []

    def _make_generator(self) -> Generator | None:
        # `a = 1` and `a = 2` are much the same, so the first miniature of each shape comes before any second one.
        alike: dict[str | None, list[Input]] = defaultdict(list)
        for given in self._all:
            alike[self._shapes[id(given)]].append(given)
        alike.pop(None, None)
        kept = [given for turn in zip_longest(*alike.values()) for given in turn if given is not None]
        if not kept:
            return None
        own = self._field.of_miniatures(list(map(self._field.get, kept)))
        varied = [own if field is self._field else field for field in self._varied]
        # The first ones are parents several times over.
        parents = [given for part in (1, 2, 4, 8, 16) for given in kept[: len(kept) // part] * max(1, part // 2)]
        generator = Generator(parents, varied, self._schema, self._seed, changes=_CHANGES)
        for given in self._examples:
            generator.follow_up(given)
        return generator

    def learn(self, given: Input, answer: Verdict) -> None:
        if self._generator:
            self._generator.learn(given, answer)
        elif id(given) in self._shapes and answer.actual is not MISSING:
            self._shapes[id(given)] = _shape_of(answer.actual)

    def follow_up(self, given: Input) -> None:
        if self._generator:
            self._generator.follow_up(given)
        else:
            self._examples.append(given)

    @property
    def promising(self) -> Sequence[Input]:
        return self._generator.promising if self._generator else []
