"""Describes how two answers differ, as a set of marks. No I/O.

A *mark* is one typed fact about a difference. If one executor answers `Café 7` and the next `CAF 7`, the marks are:

    only the first has characters outside ASCII; only the first has small letters; only the second has capitals

Marks leave out where in the answers that happens and how often, so one bug gives the same few marks on any input,
and a second bug adds its own. Some marks have a *particular*, such as which sign is missing, or by how much a number
is off. A bug that has shown three particulars of one mark is taken to vary, and then accounts for any other.
Likewise a bug that loses or adds a piece of the input, whatever that piece is, accounts for any text in one piece.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from testdriver.core.alignment import shared_start
from testdriver.core.exactjson import canonical, equal

_PARTICULARS_OF_VARYING = 3
_FIRST, _SECOND, _ANY_TEXT = "only the first has", "only the second has", "any text"
_SCATTERED = "it is more than one piece that is lost or added"
_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*'|`[^`]*`|\([^)]*\))""")
_WORD = re.compile(r"\b[A-Za-z]{3,}\b")
_LETTERS = re.compile(r"[^\W\d_]+")
_WORDS_OF_GIST = 6

# The columns of two executors that are compared. A crash or a hang has its own column twice.
Pair = tuple[int, int]
# What differs, and the particular or None.
Fact = tuple[tuple[object, ...], object]


class Mark(NamedTuple):
    pair: Pair
    what: tuple[object, ...]
    particular: object = None


Marks = frozenset[Mark]


def in_general(marks: Iterable[Mark]) -> Marks:
    """The marks without their particulars."""
    return frozenset(Mark(mark.pair, mark.what) for mark in marks)


def varying(marks: Marks) -> Marks:
    """Those of the marks that come with so many particulars that they stand for any."""
    counts = Counter(mark[:2] for mark in marks)
    return frozenset(mark for mark in marks if counts[mark[:2]] >= _PARTICULARS_OF_VARYING)


def beyond(marks: Marks, known: Marks) -> Marks:
    """Those of `marks` that the `known` ones do not account for."""
    others = marks - known
    if not others:
        return others
    any_particular = {mark[:2] for mark in varying(known)}
    scattered = {mark for mark in others if mark.what[0] == _SCATTERED}
    left = (mark for mark in others - scattered if mark[:2] not in any_particular)
    # A known bug may strike in several places. But "any text" is too wide to be trusted with those, too.
    return frozenset(mark for mark in left if scattered or _as_any_text(mark) not in known)


def _as_any_text(mark: Mark) -> Mark | None:
    """For a mark about the characters that only one side has, the mark that stands for all such."""
    side, place = mark.what[0], mark.what[2:]
    return Mark(mark.pair, (side, _ANY_TEXT, *place)) if side in (_FIRST, _SECOND) else None


def carried(marks: Marks, others: Marks) -> Marks:
    """Compares the marks of two inputs that differ in one word, and gives a mark for any text if that word is carried.

    If `a` is lost from one and `7` from the other, small letters give way to digits and nothing else changes.
    """
    before, after = in_general(marks), in_general(others)
    gone, come = set(map(_as_any_text, before - after)), set(map(_as_any_text, after - before))
    return frozenset(filter(None, gone)) if gone == come and None not in gone else frozenset()


def unquoted(message: str) -> str:
    return _QUOTED.sub("", message[:400])


def gist_of(message: str, input_text: str) -> Iterator[str]:
    """The first words of a message, without those that may come from the input, which is given in small letters."""
    words = _WORD.findall(unquoted(message))[:_WORDS_OF_GIST]
    return (word for word in words if word.lower() not in input_text)


@cache
def _class_of(character: str) -> tuple[str, str | None]:
    """The name of its class, and the character itself where that is a particular."""
    if not character.isascii():
        return "outside ASCII", None
    if character.isdigit():
        return "digits", None
    if character.isalpha():
        return "capitals" if character.isupper() else "small letters", None
    return "white space" if character.isspace() else "signs", character


def _of_texts(one: str, other: str) -> Iterator[Fact]:
    first, second = Counter(one), Counter(other)
    surplus = {_FIRST: first - second, _SECOND: second - first}
    for side, characters in surplus.items():
        for name, particular in map(_class_of, characters):
            yield (side, name), particular
    uneven = dict.fromkeys(ord(character) for characters in surplus.values() for character in characters)
    if one.translate(uneven) != other.translate(uneven):
        yield ("the rest is in another order",), None
    if not one or not other:
        yield ("nothing is left", not one), None
    elif shared_start(one, other) + shared_start(one[::-1], other[::-1]) < min(len(one), len(other)):
        yield (_SCATTERED,), None


def _of_numbers(one: float, other: float) -> Iterator[Fact]:
    if one == -other:
        yield ("the sign differs",), None
    elif one % 1 == other % 1 == 0:
        yield ("the second is larger", other > one), abs(int(other) - int(one))
    else:
        # Rounding errors are of any size and either sign, so it only counts whether the error is one of those.
        is_rounding = max(abs(one), abs(other)) < 1e308 and math.isclose(one, other)
        yield ("rounding differs",) if is_rounding else ("the second is larger", other > one), None


def _of_lists(one: list[Any], other: list[Any], input_text: str) -> Iterator[Fact]:
    first, second = list(map(canonical, one)), list(map(canonical, other))
    if len(one) != len(other):
        yield ("the second is longer", len(other) > len(one)), None
        shorter, longer = sorted((first, second), key=len)
        rest = iter(longer)
        if not all(item in rest for item in shorter):
            yield ("the shorter list is no part of the longer one",), None
        elif not shorter and len(longer) > 1:
            yield ("several items are lost, and none is left",), None
    elif first != second and sorted(first) == sorted(second):
        yield ("the items are in another order",), None
    else:
        for items in zip(one, other, strict=True):
            yield from facts_of_results(*items, input_text)


def _of_objects(one: dict[str, Any], other: dict[str, Any], input_text: str) -> Iterator[Fact]:
    for key in one | other:
        # A key that is made of the input's words says nothing about the cause. One of the executors' own does.
        place = () if all(word in input_text for word in _LETTERS.findall(key.lower())) else (key,)
        if key in one and key in other:
            for what, particular in facts_of_results(one[key], other[key], input_text):
                yield (*what, *place), particular
        else:
            yield ("only the first has a key", key in one, *place), None


def _type_of(value: Any) -> type:
    return float if type(value) is int else type(value)


def facts_of_results(one: Any, other: Any, input_text: str) -> Iterator[Fact]:
    """Every way in which two JSON values differ, at any depth."""
    kind = _type_of(one)
    if kind is not _type_of(other):
        yield ("the types differ", kind.__name__, _type_of(other).__name__), None
    elif equal(one, other):
        return
    elif kind is str:
        yield from _of_texts(one, other)
    elif kind is float:
        yield from _of_numbers(one, other)
    elif kind is list:
        yield from _of_lists(one, other, input_text)
    elif kind is dict:
        yield from _of_objects(one, other, input_text)
    else:
        yield ("the second is", other), None
