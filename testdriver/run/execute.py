"""The life of a run. The command line, the Python API and the pytest plugin all come through here."""

import signal
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.core.metadata import RunSettings
from testdriver.files.stderr import say
from testdriver.record.history import remember
from testdriver.record.layout import NEXT_RUN
from testdriver.record.masking import mask_of
from testdriver.record.pruning import claiming, keep_latest_runs
from testdriver.record.reader import Record
from testdriver.record.result import RunResult
from testdriver.record.writer import RecordWriter
from testdriver.reports.finished import FinishedRun
from testdriver.run.attachment import attached
from testdriver.run.internal_errors import aborting_on_bugs
from testdriver.run.joining import START_AFRESH, run_differences
from testdriver.run.producer import Producer, Run
from testdriver.run.request import Output, RunRequest
from testdriver.run.shared_errors import doubt_shared_errors
from testdriver.transport.signals import Stop, stop_on_signals
from testdriver.transport.system import system


def execute(request: RunRequest, meanwhile: Callable[[], object] = lambda: None) -> RunResult:
    """Runs the request's producers into one record, judges it and writes its reports.

    Ctrl-C and SIGTERM end the run in order, and keep what had finished. `meanwhile` is called while executors start.
    """
    stop = Stop()
    with aborting_on_bugs(stop), ExitStack() as claims:
        result = _execute(request, stop, meanwhile, claims)
        # Results are read from the record's files as they are asked for, so it must stay while the caller holds it.
        weakref.finalize(result.record, claims.pop_all().close)
        return result


def _claim(folder: Path | None, output: Output, claims: ExitStack) -> None:
    if folder and output.keep_runs:
        claims.enter_context(claiming(folder))


def _execute(request: RunRequest, stop: Stop, meanwhile: Callable[[], object], claims: ExitStack) -> RunResult:
    baseline = request.output.expectations.baseline
    _claim(baseline.folder if baseline else None, request.output, claims)
    with ExitStack() as resources:
        for producer in request.producers:
            producer.prepare(resources)
        request.check_targets()
        meanwhile()
        record = _open_record(request)
        with stop_on_signals(stop), record:
            _claim(record.folder, request.output, claims)
            if request.output.in_history:
                remember(record.folder)
            with attached(request.attachments, record):
                _run_in_turn(request.producers, Run(record, stop, request.attachments, request.output.expectations))
            # The record is read only if it may hold an error. A resumed or merged one has earlier results too.
            if record.has_errors or request.resume or request.command == "merge":
                doubt_shared_errors(record)
            record.end(stop.status, stop.reason, stop.signal)
    (record.folder / NEXT_RUN).unlink(missing_ok=True)
    result = conclude(Record(record.folder, record.mask), request.output)
    for producer in request.producers:
        producer.finish(result.record)
    _remove_old_runs(request)
    return result


def _remove_old_runs(request: RunRequest) -> None:
    output = request.output
    # The other shards of a run are still to be merged.
    if output.keep_runs and output.in_history and not output.folder and not request.settings.shard:
        keep_latest_runs(output.keep_runs)


def conclude(record: Record, output: Output) -> RunResult:
    """Holds a finished record against the known issues and the baseline, and writes its reports."""
    output.expectations.apply(record)
    for warning in output.reports.write(FinishedRun(record, output.expectations.baseline)):
        say(f"warning: {warning}")
    return RunResult(record)


def execute_as_library(request: RunRequest) -> RunResult:
    """Like `execute`, for a caller with signal handlers of its own. They get their turn once the record is whole."""
    result = execute(request)
    if result.record.signal:
        signal.raise_signal(result.record.signal)
    return result


def _check_same_settings(earlier: Record, settings: RunSettings) -> None:
    if changes := run_differences(earlier.settings, settings):
        raise UserError(f"cannot resume {earlier.folder}: a change in {'; '.join(changes)}", START_AFRESH)


def _open_record(request: RunRequest) -> RecordWriter:
    folder, mask = request.output.folder, request.mask or mask_of(request.settings)
    if request.resume and folder:
        earlier = Record(folder, mask)
        if not earlier.next_run and all(producer.resume(earlier) for producer in request.producers):
            _check_same_settings(earlier, request.settings)
            return RecordWriter.reopen(earlier)
    tentative = any(producer.is_still_checking for producer in request.producers)
    return RecordWriter.create(folder, request.command, request.settings.changed(os=system.NAME), tentative, mask)


def _run_in_turn(producers: Sequence[Producer], run: Run) -> None:
    for number, producer in enumerate(producers):
        if number and run.stop.requested:
            if not run.stop.signal:
                # Their tests were never planned, so no `not_run` shows that they are missing.
                run.record.note("failure", message=f"the later parts of the run were left out: {run.stop.reason}")
            return
        producer.run(run)
