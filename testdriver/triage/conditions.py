"""Statements about a test, such as `options.timeStyle is set`."""

import unicodedata
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from testdriver.core.errors import UserError
from testdriver.core.exactjson import loads
from testdriver.core.results import MISSING, Case, Result
from testdriver.core.tags import all_tags
from testdriver.core.text import show_value, visible
from testdriver.triage.edits import tokens
from testdriver.triage.fields import Path, canonical, value_at

# A field's value in a form that can be hashed: text, a number, or the JSON of anything else.
Key = str | int | float | bytes

# What a condition may speak of besides the fields of the input.
TAGS, EXPECTED = "the tags", "the expected value"
# The tests that take a value and are named by a verb alone.
VERBS = {
    "not": "is other than",
    "least": "is at least",
    "most": "is at most",
    "starts": "starts with",
    "ends": "ends with",
    "contains": "contains",
    "matches": "matches",
    "includes": "includes",
    "part": "has the part",
}
SCANNED_CHARACTERS = 200
_VALUES_NAMED = 4
_NOT_ASCII, _ASTRAL, _RIGHT_TO_LEFT = "a character outside ASCII", "a character above U+FFFF", "right-to-left text"
_CATEGORIES = {
    "Lu": "a capital letter",
    "Nd": "a digit",
    "Cc": "a control character",
    "Cf": "a format character",
    "Cn": "an unassigned code point",
    "Co": "a private-use character",
    "Cs": "a lone surrogate",
    "M": "a combining mark",
    "P": "punctuation",
    "S": "a symbol",
    "Z": "a space",
}
CLASSES = (*_CATEGORIES.values(), _NOT_ASCII, _ASTRAL, _RIGHT_TO_LEFT)


def facts_of(test: Case | Result) -> dict[str, Any]:
    """What conditions are held against: the input, the tags and the expected value."""
    tags = list(all_tags(test.label, test.tags)) if test.tags or "/" in test.label else []
    return {TAGS: tags, EXPECTED: test.expected, **test.input}


def key_of(value: Any) -> Key:
    return value if type(value) in (str, int, float) else canonical(value)


def size_of(value: Any) -> int | None:
    return len(value) if isinstance(value, str | list) else None


@cache
def _classes(character: str) -> frozenset[str]:
    category = unicodedata.category(character)
    names = {_CATEGORIES.get(category) or _CATEGORIES.get(category[0])}
    names.add(_NOT_ASCII if character > "\x7f" else None)
    names.add(_ASTRAL if character > "\uffff" else None)
    names.add(_RIGHT_TO_LEFT if unicodedata.bidirectional(character) in ("R", "AL") else None)
    return frozenset(filter(None, names))


@lru_cache(maxsize=4096)
def features(text: str) -> frozenset[tuple[str, str]]:
    """The `part` and `class` clauses that hold for a text."""
    classes = frozenset[str]().union(*map(_classes, set(text)))
    parts = tokens(text) if len(text) <= SCANNED_CHARACTERS else []
    return frozenset([*(("class", name) for name in classes), *(("part", part) for part in parts)])


def _show(key: Key) -> str:
    return show_value(loads(key) if isinstance(key, bytes) else key)


def fits_pattern(text: str, pattern: str) -> bool:
    """Whether a regular expression matches all of a text."""
    from testdriver.core.patterns import matches_whole

    try:
        return matches_whole(pattern, text)
    except ValueError:
        raise UserError(f"the pattern {show_value(pattern, 80)} takes too much time or memory") from None


@dataclass(frozen=True, slots=True)
class Clause:
    """With `of_size`, it speaks of the length of the text or list at `path`."""

    path: Path
    test: str
    operand: Any = None
    of_size: bool = False

    def holds(self, fields: dict[str, Any]) -> bool:
        value = value_at(fields, self.path)
        if value is MISSING:
            return self.test == "unset"
        if self.test == "includes":
            return isinstance(value, list) and self.operand in map(key_of, value)
        return self.accepts(key_of(size_of(value) if self.of_size else value))

    def accepts(self, key: Key) -> bool:
        match self.test:
            case "set" | "unset":
                return self.test == "set"
            case "in":
                return key in self.operand
            case "not":
                return bool(key != self.operand)
            case "least":
                return isinstance(key, int | float) and key >= self.operand
            case "most":
                return isinstance(key, int | float) and key <= self.operand
            case "starts":
                return isinstance(key, str) and key.startswith(self.operand)
            case "ends":
                return isinstance(key, str) and key.endswith(self.operand)
            case "contains":
                return isinstance(key, str) and self.operand in key
            case "matches":
                return isinstance(key, str) and fits_pattern(key, self.operand)
            case _:
                return isinstance(key, str) and (self.test, self.operand) in features(key)

    def widened(self, fields: dict[str, Any]) -> "Clause | None":
        """The nearest clause that holds for these fields too, if there is one."""
        if self.holds(fields):
            return self
        if (value := value_at(fields, self.path)) is MISSING:
            return None
        key = key_of(size_of(value) if self.of_size else value)
        if self.test == "in" and len(self.operand) > _VALUES_NAMED:
            return replace(self, operand=tuple(sorted([*self.operand, key], key=str)))
        return replace(self, operand=key) if self.test in ("least", "most") and isinstance(key, int | float) else None

    def words(self, brief: bool = False) -> str:
        """As `parse_condition` reads it. The `brief` form only counts a large set of values."""
        subject = "the length of " * self.of_size + visible(".".join(self.path))
        match self.test:
            case "set" | "unset":
                return f"{subject} is {'set' if self.test == 'set' else 'not set'}"
            case "in" if brief and len(self.operand) > 2 * _VALUES_NAMED:
                first = ", ".join(map(_show, self.operand[:_VALUES_NAMED]))
                return f"{subject} is one of {len(self.operand):,} values ({first}, …)"
            case "in":
                shown = ", ".join(map(_show, self.operand))
                return f"{subject} is {shown}" if len(self.operand) == 1 else f"{subject} is one of [{shown}]"
            case "includes" if self.path == (TAGS,):
                return f"{subject} include {_show(self.operand)}"
            case "class":
                return f"{subject} has {self.operand}"
            case _:
                return f"{subject} {VERBS[self.test]} {_show(self.operand)}"


Condition = tuple[Clause, ...]


def meets(fields: dict[str, Any], condition: Condition) -> bool:
    for clause in condition:  # noqa: SIM110 (`all` takes three times as long)
        if not clause.holds(fields):
            return False
    return True


def in_words(condition: Condition, brief: bool = False) -> str:
    return " and ".join(clause.words(brief) for clause in condition)
