"""Guesses which fields of an input only do the bookkeeping of whatever generated the tests, such as line numbers.

The guess serves explanations and hints. No verdict may rest on it: see `identity.py`.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from testdriver.core.results import Case, Result

_DIGEST = re.compile(r"[0-9a-fA-F-]{16,}")
_NUMBERED = re.compile(r"(.*\D)(\d{1,15})", re.DOTALL)
_NEARLY_ALL = 0.9


def _are_digests(values: list[Any]) -> bool:
    return all(isinstance(v, str) and len(v) == len(values[0]) and _DIGEST.fullmatch(v) for v in values)


def _are_counters(values: list[Any]) -> bool:
    """Integers, or texts such as `cases.txt:17`, that rise from each test to the next."""
    numbers = []
    for value in values:
        if type(value) is int:
            numbers.append(value)
        elif isinstance(value, str) and (numbered := _NUMBERED.fullmatch(value)):
            numbers.append(int(numbered[2]))
        else:
            return False
    return len(numbers) > 2 and sum(a < b for a, b in pairwise(numbers)) >= _NEARLY_ALL * (len(numbers) - 1)


def bookkeeping(tests: Sequence[Case | Result]) -> set[str]:
    """Return the digests and counters, as far as the other fields tell the tests apart without them.

    No name is special: a counter that is the only thing to vary is the very subject of the tests.
    """
    inputs = [test.input for test in sorted(tests, key=lambda test: (len(test.label), test.label))]
    columns: dict[str, list[Any]] = {}
    for fields in inputs:
        for name, value in fields.items():
            columns.setdefault(name, []).append(value)
    digests = [name for name, values in columns.items() if _are_digests(values)]
    counters = [name for name, values in columns.items() if _are_counters(values)]
    counters.sort(key=lambda name: isinstance(columns[name][0], str))
    found: set[str] = set()
    if candidates := list(dict.fromkeys([*digests, *counters])):
        texts = [{name: repr(value) for name, value in fields.items()} for fields in inputs]

        def distinct(dropped: set[str]) -> int:
            kept = [name for name in columns if name not in dropped]
            return len({tuple(map(fields.get, kept)) for fields in texts})

        needed = max(2, _NEARLY_ALL * distinct(set()))
        for name in candidates:
            if distinct(found | {name}) >= needed:
                found.add(name)
    return found
