"""Names that are almost those which we look for: in another letter case, or with one slip of the finger."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from testdriver.core.comparisons import comparison_of
from testdriver.core.doubts import Doubt
from testdriver.core.text import show_value

_HEADER_KEYS = ("compare", "format", "type", "sequences")
_ALIKE = 0.7
# A shorter name is one letter away from too many others, as `in` is from `id`.
_LEAST_LETTERS = 4


def one_edit_apart(first: str, second: str) -> bool:
    """Whether at most one character was added, dropped or changed, or two neighbours were swapped."""
    shared = min(len(first), len(second))
    start = next((at for at in range(shared) if first[at] != second[at]), shared)
    first, second = first[start:], second[start:]
    is_swap = first[:2] == second[1::-1] and first[2:] == second[2:]
    return is_swap or first[1:] in (second, second[1:]) or first == second[1:]


def is_slip_of(written: str, name: str) -> bool:
    """Whether `written` is likely to be a misspelling of `name`. `arg2` is none of `arg1`."""
    written, name = (re.sub(r"[-_\s]", "", each).casefold() for each in (written, name))
    if len(name) < _LEAST_LETTERS and set(written) != set(name):
        return False
    return one_edit_apart(written, name) and re.sub(r"\D", "", written) == re.sub(r"\D", "", name)


def in_another_case(keys: Collection[str], names: Collection[str]) -> dict[str, str]:
    """The keys that stand for one of the names in another letter case, each with that name.

    A name that is there as it is needs no stand-in, and one that has two gets none.
    """
    respelt = {}
    for name in names:
        alike = [key for key in keys if key.casefold() == name.casefold() and (key == name or key not in names)]
        if len(alike) == 1 and alike != [name]:
            respelt[alike[0]] = name
    return respelt


def _is_comparison(value: Any) -> bool:
    try:
        comparison_of(value)
    except ValueError:
        return False
    return value is not None


def suits(value: Any, key: str) -> bool:
    """Whether one of our own keys could have this value. Other fields are free, so only then is one a near miss."""
    if key == "compare":
        return _is_comparison(value)
    if key == "type":
        return isinstance(value, str) and len(value.split()) == 1
    if key == "sequences":
        # A template, as in a suite's table, asks for them too.
        return value is True or (isinstance(value, str) and "{" in value)
    return key != "format" or type(value) is int


def _resembles(key: str, meant: str) -> bool:
    """Wider than `is_slip_of`, since a header has few keys: `comparison` counts for `compare` too."""
    plain = key.strip().lower()
    if plain[:1] != meant[0]:
        return len(plain) <= len(meant) and is_slip_of(plain, meant)
    from difflib import SequenceMatcher

    return SequenceMatcher(None, plain, meant).ratio() >= _ALIKE


def misspelt_key(place: object, key: str, meant: str) -> Doubt:
    cause = f"the key {show_value(key)} has no effect. Did you mean '{meant}'?"
    return Doubt(str(place), cause, f'Correct it. If it is meant, give "{meant}" beside it.')


def misspelt_keys(place: object, fields: Mapping[str, Any], known: Collection[str] = _HEADER_KEYS) -> Iterator[Doubt]:
    """A doubt for each field that seems to stand for one of the `known` keys, where that key is absent."""
    for meant in known:
        if meant not in fields:
            alike = (key for key, value in fields.items() if _resembles(key, meant) and suits(value, meant))
            yield from (misspelt_key(place, key, meant) for key in alike)
