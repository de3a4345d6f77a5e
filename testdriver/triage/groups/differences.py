"""How a test went wrong, as a typed value that `explain` and `explore` group by. `wording.py` puts it into words.

One failure can be described at several levels of detail. Expected `2:05` and actual `2:5` have this *ladder* of
symptoms, from the most exact to the most general:

    the edit "0" is missing  ->  text is missing, and the answer is "2:5"  ->  text is missing

An exact symptom tells most, but a thousand failures may have a thousand different ones. So `Kinds` looks at many
failures together, and gives each the most exact symptom that enough of the others share. That is its *kind*.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from enum import IntEnum, auto
from functools import cache, lru_cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from testdriver.core.comparisons import comparison_to_show
from testdriver.core.exactjson import canonical, equal, readable_json
from testdriver.core.results import MISSING, Outcome, Result
from testdriver.triage.answers import first_line
from testdriver.triage.groups.edits import Edit, Nature, nature, text_change

_PARTICULARS = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*')|[^\s"']*\d[^\s"']*""")
_JSON_TYPES: dict[type, type] = {int: float}
_EDITS_NAMED = 3
_VARIANTS = 4
# One wrong answer to this many different expectations is a cause in itself.
_EXPECTATIONS_MISSED = 3
_ANSWER_CHARACTERS = 60

# The keys that lead to a part of a value. None stands for any item of a list.
Place = tuple[str | None, ...]


class Sort(IntEnum):
    """What a symptom is about. The comments name its details, in which a value is given as its JSON."""

    EDITS = auto()  # each edit
    NATURES = auto()  # each nature that the edits have
    REORDERED_TEXT = auto()
    WITH_ANSWER = auto()  # a more general symptom, and the start of the answer
    CONSTANT = auto()  # the answer
    REJECTED_TEXT = auto()
    BECAME = auto()  # the expected value, and the actual one
    TYPE = auto()  # the expected type, and the actual one
    OPPOSITE = auto()
    SIGN = auto()
    NUMBER = auto()  # whether it is too high, and perhaps by how much
    LENGTH = auto()  # whether the list is too long, and perhaps by how much
    REORDERED_ITEMS = auto()
    KEY = auto()  # the key, and whether it is missing
    KEYS = auto()
    NOT_ALLOWED = auto()  # perhaps the answer
    MESSAGE = auto()  # the outcome, and the message or a pattern of it


class Symptom(Struct, frozen=True, gc=False):
    """One way to describe a difference. Two failures share a symptom if these values are equal."""

    sort: Sort
    details: tuple[Any, ...] = ()
    place: Place = ()

    def anywhere(self) -> "Symptom":
        return Symptom(self.sort, self.details)


def _symptom(sort: Sort, *details: Any) -> Symptom:
    return Symptom(sort, details)


class Difference(Struct, frozen=True, gc=False):
    """The first place at which a result is wrong, and how.

    Texts differ by `edits`, from which the symptoms are made when they are needed. Anything else has its `symptoms`
    at once. `actual` is the start of the wrong text. `answer` is the JSON of the whole wrong value, if that is short.
    """

    place: Place = ()
    symptoms: tuple[Symptom, ...] = ()
    edits: tuple[Edit, ...] = ()
    actual: str = ""
    reordered: bool = False
    answer: str = ""

    def ladder(self, ignored: frozenset[Edit] = frozenset()) -> tuple[Symptom, ...]:
        """Its symptoms, from the most exact to the most general. The `ignored` edits count only if it has no others."""
        place = self.place
        if not self.edits:
            return tuple(Symptom(own.sort, own.details, place) for own in self.symptoms) if place else self.symptoms
        edits = self.edits
        if len(edits) > 1:
            edits = tuple(edit for edit in edits if edit not in ignored) or edits[:1]
        general = _general_symptom(frozenset(map(nature, edits)), self.reordered)
        with_answer = Symptom(Sort.WITH_ANSWER, (general, self.actual), place)
        if place:
            general = Symptom(general.sort, general.details, place)
        if len(edits) > _EDITS_NAMED:
            return with_answer, general
        return Symptom(Sort.EDITS, edits, place), with_answer, general


@cache
def _general_symptom(found: frozenset[Nature], is_reordered: bool) -> Symptom:
    if is_reordered:
        return _symptom(Sort.REORDERED_TEXT)
    if Nature.WORDING in found or len(found) > 2 or found == {Nature.MISSING, Nature.ADDED}:
        return _symptom(Sort.NATURES, Nature.WORDING)
    return _symptom(Sort.NATURES, *sorted(found))


def _of_texts(expected: str, actual: str, place: Place) -> Difference:
    edits, is_reordered = text_change(expected, actual)
    if edits:
        return Difference(place, (), edits, actual[:_ANSWER_CHARACTERS], is_reordered)
    # Equal texts fail only by a verifier.
    return Difference(place, (_symptom(Sort.REJECTED_TEXT),))


def _of_numbers(expected: float, actual: float) -> tuple[Symptom, ...]:
    if expected == -actual:
        return (_symptom(Sort.SIGN),)
    general = _symptom(Sort.NUMBER, actual > expected)
    if isinstance(expected, int) and isinstance(actual, int):
        return _symptom(Sort.NUMBER, actual > expected, abs(actual - expected)), general
    return (general,)


@lru_cache(maxsize=4096)
def _of_message(outcome: Outcome, reason: str) -> Difference:
    """The message, then the same without its quotations and numbers, then the first words of that."""
    message = first_line(reason)
    pattern = _PARTICULARS.sub("…", message)
    opening = " ".join(pattern.split(" ")[:3])
    forms = [message, pattern] if opening == pattern else [message, pattern, f"{opening} …"]
    return Difference(symptoms=tuple(_symptom(Sort.MESSAGE, outcome, form) for form in forms))


