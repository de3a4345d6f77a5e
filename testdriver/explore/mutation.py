"""The moves by which a value becomes a new one. Each takes the value, its field and the source of chance."""

import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, TypeVar

from testdriver.core.characters import tokens_of
from testdriver.core.results import MISSING
from testdriver.explore import edges, structure_moves
from testdriver.explore.byte_spellings import is_bytes
from testdriver.explore.chance import Chance
from testdriver.explore.fields import Field, Kind, is_number, with_value

T = TypeVar("T")
Move = Callable[[Any, Field, Chance], Any]

# Moves build on each other, and would else make ever larger values.
_LONGEST: dict[type, int] = {str: 10_000, list: 1100}
_ODD = list(dict.fromkeys([*edges.SPACES, *edges.CHARACTERS]))
_MOST_CHANGED = 12
_DIGITS = re.compile(r"[0-9]{1,20}")
_WHOLE_NUMBER = re.compile(r"-?[0-9]+")


def another(value: Any, field: Field, chance: Chance) -> Any:
    return chance.pick(field.choices)


def _as_number_of(field: Field, like: Any, number: int | str) -> Any:
    """The number in the form that the field has: as text, as a float or as an integer."""
    if not abs(float(number)) <= field.largest:
        number = int(math.copysign(abs(int(Decimal(number))) % int(field.largest), float(number)))
    if isinstance(like, str):
        return str(number)
    if isinstance(number, int):
        return number
    return float(number) if field.has_fractions else int(Decimal(number))


def _edge_number(value: Any, field: Field, chance: Chance) -> Any:
    draw = chance.random()
    if draw < 0.04:
        return _as_number_of(field, value, "-0")
    return _as_number_of(field, value, chance.pick(edges.SMALL_INTEGERS if draw < 0.45 else edges.INTEGERS))


def _any_number(value: Any, field: Field, chance: Chance) -> Any:
    size = chance.below(10 ** chance.pick((1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 10, 14)))
    return _as_number_of(field, value, -size if chance.random() < 0.25 else size)


def _fraction(value: Any, field: Field, chance: Chance) -> Any:
    if chance.random() < 0.5:
        return _as_number_of(field, value, chance.pick(edges.FRACTIONS))
    digits = str(chance.getrandbits(40))[1 : 1 + chance.pick((0, 0, 1, 1, 2, 3, 8))] + chance.pick("55509137")
    return _as_number_of(field, value, f"{chance.pick(('', '', '-'))}{chance.below(10 ** chance.below(5))}.{digits}")


def _near_number(value: Any, field: Field, chance: Chance) -> Any:
    number = Decimal(str(value))
    if abs(number) > 10**25:
        return _edge_number(value, field, chance)
    near = chance.pick((number + 1, number - 1, number.copy_negate(), number * 2, number * 10, number * 1000))
    text = f"{near:f}"
    return _as_number_of(field, value, text if "." in text or text == "-0" else int(near))


def _insert(text: str, piece: str, chance: Chance) -> str:
    draw = chance.random()
    place = 0 if draw < 0.15 else len(text) if draw < 0.3 else chance.below(len(text) + 1)
    return text[:place] + piece + text[place:]


def _edge_text(text: str, field: Field, chance: Chance) -> str:
    piece = chance.pick(chance.pick((("",), edges.SPACES, edges.CHARACTERS, edges.CHARACTERS, edges.WORDS)))
    return piece * chance.length() if chance.random() < 0.15 else piece


def _odd_character(text: str, field: Field, chance: Chance) -> str:
    return _insert(text, chance.pick(edges.CHARACTERS) * chance.pick((1, 1, 1, 1, 2, 3)), chance)


def _odd_characters(text: str, field: Field, chance: Chance) -> str:
    """Many at once, since few inputs carry a text to where it matters. Shrinking finds the one."""
    start = chance.below(len(_ODD))
    return _insert(text, "".join((_ODD * 2)[start : start + chance.pick((8, 32))]), chance)


def _space(text: str, field: Field, chance: Chance) -> str:
    space = chance.pick(edges.SPACES)
    return chance.pick((space + text, text + space, text.replace(" ", space), _insert(text, space, chance)))


