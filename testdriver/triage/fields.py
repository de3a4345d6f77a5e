"""The fields of test inputs, and which of them only do the bookkeeping of whatever generated the tests."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import orjson

from testdriver.core.exactjson import dumps, normal_form
from testdriver.core.results import MISSING, Case, Result

Path = tuple[str, ...]

_DIGEST = re.compile(r"[0-9a-fA-F-]{16,}")
_NUMBERED = re.compile(r"(.*\D)(\d{1,15})", re.DOTALL)
_NEARLY_ALL = 0.9
_WHOLE_DOUBLE = re.compile(rb"(?:\.0|e\+?\d+)(?:[,\]}]|\Z)")
_WITHOUT_DOUBLES = frozenset({str, int, bool, type(None)})


def flatten(fields: dict[str, Any], prefix: Path = ()) -> dict[Path, Any]:
    flat: dict[Path, Any] = {}
    for name, value in fields.items():
        if value and isinstance(value, dict):
            flat.update(flatten(value, (*prefix, name)))
        else:
            flat[*prefix, name] = value
    return flat


def value_at(fields: Any, path: Path) -> Any:
    for name in path:
        if not isinstance(fields, dict) or name not in fields:
            return MISSING
        fields = fields[name]
    return fields


def canonical(value: Any) -> bytes:
    """The same bytes for values that JSON calls equal."""
    if value is MISSING:
        return b""
    # Most values only need their keys sorted, which the library does several times as fast.
    try:
        written = orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except TypeError:
        return dumps(normal_form(value))
    kind = type(value)
    is_plain = _WITHOUT_DOUBLES.issuperset(map(type, value.values())) if kind is dict else kind in _WITHOUT_DOUBLES
    return written if is_plain or not _WHOLE_DOUBLE.search(written) else dumps(normal_form(value))


def without(fields: dict[str, Any], names: Collection[str]) -> bytes:
    kept = fields.copy()
    for name in names:
        kept.pop(name, None)
    return canonical(kept)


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


def bookkeeping(tests: Sequence[Case | Result], suspects: Collection[str] = ()) -> set[str]:
    """Digests, counters and `suspects`, as far as the other fields tell the tests apart without them.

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
    if candidates := list(dict.fromkeys([*digests, *sorted(suspects), *counters])):
        texts = [{name: repr(value) for name, value in fields.items()} for fields in inputs]

        def distinct(dropped: set[str]) -> int:
            kept = [name for name in columns if name not in dropped]
            return len({tuple(map(fields.get, kept)) for fields in texts})

        needed = max(2, _NEARLY_ALL * distinct(set()))
        for name in candidates:
            if distinct(found | {name}) >= needed:
                found.add(name)
    return found