def _of_objects(expected: dict[str, Any], actual: dict[str, Any], place: Place) -> Difference | None:
    if absent := sorted(expected.keys() ^ actual.keys()):
        return Difference(place, (_symptom(Sort.KEY, absent[0], absent[0] in expected), _symptom(Sort.KEYS)))
    differing = (key for key in expected if not equal(expected[key], actual[key]))
    return next((of_values(expected[key], actual[key], (*place, key)) for key in differing), None)


def _of_lists(expected: list[Any], actual: list[Any], place: Place) -> Difference:
    if surplus := len(actual) - len(expected):
        return Difference(place, (_symptom(Sort.LENGTH, surplus > 0, abs(surplus)), _symptom(Sort.LENGTH, surplus > 0)))
    if sorted(map(canonical, expected)) == sorted(map(canonical, actual)):
        return Difference(place, (_symptom(Sort.REORDERED_ITEMS),))
    return of_values(*next(pair for pair in zip(expected, actual, strict=True) if not equal(*pair)), (*place, None))


def of_values(expected: Any, actual: Any, place: Place = ()) -> Difference:
    wanted, got = _JSON_TYPES.get(type(expected), type(expected)), _JSON_TYPES.get(type(actual), type(actual))
    general: tuple[Symptom, ...] = ()
    if wanted is not got:
        general = (_symptom(Sort.TYPE, wanted, got),)
    elif wanted is str:
        return _of_texts(expected, actual, place)
    elif wanted is list:
        return _of_lists(expected, actual, place)
    elif wanted is dict and (difference := _of_objects(expected, actual, place)):
        return difference
    elif wanted is bool:
        general = (_symptom(Sort.OPPOSITE),)
    elif wanted is float:
        general = _of_numbers(expected, actual)
    return Difference(place, (_symptom(Sort.BECAME, readable_json(expected), readable_json(actual)), *general))


_of_booleans = lru_cache(maxsize=4)(of_values)


def _is_short(answer: Any) -> bool:
    return (
        len(answer) <= _ANSWER_CHARACTERS if isinstance(answer, str) else not answer or isinstance(answer, int | float)
    )


def difference_of(result: Result) -> Difference:
    expected, actual, comparison = result.expected, result.actual, comparison_to_show(result.compare)
    if result.outcome is not Outcome.FAIL or expected is MISSING or actual is MISSING or comparison.expects_refusal:
        return _of_message(result.outcome, result.reason)
    if comparison.streams and isinstance(expected, dict) and expected.get("stdout", "") is None:
        return _of_message(Outcome.FAIL, "the test is new, and has no expected output yet")
    if type(expected) is type(actual) is bool:
        return _of_booleans(expected, actual)
    if not comparison.expects_answer:
        return Difference(symptoms=(_symptom(Sort.NOT_ALLOWED, readable_json(actual)), _symptom(Sort.NOT_ALLOWED)))
    difference = of_values(*comparison.compared(expected, actual)) if result.compare else of_values(expected, actual)
    return replace(difference, answer=readable_json(actual)) if _is_short(actual) else difference


def _constant_answers(counted: Counter[Difference], enough: int) -> set[str]:
    """The wrong answers that come back whatever was expected, as a default or a fallback does."""
    tests: Counter[str] = Counter()
    for difference, count in counted.items():
        tests[difference.answer] += count
    missed = Counter(difference.answer for difference in counted if difference.answer)
    return {answer for answer, count in missed.items() if count >= _EXPECTATIONS_MISSED and tests[answer] >= enough}


class Kinds:
    """Gives each difference its kind: the most exact symptom that at least `enough` of the differences share.

    An edit that is common on its own, such as a wrong space, is a cause in itself. Where it comes together with other
    edits it is left out, so that those decide the kind and a second cause does not hide behind the first.
    """

    def __init__(self, differences: Sequence[Difference], enough: int) -> None:
        counted = Counter(differences)
        alone: Counter[Edit] = Counter()
        for difference, count in counted.items():
            if len(difference.edits) == 1:
                alone[difference.edits[0]] += count
        self.common_edits = frozenset(edit for edit, count in alone.items() if count >= enough)
        self._constants = _constant_answers(counted, enough)
        ladders = {difference: self.ladder(difference) for difference in counted}
        names: Counter[Symptom] = Counter()
        for difference, count in counted.items():
            for symptom in set(ladders[difference]):
                names[symptom] += count
        self._common = {name for name, count in names.items() if count >= enough}
        for difference, (exact, *general) in ladders.items():
            # One of many variants of a message, or of an error in a number, is no cause of its own.
            is_variant = general and not difference.edits and difference.answer not in self._constants
            if is_variant and _VARIANTS * names[exact] < names[general[0]]:
                self._common.discard(exact)

    def ladder(self, difference: Difference) -> tuple[Symptom, ...]:
        ladder = difference.ladder(self.common_edits)
        is_constant = difference.answer in self._constants
        return (_symptom(Sort.CONSTANT, difference.answer), ladder[-1]) if is_constant else ladder

    def on(self, ladder: tuple[Symptom, ...]) -> Symptom:
        """The kind of a difference with this ladder."""
        return next(filter(self._common.__contains__, ladder), ladder[-1])

    def is_mixed(self, difference: Difference) -> bool:
        """Whether it has several edits, of which one is a cause in itself."""
        return len(difference.edits) > 1 and not self.common_edits.isdisjoint(difference.edits)

    def dissolve(self, symptoms: Collection[Symptom]) -> None:
        """Differences of these kinds get a more general one from now on."""
        self._common.difference_update(symptoms)
