"""What a known issue says: for whom it holds, which tests it covers, and exactly how they go wrong.

An *issue* is one `[[issue]]` table. It makes one *claim* for each label, pattern of labels or listed test, and each
claim can go stale by itself. A claim's *pin* is the one way in which its tests may go wrong.
"""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any, Literal

import xxhash
from msgspec import Meta, Struct

from testdriver.core.comparisons import comparison_to_show
from testdriver.core.conditions import Condition, facts_of, fits_pattern, meets
from testdriver.core.exactjson import canonical, compact_json, equal
from testdriver.core.results import MISSING, Result
from testdriver.core.tags import FINDING
from testdriver.record.reader import Record, Section
from testdriver.triage.answers import answer_of, stable_message, whole_message

Text = Annotated[str, Meta(min_length=1)]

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


def executor_names(section: Section) -> tuple[str, str]:
    """What a file may call the executor: as the record does, or with the real text for each stand-in."""
    return storable(section.executor), storable(section.executor_as_given)


def fingerprint(value: bytes) -> str:
    """What a pin keeps of a test's identity, or of its expected value."""
    return xxhash.xxh32_hexdigest(value)


@lru_cache(maxsize=1024)
def _glob(pattern: str) -> re.Pattern[str]:
    # Only `*` is special, since brackets and question marks are common in the names of tests.
    first, *middle, last = map(re.escape, pattern.split("*"))
    return re.compile(first + "".join(f"(?>.*?{part})" for part in middle) + f".*{last}", re.DOTALL)


def fits(name: str, pattern: str) -> bool:
    return bool(_glob(pattern).fullmatch(storable(name))) if "*" in pattern else storable(name) == pattern


class Pin(Struct, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """The one way in which a test may go wrong. The fields are keys of the file; see docs/reference/triage.md."""

    outcome: str | Annotated[list[str], Meta(min_length=1)] = "fail"
    actual: Any = MISSING
    actual_json: str | None = None
    replace: Annotated[dict[Text, str], Meta(min_length=1)] | None = None
    actual_pattern: str | None = None
    message: str | None = None
    message_pattern: str | None = None
    input: str | None = None
    expected: str | None = None

    @property
    def outcomes(self) -> list[str]:
        return [self.outcome] if isinstance(self.outcome, str) else self.outcome

    @property
    def pins_value(self) -> bool:
        return self.actual is not MISSING or self.replace is not None or self.actual_pattern is not None

    @property
    def pins_message(self) -> bool:
        return self.message is not None or self.message_pattern is not None

    @property
    def is_plain(self) -> bool:
        """Whether it pins a `fail` with a value, and nothing else. Most of what `accept` writes is so."""
        return self.actual is not MISSING and self == Pin(actual=self.actual, input=self.input)

    def holds(self, result: Result) -> bool:
        """Whether the test goes wrong in this way. `input` is not checked: it serves to find the test."""
        # A pin that a user wrote may have the real text where the record has a stand-in.
        return self._fits(result) or ((given := result.as_given()) is not None and self._fits(given))

    def _fits(self, result: Result) -> bool:
        return (
            result.outcome in self.outcomes
            and (self.actual is MISSING or _is_answer(result, self.actual))
            and (self.replace is None or _is_replaced(result, self.replace))
            and (self.actual_pattern is None or _value_fits(result.actual, self.actual_pattern))
            and (self.message is None or self.message == stable_message(result.reason))
            and (self.message_pattern is None or fits_pattern(whole_message(result.reason), self.message_pattern))
            # A message alone says nothing of a wrong value, so it cannot excuse one.
            and (self.pins_value or not self.pins_message or answer_of(result)[0] is MISSING)
            and (self.expected is None or self.expected == fingerprint(canonical(result.expected)))
        )


def _is_answer(result: Result, value: Any) -> bool:
    """Whether the test got this answer, in any spelling that its comparison overlooks."""
    if equal(value, result.actual):
        return True
    return result.actual is not MISSING and comparison_to_show(result.compare).are_one_answer(
        result.expected, value, result.actual
    )


def _value_fits(value: Any, pattern: str) -> bool:
    return value is not MISSING and fits_pattern(value if isinstance(value, str) else compact_json(value), pattern)


def _is_replaced(result: Result, replacements: dict[str, str]) -> bool:
    if not isinstance(result.expected, str):
        return False
    olds = "|".join(map(re.escape, sorted(replacements, key=len, reverse=True)))
    return _is_answer(result, re.sub(olds, lambda old: replacements[old[0]], result.expected))


class Entry(Struct, frozen=True):
    """The keys of an `[[issue]]` table, apart from those of its pin."""

    reason: Text
    link: str = ""
    executor: tuple[Text, ...] = ("*",)
    type: tuple[Text, ...] = ("*",)
    version: str | dict[str, str] = {}
    os: tuple[Literal["linux", "macos", "windows"], ...] = ()
    labels: tuple[str, ...] | None = None
    where: str | None = None
    flaky: bool = False
    ignore: tuple[str, ...] = ()
    tests: dict[str, Any] | None = None
    pins: str | None = None


@dataclass(eq=False)
class Issue:
    """An entry with its versions, its condition and its claims parsed. `place` is its file and line."""

    place: str
    entry: Entry
    versions: dict[str, VersionRange]
    where: Condition
    claims: list["Claim"] = field(default_factory=list)

    def as_mark(self) -> dict[str, Any]:
        """What the record keeps beside each test that the issue excuses."""
        mark = {"reason": self.entry.reason, "link": self.entry.link, "entry": self.place, "flaky": self.entry.flaky}
        return {key: value for key, value in mark.items() if value}

    def _names(self, executor: Sequence[str], test_type: str) -> bool:
        has_executor = any(fits(name, pattern) for name in executor for pattern in self.entry.executor)
        return has_executor and any(fits(test_type, pattern) for pattern in self.entry.type)

    def names(self, section: Section) -> bool:
        return self._names(executor_names(section), section.type)

    def admits(self, result: Result) -> bool:
        return not self.where or meets(facts_of(result), self.where)

    @property
    def describes_findings(self) -> bool:
        """Whether it has a condition for the findings of `explore`, and for nothing else."""
        return bool(self.where) and all(label.startswith(FINDING) for label in self.entry.labels or ("*",))

    @property
    def leaves_out_upgrades(self) -> bool:
        """That two libraries differ on some inputs excuses no change in one of them, unless the entry names it."""
        return self.describes_findings and self.entry.executor == ("*",)

    def holds_for(self, executor: Sequence[str], test_type: str, version: Mapping[str, Any], os: str | None) -> bool:
        """`executor` has each name by which a file may call it, and `version` is its reply to #VERSION."""
        in_ranges = all(in_range(version.get(name), bounds) for name, bounds in self.versions.items())
        return in_ranges and self._names(executor, test_type) and (not self.entry.os or os in self.entry.os)

    def applies_to(self, record: Record, section: Section) -> bool:
        if self.leaves_out_upgrades and any(note.get("is_upgrade") for note in record.notes("explored")):
            return False
        return self.holds_for(executor_names(section), section.type, section.version, record.settings.os)


class Claim(Struct, eq=False):
    """The part of an issue that can go stale by itself: one label, or else one pattern for labels.

    `key` is where it is written: `pins`, `tests`, `labels`, or nowhere for an issue that has only `where`. In `pins`
    it has a `line`, counted from 0, and may name its test `by_note` instead of by label.
    """

    issue: Issue
    key: str
    label: str
    pin: Pin
    line: int = 0
    by_note: bool = False

    @property
    def is_exact(self) -> bool:
        return self.key in ("pins", "tests") or "*" not in self.label
