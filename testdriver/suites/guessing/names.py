"""Reads the names of fields, files and folders, however their words are joined."""

import re
from collections.abc import Iterable

# What a file, a folder or a list is called if its inputs must be refused, and if they must be accepted.
REFUSED = "invalid|fail(s|ing|ures?)?|errors?|bad|malformed|illegal|reject(s|ed)?"
ACCEPTED = "valid|pass(es|ing)?|ok|good|success|accept(s|ed)?"


def snake_case(name: str) -> str:
    """`shouldError`, `should-error` and `Should error` are all `should_error`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ .-]+", "_", name).lower()


def called(patterns: str, names: Iterable[str]) -> list[str]:
    """The names that match one of the patterns, which are set apart by spaces. The order is that of the patterns."""
    spelt = {name: snake_case(name) for name in names}
    found = (name for pattern in patterns.split() for name, words in spelt.items() if re.fullmatch(pattern, words))
    return list(dict.fromkeys(found))


def has_word(name: str, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in snake_case(name).split("_"))


def names_refused_inputs(name: str) -> bool:
    """It holds for `invalid_cases` and `syntax-errors`, but not for `valid_and_invalid`."""
    is_negative = bool(re.fullmatch("negative(_(test|case)s?)?", snake_case(name)))
    return (is_negative or has_word(name, REFUSED)) and not has_word(name, ACCEPTED)
