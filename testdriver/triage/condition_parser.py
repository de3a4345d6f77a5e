"""Reads a condition in the words that `explain` prints, so that one can be copied into a known issue."""

import re
from typing import Any

from testdriver.core.exactjson import STRICT_DECODER
from testdriver.triage.conditions import CLASSES, Clause, Condition, key_of

# Each verb's test, and the type of the JSON value that follows it. Longer verbs come before their beginnings.
_VERBS: dict[str, tuple[str, Any]] = {
    "is set": ("set", None),
    "is not set": ("unset", None),
    "is one of": ("in", list),
    **dict.fromkeys(("is other than", "is not", "!="), ("not", object)),
    **dict.fromkeys(("is at least", ">="), ("least", int | float)),
    **dict.fromkeys(("is at most", "<="), ("most", int | float)),
    "starts with": ("starts", str),
    "has the part": ("part", str),
    **{f"has {name}": ("class", None) for name in CLASSES},
    **dict.fromkeys(("is", "==", "="), ("in", object)),
}
# These words also occur in the names of fields, as in `total matches is 3`, so only a value may follow them.
_PLAIN_WORDS: dict[str, tuple[str, Any]] = {
    "ends with": ("ends", str),
    "contains": ("contains", str),
    "matches": ("matches", str),
    **dict.fromkeys(("includes", "include"), ("includes", object)),
}
_OPENING = re.compile(
    rf"""\s*(the length of )?(\S.*?)\s+({"|".join(map(re.escape, _VERBS))}|"""
    rf"""(?:{"|".join(_PLAIN_WORDS)})(?=\s+(?:["\[{{\d-]|true|false|null)))(?:\s+|$)"""
)
_INTRODUCTION = re.compile(r"^\s*only where\s+")
_AND = re.compile(r"\s*and\s+")
_NAMED_CHARACTER = re.compile(r"<U\+((?:10|[0-9A-F])?[0-9A-F]{4})>")


def check_pattern(pattern: str) -> None:
    """Raises ValueError, saying what is wrong with a regular expression."""
    from testdriver.core.patterns import compile_pattern

    try:
        compile_pattern(pattern)
    except ValueError as error:
        raise ValueError(f"cannot read the pattern: {error}") from None


def _clause(text: str) -> tuple[Clause, str]:
    """The first clause, and the text after it."""
    if not (opening := _OPENING.match(text)):
        raise ValueError(f"cannot read the condition '{text}'; write one like 'options.style is \"long\"'")
    of_size, path, verb = bool(opening[1]), tuple(opening[2].split(".")), opening[3]
    test, kind = (_VERBS | _PLAIN_WORDS)[verb]
    if kind is None:
        return Clause(path, test, verb.removeprefix("has ") if test == "class" else None), text[opening.end() :]
    try:
        value, end = STRICT_DECODER.raw_decode(text, opening.end())
    except (ValueError, RecursionError):
        raise ValueError(f"a JSON value must follow '{verb}' in the condition; put text in double quotes") from None
    if not isinstance(value, kind):
        raise ValueError(f"'{verb}' cannot take {text[opening.end() : end]}")
    if test == "matches":
        check_pattern(value)
    operand = tuple(map(key_of, value if kind is list else [value])) if test == "in" else key_of(value)
    return Clause(path, test, operand, of_size), text[end:]


def parse_condition(text: str) -> Condition:
    """Raises ValueError, saying what is wrong."""
    text = _INTRODUCTION.sub("", text)
    clause, rest = _clause(_NAMED_CHARACTER.sub(lambda named: chr(int(named[1], 16)), text))
    clauses = [clause]
    while rest.strip():
        if not (joint := _AND.match(rest)):
            raise ValueError(f"expected 'and' before '{rest.strip()}' in the condition")
        clause, rest = _clause(rest[joint.end() :])
        clauses.append(clause)
    return tuple(clauses)
