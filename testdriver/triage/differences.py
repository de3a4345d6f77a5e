"""Names the way in which a test went wrong, at several levels of detail, and picks the level to group by."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from testdriver.core.compare import compared_parts, kind_of
from testdriver.core.exactjson import equal
from testdriver.core.results import MISSING, Outcome, Result
from testdriver.core.text import plural, show_value, visible
from testdriver.triage.answers import first_line
from testdriver.triage.edits import (
    ADDED_TEXT,
    MISSING_TEXT,
    WORDING,
    Edit,
    describe,
    edits_between,
    is_reordered,
    nature,
    quote,
)
from testdriver.triage.fields import canonical

_PARTICULARS = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*')|[^\s"']*\d[^\s"']*""")
_TYPE_NAMES = {str: "text", bool: "a boolean", int: "a number", float: "a number", list: "a list", dict: "an object"}
_EDITS_NAMED = 3
_VARIANTS = 4
# One wrong answer to this many different expectations is a cause in itself.
_EXPECTATIONS_MISSED = 3
_ANSWER_CHARACTERS = 60


class Difference(Struct, frozen=True, gc=False):
    """Texts differ by `edits`; anything else has its `names`, from the most exact to the most general.

    `answer` is the whole wrong value as it is shown, if that is short.
    """

    place: str = ""
    names: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    actual: str = ""
    reordered: bool = False
    answer: str = ""

    def ladder(self, ignored: frozenset[Edit] = frozenset()) -> tuple[str, ...]:
        """Its names, leaving out the `ignored` edits if it has others."""
        names = self.names
        if self.edits:
            exact, general = _names_of_edits(self.edits, ignored, self.reordered)
            names = (*exact, f"{general}: the answer is {quote(self.actual)}", general)
        return tuple(self.place + name for name in names) if self.place else names


@lru_cache(maxsize=4096)
def _names_of_edits(own: tuple[Edit, ...], ignored: frozenset[Edit], reordered: bool) -> tuple[tuple[str, ...], str]:
    """The exact name, unless there are too many edits to name, and the general one."""
    edits = [edit for edit in own if edit not in ignored] or own[:1]
    natures = sorted(set(map(nature, edits)))
    is_reworded = WORDING in natures or len(natures) > 2 or natures == [MISSING_TEXT, ADDED_TEXT]
    general = WORDING if is_reworded else " and ".join(natures)
    exact = (" and ".join(map(describe, edits)),) if len(edits) <= _EDITS_NAMED else ()
    return exact, "the same parts come in another order" if reordered else general


@lru_cache(maxsize=4096)
def _of_texts(expected: str, actual: str, place: str) -> Difference:
    if edits := edits_between(expected, actual):
        return Difference(place, edits=edits, actual=actual, reordered=is_reordered(expected, actual))
    return Difference(place, ("the expected text was rejected",))


def _of_numbers(expected: float, actual: float) -> tuple[str, ...]:
    if expected == -actual:
        return ("the sign is wrong",)
    general = f"the number is too {'high' if actual > expected else 'low'}"
    if isinstance(expected, int) and isinstance(actual, int):
        return f"{general} by {show_value(abs(actual - expected), 40)}", general
    return (general,)


@lru_cache(maxsize=4096)
def _of_message(outcome: Outcome, reason: str) -> Difference:
    message = visible(first_line(reason))
    if not message:
        return Difference(names=(f"{outcome}, with no reason given",))
    start = "" if outcome is Outcome.FAIL else f"{outcome}: "
    pattern = _PARTICULARS.sub("…", message)
    opening = " ".join(pattern.split(" ")[:3])
    return Difference(start, (message, pattern, *([f"{opening} …"] if opening != pattern else [])))


def _of_values(expected: Any, actual: Any, path: str = "") -> Difference:
    place = f"in {visible(path.removeprefix('.'))}, " if path else ""
    if isinstance(expected, str) and isinstance(actual, str):
        return _of_texts(expected, actual, place)
    wanted, got = (_TYPE_NAMES.get(type(value), "null") for value in (expected, actual))
    names: tuple[str, ...] = ()
    if wanted != got:
        names = (f"{wanted} became {got}",)
    elif wanted == "a boolean":
        names = ("the answer is the opposite",)
    elif wanted == "a number":
        names = _of_numbers(expected, actual)
    elif isinstance(expected, dict):
        if absent := sorted(expected.keys() ^ actual.keys()):
            key = absent[0]
            names = (f"the key {quote(key)} {'is missing' if key in expected else 'was added'}", "the keys differ")
            return Difference(place, names)
        for key in expected:
            if not equal(expected[key], actual[key]):
                return _of_values(expected[key], actual[key], f"{path}.{key}")
    elif isinstance(expected, list):
        if len(expected) != len(actual):
            general = f"the list is too {'long' if len(actual) > len(expected) else 'short'}"
            return Difference(place, (f"{general} by {plural(abs(len(actual) - len(expected)), 'item')}", general))
        if sorted(map(canonical, expected)) == sorted(map(canonical, actual)):
            return Difference(place, ("the items come in another order",))
        return _of_values(*next(pair for pair in zip(expected, actual, strict=True) if not equal(*pair)), f"{path}[]")
    return Difference(place, (f"{show_value(expected, 40)} became {show_value(actual, 40)}", *names))