def _reshape(text: str, field: Field, chance: Chance) -> str:
    if chance.random() < 0.5:
        return chance.pick((text.upper(), text.lower(), text.title(), text[::-1], text * 2, text.strip()))
    length = chance.length()
    return ((text or "a") * (length // max(len(text), 1) + 1))[:length]


def _splice(text: str, field: Field, chance: Chance) -> str:
    """Puts a stretch of another of the suite's texts in the place of a stretch of this one."""
    tokens, donor = tokens_of(text), chance.pick(field.texts or [["a"]])
    draw = chance.random()
    if draw < 0.15:
        return text + "".join(donor)
    if draw < 0.35:
        return "".join(tokens[: chance.below(len(tokens) + 1)] + donor[chance.below(len(donor)) :])
    (start, end), (first, last) = chance.stretch(len(tokens), 3), chance.stretch(len(donor), 6)
    return "".join(tokens[:start] + donor[first:last] + tokens[chance.pick((start, end)) :])


def _swap_token(text: str, field: Field, chance: Chance) -> str:
    """A number gives way to a number, and a word to a word, so that a document often stays well-formed."""
    tokens = tokens_of(text) or [""]
    place = chance.below(len(tokens))
    old = tokens[place]
    if old.isdigit():
        numbers: Sequence[Sequence[object]] = (edges.SMALL_INTEGERS, edges.INTEGERS, edges.FRACTIONS)
        tokens[place] = str(chance.pick(chance.pick(numbers)))
    elif old.isalpha() and chance.random() < 0.2:
        tokens[place] = chance.pick((*edges.WORDS, old.upper(), old.title()))
    else:
        drawn = [chance.pick(field.vocabulary) for _ in range(4)]
        tokens[place] = next((token for token in drawn if token.isalpha() == old.isalpha()), drawn[0])
    return "".join(tokens)


def _swap_number(text: str, field: Field, chance: Chance) -> str:
    """An index, a count or a width within the text, of either sign."""
    if not (numbers := list(_WHOLE_NUMBER.finditer(text))):
        return _swap_token(text, field, chance)
    start, end = chance.pick(numbers).span()
    return f"{text[:start]}{chance.pick((1, -1)) * chance.pick(edges.SMALL_INTEGERS)}{text[end:]}"


def _change_digits(text: str, field: Field, chance: Chance) -> str:
    """A number keeps its width, as the parts of a date or an escape must."""
    if not (numbers := list(_DIGITS.finditer(text))):
        return _swap_token(text, field, chance)
    start, end = chance.pick(numbers).span()
    new = chance.pick((0, 1, -1, int(text[start:end]) + 1, chance.pick(edges.SMALL_INTEGERS), chance.getrandbits(20)))
    return f"{text[:start]}{new % 10 ** (end - start):0{end - start}}{text[end:]}"


def _rearranged(parts: list[T], chance: Chance) -> list[T]:
    """With a stretch left out, repeated, moved, or alone."""
    start, end = chance.stretch(len(parts), chance.pick((1, 1, 3, 8)))
    before, stretch, after = parts[:start], parts[start:end], parts[end:]
    draw = chance.random()
    if draw < 0.35:
        return before + after
    if draw < 0.65:
        return before + stretch * (2 if draw < 0.57 else chance.length()) + after
    return stretch if draw < 0.75 else before + after + stretch if draw < 0.9 else before + stretch


def _rearrange_text(text: str, field: Field, chance: Chance) -> str:
    draw = chance.random()
    parts = text.splitlines(keepends=True) if draw < 0.2 else list(text) if draw < 0.4 else tokens_of(text)
    return "".join(_rearranged(parts, chance))


def _change_byte(data: str, field: Field, chance: Chance) -> str:
    """The first bytes mostly say what follows, so they get more turns."""
    place = chance.below(min(len(data), chance.pick((2, 8, len(data)))))
    old = ord(data[place]) if data else 0
    new = chance.pick((old + 1, old - 1, old ^ (1 << chance.below(8)), chance.below(256))) % 256
    return data[:place] + chr(new) + data[place + (chance.random() < 0.8) :]


def _edge_bytes(data: str, field: Field, chance: Chance) -> str:
    """They mostly take the place of as many others, so that a length before them stays right."""
    new, place = chance.pick(edges.BYTES), chance.below(len(data) + 1)
    return data[:place] + new + data[place + (len(new) if chance.random() < 0.8 else 0) :]


def _splice_bytes(data: str, field: Field, chance: Chance) -> str:
    """Another of the suite's values goes in, or takes the place of some bytes, as an item of a list would."""
    start, end = chance.stretch(len(data) + 1, 4)
    return data[:start] + str(chance.pick(field.values)) + data[chance.pick((start, end, len(data))) :]


def _rearrange_bytes(data: str, field: Field, chance: Chance) -> str:
    return "".join(_rearranged(list(data), chance))


def _new_item(field: Field, chance: Chance) -> Any:
    item = chance.pick(field.items.values)
    return mutated(item, field.items, chance) if chance.random() < 0.4 else item


def _change_item(items: list[Any], field: Field, chance: Chance) -> list[Any]:
    if not items:
        return [_new_item(field, chance)]
    place = chance.pick((0, len(items) - 1, chance.below(len(items)), chance.below(len(items))))
    return [*items[:place], mutated(items[place], field.items, chance), *items[place + 1 :]]


def _add_item(items: list[Any], field: Field, chance: Chance) -> list[Any]:
    place = chance.below(len(items) + 1)
    new = chance.pick(items) if items and chance.random() < 0.3 else _new_item(field, chance)
    return [*items[:place], new, *items[place:]]


def _rearrange_list(items: list[Any], field: Field, chance: Chance) -> list[Any]:
    draw = chance.random()
    if draw < 0.3:
        return [] if draw < 0.1 else items[::-1] if draw < 0.2 else chance.sample(items, len(items))
    return _rearranged(items, chance)


def _new_list(items: list[Any], field: Field, chance: Chance) -> list[Any]:
    pool = field.items.values
    # Long lists of lists would multiply.
    length = chance.below(7) if field.items.kind is Kind.STRUCTURE and chance.random() < 0.9 else chance.length()
    return [_new_item(field, chance) if place < 6 else chance.pick(pool) for place in range(length)]


def _change_member(members: dict[str, Any], field: Field, chance: Chance) -> dict[str, Any]:
    if field.members:
        key = chance.pick(field.keys)
        return with_value(members, (key,), mutated(members.get(key, MISSING), field.members[key], chance))
    draw = chance.random()
    if not members or draw < 0.3:
        key = chance.pick(field.keys or ["a"]) if draw < 0.22 else _edge_text("", field, chance)
        if field.lexicon and draw < 0.05:
            key = field.lexicon.draw(chance)
        return members | {key: _new_item(field, chance)}
    key = chance.pick(list(members))
    if draw < 0.45:
        return with_value(members, (key,), MISSING)
    if draw < 0.52:
        # In a rule or a schema the key is the operator, which so gets the operands of another.
        other = chance.pick(field.keys or ["a"])
        return {other if own == key else own: item for own, item in members.items()}
    is_mixed = len({type(item) for item in field.items.values[:50]}) > 1
    new = chance.pick(edges.SCALARS) if is_mixed and draw < 0.62 else mutated(members[key], field.items, chance)
    return members | {key: new}


def _change_all(document: Any, field: Field, chance: Chance) -> Any:
    """Changes every text, number or innermost list, since another field may look at only one of them."""
    kinds = chance.pick(((str,), (int, float), (list,)))
    same = chance.pick(edges.SCALARS + edges.WORDS) if field.has_any_shape and chance.random() < 0.25 else MISSING

    def changed(part: Any, own: Field) -> Any:
        if isinstance(part, dict) and not is_bytes(part):
            return {key: changed(item, own.members.get(key, own.items)) for key, item in part.items()}
        if not isinstance(part, list):
            return part if type(part) not in kinds else mutated(part, own, chance) if same is MISSING else same
        items = [changed(item, own.items) for item in part[:_MOST_CHANGED]]
        if list in kinds and items == part:
            return (items * chance.pick(edges.LENGTHS[:15]))[: _LONGEST[list]]
        return items + part[_MOST_CHANGED:]

    return changed(document, field)


_NUMBER_MOVES: Sequence[Move] = (another, _edge_number, _edge_number, _any_number, _fraction, _near_number)
_BYTE_MOVES: Sequence[Move] = (_change_byte, _change_byte, _edge_bytes, _splice_bytes, _rearrange_bytes)
_MOVES: dict[type, Sequence[Move]] = {
    int: _NUMBER_MOVES,
    float: _NUMBER_MOVES,
    str: (
        another,
        _edge_text,
        _odd_character,
        _odd_character,
        _odd_characters,
        _space,
        _reshape,
        _splice,
        _splice,
        _swap_token,
        _swap_token,
        _swap_number,
        _change_digits,
        structure_moves.change_name,
        structure_moves.add_items,
        _rearrange_text,
        _rearrange_text,
        structure_moves.wrap,
        structure_moves.change_construct,
        structure_moves.change_construct,
        structure_moves.change_construct,
        structure_moves.cross_over,
        structure_moves.cross_over,
        structure_moves.change_lines,
        structure_moves.change_lines,
        structure_moves.few_lines,
        structure_moves.use_source,
        structure_moves.use_source,
        structure_moves.change_sign,
        structure_moves.change_sign,
    ),
    list: (
        another,
        _change_item,
        _change_item,
        _change_item,
        _add_item,
        _add_item,
        _rearrange_list,
        _new_list,
        _change_all,
    ),
    dict: (another, _change_member, _change_member, _change_member, _change_all),
}
_MINIATURE_MOVES: Sequence[Move] = (
    *_MOVES[str],
    *[structure_moves.join] * 10,
    *[structure_moves.nest] * 5,
    structure_moves.change_name,
    structure_moves.add_items,
    _change_digits,
)


def moves_for(value: Any, field: Field) -> Sequence[Move]:
    if field.kind is Kind.OPTION or is_bytes(value):
        return (another,)
    if field.spelling and isinstance(value, str):
        return _BYTE_MOVES
    if field.kind is Kind.NUMBER and is_number(value):
        return _NUMBER_MOVES
    if field.holds_miniatures and isinstance(value, str):
        return _MINIATURE_MOVES
    return _MOVES.get(type(value), (another,))


def moved(move: Move, value: Any, field: Field, chance: Chance) -> Any:
    new = move(value, field, chance)
    longest = _LONGEST.get(type(new))
    return new[:longest] if longest and move is not another else new


def mutated(value: Any, field: Field, chance: Chance) -> Any:
    return moved(chance.pick(moves_for(value, field)), value, field, chance)
