"""Proposes values that are smaller than a JSON value, the boldest first. `shrink_input` tries them."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import combinations, pairwise, permutations
from typing import Any, TypeVar

from testdriver.core.characters import CharacterClass, classes_of, tokens_of

Parts = TypeVar("Parts", str, list[Any])

NUMBER_TEXT = re.compile(r"-?[0-9]{1,400}(\.[0-9]{1,400})?")
# Up to this many parts, every stretch and every pair of them is left out in turn.
_FEW_PARTS = 14
_FEW_CHARACTERS = 5
_NOT_PLAIN = re.compile(r"[^ab]")
_LONGEST_ESCAPE = 6
_BITS_OF_SMALL = 20
_SMALL_INTEGERS = (0, 1, -1, 2, -2, 3, -3, 4, 5, 6, 7, 8, 9)
# The plainest character of each class. Format characters count as controls.
PLAINEST = {
    CharacterClass.CAPITAL: "A",
    CharacterClass.DIGIT: "0",
    CharacterClass.WHITE_SPACE: " ",
    CharacterClass.CONTROL: "\x01",
    CharacterClass.NOT_ASCII: "é",
    CharacterClass.NOT_LATIN_1: "ā",
    CharacterClass.THREE_BYTES: "中",
    CharacterClass.MARK: "\u0301",
    CharacterClass.RIGHT_TO_LEFT: "א",
    CharacterClass.ASTRAL: "😀",
}
_PLAIN_ORDER = "".join(dict.fromkeys(["a", "b", "0", "1", *PLAINEST.values(), "."]))


def sorts_of(character: str) -> list[CharacterClass]:
    """The keys of PLAINEST that describe the character. A tab or a newline is only white space."""
    classes = {CharacterClass.CONTROL if own is CharacterClass.FORMAT else own for own in classes_of(character)}
    if character.isspace():
        classes.discard(CharacterClass.CONTROL)
    return [own for own in PLAINEST if own in classes]


def _plainer(character: str) -> list[str]:
    fitting = {"a", *(PLAINEST[sort] for sort in sorts_of(character))}
    fitting.add("1" if character.isdigit() else "b" if character.isalpha() else "." if character.isascii() else "a")
    return [plain for plain in _PLAIN_ORDER.partition(character)[0] if plain in fitting]


def _shorter(parts: Parts) -> Iterator[Parts]:
    count = size = len(parts)
    while size:
        for start in range(0, count, size):
            yield parts[:start] + parts[start + size :]
        size //= 2


def _with_gaps(parts: list[Any]) -> Iterator[list[Any]]:
    """Without a stretch that halving misses, without two parts that need each other, or without both ends."""
    for width in range(2, len(parts) if len(parts) <= _FEW_PARTS else 5):
        for start in range(len(parts) - width + 1):
            yield parts[:start] + parts[start + width :]
    if len(parts) <= _FEW_PARTS:
        for first, second in combinations(range(len(parts)), 2):
            yield parts[:first] + parts[first + 1 : second] + parts[second + 1 :]
    yield from (parts[width:-width] for width in range(1, min(len(parts) // 2, _FEW_PARTS)))
    if len(parts) <= _FEW_PARTS:
        for start, end in combinations(range(1, len(parts)), 2):
            yield parts[start:end]


def smaller_texts(text: str) -> Iterator[str]:
    yield from map("".join, _shorter(text.splitlines(keepends=True)))
    if len(text) > _FEW_PARTS:
        yield "a" * len(text)
    tokens = tokens_of(text)
    yield from map("".join, _shorter(tokens))
    # A name changes everywhere at once, since its uses belong together.
    for word in dict.fromkeys(token for token in tokens if len(token) > 1):
        for plain in "01" if word.isdigit() else "ab":
            yield "".join(plain if token == word else token for token in tokens)
    if text.isascii() and text != text.lower():
        # Keywords are often the same in any case, and no single letter leads from one spelling to another.
        yield text.lower()
    yield from _shorter(text)
    yield from map("".join, _with_gaps(tokens))
    for character in dict.fromkeys(text):
        yield from (text.replace(character, plain) for plain in _plainer(character))
    for place, character in enumerate(text):
        yield from (text[:place] + plain + text[place + 1 :] for plain in _plainer(character))
    if len(text) > _FEW_PARTS:
        # A character may matter only for the room that it takes in bytes or as an escape.
        for character in dict.fromkeys(_NOT_PLAIN.findall(text)):
            yield text.replace(character, "a" * _LONGEST_ESCAPE)
    if len(tokens) <= _FEW_PARTS:
        for start, end in combinations(range(len(tokens) + 1), 2):
            if sum(map(len, tokens[start:end])) > 1:
                yield from ("".join([*tokens[:start], plain, *tokens[end:]]) for plain in "a0")
    if len(text) <= _FEW_CHARACTERS:
        yield from _in_plain_order(text)


def _rank(text: str) -> list[tuple[int, str]]:
    return [(_PLAIN_ORDER.find(character) % (len(_PLAIN_ORDER) + 1), character) for character in text]


def _in_plain_order(text: str) -> Iterator[str]:
    """Of `é a`, `a é` and `a.é`, every search should end at the same, so that the finding keeps its label."""
    spaced = (text[:place] + " " + text[place + 1 :] for place in range(len(text)))
    others = {*spaced, *map("".join, permutations(text))}
    yield from sorted((other for other in others if _rank(other) < _rank(text)), key=_rank)
    # A character may stand for a word and its end, as a letter with an accent does for some programs.
    yield from (text.replace(own, "a ") for own in dict.fromkeys(text) if not own.isascii() and own not in _PLAIN_ORDER)


def _smaller_integers(number: int) -> Iterator[int]:
    size, sign = abs(number), -1 if number < 0 else 1
    yield from (small for small in _SMALL_INTEGERS if (abs(small), small < 0) < (size, number < 0))
    if number < 0:
        yield size
    digits = str(size)
    for kept in range(1, len(digits)):
        yield from (sign * 10**kept, sign * int(digits[-kept:]))
    bits = size.bit_length()
    if bits > _BITS_OF_SMALL:
        # A large number often matters for lying just past a power of two.
        yield from (sign * past for b in (bits - 2, bits - 1) for past in range(2**b, 2**b + 8) if past < size)
    yield from (sign * (size - (size >> halvings)) for halvings in range(1, bits))
    if size > 2:
        yield number - 2 * sign


def _smaller_number_texts(text: str) -> Iterator[str]:
    """On the digits as they are written, so that 2.675 can become 0.675 exactly."""
    whole, point, fraction = text.partition(".")
    sign = "-" if text.startswith("-") else ""
    if fraction:
        yield from ("0", "1", sign + "0", whole)
    if sign:
        yield text[1:]
    for integer in _smaller_integers(int(whole)):
        yield f"{'' if integer else sign * bool(point)}{integer}{point}{fraction}"
    yield from (f"{whole}.{digits}" for digits in _shorter(fraction) if digits)
    for place, digit in enumerate(fraction):
        yield from (f"{whole}.{fraction[:place]}{lower}{fraction[place + 1 :]}" for lower in "0125" if lower < digit)
    if whole != (plain := sign + str(abs(int(whole)))):
        yield plain + point + fraction


def smaller_numbers(number: Any) -> Iterator[Any]:
    """For an integer, a float or a NUMBER_TEXT. Each keeps its type."""
    if isinstance(number, str):
        yield from _smaller_number_texts(number)
    elif isinstance(number, int):
        yield from _smaller_integers(number)
    else:
        yield from map(float, _smaller_number_texts(f"{Decimal(repr(number)):f}".removesuffix(".0")))


def smaller_lists(items: list[Any], smaller_item: Callable[[Any], Iterator[Any]]) -> Iterator[list[Any]]:
    yield from _shorter(items)
    yield from _with_gaps(items)
    for place, (one, following) in enumerate(pairwise(items)):
        if isinstance(one, list) and isinstance(following, list):
            yield [*items[:place], one + following, *items[place + 2 :]]
    # Equal items change together, in case their being equal is what matters.
    texts = list(map(repr, items))
    for text, item in dict(zip(texts, items, strict=True)).items():
        if texts.count(text) > 1:
            for new in smaller_item(item):
                yield [new if own == text else old for own, old in zip(texts, items, strict=True)]
    for place, item in enumerate(items):
        yield from ([*items[:place], new, *items[place + 1 :]] for new in smaller_item(item))


def smaller(value: Any) -> Iterator[Any]:
    """For any JSON value. Each proposal has the same type."""
    if isinstance(value, bool):
        if value:
            yield False
    elif isinstance(value, int | float):
        yield from smaller_numbers(value)
    elif isinstance(value, str):
        yield from smaller_texts(value)
    elif isinstance(value, list):
        yield from smaller_lists(value, smaller)
    elif isinstance(value, dict):
        yield from map(dict, _shorter(list(value.items())))
        for key, item in value.items():
            yield from (value | {key: new} for new in smaller(item))


def smaller_documents(value: Any) -> Iterator[Any]:
    """For JSON that may have any shape. A part may become 0 or one of its own parts, and an object a list."""
    if type(value) is not int:
        yield 0
    if isinstance(value, list):
        yield from (item for item in value if isinstance(item, list | dict))
        yield from smaller_lists(value, smaller_documents)
    elif isinstance(value, dict):
        yield from (item for item in value.values() if isinstance(item, list | dict))
        yield from map(dict, _shorter(list(value.items())))
        yield list(value.values())
        for key, item in value.items():
            yield from (value | {key: new} for new in smaller_documents(item))
        for key in value:
            for plain in (name for name in "ab" if name not in value and (len(key), key) > (1, name)):
                yield {plain if own == key else own: item for own, item in value.items()}
    else:
        yield from smaller(value)