_of_booleans = lru_cache(maxsize=4)(_of_values)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def difference_of(result: Result) -> Difference:
    expected, actual = result.expected, result.actual
    if result.outcome is not Outcome.FAIL or expected is MISSING or actual is MISSING:
        return _of_message(result.outcome, result.reason)
    if type(expected) is type(actual) is bool:
        return _of_booleans(expected, actual)
    match kind_of(result.compare):
        case "rejected" | "error":
            return _of_message(result.outcome, result.reason)
        case "regex" | "one_of":
            return Difference(
                names=(f"the answer {show_value(actual, 40)} is not allowed", "the answer is not allowed")
            )
        case _:
            parts = compared_parts(result.compare, expected, actual) if result.compare else (expected, actual)
            difference = _of_values(*parts)
            is_short = (
                len(actual) <= _ANSWER_CHARACTERS if isinstance(actual, str) else not actual or _is_number(actual)
            )
            return replace(difference, answer=show_value(actual)) if is_short else difference


def _constant_answers(counted: Counter[Difference], enough: int) -> set[str]:
    """The wrong answers that come back whatever was expected, as a default or a fallback does."""
    tests: Counter[str] = Counter()
    for difference, count in counted.items():
        tests[difference.answer] += count
    missed = Counter(difference.answer for difference in counted if difference.answer)
    return {answer for answer, count in missed.items() if count >= _EXPECTATIONS_MISSED and tests[answer] >= enough}


class Kinds:
    """Sorts differences by the most exact name that at least `enough` of them share.

    An edit that is common on its own is a cause in itself. Where it comes with others, those name the kind.
    """

    def __init__(self, differences: Sequence[Difference], enough: int) -> None:
        counted = Counter(differences)
        alone: Counter[Edit] = Counter()
        for difference, count in counted.items():
            if len(difference.edits) == 1:
                alone[difference.edits[0]] += count
        self.common_edits = frozenset(edit for edit, count in alone.items() if count >= enough)
        self._constants = _constant_answers(counted, enough)
        self.ladder = lru_cache(maxsize=8192)(self._ladder)
        names: Counter[str] = Counter()
        for difference, count in counted.items():
            names.update(dict.fromkeys(self.ladder(difference), count))
        self._common = {name for name, count in names.items() if count >= enough}
        for difference in counted:
            # One of many variants of a message, or of an error in a number, is no cause of its own.
            exact, *general = self.ladder(difference)
            is_variant = general and not difference.edits and difference.answer not in self._constants
            if is_variant and _VARIANTS * names[exact] < names[general[0]]:
                self._common.discard(exact)

    def _ladder(self, difference: Difference) -> tuple[str, ...]:
        ladder = difference.ladder(self.common_edits)
        is_constant = difference.answer in self._constants
        return (f"the answer is always {difference.answer}", ladder[-1]) if is_constant else ladder

    def of(self, difference: Difference) -> str:
        ladder: tuple[str, ...] = self.ladder(difference)
        return next(filter(self._common.__contains__, ladder), ladder[-1])

    def dissolve(self, names: Collection[str]) -> None:
        """Differences of these names go by a more general one from now on."""
        self._common.difference_update(names)

    def describe(self, differences: Counter[Difference]) -> str:
        """The most exact name that fits them all, with the commonest cases if that is a general one."""
        ladders: Counter[tuple[str, ...]] = Counter()
        for difference, count in differences.items():
            ladders[self.ladder(difference)] += count
        first = next(iter(ladders))
        name = next((name for name in first if all(name in ladder for ladder in ladders)), first[0])
        exact: Counter[str] = Counter()
        for ladder, count in ladders.items():
            if not ladder[0].startswith(name):
                exact[ladder[0]] += count
        typical = [text for text, count in exact.most_common(2) if count > 1 and count >= ladders.total() / 5]
        return f"{name} (often {'; '.join(typical)})" if typical else name
