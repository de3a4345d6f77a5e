"""Conditions: statements about a test, such as `options.timeStyle is set and hour is at least 12`.

There is one language for `--where`, for `skip_if` and `reject_if` in a suite's table, for known issues, and for what
`explain` prints. A condition is a tuple of clauses, which must all hold. `condition_parser.py` reads one from text,
and `in_words` writes it so that it can be read again.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from testdriver.core.bytes_form import bytes_in
from testdriver.core.characters import classes_of, tokens_of
from testdriver.core.errors import UserError
from testdriver.core.exactjson import canonical, loads
from testdriver.core.paths import Steps, path_text, value_at
from testdriver.core.results import MISSING, Case, Result
from testdriver.core.tags import all_tags
from testdriver.core.text import show_value, visible
from testdriver.core.yes_and_no import yes_or_no

# A field's value in a form that can be hashed: text, a number, or the JSON of anything else.
Key = str | int | float | bytes

# What a condition may speak of besides the fields of the input.
TAGS, EXPECTED, ANY_TEXT = "the tags", "the expected value", "any text"
# In a finding of `explore`, what an executor said in place of a result. It is also the key in the verdict's details.
REFUSAL = "the refusal"
# The tests that take a value and are named by a verb alone.
VERBS = {
    "not": "is other than",
    "least": "is at least",
    "most": "is at most",
    "more": "is more than",
    "less": "is less than",
    "starts": "starts with",
    "ends": "ends with",
    "contains": "contains",
    "matches": "matches",
    "includes": "includes",
    "part": "has the part",
}
# Bounds on a length that have a plainer name.
ABOUT_EMPTINESS = {("least", 1): "is not empty", ("most", 0): "is empty"}
SCANNED_CHARACTERS = 200
_VALUES_NAMED = 4
# These see bytes as hex.
_ABOUT_TEXT = frozenset(["starts", "ends", "contains", "matches"])
_NEEDS_BACKTICKS = re.compile(r" (?:is|and|has|[<>=!]+)(?: |$)")
_NO = frozenset([0, "", b"false", b"null", b"[]", b"{}"])


def tags_of(test: Case | Result) -> list[str]:
    return list(all_tags(test.label, test.tags)) if test.tags or "/" in test.label else []


def facts_of(test: Case | Result) -> dict[str, Any]:
    """What conditions are held against: the input, the tags, the expected value and any refusal."""
    facts = {TAGS: tags_of(test), EXPECTED: test.expected, **test.input}
    if isinstance(test, Result) and REFUSAL in test.details:
        facts.setdefault(REFUSAL, test.details[REFUSAL])
    return facts


def _texts_in(value: Any) -> Iterator[Any]:
    if isinstance(value, str) or bytes_in(value) is not None:
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def key_of(value: Any) -> Any:
    if type(value) in (str, int, float):
        return value
    # A number of a suite's record may still be in the form in which it was written.
    return key_of(loads(value)) if isinstance(value, msgspec.Raw) else canonical(value)


def says_yes(value: Any) -> bool:
    """Whether a field marks its test. A text does, unless it is blank or a word for no."""
    if isinstance(value, str):
        return bool(value.strip()) and yes_or_no(value) is not False
    return key_of(value) not in _NO


def size_of(value: Any) -> int | None:
    return len(value) if isinstance(value, str | list) else None


def classes_in(text: str) -> frozenset[str]:
    """The operands of the `class` clauses that hold for a text."""
    return frozenset[str]().union(*set(map(classes_of, set(text))))


def parts_of(text: str) -> list[str]:
    """The operands of the `part` clauses that hold for a text."""
    return tokens_of(text) if len(text) <= SCANNED_CHARACTERS else []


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
    """One statement about the field at `path`; with `of_size`, about the length of that text or list.

    `test` is a key of VERBS, or `in`, `set`, `unset`, `class` or `yes`. The last is a field's name by itself.
    """

    path: Steps
    test: str
    operand: Any = None
    of_size: bool = False

    def holds(self, fields: Mapping[str, Any]) -> bool:
        value = value_at(fields, self.path)
        if value is MISSING and self.path == (ANY_TEXT,):
            given = [value for name, value in fields.items() if name not in (TAGS, EXPECTED, REFUSAL)]
            return any(map(self.holds_for, _texts_in(given)))
        return self.holds_for(value)

    def holds_for(self, value: Any) -> bool:
        """Whether it holds for a field with this value, which may be MISSING."""
        if value is MISSING:
            return self.test == "unset"
        if self.test == "yes":
            return says_yes(value)
        if self.test in _ABOUT_TEXT and type(value) is not str and (data := bytes_in(value)) is not None:
            return self.accepts(data.hex())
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
            case "more":
                return isinstance(key, int | float) and key > self.operand
            case "less":
                return isinstance(key, int | float) and key < self.operand
            case "starts":
                return isinstance(key, str) and key.startswith(self.operand)
            case "ends":
                return isinstance(key, str) and key.endswith(self.operand)
            case "contains":
                return isinstance(key, str) and self.operand in key
            case "matches":
                return isinstance(key, str) and fits_pattern(key, self.operand)
            case "class":
                return isinstance(key, str) and self.operand in classes_in(key)
            case _:
                return isinstance(key, str) and self.operand in key and self.operand in parts_of(key)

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
        name = visible(path_text(self.path))
        name = f"`{name}`" if _NEEDS_BACKTICKS.search(name) else name
        subject = f"the length of {name}" if self.of_size else name
        if self.of_size and (self.test, self.operand) in ABOUT_EMPTINESS:
            return f"{name} {ABOUT_EMPTINESS[self.test, self.operand]}"
        match self.test:
            case "yes":
                return subject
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


def meets(fields: Mapping[str, Any], condition: Condition) -> bool:
    for clause in condition:  # noqa: SIM110 (`all` takes three times as long)
        if not clause.holds(fields):
            return False
    return True


def in_words(condition: Condition, brief: bool = False) -> str:
    return " and ".join(clause.words(brief) for clause in condition)
