"""Runs a framework's tests through an adapter, into a record."""

import os
import tempfile
import time
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path

from testdriver.adapters.context import Context
from testdriver.adapters.errors import RunnerError, Status
from testdriver.adapters.loading import load_adapter
from testdriver.adapters.log import Log
from testdriver.adapters.matching import account_for, within
from testdriver.adapters.model import Entry, Output, Reported, Request
from testdriver.adapters.protocol import VERSION, parse_entries, read_request
from testdriver.adapters.recorder import NOTE, record_results, what_to_repeat
from testdriver.adapters.targets import REPORT_KIND
from testdriver.core.doubts import Doubt
from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps
from testdriver.core.results import BAD, FAILURES, Outcome, Verdict
from testdriver.core.text import plural
from testdriver.files.guard import Target
from testdriver.files.locations import relative
from testdriver.record.reader import Record
from testdriver.record.result import OK
from testdriver.run.producer import Producer, Run
from testdriver.transport.system import system

_NAMES_SHOWN = 50


@dataclass(frozen=True)
class AdapterRequest:
    """A framework to run in `folder`. `tests` are entries as in TEP_TESTS_TO_RUN, beside those of `request`.

    `is_strict` is the user's word that the adapter fails if a selected test does not run.
    """

    adapter: str
    extra_args: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    folder: Path = Path()
    request: Request = Request()  # noqa: RUF009 (it is frozen)
    stdout_is_taken: bool = False
    is_strict: bool = False


@dataclass(frozen=True)
class AdapterEnding:
    exit_code: int
    wrote_report: bool


def _request(options: AdapterRequest, folder: Path, log: Log) -> Request:
    request = options.request
    entries = [*request.tests, *(entry for text in options.tests for entry in parse_entries(text, "tests"))]
    entries = [replace(entry, file=within(folder, entry.file)) if entry.file else entry for entry in entries]
    request = replace(request, tests=tuple(dict.fromkeys(entries)), report_folder=folder / request.report_folder)
    if report := request.report_path():
        try:
            report.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RunnerError(Status.RUNNER_FAILED, f"cannot write the report {report}: {error.strerror}") from None
    elif request.report_format:
        log.say("warn", f"The report format '{request.report_format}' is unknown; built-in adapters know 'default'.")
    return request


class AdapterRun(Producer):
    """The producer of `run-tests`. It raises RunnerError, a UserError, if the adapter or its framework cannot run."""

    def __init__(self, options: AdapterRequest, log: Log | None = None) -> None:
        self._options = options
        self._log = log or Log("warn")

    def targets(self) -> list[Target]:
        report = self._options.request.report_path()
        return [Target(self._options.folder / report, REPORT_KIND)] if report else []

    def run(self, run: Run) -> None:
        options, log = self._options, self._log
        log.mask = run.record.mask
        folder = options.folder.resolve()
        if not folder.is_dir():
            raise RunnerError(Status.RUNNER_FAILED, f"the project folder {options.folder} does not exist")
        request = _request(options, folder, log)
        with tempfile.TemporaryDirectory(prefix="testdriver-") as scratch:
            context = Context(
                folder,
                options.extra_args,
                Path(scratch),
                log,
                run.stop,
                options.stdout_is_taken,
                run.expectations.may_excuse,
            )
            log.custom("ADAPTER_PATH", options.adapter)
            log.custom("ADAPTER_LOAD_START")
            with load_adapter(options.adapter, context) as execute:
                log.custom("ADAPTER_LOAD_END")
                log.event("TEST_RUN_START")
                started = time.monotonic()
                output = execute(request)
                log.event("TEST_RUN_END")
        killed = [f"the test process {ending}" for ending in context.killed]
        output = replace(output, problems=[*output.problems, *killed])
        self._ending = _record(options, request, output, run, time.monotonic() - started)

    def finish(self, record: Record) -> None:
        if (path := self._options.request.report_path()) and not self._ending.wrote_report:
            from testdriver.reports.junit import write_junit

            with Target(path, REPORT_KIND).open() as file:
                write_junit(record, file)

    def protocol_status(self, ours: int, record: Record) -> int:
        """Our exit status as the Test Execution Protocol has it.

        The record alone decides whether it is 0. Where the framework failed too, its number is passed on.
        """
        if ours == OK or record.status == "interrupted":
            return ours
        # Only the low byte reaches the shell, and 256 failures must not look like none.
        return self._ending.exit_code % 256 or ours


