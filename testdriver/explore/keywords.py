"""Tells the keywords of a suite's texts from their names, by asking the executors what becomes of another word."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from testdriver.core.results import Verdict
from testdriver.explore.constructs import LETTERS
from testdriver.explore.examples import size_of
from testdriver.explore.fields import Field, Input
from testdriver.explore.hits import RESULT, kind_of
from testdriver.explore.pacing import in_rounds
from testdriver.explore.panel import Panel
from testdriver.explore.schema import InputSchema

_MOST_TEXTS, _MOST_WORDS, _TRIALS_OF_WORD = 1000, 500, 2
_NONSENSE = "qzx"


def _answers(inputs: Sequence[Input], panel: Panel, deadline: float) -> Iterator[tuple[Input, Verdict]]:
    """Those of the last executor, until the deadline or until one crashes or hangs."""
    for some in in_rounds(inputs, deadline):
        rows = panel.ask(some)
        yield from ((given, row[-1]) for given, row in zip(some, rows, strict=False))
        if len(rows) < len(some):
            return


def _with_nonsense(text: str, word: str) -> str:
    return LETTERS.sub(lambda found: _NONSENSE if found[0] == word else found[0], text)


def _signs(answer: Verdict) -> list[str]:
    """In any order, since another name may sort elsewhere."""
    return sorted(re.sub(r"\w+", "a", repr(answer.actual)))


def keywords_of(field: Field, inputs: Sequence[Input], schema: InputSchema, panel: Panel, deadline: float) -> set[str]:
    """The words for which no other will do: with nonsense in their place, the answer changes in more than words."""
    having = sorted((given for given in inputs if isinstance(field.get(given), str)), key=size_of)
    tests: dict[str, list[tuple[Input, Verdict]]] = defaultdict(list)
    for given, answer in _answers(having[:_MOST_TEXTS], panel, deadline):
        for word in dict.fromkeys(LETTERS.findall(field.get(given))) if kind_of(answer) == RESULT else ():
            tests[word].append((given, answer))
    trials = [
        (word, answer, changed)
        for word in sorted(tests, key=lambda word: -len(tests[word]))[:_MOST_WORDS]
        for given, answer in tests[word][:_TRIALS_OF_WORD]
        if schema.allows(changed := field.put(given, _with_nonsense(field.get(given), word)))
    ]
    answers = _answers([changed for *_, changed in trials], panel, deadline)
    pairs = zip(trials, answers, strict=False)
    return {word for (word, before, _), (_, after) in pairs if _signs(before) != _signs(after)}
