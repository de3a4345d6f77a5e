"""What is notable about the characters of a text. Conditions, `explain` and `explore` share these terms."""

import re
import unicodedata
from enum import StrEnum
from functools import cache
from itertools import groupby


class CharacterClass(StrEnum):
    """Each value is the name that a condition uses, as in `text has a digit`."""

    CAPITAL = "a capital letter"
    DIGIT = "a digit"
    CONTROL = "a control character"
    FORMAT = "a format character"
    UNASSIGNED = "an unassigned code point"
    PRIVATE_USE = "a private-use character"
    SURROGATE = "a lone surrogate"
    MARK = "a combining mark"
    PUNCTUATION = "punctuation"
    SYMBOL = "a symbol"
    SPACE = "a space"
    WHITE_SPACE = "white space"
    NOT_ASCII = "a character outside ASCII"
    NOT_LATIN_1 = "a character above U+00FF"
    THREE_BYTES = "a character above U+07FF"
    ASTRAL = "a character above U+FFFF"
    RIGHT_TO_LEFT = "right-to-left text"


_ASCII_TOKEN = re.compile(r"[A-Za-z]+|[0-9]+|.", re.DOTALL)
_BY_CATEGORY = {
    "Lu": CharacterClass.CAPITAL,
    "Nd": CharacterClass.DIGIT,
    "Cc": CharacterClass.CONTROL,
    "Cf": CharacterClass.FORMAT,
    "Cn": CharacterClass.UNASSIGNED,
    "Co": CharacterClass.PRIVATE_USE,
    "Cs": CharacterClass.SURROGATE,
    "M": CharacterClass.MARK,
    "P": CharacterClass.PUNCTUATION,
    "S": CharacterClass.SYMBOL,
    "Z": CharacterClass.SPACE,
}


@cache
def classes_of(character: str) -> frozenset[CharacterClass]:
    category = unicodedata.category(character)
    applies = {
        CharacterClass.WHITE_SPACE: character.isspace(),
        CharacterClass.NOT_ASCII: character > "\x7f",
        CharacterClass.NOT_LATIN_1: character > "\xff",
        CharacterClass.THREE_BYTES: character > "\u07ff",
        CharacterClass.ASTRAL: character > "\uffff",
        CharacterClass.RIGHT_TO_LEFT: unicodedata.bidirectional(character) in ("R", "AL"),
    }
    own = _BY_CATEGORY.get(category) or _BY_CATEGORY.get(category[0])
    return frozenset(filter(None, [own, *(name for name, holds in applies.items() if holds)]))


@cache
def run_of(character: str) -> str:
    """The kind of run that a character can be part of: digits, a word, or none.

    Scripts that are written wide put no spaces between words, so each of their characters stands alone.
    """
    category = unicodedata.category(character)
    if category == "Nd":
        return "digits"
    return "word" if category[0] in "LM" and unicodedata.east_asian_width(character) != "W" else ""


def tokens_of(text: str) -> list[str]:
    """The words, numbers and single signs of a text."""
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    return [token for run, group in groupby(text, run_of) for token in (["".join(group)] if run else group)]
