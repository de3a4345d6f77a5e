"""Takes a trait out of an input, and leaves the rest as it is as far as possible. No I/O."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from testdriver.core.results import MISSING
from testdriver.explore.fields import Field, Input, Kind, is_number
from testdriver.explore.neighbours import told_apart
from testdriver.explore.traits import (
    PIECES,
    WORDS,
    Sort,
    Trait,
    notes_of,
    notes_of_character,
    parts_of,
    signs_in,
    symbols_of,
)

_FILLERS = ("a", "0", "")
_VALUES_TRIED = 20


def _with_row_broken(text: str, row: str, filler: str) -> str:
    """The filler takes the place of the last sign of each such row of pieces."""
    pieces = PIECES.findall(text)
    symbols = symbols_of(pieces)
    # The two ends of the text have symbols too.
    pieces = ["", *pieces, ""]
    signs = [offset for offset, symbol in enumerate(row) if symbol not in "a\n"] or [row.index("\n")]
    start = symbols.find(row)
    while start >= 0:
        pieces[start + signs[-1]] = filler
        start = symbols.find(row, start + 1)
    return "".join(pieces)


def _with_signs_broken(text: str, row: str, filler: str) -> str:
    pieces = PIECES.findall(text)
    symbols = symbols_of(pieces)[1:]
    places = [place for place in range(len(pieces)) if signs_in(symbols[place])]
    for found in re.finditer(f"(?={re.escape(row)})", signs_in(symbols)):
        pieces[places[found.start() + len(row) - 1]] = filler
    return "".join(pieces)


def _other_texts(text: str, trait: Trait, amount: int) -> Iterator[str]:
    for filler in _FILLERS:
        if trait.sort is Sort.ROW:
            yield _with_row_broken(text, trait.detail, filler)
        elif trait.sort is Sort.SIGNS:
            yield _with_signs_broken(text, trait.detail, filler)
        elif trait.sort is Sort.WORD:
            yield WORDS.sub(lambda word: filler if word[0].lower() == trait.detail else word[0], text)  # noqa: B023
        elif trait.sort in (Sort.CHARACTER, Sort.CLASS):
            having = (own for own in set(text) if (trait.sort, trait.detail) in notes_of_character(own))
            yield text.translate(dict.fromkeys(map(ord, having), filler))
    yield WORDS.sub(lambda word: word[0][: amount - 1] if word[0].isdigit() else word[0], text)
    yield from (text.strip(), text[: amount - 1], "a", "")


def _other_numbers(value: Any) -> Iterator[Any]:
    whole = int(Decimal(str(value)))
    for number in (abs(whole), whole, 1, 0, -1):
        yield str(number) if isinstance(value, str) else number


def _has(value: Any, field: Field, trait: Trait, amount: int) -> bool:
    return notes_of(value, field).get((trait.sort, trait.detail), 0) >= amount


def _has_within(value: Any, field: Field, trait: Trait, amount: int) -> bool:
    parts = ((part, own) for _, part, own, _ in parts_of(value, field, ""))
    return any(_has(part, own, trait, amount) or _has_within(part, own, trait, amount) for part, own in parts)


def _replacements(value: Any, field: Field, trait: Trait, amount: int) -> Iterator[Any]:
    """Values to put in the place of one that has the trait, the nearest first."""
    if field.kind is Kind.OPTION:
        pass
    elif is_number(value) and (field.kind is Kind.NUMBER or not isinstance(value, str)):
        yield from _other_numbers(value)
    elif isinstance(value, str):
        yield from _other_texts(value, trait, amount)
    elif isinstance(value, list):
        yield from (told_apart(value), list({repr(item): item for item in value}.values()), value[: amount - 1])
    elif isinstance(value, dict):
        yield {key: item for key, item in value.items() if key != trait.detail}
        yield dict(list(value.items())[: amount - 1])
    # A document of the suite may hold the trait further down, where the same document would be put again without end.
    plain = (choice for choice in field.choices[:_VALUES_TRIED] if choice is not MISSING)
    yield from (choice for choice in plain if not _has_within(choice, field, trait, amount))
    if field.is_optional:
        yield MISSING


def _without(value: Any, field: Field, place: str, trait: Trait, amount: int) -> Any:
    if trait.place in ("", place) and _has(value, field, trait, amount):
        others = _replacements(value, field, trait, amount)
        value = next((other for other in others if not _has(other, field, trait, amount)), value)
    if not isinstance(value, list | dict):
        return value
    parts = {key: _without(part, own, at, trait, amount) for key, part, own, at in parts_of(value, field, place)}
    present = {key: part for key, part in parts.items() if part is not MISSING}
    return list(present.values()) if isinstance(value, list) else present


def without(given: Input, fields: Sequence[Field], trait: Trait, amount: int) -> Input:
    """The input with less than this amount of the trait. It is unchanged if no way to that is known."""
    field = next(field for field in fields if field.name == trait.field)
    return field.put(given, _without(field.get(given), field, "", trait, amount))
