"""What a known issue says: for whom it holds, which tests it covers, and exactly how they go wrong."""

import operator
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import xxhash

from testdriver.core.conditions import Condition, facts_of, fits_pattern, meets
from testdriver.core.exactjson import canonical, compact_json, equal
from testdriver.core.results import MISSING, Outcome, Result
from testdriver.record.reader import Section
from testdriver.triage.answers import answer_of, stable_message
from testdriver.triage.bookkeeping import without

_TESTS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "!=": operator.ne}
_NUMBERS = r"\d{1,18}(?:\.\d{1,18})*"
_BOUND = re.compile(rf"\s*(>=|<=|>|<|!=|==?|)\s*v?({_NUMBERS})(?:\.[x*])*\s*")
_BETWEEN_BOUNDS = re.compile(r",|(?<=[\dx*])\s+(?=[<>=!])")

VersionRange = tuple[tuple[str, list[int]], ...]


def _numbers(text: str) -> list[int]:
    return [int(part) for part in text.split(".")]


def parse_range(text: str) -> VersionRange:
    bounds = [_BOUND.fullmatch(part) for part in _BETWEEN_BOUNDS.split(text)]
    if not all(bounds):
        raise ValueError(f"'{text}' is not a version range such as \">=20, <22.3\"")
    return tuple((bound[1], _numbers(bound[2])) for bound in bounds if bound)


def in_range(version: Any, bounds: VersionRange) -> bool:
    """A version without a number is in no range."""
    if not (found := re.search(_NUMBERS, str(version))):
        return False
    numbers = _numbers(found[0])
    return all(_TESTS.get(sign, operator.eq)((numbers + [0] * len(b))[: len(b)], b) for sign, b in bounds)


def storable(name: str) -> str:
    """TOML cannot hold a lone surrogate, so a name with one goes by its escape."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()


def labels_of(result: Result) -> tuple[str, ...]:
    """What an issue may call it. A monitor's verdict also goes by its note, such as `fee@3`, which was its label."""
    has_former_label = result.executor == "monitor" and result.note.startswith(f"{result.type}@")
    return (storable(result.label), storable(result.note)) if has_former_label else (storable(result.label),)


def fingerprint(result: Result, ignore: Collection[str] = ()) -> str:
    return xxhash.xxh32_hexdigest(without(result.input, ignore))


def expected_fingerprint(result: Result) -> str:
    return xxhash.xxh32_hexdigest(canonical(result.expected))


@lru_cache(maxsize=1024)
def _glob(pattern: str) -> re.Pattern[str]:
    # Only `*` is special, since brackets and question marks are common in the names of tests.
    first, *middle, last = map(re.escape, pattern.split("*"))
    return re.compile(first + "".join(f"(?>.*?{part})" for part in middle) + f".*{last}", re.DOTALL)


def fits(name: str, pattern: str) -> bool:
    return bool(_glob(pattern).fullmatch(storable(name))) if "*" in pattern else storable(name) == pattern


class Pin(msgspec.Struct, gc=False):
    """The one way in which a test may go wrong.

    `input` is a fingerprint of the test's input without the fields in `ignore`, and `expected` one of what it expects.
    """

    outcomes: tuple[Outcome, ...]
    actual: Any = MISSING
    input: str | None = None
    expected: str | None = None
    ignore: tuple[str, ...] = ()
    message: str | None = None
    replace: Mapping[str, str] | None = None
    actual_pattern: str | None = None
    message_pattern: str | None = None

    @property
    def pins_value(self) -> bool:
        return self.actual is not MISSING or self.replace is not None or self.actual_pattern is not None

    @property
    def pins_message(self) -> bool:
        return self.message is not None or self.message_pattern is not None

    def holds(self, result: Result) -> bool:
        return (
            self.has_answer_of(result)
            and (self.input is None or self.has_input_of(result))
            and (self.expected is None or self.expected == expected_fingerprint(result))
        )

    def has_input_of(self, result: Result) -> bool:
        return self.input == fingerprint(result, self.ignore)

    def has_answer_of(self, result: Result) -> bool:
        return (
            result.outcome in self.outcomes
            and (self.actual is MISSING or equal(self.actual, result.actual))
            and (self.replace is None or _is_replaced(result, self.replace))
            and (self.actual_pattern is None or _value_fits(result.actual, self.actual_pattern))
            and (not self.pins_message or self._has_message(result))
        )

    def _has_message(self, result: Result) -> bool:
        """A message alone says nothing of a wrong value, so it cannot excuse one."""
        if not self.pins_value and answer_of(result)[0] is not MISSING:
            return False
        forms = (stable_message(result.reason, with_positions) for with_positions in (False, True))
        return any(
            self.message in (None, message)
            and (self.message_pattern is None or fits_pattern(message, self.message_pattern))
            for message in forms
        )


def _value_fits(value: Any, pattern: str) -> bool:
    return value is not MISSING and fits_pattern(value if isinstance(value, str) else compact_json(value), pattern)


def _is_replaced(result: Result, replacements: Mapping[str, str]) -> bool:
    if not isinstance(result.expected, str):
        return False
    olds = "|".join(map(re.escape, sorted(replacements, key=len, reverse=True)))
    return bool(result.actual == re.sub(olds, lambda old: replacements[old[0]], result.expected))


@dataclass(eq=False)
class Issue:
    """The `number`-th entry of its file, from 0."""

    file: Path
    number: int
    line: int | None
    reason: str
    link: str
    executors: list[str]
    types: list[str]
    versions: dict[str, VersionRange]
    where: Condition
    flaky: bool
    ignore: tuple[str, ...] = ()
    claims: list["Claim"] = field(default_factory=list)

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else f"{self.file}, issue {self.number + 1}"

    def as_mark(self) -> dict[str, Any]:
        """What the record keeps beside each test that the issue excuses."""
        mark = {"reason": self.reason, "link": self.link, "entry": self.place, "flaky": self.flaky}
        return {key: value for key, value in mark.items() if value}

    def names(self, section: Section) -> bool:
        has_executor = any(fits(section.executor, pattern) for pattern in self.executors)
        return has_executor and any(fits(section.type, pattern) for pattern in self.types)

    def admits(self, result: Result) -> bool:
        return not self.where or meets(facts_of(result), self.where)

    def applies_to(self, section: Section) -> bool:
        in_ranges = all(in_range(section.version.get(name), bounds) for name, bounds in self.versions.items())
        return in_ranges and self.names(section)


class Claim(msgspec.Struct, eq=False):
    """The part of an issue that can go stale by itself: one label, or else one pattern for labels.

    `key` is where it is written: `tests`, `labels`, or nowhere for an issue that has neither.
    """

    issue: Issue
    key: str
    label: str
    pin: Pin

    @property
    def is_exact(self) -> bool:
        return self.key == "tests" or "*" not in self.label

    def covers(self, result: Result) -> bool:
        labels = labels_of(result)
        has_label = self.label in labels if self.is_exact else any(fits(label, self.label) for label in labels)
        return has_label and self.issue.admits(result)
