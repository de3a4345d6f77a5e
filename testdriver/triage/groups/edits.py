"""The words and characters that must change to turn an expected text into the actual one."""

import unicodedata
from enum import Enum, auto
from functools import lru_cache

from testdriver.core.alignment import align, shared_start
from testdriver.core.characters import run_of, tokens_of

# What was expected, and what stands in its place. Either may be empty.
Edit = tuple[str, str]


class Nature(Enum):
    """What sort of edit it is, whatever the language of the text. Several are named in this order."""

    DIGIT_SCRIPT = auto()
    DIGITS = auto()
    CASE = auto()
    PUNCTUATION = auto()
    SPACING = auto()
    MISSING = auto()
    ADDED = auto()
    NORMALIZATION = auto()
    WORDING = auto()


# Aligning is quadratic, so a longer stretch counts as one edit.
_MOST_ALIGNED = 200


def _changed(old: list[str], new: list[str], most: int) -> list[Edit]:
    """The stretches in which two lists of pieces differ."""
    for _ in ("start", "end"):
        shared = shared_start(old, new)
        old, new = old[shared:][::-1], new[shared:][::-1]
    if not 1 < max(len(old), len(new)) <= most or not old or not new:
        return [("".join(old), "".join(new))] if old or new else []
    return [("".join(old[each.old]), "".join(new[each.new])) for each in align(old, new) if each.is_changed]


def _as_padding(edit: Edit) -> Edit:
    """`02` for `2` and `05` for `5` are one edit: a zero."""
    old, new = edit
    if not (old.isdecimal() and new.isdecimal() and old.lstrip("0") == new.lstrip("0")):
        return edit
    return "0" * (len(old) - len(new)), "0" * (len(new) - len(old))


def _shared_tokens(one: str, other: str) -> tuple[int, int]:
    """How many characters both texts start with, and how many of those are sure to be whole tokens."""
    shared = 0
    for character, counterpart in zip(one, other, strict=False):
        if character != counterpart:
            break
        shared += 1
    whole = shared
    while whole and run_of(one[whole - 1]):
        whole -= 1
    return shared, whole


def _middles(expected: str, actual: str) -> Edit:
    """Both texts without tokens that they share at either end. Many tests that differ alike have the same."""
    shared, start = _shared_tokens(expected, actual)
    _, end = _shared_tokens(expected[shared:][::-1], actual[shared:][::-1])
    return expected[start : len(expected) - end], actual[start : len(actual) - end]


@lru_cache(maxsize=4096)
def _edits_of_tokens(old: str, new: str) -> tuple[Edit, ...]:
    return tuple(dict.fromkeys(map(_as_padding, _changed(tokens_of(old), tokens_of(new), _MOST_ALIGNED))))


def edits_between(expected: str, actual: str) -> tuple[Edit, ...]:
    """Each edit once. A long document is aligned by lines first."""
    if len(expected) <= _MOST_ALIGNED or "\n" not in expected:
        return _edits_of_tokens(*_middles(expected, actual))
    stretches = _changed(expected.splitlines(keepends=True), actual.splitlines(keepends=True), 5 * _MOST_ALIGNED)
    return tuple(dict.fromkeys(edit for stretch in stretches for edit in _edits_of_tokens(*stretch)))


def is_reordered(expected: str, actual: str) -> bool:
    """Whether both have the same tokens."""
    has_same_characters = len(expected) == len(actual) and sorted(expected) == sorted(actual)
    return has_same_characters and sorted(tokens_of(expected)) == sorted(tokens_of(actual))


def _only(text: str, categories: str) -> bool:
    return all(unicodedata.category(character)[0] in categories for character in text)


def nature(edit: Edit) -> Nature:
    old, new = edit
    if _only(old + new, "ZC"):
        return Nature.SPACING
    if _only(old + new, "ZCP"):
        return Nature.PUNCTUATION
    if not old or not new:
        return Nature.MISSING if old else Nature.ADDED
    if unicodedata.normalize("NFKC", old) == unicodedata.normalize("NFKC", new):
        return Nature.NORMALIZATION
    if old.casefold() == new.casefold():
        return Nature.CASE
    if old.isdecimal() and new.isdecimal():
        same = list(map(unicodedata.decimal, old)) == list(map(unicodedata.decimal, new))
        return Nature.DIGIT_SCRIPT if same else Nature.DIGITS
    return Nature.WORDING
