"""Mistakes in a suite that JSON lets through: a key given twice, and a near miss of a key that we read."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from testdriver.core.comparisons import comparison_of
from testdriver.core.text import show_value

_ALIKE = 0.7


def _is_comparison(value: Any) -> bool:
    try:
        comparison_of(value)
    except ValueError:
        return False
    return value is not None


# Other fields are free, so a key counts as a near miss only if its value would suit the known key.
_SUITS: dict[str, Callable[[Any], bool]] = {
    "compare": _is_comparison,
    "format": lambda value: type(value) is int,
    "type": lambda value: isinstance(value, str) and len(value.split()) == 1,
}


def near_misses(fields: Mapping[str, Any], known: tuple[str, ...] = tuple(_SUITS)) -> Iterator[str]:
    """A sentence for each field that seems to stand for one of the `known` keys, where that key is absent."""
    for meant in known:
        for key, value in fields.items() if meant not in fields else ():
            plain = key.strip().lower()
            if plain[:1] == meant[0] and _SUITS[meant](value):
                from difflib import SequenceMatcher

                if SequenceMatcher(None, plain, meant).ratio() >= _ALIKE:
                    yield f"the key {show_value(key)} has no effect. Did you mean '{meant}'?"


def repeated_keys(data: bytes, nested: bool = True) -> list[str]:
    """A sentence for each key that an object has twice. Invalid JSON gives none, since its reader says more."""
    by_object: list[list[str]] = []

    def look(pairs: list[tuple[str, Any]]) -> None:
        fields = dict(pairs)
        counts = Counter(key for key, _ in pairs) if len(fields) < len(pairs) else {}
        owner = f" in test {show_value(fields['label'])}" if counts and "label" in fields else ""
        by_object.append([f"the key {show_value(key)} is given twice{owner}" for key in counts if counts[key] > 1])

    try:
        json.loads(data, object_pairs_hook=look)
    except (ValueError, RecursionError):
        return []
    # The outermost object is the last to end.
    return [problem for problems in (by_object if nested else by_object[-1:]) for problem in problems]
