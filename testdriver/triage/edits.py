"""The words and characters that must change to turn an expected text into the actual one."""

import unicodedata
from difflib import SequenceMatcher
from functools import cache, lru_cache
from itertools import groupby

from testdriver.core.text import is_invisible, show_value

# What was expected, and what stands in its place. Either may be empty.
Edit = tuple[str, str]

MISSING_TEXT, ADDED_TEXT, WORDING = "text is missing", "text was added", "the wording differs"
# Aligning is quadratic, so a longer stretch counts as one edit.
_MOST_ALIGNED = 200
_QUOTED_CHARACTERS = 40


@cache
def _run_of(character: str) -> str:
    """Neighbours of one run form a token. Scripts that are written wide have no spaces between words."""
    category = unicodedata.category(character)
    if category == "Nd":
        return "digits"
    return "word" if category[0] in "LM" and unicodedata.east_asian_width(character) != "W" else ""


def tokens(text: str) -> list[str]:
    return [token for run, group in groupby(text, _run_of) for token in (["".join(group)] if run else group)]


def shared_start(one: list[str], other: list[str]) -> int:
    differing = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _changed(old: list[str], new: list[str], most: int) -> list[Edit]:
    """The stretches in which two lists of pieces differ."""
    for _ in ("start", "end"):
        shared = shared_start(old, new)
        old, new = old[shared:][::-1], new[shared:][::-1]
    if not 1 < max(len(old), len(new)) <= most or not old or not new:
        return [("".join(old), "".join(new))] if old or new else []
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [("".join(old[a:b]), "".join(new[c:d])) for tag, a, b, c, d in steps if tag != "equal"]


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
    while whole and _run_of(one[whole - 1]):
        whole -= 1
    return shared, whole


def _middles(expected: str, actual: str) -> Edit:
    """Both texts without tokens that they share at either end. Many tests that differ alike have the same."""
    shared, start = _shared_tokens(expected, actual)
    _, end = _shared_tokens(expected[shared:][::-1], actual[shared:][::-1])
    return expected[start : len(expected) - end], actual[start : len(actual) - end]


@lru_cache(maxsize=4096)
def _edits_of_tokens(old: str, new: str) -> tuple[Edit, ...]:
    return tuple(dict.fromkeys(map(_as_padding, _changed(tokens(old), tokens(new), _MOST_ALIGNED))))


def edits_between(expected: str, actual: str) -> tuple[Edit, ...]:
    """Each edit once. A long document is aligned by lines first."""
    if len(expected) <= _MOST_ALIGNED or "\n" not in expected:
        return _edits_of_tokens(*_middles(expected, actual))
    stretches = _changed(expected.splitlines(keepends=True), actual.splitlines(keepends=True), 5 * _MOST_ALIGNED)
    return tuple(dict.fromkeys(edit for stretch in stretches for edit in _edits_of_tokens(*stretch)))


def is_reordered(expected: str, actual: str) -> bool:
    """Whether both have the same tokens."""
    has_same_characters = len(expected) == len(actual) and sorted(expected) == sorted(actual)
    return has_same_characters and sorted(tokens(expected)) == sorted(tokens(actual))


def quote(text: str) -> str:
    """A lone character that is easily mistaken goes by its code point and name."""
    if len(text) == 1 and (text == " " or is_invisible(text) or not (text.isascii() or text.isalnum())):
        return f"U+{ord(text):04X} {unicodedata.name(text, '')}".rstrip()
    return show_value(text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "…")


def describe(edit: Edit) -> str:
    old, new = edit
    if old and new:
        return f"{quote(old)} became {quote(new)}"
    return f"{quote(old)} is missing" if old else f"{quote(new)} was added"


def _only(text: str, categories: str) -> bool:
    return all(unicodedata.category(character)[0] in categories for character in text)


def nature(edit: Edit) -> str:
    """What sort of edit it is, whatever the language of the text."""
    old, new = edit
    if _only(old + new, "ZC"):
        return "spacing or invisible characters differ"
    if _only(old + new, "ZCP"):
        return "punctuation differs"
    if not old or not new:
        return MISSING_TEXT if old else ADDED_TEXT
    if unicodedata.normalize("NFKC", old) == unicodedata.normalize("NFKC", new):
        return "the Unicode normalization differs"
    if old.casefold() == new.casefold():
        return "letter case differs"
    if old.isdecimal() and new.isdecimal():
        same = list(map(unicodedata.decimal, old)) == list(map(unicodedata.decimal, new))
        return "digits are in another script" if same else "digits differ"
    return WORDING
