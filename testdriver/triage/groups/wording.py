"""Puts symptoms and edits into words for people. No result depends on these words."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from testdriver.core.results import Outcome
from testdriver.core.text import has_invisible, plural, shorten, show_value, visible
from testdriver.triage.groups.differences import Place, Sort, Symptom
from testdriver.triage.groups.edits import Edit, Nature

_QUOTED_CHARACTERS = 40
_CODE_POINTS_NAMED = 8
_RELATED_SCRIPTS = frozenset(["LATIN", "GREEK", "CYRILLIC"])
_TYPES = {str: "text", bool: "a boolean", float: "a number", list: "a list", dict: "an object", type(None): "null"}
_EVERYDAY_NAMES = {"\n": "a newline", "\r": "a carriage return", "\t": "a tab", '"': "a quotation mark"}
_EMPTY_VALUES = {"[]": "an empty list", "{}": "an empty object"}
_NATURES = {
    Nature.DIGIT_SCRIPT: "digits are in another script",
    Nature.DIGITS: "digits differ",
    Nature.CASE: "letter case differs",
    Nature.PUNCTUATION: "punctuation differs",
    Nature.SPACING: "spacing or invisible characters differ",
    Nature.MISSING: "text is missing",
    Nature.ADDED: "text was added",
    Nature.NORMALIZATION: "the Unicode normalization differs",
    Nature.WORDING: "letters or words differ",
}


def _between_backticks(text: str) -> str:
    """For a text that JSON would fill with backslashes, such as two quotation marks. It is empty for any other."""
    is_plain = visible(text) == text and text.isprintable() and "`" not in text
    return f"`{text}`" if is_plain and ('"' in text or "\\" in text) else ""


def quote(text: str) -> str:
    """A lone character that is easily mistaken goes by its everyday name, or else by its code point and name."""
    if text in _EVERYDAY_NAMES:
        return _EVERYDAY_NAMES[text]
    if len(text) == 1 and (text == " " or has_invisible(text) or not (text.isascii() or text.isalnum())):
        return f"U+{ord(text):04X} {unicodedata.name(text, '')}".rstrip()
    start = text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "…"
    return _between_backticks(start) or show_value(start)


def _look_alike(one: str, other: str) -> bool:
    """Whether two texts may be drawn the same: they are composed differently, or have letters of related scripts."""
    if unicodedata.normalize("NFKC", one) == unicodedata.normalize("NFKC", other):
        return True
    pairs = (pair for pair in zip(one, other, strict=False) if pair[0] != pair[1])
    scripts = ({unicodedata.name(character, "").partition(" ")[0] for character in pair} for pair in pairs)
    return len(one) == len(other) and all(len(pair) == 2 and pair <= _RELATED_SCRIPTS for pair in scripts)


def _spelled(text: str, other: str) -> str:
    """The quotation, with the code points that tell it from the other if the eye cannot."""
    quoted = quote(text)
    if not quoted.startswith(('"', "`")) or not _look_alike(text, other):
        return quoted
    own = [c for c, paired in zip(text, other, strict=True) if c != paired] if len(text) == len(other) else text
    points = [f"U+{ord(character):04X}" for character in own[:_CODE_POINTS_NAMED]]
    name = [unicodedata.name(own[0], "")] if len(own) == 1 else []
    return f"{quoted} ({' '.join(points + name).rstrip()})"


def edit_in_words(edit: Edit) -> str:
    old, new = edit
    if old and new:
        return f"{_spelled(old, new)} became {_spelled(new, old)}"
    return f"{quote(old)} is missing" if old else f"{quote(new)} was added"


def _value(json_text: str) -> str:
    return _EMPTY_VALUES.get(json_text) or visible(shorten(json_text, _QUOTED_CHARACTERS))


def _answer(json_text: str) -> str:
    if json_text == '""':
        return "the empty text"
    if json_text.startswith('"') and (text := _between_backticks(json.loads(json_text))):
        return f"the text {text}"
    return _EMPTY_VALUES.get(json_text) or visible(json_text)


def _message(outcome: Outcome, message: str) -> str:
    if not message:
        return f"{outcome}, with no reason given"
    return visible(message if outcome is Outcome.FAIL else f"{outcome}: {message}")


def _number(is_high: bool, by: int | None = None) -> str:
    return f"the number is too {'high' if is_high else 'low'}" + (f" by {show_value(by, 40)}" if by else "")


def _length(is_long: bool, by: int | None = None) -> str:
    return f"the list is too {'long' if is_long else 'short'}" + (f" by {plural(by, 'item')}" if by else "")


def _not_allowed(answer: str = "") -> str:
    named = f" {visible(shorten(answer, _QUOTED_CHARACTERS))}" if answer else ""
    return f"the answer{named} is not allowed"


_WORDS: dict[Sort, Callable[..., str]] = {
    Sort.EDITS: lambda *edits: " and ".join(map(edit_in_words, edits)),
    Sort.NATURES: lambda *natures: " and ".join(map(_NATURES.__getitem__, natures)),
    Sort.REORDERED_TEXT: lambda: "the same parts come in another order",
    Sort.WITH_ANSWER: lambda general, answer: f"{symptom_in_words(general)}: the answer is {quote(answer)}",
    Sort.CONSTANT: lambda answer: f"the answer is always {_answer(answer)}",
    Sort.REJECTED_TEXT: lambda: "the expected text was rejected",
    Sort.BECAME: lambda expected, actual: f"{_value(expected)} became {_value(actual)}",
    Sort.TYPE: lambda expected, actual: f"{_TYPES[expected]} became {_TYPES[actual]}",
    Sort.OPPOSITE: lambda: "the answer is the opposite",
    Sort.SIGN: lambda: "the sign is wrong",
    Sort.NUMBER: _number,
    Sort.LENGTH: _length,
    Sort.REORDERED_ITEMS: lambda: "the items come in another order",
    Sort.KEY: lambda key, is_missing: f"the key {quote(key)} {'is missing' if is_missing else 'was added'}",
    Sort.KEYS: lambda: "the keys differ",
    Sort.NOT_ALLOWED: _not_allowed,
    Sort.MESSAGE: _message,
}


def _place_in_words(place: Place) -> str:
    """`("rows", None, "price")` is "price of an item of rows"."""
    parts = ["the list"] if place[0] is None else []
    for before, step in pairwise([None, *place]):
        if step is None or before is None:
            parts.append("an item" if step is None else step)
        else:
            parts[-1] += f".{step}"
    return visible(" of ".join(reversed(parts)))


def symptom_in_words(symptom: Symptom) -> str:
    words = _WORDS[symptom.sort](*symptom.details)
    return f"in {_place_in_words(symptom.place)}, {words}" if symptom.place else words


def _typical_in_words(symptom: Symptom) -> str:
    """It follows "often", so it cannot say "always"."""
    if symptom.sort is Sort.CONSTANT:
        return f"the answer is {_answer(symptom.details[0])}"
    return symptom_in_words(symptom)


def group_in_words(shared: Symptom, most_exact: Counter[Symptom], members: int) -> str:
    """The symptom that a group shares, with the commonest exact ones if they tell something else."""
    words = symptom_in_words(shared)
    if shared.sort is Sort.MESSAGE:
        # The exact messages would repeat all its words, and the group's example shows one of them.
        return words
    common = [own for own, count in most_exact.most_common() if count > 1 and count >= members / 5]
    typical = [_typical_in_words(own) for own in common if not symptom_in_words(own).startswith(words)][:2]
    return f"{words} (often {'; '.join(typical)})" if typical else words
