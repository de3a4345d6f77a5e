"""Proposes inputs that differ a little from a shrunk one. Those on which its bug shows too tell what it does not need.

Shrinking leaves things that look notable and are not: `*a` has the word "a", and a sign at its very start. If `*qzx`
and ` *a` fail in the same way, the bug needs neither.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from testdriver.core.results import MISSING
from testdriver.core.smaller import sorts_of
from testdriver.explore.fields import Field, Kind, is_number
from testdriver.explore.traits import PIECES, WORDS, parts_of

_GAP_FILLERS = ("q", " ", "\n", ".")
_SPACES = " \t\n\u3000"
_OTHER_SPACES = "\x85\u2028\u00a0"
_SIGNS = "+;%"
_OUTSIDE_ASCII = "üñ«Žžжλ語ก€\u0308\u0323\u20d7שع𝒜🚀𠀀\u200b\u00ad\x02\x1b\u00a0\u2028"
_OTHER_TYPES: tuple[object, ...] = (7, "q", True, None, [], {})
_PLAIN = re.compile(r"(?<![A-Za-z0-9])[ab01]+(?![A-Za-z0-9])")
_AS_LETTERS = str.maketrans("0123456789", "cdefghijkl")
_LONGEST_PROBED = 40


def _peers(character: str) -> str:
    """Other characters of its kind, and then of a wider kind."""
    if character.isspace():
        return _SPACES if character.isascii() else _SPACES + _OTHER_SPACES
    if character.isascii() and character.isprintable():
        return _SIGNS
    own = set(sorts_of(character))
    nearest = sorted(_OUTSIDE_ASCII, key=lambda peer: len(own.symmetric_difference(sorts_of(peer))))
    return "".join(nearest[:4]) + "語😀"


def _other_words(word: str) -> Iterator[str]:
    """Also of the same length and with the next digit or letter, as a date or an escape needs."""
    yield from (word + "7", "7", "q") if word.isdigit() else ("qzx", "Q", "7", word + "q")
    for step in (1, -1):
        if (last := chr(ord(word[-1]) + step)).isalnum():
            yield word[:-1] + last


def _near_texts(text: str) -> Iterator[str]:
    yield from (f"q{text}q", f"q {text} q", f"q\n{text}\nq", f"{text}{text}")
    yield from (filler * len(text) for filler in "7.")
    for word in dict.fromkeys(WORDS.findall(text)):
        for other in _other_words(word):
            yield WORDS.sub(lambda found: other if found[0] == word else found[0], text)  # noqa: B023
    for character in dict.fromkeys(text):
        if not (character.isascii() and character.isalnum()):
            others = [*_peers(character), f" {character}", f"{character} "]
            yield from (text.replace(character, other) for other in others)
    pieces = PIECES.findall(text)
    gaps = range(len(pieces) + 1) if len(pieces) <= _LONGEST_PROBED else (0, len(pieces))
    for gap in gaps:
        yield from ("".join([*pieces[:gap], filler, *pieces[gap:]]) for filler in _GAP_FILLERS)


def _near_numbers(value: Any) -> Iterator[Any]:
    number = Decimal(str(value))
    step = -1 if number.is_signed() else 1
    for near in (number + step, number + 2 * step, number + 3 * step, number.copy_negate() or number - 1):
        yield f"{near:f}" if isinstance(value, str) else type(value)(near)


def told_apart(items: list[Any]) -> list[Any]:
    """A list of the same length, in which no text or integer is repeated.

    A text gets more letters. Digits might be the trigger of another bug, and taking those out would undo this.
    """
    seen: set[str | int] = set()
    distinct = []
    for item in items:
        if type(item) in (str, int):
            while item in seen:
                item = item + str(len(seen)).translate(_AS_LETTERS) if isinstance(item, str) else item + len(seen)
            seen.add(item)
        distinct.append(item)
    return distinct


def _near_containers(value: Any, field: Field) -> Iterator[Any]:
    if isinstance(value, list):
        yield [*value, field.items.values[0]]
        yield told_apart(value)
        for item in {repr(item): item for item in value if value.count(item) > 1}.values():
            # Their being equal may be what matters.
            yield from ([near if own == item else own for own in value] for near in near_values(item, field.items))
    elif not field.members:
        yield value | {"q": field.items.values[0]}
        for key in value:
            yield {"q" if own == key else own: item for own, item in value.items()}
    for key, part, own_field, _ in list(parts_of(value, field, ""))[:_LONGEST_PROBED]:
        for near in near_values(part, own_field):
            changed = value.copy()
            changed[key] = near
            yield changed


def _with_fillers(value: Any, filler: str) -> Any:
    if isinstance(value, list):
        return [_with_fillers(item, filler) for item in value]
    if isinstance(value, dict):
        return {key: _with_fillers(item, filler) for key, item in value.items()}
    return _PLAIN.sub(lambda word: filler * len(word[0]), value) if isinstance(value, str) else value


def reworded(value: Any, field: Field) -> list[Any]:
    """The value with each plain letter and digit, which shrinking leaves where any would do, of another class."""
    others = (_with_fillers(value, filler) for filler in "qQ7語") if field.is_free else ()
    return [other for other in others if other != value]


def near_values(value: Any, field: Field) -> Iterator[Any]:
    if field.kind in (Kind.OPTION, Kind.LABEL) or value is MISSING:
        return
    if is_number(value) and (field.kind is Kind.NUMBER or not isinstance(value, str)):
        yield from _near_numbers(value)
    elif isinstance(value, str):
        yield from _near_texts(value)
    elif isinstance(value, list | dict):
        yield from _near_containers(value, field)
    elif isinstance(value, bool):
        yield not value
    if field.has_mixed_types:
        yield from _OTHER_TYPES
