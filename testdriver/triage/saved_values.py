"""Overlooks the values that each executor chose for itself in a sequence, such as the id of a new item.

Say that one executor saved the id 7, and another saved 9 in the same step. Then `{"url": "/orders/7"}` from the first
and `{"url": "/orders/9"}` from the second are one answer, in every step of that sequence.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from testdriver.core.exactjson import canonical, dumps
from testdriver.core.paths import parse_path, value_at
from testdriver.core.results import MISSING, Outcome
from testdriver.core.sequences import read_annotation
from testdriver.record.reader import Section


def _part(value: Any, path: str) -> Any:
    return value_at(value, parse_path(path)) if path else value


def _chosen(section: Section, sequence: range) -> Iterator[tuple[tuple[str, str], Any]]:
    """Each saved value, by its step's label and its name. One that a failed step had prescribed was not chosen."""
    lines = section.suite.annotated_lines(sequence)
    savers = {index: save for index, _, _, line in lines if (save := read_annotation(line).save)}
    for result in section.results_at(savers):
        for name, path in savers[result.index].items():
            is_free = result.outcome is not Outcome.FAIL or _part(result.expected, path) is MISSING
            if is_free and (value := _part(result.actual, path)) is not MISSING:
                yield (result.label, name), value


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value).decode()


class Counterparts:
    """The pairs of different values that two executors saved in the same steps."""

    def __init__(self, pairs: Sequence[tuple[Any, Any]]) -> None:
        self._values = {(canonical(one), canonical(other)) for one, other in pairs}
        self._texts = {(_as_text(one), _as_text(other)) for one, other in pairs}
        self._keys = {other: one for one, other in self._texts}
        longest_first = sorted({text for pair in self._texts for text in pair if text}, key=len, reverse=True)
        # The 7 in `/orders/17` is no id.
        self._within_text = re.compile(rf"(?<![^\W_])({'|'.join(map(re.escape, longest_first))})(?![^\W_])")

    @classmethod
    def between(cls, one: Section, sequence: range, other: Section, other_sequence: range) -> "Counterparts | None":
        """None if the two saved the same values, or none."""
        own = dict(_chosen(one, sequence))
        shared = ((own[key], value) for key, value in _chosen(other, other_sequence) if key in own)
        pairs = [pair for pair in shared if canonical(pair[0]) != canonical(pair[1])]
        return cls(pairs) if pairs else None

    def _are_one_text(self, one: str, other: str) -> bool:
        pieces, other_pieces = self._within_text.split(one), self._within_text.split(other)
        is_pair_or_same = (pair[0] == pair[1] or pair in self._texts for pair in zip(pieces, other_pieces, strict=True))
        return len(pieces) == len(other_pieces) and all(is_pair_or_same)

    def in_terms_of(self, one: Any, other: Any) -> Any:
        """`other`, with the first executor's value wherever `one` has that and `other` has its counterpart."""
        if (canonical(one), canonical(other)) in self._values:
            return one
        if isinstance(one, str) and isinstance(other, str):
            return one if self._are_one_text(one, other) else other
        if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
            return list(map(self.in_terms_of, one, other))
        if isinstance(one, dict) and isinstance(other, dict):
            keys = [key if key in one else self._keys.get(key, key) for key in other]
            if len(set(keys)) == len(other):
                parts = map(self.in_terms_of, map(one.get, keys), other.values())
                return dict(zip(keys, parts, strict=True))
        return other
