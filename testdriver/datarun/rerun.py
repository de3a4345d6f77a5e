"""Exact selections: --rerun-failed takes the failures of an earlier run, and --select-file a list."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, count
from operator import not_
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.block import Labels
from testdriver.core.errors import DataError, UserError
from testdriver.core.results import BAD, FAILURES
from testdriver.core.text import plural
from testdriver.datarun.plan import Assignment
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.kinds import recorded_executor
from testdriver.files.reading import read_json
from testdriver.record.reader import Record
from testdriver.suites.declared.source import source_of
from testdriver.suites.suite import Data, Suite

_NAMES_SHOWN = 20


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    type: str | None = None
    label: str | None = None


def _planned(plan: Sequence[Assignment]) -> set[tuple[str | None, str | None]]:
    """Each type and label that an entry could have to match a planned test."""
    tests = {(assignment.suite.type, label) for assignment in plan for label in assignment.suite.labels()}
    return {pair for t, label in tests for pair in ((t, label), (t, None), (None, label), (None, None))}


def _note_on(topic: str, missing: Sequence[tuple[str | None, str | None]], problem: str) -> list[dict[str, Any]]:
    names = ", ".join("#".join(filter(None, pair)) for pair in missing[:_NAMES_SHOWN])
    more = f" and {len(missing) - _NAMES_SHOWN:,} more" if len(missing) > _NAMES_SHOWN else ""
    return [{"topic": topic, "message": f"{problem}: {names}{more}"}] if missing else []


class ListedTests:
    """The tests that a JSON file lists."""

    def __init__(self, path: Path) -> None:
        try:
            self._entries = msgspec.convert(read_json(path), list[_Entry])
        except msgspec.ValidationError as error:
            raise DataError(path, f"not a list of types and labels: {error}") from None

    def labels_for(self, executor: str, test_type: str, suite: Suite | None = None) -> frozenset[str] | None:
        labels = {entry.label for entry in self._entries if entry.type in (None, test_type)}
        return None if None in labels else frozenset(filter(None, labels))

    def review(self, plan: Sequence[Assignment]) -> list[dict[str, Any]]:
        planned = _planned(plan)
        missing = [pair for entry in self._entries if (pair := (entry.type, entry.label)) not in planned]
        return _note_on("failure", missing, "selected, but not among the tests of this run")


class EarlierFailures:
    """The data-driven tests that made a run fail. Known issues are not among them."""

    def __init__(self, folder: Path) -> None:
        record = Record(folder)
        settings = record.settings
        self._folder = Path(settings.folder)
        self.verifier = str(self._folder / settings.verifier) if settings.verifier else None
        self.timeout = settings.timeout
        self.raw_utf8 = any(section.info.raw_utf8 for section in record.sections)
        self._names = {section.executor for section in record.sections}
        self._sections = [s for s in record.sections if s.unexpected and s.is_data]
        if not self._sections:
            raise UserError(f"{folder} has no failed data-driven test to run again")
        self._others = record.unexpected - sum(section.unexpected for section in self._sections)

    def executors(self) -> list[Executor]:
        infos = {s.executor: s.info for s in self._sections if s.info.executor}
        return [recorded_executor(info, self._folder).changed(types=None) for info in infos.values()]

    def data(self) -> tuple[Data, ...]:
        data: list[Data] = []
        for info in (section.suite.info for section in self._sections):
            if info.declaration:
                data.append(source_of(info.declaration.seen_from(self._folder)))
            else:
                data += [self._folder / file for file in info.files]
        return tuple(data)

    def types(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(section.type for section in self._sections))

    def labels_for(self, executor: str, test_type: str, suite: Suite | None = None) -> frozenset[str]:
        """An executor that the earlier run did not have gets everybody's failures."""
        return frozenset(
            result.label
            for section in self._sections
            if section.type == test_type and (section.executor == executor or executor not in self._names)
            for result in section.results(BAD)
            if result.unexpected
        )

    def review(self, plan: Sequence[Assignment]) -> list[dict[str, Any]]:
        failed = [(test_type, label) for test_type in self.types() for label in sorted(self.labels_for("", test_type))]
        planned = _planned(plan)
        notes = _note_on("warning", [pair for pair in failed if pair not in planned], "failed then, but left out now")
        if self._others:
            message = f"only suites are run again, which leaves out {plural(self._others, 'failure')} of other kinds"
            notes.append({"topic": "warning", "message": message})
        return notes


# The labels of each executor and type.
Failures = dict[tuple[str, str], set[str]]


def failures_of(record: Record) -> Failures:
    """Known issues are not among them."""
    failures: Failures = defaultdict(set)
    for result in record.results(FAILURES):
        if result.unexpected:
            failures[result.executor, result.type].add(result.label)
    return dict(failures)


def failed_first(plan: Sequence[Assignment], failures: Failures) -> list[Assignment]:
    """The same tests: first the suites with failures, and in each of these first the failures."""
    first, rest = [], []
    for assignment in plan:
        suite = assignment.suite
        if failed := failures.get((assignment.executor.name, suite.type)):
            has_failed = bytes(map(failed.__contains__, Labels(suite.blocks)))
            order = array("I", compress(count(), has_failed))
            order.extend(compress(count(), map(not_, has_failed)))
            first.append(replace(assignment, suite=suite.with_tests(order)))
        else:
            rest.append(assignment)
    return first + rest
