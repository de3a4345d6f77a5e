"""A whole `testdriver record`: runs inputs through a reference executor, and writes its answers as suites."""

import tempfile
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from testdriver.authoring.recorded_suite import Expectation, check_replaceable, shared_comparison, write_recorded
from testdriver.core.comparisons import comparison_of
from testdriver.core.errors import UserError
from testdriver.core.mask import Mask
from testdriver.core.replies import rejection_in
from testdriver.core.results import MISSING, Outcome, Result, Verdict
from testdriver.core.sequences import has_sequences
from testdriver.datarun.request import DataRequest
from testdriver.files.guard import Target, check_targets
from testdriver.record.reader import Section
from testdriver.run.execute import execute
from testdriver.run.request import Output, RunRequest
from testdriver.suites.writer import SUITE_KIND, suite_path
from testdriver.updating.expectation import Expectations, Why, Withheld
from testdriver.updating.second_try import RunTwice


@dataclass(frozen=True)
class ReferenceRun:
    """What to record, and where. With `keep_errors`, a test that gets an error from the reference expects one."""

    data: DataRequest
    mask: Mask
    out: Path
    keep_errors: bool = False
    force: bool = False


@dataclass
class RecordedSuite:
    """What was recorded of one suite. No file is written without `answers`.

    `examples` has the first test left out with each outcome.
    """

    type: str
    path: Path
    answers: dict[str, Expectation] = field(default_factory=dict)
    left_out: Counter[Outcome] = field(default_factory=Counter)
    examples: dict[Outcome, Result] = field(default_factory=dict)


class Interrupted(Exception):
    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


class _Recording(RunTwice):
    def __init__(self, run: ReferenceRun) -> None:
        request = replace(run.data, settings=replace(run.data.settings, verify=False), retries=0)
        super().__init__(request, [Outcome.INCONCLUSIVE, Outcome.ERROR] if run.keep_errors else [Outcome.INCONCLUSIVE])
        self._run = run

    def prepare(self, resources: ExitStack) -> None:
        super().prepare(resources)
        run = self._run
        self.suites = [assignment.suite for assignment in self._assignments]
        self.paths = [suite_path(run.out, suite.type) for suite in self.suites]
        self.inputs = [Path(file) for suite in self.suites for file in suite.info.files]
        for path, suite in zip(self.paths, self.suites, strict=True):
            if has_sequences(suite.blocks):
                hint = "`testdriver run --update` writes the answers into the suite itself."
                raise UserError(f"`record` takes independent tests, and {suite.type} has sequences", hint)
            check_replaceable(path, suite.labels(), self.inputs, run.force)
        check_targets([Target(path, SUITE_KIND, run.force) for path in self.paths], self.inputs)


def _refusal(result: Result, again: Verdict | None) -> Expectation:
    """For a test that got no result. Raises Withheld unless the reference itself refused it, both times."""
    # An unreadable or missing reply is an `error` too.
    is_own_error = again and again.outcome is Outcome.ERROR and again.refuses and not again.protocol_error
    if result.outcome is Outcome.ERROR and is_own_error:
        return {"compare": "error", "verify": True}
    if result.outcome is not Outcome.INCONCLUSIVE or (code := rejection_in(result)) is None:
        raise Withheld(result.reason)
    if again is None or rejection_in(again) is None:
        raise Withheld(Why.VARIES)
    # Each implementation has its own wording, so only a test that had a code gets one.
    has_code = result.compare in ("rejected", {"kind": "rejected"}) and isinstance(result.expected, str)
    return {"compare": "rejected", "verify": code if has_code and code and code == rejection_in(again) else True}


def _expectation(result: Result, again: Verdict | None, shared: Any, expectations: Expectations) -> Expectation:
    """A test keeps its comparison if that can describe the answer. Raises Withheld."""
    if result.outcome is not Outcome.INCONCLUSIVE or result.actual is MISSING:
        return _refusal(result, again)
    compare = next(each for each in (result.compare, shared, "exact") if comparison_of(each).can_expect(result.actual))
    wanted = expectations.wanted(msgspec.structs.replace(result, expected=MISSING, compare=compare), again)
    compare = wanted.compare or compare
    return {"verify": wanted.new} if compare == shared else {"compare": compare, "verify": wanted.new}


def _collect(section: Section, second_tries: Mapping[int, Verdict], path: Path) -> RecordedSuite:
    recorded, shared = RecordedSuite(section.type, path), shared_comparison(section.suite.info)
    expectations = Expectations(section.mask, may_name_comparison=True)
    for result in section.results():
        try:
            recorded.answers[result.label] = _expectation(result, second_tries.get(result.index), shared, expectations)
        except Withheld as reason:
            result.reason = str(reason)
            recorded.left_out[result.outcome] += 1
            recorded.examples.setdefault(result.outcome, result)
    return recorded


def record_suites(run: ReferenceRun) -> list[RecordedSuite]:
    """Writes a suite for each type. Raises Interrupted, before anything is written."""
    recording = _Recording(run)
    with tempfile.TemporaryDirectory() as scratch:
        request = RunRequest("record", [recording], Output(Path(scratch, "answers")), mask=run.mask)
        record = execute(request).record
        if record.signal:
            raise Interrupted(record.signal)
        if errors := record.notes("error"):
            raise UserError(errors[0]["message"])
        for doubt in recording.with_one_answer.values():
            raise UserError(f"nothing was recorded from {doubt.place}: {doubt.cause}", doubt.remedy)
        pairs = zip(record.sections, recording.paths, strict=True)
        collected = [_collect(section, recording.second_tries[section.id], path) for section, path in pairs]
    # A test that the reference no longer answers would lose its expectation.
    for recorded in collected:
        if recorded.answers:
            check_replaceable(recorded.path, recorded.answers, recording.inputs, run.force)
    for suite, section, recorded in zip(recording.suites, record.sections, collected, strict=True):
        if recorded.answers:
            write_recorded(recorded.path, suite, recorded.answers, section.executor, section.version)
    return collected
