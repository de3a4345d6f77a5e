"""Exact selections: --rerun-failed takes the failures of an earlier run, and --select-file a list."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, count
from operator import not_
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.block import Block, Labels
from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError, UserError
from testdriver.core.metadata import SuiteInfo
from testdriver.core.results import BAD, FAILURES
from testdriver.core.sequences import sequences_in, with_whole_sequences
from testdriver.core.text import plural
from testdriver.datarun.plan import Assignment
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.kinds import recorded_executor
from testdriver.files.reading import read_json
from testdriver.record.reader import Record, Section
from testdriver.suites.catalog import listed_under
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


def _named(tests: Sequence[tuple[str | None, str | None]]) -> str:
    names = ", ".join("#".join(filter(None, pair)) for pair in tests[:_NAMES_SHOWN])
    return names + f" and {len(tests) - _NAMES_SHOWN:,} more" if len(tests) > _NAMES_SHOWN else names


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
        message = f"selected, but not among the tests of this run: {_named(missing)}"
        return [{"topic": "failure", "message": message}] if missing else []


@dataclass(frozen=True)
class _Loaded:
    """A suite that is about to be run, in the form in which `match_tests` takes it."""

    info: SuiteInfo
    total: int
    blocks: Callable[[], Iterable[Block]]


class EarlierFailures:
    """The data-driven tests that made a run fail. Known issues are not among them.

    The data may have changed since. So each failure is looked for in today's suite as `diff` would, and one that is
    not found there is a doubt.
    """

    def __init__(self, folder: Path) -> None:
        record = Record(folder)
        settings = record.settings
        self._record_folder, self._folder = folder, Path(settings.folder)
        self._not_found: set[tuple[str, str]] = set()
        self.verifier = str(self._folder / settings.verifier) if settings.verifier else None
        self.timeout = settings.timeout
        self.raw_utf8 = any(section.info.raw_utf8 for section in record.sections)
        self._names = {section.executor for section in record.sections}
        declarations = filter(None, (section.suite.info.declaration for section in record.sections))
        self._declarations = [declaration.seen_from(self._folder) for declaration in declarations]
        self._sections = [s for s in record.sections if s.unexpected and s.is_data]
        if not self._sections:
            raise UserError(f"{folder} has no failed data-driven test to run again")
        self._others = record.unexpected - sum(section.unexpected for section in self._sections)

    def executors(self) -> list[Executor]:
        infos = {s.executor: s.info for s in self._sections if s.info.executor}
        return [recorded_executor(info, self._folder).changed(types=None) for info in infos.values()]

    def data(self) -> tuple[Data, ...]:
        data: list[Data] = []
        for name, info in ((section.type, section.suite.info) for section in self._sections):
            if info.declaration:
                data.append(source_of(info.declaration.seen_from(self._folder), self._declarations))
            elif info.sent_as:
                data += [listed_under(name, self._folder / file) for file in info.files]
            else:
                data += [self._folder / file for file in info.files]
        return tuple(data)

    def types(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(section.type for section in self._sections))

    def labels_for(self, executor: str, test_type: str, suite: Suite | None = None) -> frozenset[str]:
        """An executor that the earlier run did not have gets everybody's failures."""
        labels: set[str] = set()
        for section in self._sections:
            if section.type == test_type and (section.executor == executor or executor not in self._names):
                failed = {result.index: result.label for result in section.results(BAD) if result.unexpected}
                labels.update(self._labels_in(suite, section, failed) if suite else failed.values())
        return frozenset(labels)

    def _labels_in(self, suite: Suite, section: Section, failed: dict[int, str]) -> Iterable[str]:
        """The labels that the failed tests have now. A test that is not found keeps its old one."""
        if suite.info.digest == section.suite.info.digest:
            return failed.values()
        from testdriver.triage.changes.matching import match_tests

        matching = match_tests(section.suite, _Loaded(suite.info, suite.total, lambda: suite.blocks))
        now = {old: label for old, label in zip(matching.old_of, Labels(suite.blocks), strict=True) if old in failed}
        self._not_found.update((section.type, label) for index, label in failed.items() if index not in now)
        return (failed | now).values()

    def review(self, plan: Sequence[Assignment]) -> list[dict[str, Any]]:
        """Failures that a further selection leaves out are no doubt: the user has asked for that."""
        causes = []
        if self._not_found:
            causes.append(f"failed then, and edited or removed since: {_named(sorted(self._not_found))}")
        if self._others:
            causes.append(f"only suites run again, which leaves out {plural(self._others, 'failure')} of other kinds")
        return [Doubt(str(self._record_folder), cause, "Run without --rerun-failed.").as_note() for cause in causes]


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
            has_failed = with_whole_sequences(has_failed, sequences_in(suite.blocks))
            order = array("I", compress(count(), has_failed))
            order.extend(compress(count(), map(not_, has_failed)))
            first.append(replace(assignment, suite=suite.with_tests(order)))
        else:
            rest.append(assignment)
    return first + rest
