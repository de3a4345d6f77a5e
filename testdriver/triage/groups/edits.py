"""The words and characters that must change to turn an expected text into the actual one."""

import unicodedata
from enum import IntEnum, auto
from functools import lru_cache

from testdriver.core.alignment import align, shared_ends
from testdriver.core.characters import run_of, tokens_of

# What was expected, and what stands in its place. Either may be empty.
Edit = tuple[str, str]


class Nature(IntEnum):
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
_MOST_ALIGNED, _MOST_CHARACTERS = 200, 20_000


def _changed(old: list[str], new: list[str], most: int) -> list[Edit]:
    """The stretches in which two lists of pieces differ."""
    start, end = shared_ends(old, new)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if not 1 < max(len(old), len(new)) <= most or not old or not new:
        return [("".join(old), "".join(new))] if old or new else []
    return [("".join(old[each.old]), "".join(new[each.new])) for each in align(old, new) if each.is_changed]


def _as_padding(edit: Edit) -> Edit:
    """`02` for `2` and `05` for `5` are one edit: a zero."""
    old, new = edit
    if not (old.isdecimal() and new.isdecimal() and old.lstrip("0") == new.lstrip("0")):
        return edit
    return "0" * (len(old) - len(new)), "0" * (len(new) - len(old))


def _middles(expected: str, actual: str) -> Edit:
    """Both texts without tokens that they share at either end. Many tests that differ alike have the same."""
    start, end = shared_ends(expected, actual)
    while start and run_of(expected[start - 1]):
        start -= 1
    while end and run_of(expected[-end]):
        end -= 1
    return expected[start : len(expected) - end], actual[start : len(actual) - end]


def _is_reordered(old: str, new: str) -> bool:
    """Whether both have the same tokens. Counting a few characters spares sorting those of a long text."""
    if len(old) != len(new) or any(old.count(character) != new.count(character) for character in set(old[:100])):
        return False
    return sorted(tokens_of(old)) == sorted(tokens_of(new))


@lru_cache(maxsize=4096)
def _change_of_tokens(old: str, new: str) -> tuple[tuple[Edit, ...], bool]:
    if max(len(old), len(new)) > _MOST_CHARACTERS:
        return ((old, new),), _is_reordered(old, new)
    old_tokens, new_tokens = tokens_of(old), tokens_of(new)
    if len(old_tokens) == 1 == len(new_tokens) and old != new:
        return (_as_padding((old, new)),), False
    edits = tuple(dict.fromkeys(map(_as_padding, _changed(old_tokens, new_tokens, _MOST_ALIGNED))))
    return edits, _is_reordered(old, new)


def text_change(expected: str, actual: str) -> tuple[tuple[Edit, ...], bool]:
    """Each edit once, and whether both texts have the same tokens. A long document is aligned by lines first."""
    if len(expected) <= _MOST_ALIGNED or "\n" not in expected:
        return _change_of_tokens(*_middles(expected, actual))
    stretches = _changed(expected.splitlines(keepends=True), actual.splitlines(keepends=True), 5 * _MOST_ALIGNED)
    edits = tuple(dict.fromkeys(edit for stretch in stretches for edit in _change_of_tokens(*_middles(*stretch))[0]))
    return edits, _is_reordered(expected, actual)


def edits_between(expected: str, actual: str) -> tuple[Edit, ...]:
    return text_change(expected, actual)[0]


def _only(text: str, categories: str) -> bool:
    return all(unicodedata.category(character)[0] in categories for character in text)


def nature(edit: Edit) -> Nature:
    old, new = edit
    both = old + new
    if not both[:1].isalnum() and _only(both, "ZCP"):
        return Nature.SPACING if _only(both, "ZC") else Nature.PUNCTUATION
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
