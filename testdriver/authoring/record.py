"""A whole `testdriver record`: runs inputs through a reference executor, and writes its answers as suites."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from testdriver.authoring.recorded_suite import Rejection, check_replaceable, write_recorded
from testdriver.core.block import pack_cases
from testdriver.core.errors import UserError
from testdriver.core.metadata import SuiteInfo
from testdriver.core.replies import rejection_in
from testdriver.core.results import MISSING, Case, Outcome, Result
from testdriver.datarun.plan import Assignment, plan_run
from testdriver.datarun.request import DataRequest
from testdriver.datarun.stage import run_stage
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.inputs import Inputs
from testdriver.driver.settings import DriverSettings
from testdriver.files.guard import Target, check_targets
from testdriver.record.reader import Section
from testdriver.reports.progress import Progress
from testdriver.run.execute import execute
from testdriver.run.producer import Producer, Run
from testdriver.run.request import Output, RunRequest
from testdriver.suites.suite import Suite, sent_type
from testdriver.suites.writer import SUITE_KIND, suite_path


@dataclass(frozen=True)
class ReferenceRun:
    """What to record, and where. With `keep_errors`, a test that gets an error from the reference expects one."""

    data: DataRequest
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
    answers: dict[str, Any] = field(default_factory=dict)
    left_out: Counter[Outcome] = field(default_factory=Counter)
    examples: dict[Outcome, Result] = field(default_factory=dict)


class Interrupted(Exception):
    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


@dataclass
class _Collecting(Producer):
    plan: Sequence[Assignment]
    settings: DriverSettings

    def run(self, run: Run) -> None:
        with Progress() as progress:
            run_stage(self.plan, self.settings, run, progress)


def _run(plan: Sequence[Assignment], settings: DriverSettings, folder: Path) -> list[Section]:
    record = execute(RunRequest("record", [_Collecting(plan, settings)], Output(folder))).record
    if record.signal:
        raise Interrupted(record.signal)
    if errors := record.notes("error"):
        raise UserError(errors[0]["message"])
    return record.sections


def _confirmed_errors(executor: Executor, settings: DriverSettings, section: Section, folder: Path) -> set[str]:
    """The labels of the reference's own errors. An unreadable or missing reply is an `error` too, but fails here."""
    cases = [Case(result.label, result.input, compare="error") for result in section.results([Outcome.ERROR])]
    if not cases:
        return set()
    info = SuiteInfo(other=Inputs.of(section.suite.info, list(section.suite.blocks())).as_header())
    suite = Suite(section.type, [pack_cases(cases, sent_type(section.type, section.suite.info))], info)
    [rerun] = _run([Assignment(executor, suite)], settings, folder)
    return {result.label for result in rerun.results([Outcome.PASS])}


def _collect(section: Section, path: Path, expected_errors: set[str]) -> RecordedSuite:
    recorded = RecordedSuite(section.type, path)
    for result in section.results():
        secrets = section.mask.secrets_in(result.actual)
        if secrets and result.outcome is Outcome.INCONCLUSIVE:
            result.reason = f"its answer holds {secrets[0]}, which may be a secret"
        if result.outcome is Outcome.INCONCLUSIVE and not secrets:
            why = rejection_in(result)
            recorded.answers[result.label] = section.mask.reveal(result.actual) if why is None else Rejection(why)
        elif result.label in expected_errors:
            recorded.answers[result.label] = MISSING
        else:
            recorded.left_out[result.outcome] += 1
            recorded.examples.setdefault(result.outcome, result)
    return recorded


def record_suites(run: ReferenceRun) -> list[RecordedSuite]:
    """Writes a suite for each type. Raises Interrupted, before anything is written."""
    (stage,) = run.data.stages
    (executor,) = stage.executors
    settings = run.data.settings
    plan = plan_run([executor], stage.data, stage.types, run.data.selection, needs_expectations=False)
    suites = [assignment.suite for assignment in plan]
    paths = [suite_path(run.out, suite.type) for suite in suites]
    inputs = [Path(file) for suite in suites for file in suite.info.files]
    for path, suite in zip(paths, suites, strict=True):
        check_replaceable(path, suite.labels(), inputs, run.force)
    check_targets([Target(path, SUITE_KIND, run.force) for path in paths], inputs)
    with tempfile.TemporaryDirectory() as scratch:
        sections = _run(plan, replace(settings, verify=False), Path(scratch, "answers"))
        collected = []
        for section, path in zip(sections, paths, strict=True):
            errors = (
                _confirmed_errors(executor, settings, section, Path(scratch, "errors")) if run.keep_errors else set()
            )
            collected.append(_collect(section, path, errors))
    # A test that the reference no longer answers would lose its expectation.
    for recorded in collected:
        if recorded.answers:
            check_replaceable(recorded.path, recorded.answers, inputs, run.force)
    for suite, section, recorded in zip(suites, sections, collected, strict=True):
        if recorded.answers:
            write_recorded(recorded.path, suite, recorded.answers, section.executor, section.version)
    return collected
