"""What triage says about a run. It is worked out when first needed, and once for all reports."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps
from testdriver.record.order import by_implementation
from testdriver.record.reader import Record, Section
from testdriver.record.result import RunResult
from testdriver.reports.summary import version_text
from testdriver.triage.changes.diff import Diff, Kind, diff
from testdriver.triage.compare import SideBySide, compare
from testdriver.triage.disputes import Agreement
from testdriver.triage.groups.explain import Group, explain, failure_mask

CHANGE_WORDS = {kind: kind.words for kind in Kind}
AGREEMENT_WORDS = {
    Agreement.AGREE: "all agree",
    Agreement.ONE_RIGHT: "only one right",
    Agreement.OUTLIER: "one outlier",
    Agreement.SPLIT: "split",
    Agreement.AGAINST_EXPECTATION: "all against the test",
    Agreement.FAIL_ALIKE: "all fail alike",
    Agreement.TOO_FEW_ANSWERS: "too few answers",
}


def _id_for(letter: str, *about: object) -> str:
    """What a link calls something. It comes from what that is about, so it means the same in a later report."""
    # The letter keeps JavaScript from taking it for a number, and sorting by it.
    return letter + xxhash.xxh64_hexdigest(dumps(about))[:10]


@dataclass
class Cause:
    """The groups that several executors have alike in one type, as one. The first gives the example."""

    is_known: bool
    parts: list[tuple[Section, Group]]

    @property
    def id(self) -> str:
        return _id_for("g", self.is_known, self.section.type, self.group.description)

    @property
    def section(self) -> Section:
        return self.parts[0][0]

    @property
    def group(self) -> Group:
        return self.parts[0][1]

    @property
    def count(self) -> int:
        return sum(group.count for _, group in self.parts)

    @property
    def passing(self) -> int:
        return sum(group.passing for _, group in self.parts)

    @property
    def tests(self) -> int:
        """Those that meet the condition and pass, or fail in whichever way."""
        return sum(group.failing for _, group in self.parts) + self.passing

    @property
    def rate(self) -> float:
        return (self.tests - self.passing) / self.tests

    @property
    def executors(self) -> list[str]:
        return list(dict.fromkeys(section.executor for section, _ in self.parts))


class KnownIssue(NamedTuple):
    reason: str
    link: str
    tests: int

    @property
    def id(self) -> str:
        return _id_for("k", self.reason, self.link)


@dataclass
class Analysis:
    record: Record
    baseline: Record | None = None

    @cached_property
    def result(self) -> RunResult:
        return RunResult(self.record)

    @property
    def counts(self) -> dict[str, int]:
        return self.result.counts

    @cached_property
    def versions(self) -> dict[str, str]:
        """By executor, with an implementation's versions together."""
        found: dict[str, str] = {}
        for section in by_implementation(self.record.sections):
            found[section.executor] = found.get(section.executor) or version_text(section)
        return found

    @cached_property
    def causes(self) -> list[Cause]:
        """Largest first, and the unexpected before the known: a new failure never hides among old ones."""
        found: dict[tuple[bool, str, str], list[tuple[Section, Group]]] = defaultdict(list)
        for section in self.record.sections:
            masks = {False: failure_mask(section, skip_known=True)}
            if section.known:
                masks[True] = bytearray(map(int.__xor__, failure_mask(section), masks[False]))
            for is_known, mask in masks.items():
                for group in explain(section, mask=mask):
                    found[is_known, section.type, group.description].append((section, group))
        causes = (Cause(is_known, parts) for (is_known, _, _), parts in found.items())
        return sorted(causes, key=lambda cause: (cause.is_known, -cause.count))

    @cached_property
    def known_issues(self) -> list[KnownIssue]:
        marks = (mark for section in self.record.sections for mark in section.known.values())
        counted = Counter(map(issue_of, marks))
        return [KnownIssue(*issue, tests) for issue, tests in counted.most_common()]

    @cached_property
    def diff(self) -> Diff | None:
        return diff(self.baseline, self.record) if self.baseline else None

    @property
    def baseline_totals(self) -> dict[str, Any] | None:
        """The record keeps these from the run's own comparison, so they do not need the baseline at hand."""
        if self.baseline and self.diff:
            return {"record": self.record.mask.hide_text(str(self.baseline.folder)), **self.diff.totals()}
        return self.record.known_report.get("baseline")

    @cached_property
    def comparisons(self) -> list[SideBySide]:
        """Only of types in which some test has two answers."""
        return [found for found in compare([self.record]) if set(+found.counts) - {Agreement.TOO_FEW_ANSWERS}]


def stored_baseline(record: Record) -> Record | None:
    """The run that this one was held against, if it is still there and gives the same changes as it did then."""
    if not (totals := record.known_report.get("baseline")):
        return None
    try:
        baseline = Record(Path(record.settings.folder, record.mask.reveal_folders(totals["record"])))
    except UserError:
        return None
    is_same = baseline.started <= record.started and diff(baseline, record).totals()["changes"] == totals["changes"]
    return baseline if is_same else None


def issue_of(mark: dict[str, Any]) -> tuple[str, str]:
    """Entries with one reason and link are one issue to a reader."""
    return mark.get("reason", ""), mark.get("link", "")


def what_changed(data_changed: bool, implementation_changed: bool) -> str:
    parts = {"the data": data_changed, "the implementation": implementation_changed}
    return " and ".join(name for name, has_changed in parts.items() if has_changed)
