"""Proposes inputs that are smaller than a given one: in one field, or in several that belong together."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

from testdriver.core.results import MISSING
from testdriver.explore.fields import Field, Input, Kind


def _smaller_field(field: Field, given: Input) -> Iterator[Input]:
    return (field.put(given, value) for value in field.smaller(field.get(given)))


def _smaller_twins(fields: Sequence[Field], given: Input) -> Iterator[Input]:
    """Two fields with the same value change together, in case their being equal is what matters."""
    for one, other in combinations([field for field in fields if field.kind is not Kind.OPTION], 2):
        if (value := one.get(given)) == other.get(given):
            yield from (other.put(one.put(given, new), new) for new in one.smaller(value) if new is not MISSING)


def _shorter_from_suite(fields: Sequence[Field], given: Input) -> Iterator[Input]:
    """A query or a template may only serve to bring out another field. Then a short one of the suite does as well."""
    if sum(field.is_free for field in fields) > 1:
        for field in fields:
            if field.kind is Kind.TEXT and isinstance(text := field.get(given), str):
                yield from (field.put(given, short) for short in field.shortest_texts if len(short) < len(text))


def _keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _keys_in(item)


def _renamed(value: Any, old: str, new: str) -> Any:
    if isinstance(value, dict):
        return {new if key == old else key: _renamed(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, old, new) for item in value]
    return re.sub(rf"\b{re.escape(old)}\b", new, value) if isinstance(value, str) else value


def _plainer_names(fields: Sequence[Field], given: Input) -> Iterator[Input]:
    """A key changes together with the texts that name it."""
    free = [field for field in fields if field.is_free]
    values = [field.get(given) for field in free]
    keys, texts = dict.fromkeys(_keys_in(values)), [value for value in values if isinstance(value, str)]
    plain = next((name for name in "ab" if name not in keys), None)
    for key in keys:
        if plain and key not in "ab" and any(key in text for text in texts):
            changed = given
            for field, value in zip(free, values, strict=True):
                changed = field.put(changed, _renamed(value, key, plain))
            yield changed


def ways_to_shrink(fields: Sequence[Field]) -> list[Callable[[Input], Iterator[Input]]]:
    # Options come last: while the rest is large, another option is likelier to show another bug.
    in_turn = sorted(fields, key=lambda field: field.kind is Kind.OPTION)
    together = (_smaller_twins, _shorter_from_suite, _plainer_names)
    return [*(partial(_smaller_field, field) for field in in_turn), *(partial(way, fields) for way in together)]
