"""Lists what is notable about an input, so that what a bug needs can be looked for in other inputs. No I/O.

A *trait* is one fact about one field, and it has an amount. `{"count": -250, "text": "**é"}` has, among others:

    count is negative: 1          text has the character *: 2
    count has the magnitude: 250  text has the signs ** in a row: 1

An input *has* some traits if it has at least the amount of each. The traits that a bug needs are its *pattern*.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import IntEnum
from functools import cache, lru_cache
from typing import Any, NamedTuple

from testdriver.core.results import MISSING
from testdriver.core.smaller import sorts_of
from testdriver.explore.fields import Field, Input, Kind, is_number

# The pieces of a text whose order counts: each run of letters and digits, and each other character.
PIECES = re.compile(r"[^\W_]+|.", re.DOTALL)
WORDS = re.compile(r"[A-Za-z]+|[0-9]+")
_NO_SIGN = re.compile(r"[^\W_]|\s")
_LONGEST_ROW = 3


class Sort(IntEnum):
    """What a trait is about. Of two traits that are equally rare, the one of the earlier sort says more."""

    CHARACTER = 1
    CLASS = 2
    KEY = 3
    OPTION = 4
    # Such as "negative" or "empty".
    FACT = 5
    # A number's magnitude or decimals, the digits of a number in a text, a length, a depth.
    SIZE = 6
    # In small letters. If a bug needs capitals, a CLASS says so.
    WORD = 7
    TYPE = 8
    # Pieces in a row, where `a` stands for any word and `é` for any sign outside ASCII.
    ROW = 9
    # Signs in a row, whatever words and spaces are between them.
    SIGNS = 10


class Trait(NamedTuple):
    """`place` is the key under which it is found in a document, or empty for anywhere in the field."""

    field: str
    place: str
    sort: Sort
    detail: str


Traits = dict[Trait, int]
# The sort and the detail of each trait of a value itself, with its amount.
Notes = dict[tuple[Sort, str], int]


def has(traits: Traits, pattern: Traits) -> bool:
    return pattern.keys() <= traits.keys() and all(traits[trait] >= amount for trait, amount in pattern.items())


def fields_in(pattern: Traits) -> set[str]:
    return {trait.field for trait in pattern}


def shared(one: Traits, other: Traits) -> Traits:
    return {trait: min(amount, other[trait]) for trait, amount in one.items() if trait in other}


def _facts(facts: dict[str, object]) -> Notes:
    return {(Sort.FACT, fact): 1 for fact, holds in facts.items() if holds}


def _sizes(sizes: dict[str, int]) -> Notes:
    return {(Sort.SIZE, name): size for name, size in sizes.items() if size}


def _of_number(value: Any) -> Notes:
    number = Decimal(str(value))
    decimals = f"{number:f}".partition(".")[2]
    decimals = decimals if isinstance(value, str) else decimals.rstrip("0")
    facts: dict[str, object] = {
        "negative": number.is_signed(),
        "not negative": not number.is_signed(),
        "zero": not number,
        "half": decimals.endswith("5"),
        "trailing zero": decimals.endswith("0"),
    }
    return _facts(facts) | _sizes({"magnitude": abs(int(number)), "decimals": len(decimals)})


@cache
def notes_of_character(character: str) -> list[tuple[Sort, str]]:
    notes = [(Sort.CLASS, str(name)) for name in sorts_of(character)]
    if character.isalpha() or (character.isalnum() and not character.isascii()):
        notes.append((Sort.CLASS, "a letter"))
    if not character.isalnum() and not character.isspace():
        notes.append((Sort.CLASS, "a sign"))
    if not (character.isascii() and character.isalnum()):
        notes.append((Sort.CHARACTER, character))
    return notes


@lru_cache(maxsize=4096)
def _symbol_of(piece: str) -> str:
    if piece.isalnum():
        return "a"
    return "é" if piece > "~" else "\x01" if piece < " " and not piece.isspace() else piece


def symbols_of(pieces: Sequence[str]) -> str:
    """One symbol for each piece, between two newlines: a text starts and ends as a line does."""
    return "".join(["\n", *map(_symbol_of, pieces), "\n"])


def signs_in(text: str) -> str:
    return _NO_SIGN.sub("", text)


@lru_cache(maxsize=1024)
def _of_text(text: str) -> Notes:
    words = Counter(map(str.lower, WORDS.findall(text)))
    digits = max((len(word) for word in words if word.isdigit()), default=0)
    notes = _facts({"empty": not text, "space at an end": text != text.strip()})
    notes |= _sizes({"characters": len(text), "digits": digits})
    notes |= {(Sort.WORD, word): count for word, count in words.items()}
    for character, count in Counter(text).items():
        for note in notes_of_character(character):
            notes[note] = notes.get(note, 0) + count
    symbols = symbols_of(PIECES.findall(text))
    for sort, row in ((Sort.ROW, symbols), (Sort.SIGNS, signs_in(symbols))):
        for size in range(2, _LONGEST_ROW + 1):
            notes.update({(sort, row[at : at + size]): 1 for at in range(len(row) - size + 1)})
    return notes


def _levels(value: Any) -> int:
    if not isinstance(value, list | dict):
        return 0
    return 1 + max(map(_levels, value.values() if isinstance(value, dict) else value), default=0)


def _of_container(value: Any) -> Notes:
    is_list = isinstance(value, list)
    notes = _facts({"no items": not value, "repeated item": is_list and len(set(map(repr, value))) < len(value)})
    notes |= _sizes({"items" if is_list else "keys": len(value), "levels": _levels(value) - 1})
    return notes if is_list else notes | {(Sort.KEY, key): 1 for key in value}


def notes_of(value: Any, field: Field) -> Notes:
    """The traits of the value itself, without those of its parts."""
    if value is MISSING or value is None or isinstance(value, bool) or field.kind is Kind.OPTION:
        return {(Sort.OPTION, repr(value)): 1}
    if is_number(value) and (field.kind is Kind.NUMBER or not isinstance(value, str)):
        notes, kind = _of_number(value), "number"
    else:
        notes, kind = _of_text(value) if isinstance(value, str) else _of_container(value), type(value).__name__
    return notes | {(Sort.TYPE, kind): 1} if field.has_mixed_types else notes


def parts_of(value: Any, field: Field, place: str) -> Iterator[tuple[Any, Any, Field, str]]:
    """For each item or member of a value: its index or key, the part itself, its field and its place."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield index, item, field.items, place and f"{place.removesuffix('[]')}[]"
    elif isinstance(value, dict):
        for key in dict.fromkeys([*value, *field.members]):
            yield key, value.get(key, MISSING), field.members.get(key, field.items), key


def _gather(traits: Traits, name: str, value: Any, field: Field, place: str) -> None:
    for (sort, detail), amount in notes_of(value, field).items():
        for own_place in ("", place) if place else ("",):
            trait = Trait(name, own_place, sort, detail)
            if traits.get(trait, 0) < amount:
                traits[trait] = amount
    for _, part, own_field, own_place in parts_of(value, field, place):
        _gather(traits, name, part, own_field, own_place)


def traits_of(given: Input, fields: Sequence[Field]) -> Traits:
    traits: Traits = {}
    for field in fields:
        if field.kind is not Kind.LABEL:
            _gather(traits, field.name, field.get(given), field, "")
    return traits
