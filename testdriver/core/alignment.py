"""Finds the stretches in which two texts or lists differ. RapidFuzz aligns them."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

# Aligning costs the length times the number of edits. Past this many, all between the first and last is one change.
_MOST_EDITS = 2000


class Stretch(NamedTuple):
    """The same part of two sequences."""

    old: slice
    new: slice
    is_changed: bool


class Hunk(NamedTuple):
    """The same part of two texts."""

    old: str
    new: str
    is_changed: bool


@cache
def _distances() -> ModuleType:
    """RapidFuzz is loaded late, since a run without failures needs none of it."""
    return import_module("rapidfuzz.distance")


def shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    start: int = _distances().Prefix.similarity(old, new)
    return start


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many items both start with, and how many of the others both end with."""
    start = shared_start(old, new)
    return start, _distances().Postfix.similarity(old[start:], new[start:])


def _steps(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, bool]]:
    """Where each step ends in both sequences, and whether it is a change."""
    levenshtein = _distances().Levenshtein
    edits = levenshtein.distance(old, new, score_cutoff=_MOST_EDITS)
    if edits <= _MOST_EDITS:
        return [(op.src_end, op.dest_end, op.tag != "equal") for op in levenshtein.opcodes(old, new, score_hint=edits)]
    head, tail = shared_ends(old, new)
    return [(head, head, False), (len(old) - tail, len(new) - tail, True), (len(old), len(new), False)]


def align(old: Sequence[str], new: Sequence[str]) -> list[Stretch]:
    """Stretches that cover both sequences, changed and unchanged by turns."""
    found: list[Stretch] = []
    old_start = new_start = 0
    for old_end, new_end, is_changed in _steps(old, new):
        if (old_start, new_start) == (old_end, new_end):
            continue
        if found and found[-1].is_changed == is_changed:
            last = found.pop()
            old_start, new_start = last.old.start, last.new.start
        found.append(Stretch(slice(old_start, old_end), slice(new_start, new_end), is_changed))
        old_start, new_start = old_end, new_end
    return found


def _graphemes(text: str) -> Sequence[str]:
    """A letter stays together with its accents."""
    if text.isascii():
        return text
    import regex

    return regex.findall(r"\X", text)


def hunks_between(old_text: str, new_text: str) -> list[Hunk]:
    old, new = _graphemes(old_text), _graphemes(new_text)
    stretches = align(old, new)
    hunks: list[Hunk] = []
    for place, stretch in enumerate(stretches):
        hunks.append(Hunk("".join(old[stretch.old]), "".join(new[stretch.new]), stretch.is_changed))
        if place > 1 and stretch.is_changed and _is_shared_by_chance(*hunks[-3:]):
            olds, news, _ = zip(*hunks[-3:], strict=True)
            hunks[-3:] = [Hunk("".join(olds), "".join(news), True)]
    return hunks


def _is_shared_by_chance(before: Hunk, shared: Hunk, after: Hunk) -> bool:
    """A letter or two that different words have in common would only shred the marks."""
    is_in_both = bool(before.old or after.old) and bool(before.new or after.new)
    return is_in_both and len(shared.old) <= 2 and shared.old.isalpha()
