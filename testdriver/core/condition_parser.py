"""Reads a condition, in the words that `explain` prints.

    condition = clause ("and" clause)*
    clause    = subject [verb [JSON value]]

The subject is a dotted path, which may have spaces. By itself it asks that the field says yes, as in
`skip_if = "todo"`. A name that holds a verb or `and` goes between backticks.
"""

import re
from typing import Any

from testdriver.core.characters import CharacterClass
from testdriver.core.conditions import ABOUT_EMPTINESS, Clause, Condition, key_of
from testdriver.core.exactjson import STRICT_DECODER
from testdriver.core.paths import parse_path

# Each verb's test, and the type of the JSON value that follows it. Longer verbs come before their beginnings.
_VERBS: dict[str, tuple[str, Any]] = {
    "is set": ("set", None),
    "is not set": ("unset", None),
    **{verb: (test, None) for (test, _), verb in ABOUT_EMPTINESS.items()},
    "is one of": ("in", list),
    **dict.fromkeys(("is other than", "is not", "!="), ("not", object)),
    **dict.fromkeys(("is at least", ">="), ("least", int | float)),
    **dict.fromkeys(("is at most", "<="), ("most", int | float)),
    **dict.fromkeys(("is more than", ">"), ("more", int | float)),
    **dict.fromkeys(("is less than", "<"), ("less", int | float)),
    "starts with": ("starts", str),
    "has the part": ("part", str),
    **{f"has {name}": ("class", None) for name in CharacterClass},
    **dict.fromkeys(("is", "==", "="), ("in", object)),
}
# These words also occur in the names of fields, as in `total matches is 3`, so only a value may follow them.
_PLAIN_WORDS: dict[str, tuple[str, Any]] = {
    "ends with": ("ends", str),
    "contains": ("contains", str),
    "matches": ("matches", str),
    **dict.fromkeys(("includes", "include"), ("includes", object)),
}
_VERB = "|".join(map(re.escape, _VERBS)) + rf"""|(?:{"|".join(_PLAIN_WORDS)})(?=\s+(?:["\[{{\d-]|true|false|null))"""
# A path cannot end in a space, which saves trying each space of a long run as its end.
_SUBJECT = r"\s*(?P<size>the length of )?(?:`(?P<quoted>[^`]+)`|(?P<path>[^\s`].*?)(?<!\s))"
_OPENING = re.compile(rf"{_SUBJECT}(?:\s+(?P<verb>{_VERB})(?:\s+|$)|(?=\s+and\s|\s*$))")
# What a subject without a verb has if it was meant as a clause: an operator, a quoted text, or a value at its end.
_NO_NAME = re.compile(rf"""[<>=!"']|\s(?:or\s|(?:-?[\d.]+|true|false|null|and|{"|".join(_PLAIN_WORDS)})$)""")
_INTRODUCTION = re.compile(r"^\s*only where\s+")
_AND = re.compile(r"\s*and\s+")
_OR = re.compile(r"\s*or\s")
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
    opening = _OPENING.match(text)
    if not opening or (not opening["verb"] and (opening["size"] or _NO_NAME.search(opening["path"] or ""))):
        raise ValueError(f"cannot read the condition '{text}'; write one like 'options.style is \"long\"'")
    path = (opening["quoted"],) if opening["quoted"] else parse_path(opening["path"])
    of_size, verb = bool(opening["size"]), opening["verb"]
    if not verb:
        return Clause(path, "yes"), text[opening.end() :]
    for (test, bound), words in ABOUT_EMPTINESS.items():
        if verb == words:
            return Clause(path, test, bound, of_size=True), text[opening.end() :]
    test, kind = (_VERBS | _PLAIN_WORDS)[verb]
    if kind is None:
        return Clause(path, test, verb.removeprefix("has ") if test == "class" else None), text[opening.end() :]
    try:
        value, end = STRICT_DECODER.raw_decode(text, opening.end())
    except (ValueError, RecursionError) as error:
        advice = "write each backslash twice" if "escape" in str(error) else "put text in double quotes"
        raise ValueError(f"a JSON value must follow '{verb}' in the condition; {advice}") from None
    if not isinstance(value, kind) or (kind == int | float and isinstance(value, bool)):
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
            advice = "; there is no 'or', but 'is one of' and 'matches' allow several values" if _OR.match(rest) else ""
            raise ValueError(f"expected 'and' before '{rest.strip()}' in the condition{advice}")
        clause, rest = _clause(rest[joint.end() :])
        clauses.append(clause)
    return tuple(clauses)