def request_from_environment(
    adapter: str, extra: tuple[str, ...], rerun_failed: Path | None, stdout_is_taken: bool, log: Log
) -> AdapterRequest:
    """What the TEP variables ask for; or with `rerun_failed`, the tests that failed in that run."""
    request = read_request(os.environ, log)
    if rerun_failed:
        if request.tests:
            raise UserError("select tests either with --rerun-failed or with the TEP variables")
        tests, extra = what_to_repeat(Record(rerun_failed), adapter, extra)
        request = replace(request, tests=tests)
    return AdapterRequest(adapter, extra, request=request, stdout_is_taken=stdout_is_taken)


def _listed(names: list[str]) -> str:
    rest = [f"and {len(names) - _NAMES_SHOWN:,} more"] if len(names) > _NAMES_SHOWN else []
    return "".join(f"\n  {name}" for name in (*names[:_NAMES_SHOWN], *rest))


def _repro(options: AdapterRequest, entry: Entry) -> str | None:
    """None for a name that the protocol cannot spell."""
    if {"#", "|"} & set("".join(filter(None, astuple(entry)))):
        return None
    command = ["testdriver", "run-tests", options.adapter, *(["--", *options.extra_args] if options.extra_args else [])]
    line = system.shell_line(command, {"TEP_VERSION": VERSION, "TEP_TESTS_TO_RUN": str(entry)})
    folder = relative(options.folder)
    return line if folder == "." else system.in_folder(line, Path(folder))


def _unproven(output: Output, ended: str) -> list[str]:
    """Return the reasons why failed tests may not be the only cause of the framework's exit code."""
    if output.results is None:
        return [f"{ended}, and does not say which tests failed"] if output.exit_code else []
    failures = sum(test.verdict.outcome in FAILURES for test in output.results)
    # Some frameworks, such as Mocha, exit with the number of failed tests.
    if failures and output.exit_code not in (0, output.failure_code, failures):
        return [*output.unproven, f"{ended}, although failed tests give {output.failure_code}"]
    return list(output.unproven)


def _unchecked_selection(adapter: str) -> Doubt:
    """Many frameworks exit with 0 if a selection matches nothing, so that status does not show that a test ran."""
    cause = "it does not say which tests ran, so its status 0 does not show that the selected ones did"
    line = f"strict_adapters = [{dumps(adapter).decode()}]"
    remedy = f"If it fails whenever a selected test does not run, say so at the top of testdriver.toml: {line}"
    return Doubt(f"the adapter {adapter}", cause, remedy, executor=adapter)


def _record(options: AdapterRequest, request: Request, output: Output, run: Run, seconds: float) -> AdapterEnding:
    adapter, record, stop = options.adapter, run.record, run.stop
    ended = f"{adapter} exited with status {output.exit_code}"
    if output.results is None:
        verdict = Verdict(Outcome.FAIL, reason=ended) if output.exit_code else Verdict(Outcome.PASS)
        account = account_for((), [] if stop.requested else [Reported("(whole run)", verdict)])
        if request.tests and not (output.exit_code or options.is_strict or stop.requested):
            record.doubt(_unchecked_selection(adapter))
    else:
        account = account_for(request.tests, output.results)
    repro = partial(_repro, options) if output.results is not None else lambda _: None
    record_results(record, adapter, account.results, seconds, bool(request.tests), repro)
    problems = list(output.problems)
    # Tests that were not found explain a failure only if there is nothing else to explain it.
    explaining = BAD if output.exit_code == 1 else FAILURES
    if output.exit_code and not problems and not any(test.verdict.outcome in explaining for test in account.results):
        problems.append(f"{ended}, although no test failed")
    if not stop.requested:
        for problem in problems:
            record.note("failure", executor=adapter, message=problem)
        # Without known issues these are kept out of sight. They count if a report excuses the failed tests later.
        topic = "failure" if run.expectations.may_excuse else "unproven"
        for reason in () if problems else _unproven(output, ended):
            record.note(topic, executor=adapter, message=f"{reason}, so no failure is excused")
    if account.missing:
        names = _listed(list(map(str, account.missing)))
        record.note("warning", message=f"{plural(len(account.missing), 'requested test')} did not run:{names}")
    if account.unrequested:
        names = _listed([str(test.entry) for test in account.unrequested])
        record.note("warning", message=f"{plural(len(account.unrequested), 'test')} ran without a request:{names}")
    itemised = not problems and (output.results is not None or not output.exit_code)
    tests = list(map(astuple, request.tests))
    record.note(NOTE, adapter=adapter, tests=tests, arguments=options.extra_args, itemised=itemised)
    return AdapterEnding(output.exit_code, output.wrote_report)
