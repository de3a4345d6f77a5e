"""The traits of an input: what is notable about it, such as "count is negative" or "text has a combining mark".

The traits that a shrunk input cannot do without describe its cause. Plain values, such as 1 and "a", have none.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from testdriver.core.paths import value_at
from testdriver.core.results import MISSING
from testdriver.core.smaller import sorts_of
from testdriver.explore.fields import Field, Input, Kind, is_number

OPTION, WORD = "option", "word"
_MAGNITUDES = (2, 10, 100, 1000, 10**6, 2**31, 2**53, 10**21)
_DECIMALS = (3, 6)
_LENGTHS = (2, 3, 8, 32, 128)
_LEVELS = (3, 4, 6)
# A trait is usual if more than this share of a field's values have it.
_USUAL, _VALUES_READ = 0.02, 500
_WORDS = re.compile(r"[A-Za-z]{2,}")

# A sort, a detail, and the place within the field, if it is not the whole value.
Note = tuple[object, ...]


class Trait(NamedTuple):
    """Something notable about one field, such as "text has the sign #".

    `detail` tells traits of one `sort` apart: which option, which sign, which word. `place` says where in a list or a
    document it is.
    """

    field: str
    sort: object
    detail: object = None
    place: object = ()


Traits = frozenset[Trait]


def _of_number(value: Any) -> Iterator[Note]:
    number = Decimal(str(value))
    size, decimals = abs(number), f"{number:f}".partition(".")[2]
    decimals = decimals if isinstance(value, str) else decimals.rstrip("0")
    facts = {
        "negative": number.is_signed(),
        "zero": not number,
        "fraction": bool(decimals),
        "half": decimals.endswith("5"),
        "trailing zero": decimals.endswith("0"),
    }
    yield from ((fact, None) for fact, holds in facts.items() if holds)
    yield from ((("magnitude", limit), None) for limit in _MAGNITUDES if size >= limit)
    yield from ((("decimals", limit), None) for limit in _DECIMALS if len(decimals) >= limit)


@lru_cache(maxsize=4096)
def _of_character(character: str) -> list[Note]:
    notes: list[Note] = [(sort, None) for sort in sorts_of(character)]
    if character.isascii() and not character.isalnum() and character != " ":
        notes.append(("sign", character))
    return notes


def _of_text(text: str) -> Iterator[Note]:
    if not text:
        yield "empty text", None
    if text != text.strip():
        yield "space at an end", None
    yield from ((("characters", limit), None) for limit in _LENGTHS[2:] if len(text) >= limit)
    for character in set(text):
        yield from _of_character(character)
    yield from ((WORD, word.lower()) for word in _WORDS.findall(text) if word.lower().strip("ab"))


def _levels(value: Any) -> int:
    if not isinstance(value, list | dict):
        return 0
    return 1 + max(map(_levels, value.values() if isinstance(value, dict) else value), default=0)


def _of_value(value: Any, field: Field) -> Iterator[Note]:
    if value is MISSING or value is None or isinstance(value, bool) or field.kind is Kind.OPTION:
        yield OPTION, repr(value)
    elif is_number(value) and (field.kind is Kind.NUMBER or not isinstance(value, str)):
        yield from _of_number(value)
    elif isinstance(value, str):
        yield from _of_text(value)
    elif isinstance(value, dict) and field.members:
        for key, member in field.members.items():
            yield from _within(key, value.get(key, MISSING), member)
    else:
        items = list(value.values()) if isinstance(value, dict) else value
        distinct = {repr(item): item for item in items}
        facts = {"no items": not items, "repeated item": len(distinct) < len(items) < _LENGTHS[2]}
        yield from ((fact, None) for fact, holds in facts.items() if holds)
        yield from ((("items", limit), None) for limit in _LENGTHS if len(items) >= limit)
        levels = _levels(value)
        yield from ((("levels", limit), None) for limit in _LEVELS if levels >= limit)
        for item in distinct.values():
            yield from _within("item", item, field.items)
        if isinstance(value, dict):
            yield from (("key", key) for key in value if key not in ("a", "b"))


def _within(place: str, value: Any, field: Field) -> Iterator[Note]:
    return ((sort, detail, (place, *inner)) for sort, detail, *inner in _of_value(value, field))


def traits_of(given: Input, fields: Sequence[Field]) -> Traits:
    return frozenset(
        Trait(field.name, *note)
        for field in fields
        if field.kind is not Kind.LABEL
        for note in _of_value(value_at(given, field.path), field)
    )


def _placeless(trait: Trait) -> Trait:
    return trait._replace(place=())


@lru_cache(maxsize=256)
def _usual_traits(field: Field) -> Traits:
    values = field.values[:: len(field.values) // _VALUES_READ + 1]
    each = ({_placeless(Trait(field.name, *note)) for note in _of_value(value, field)} for value in values)
    counts = Counter(trait for traits in each for trait in traits)
    return frozenset(trait for trait, count in counts.items() if count > _USUAL * len(values))


def anywhere(traits: Traits) -> Traits:
    """Without their places within lists and documents."""
    return frozenset(map(_placeless, traits))


def essence_of(pattern: Traits, fields: Sequence[Field]) -> Traits:
    """The pattern without what is usual in the suite's texts and documents; empty if those have nothing else.

    A bug that the suite misses needs something that the suite lacks. The rest is only one way to get there.
    """
    free = {field.name: field for field in fields if field.is_free}
    essence = anywhere(pattern).difference(*map(_usual_traits, free.values()))
    return essence if any(trait.field in free for trait in essence) else frozenset()
