"""Carries out a request, prints how it went, and gives the exit status."""

from functools import partial
from importlib import import_module

from testdriver.cli.reading_options import print_json
from testdriver.files.stderr import say
from testdriver.project.request import OutputOptions
from testdriver.record.layout import RUNS
from testdriver.record.pruning import LARGE_BYTES, size_of_runs
from testdriver.record.reader import Record
from testdriver.reports.summary import summary
from testdriver.run.execute import execute
from testdriver.run.request import RunRequest


def carry_out(request: RunRequest, options: OutputOptions, stdout_is_taken: bool = False, dry_run: bool = False) -> int:
    """Runs the request, or its sweep. With `stdout_is_taken` the summary goes to stderr, unless it is JSON."""
    if request.sweep:
        from testdriver.cli.sweep import run_sweep

        return run_sweep(request, request.sweep, options, dry_run)
    result = execute(request, meanwhile=partial(import_module, "testdriver.reports.console"))
    print_run(result.record, options, stdout_is_taken)
    if request.output.in_history and not (request.output.folder or request.output.keep_runs):
        _say_if_runs_are_large()
    # One trial may verify nothing. The sweep or the shrink judges them all.
    return result.exit_status(options.exit_zero, dry_run or options.trial)


def _say_if_runs_are_large() -> None:
    if (size := size_of_runs()) > LARGE_BYTES:
        advice = "set keep_runs = N in testdriver.toml to keep only the latest"
        say(f"note: {RUNS.as_posix()} holds {size / 1e6:,.0f} MB; {advice}")


def print_notes(record: Record) -> None:
    from testdriver.reports import console

    console.print_notes(console.make_console(stderr=True), record)


def _by_tag(record: Record) -> dict[str, object]:
    from testdriver.reports.by_tag import tag_rows

    return {"by_tag": list(tag_rows(record))}


def print_run(record: Record, options: OutputOptions, stdout_is_taken: bool = False) -> None:
    from testdriver.reports import console

    print_notes(record)
    if options.as_json:
        print_json(summary(record) | _by_tag(record) if options.by else summary(record))
        return
    terminal = console.make_console(stderr=stdout_is_taken)
    console.print_failures(terminal, record, options.show)
    if record.unexpected > options.show > 0:
        from testdriver.reports.console_groups import print_top_groups

        print_top_groups(terminal, record)
    if options.by:
        from testdriver.reports.by_tag import print_by_tag

        print_by_tag(terminal, record)
    console.print_table(terminal, record)
    console.print_totals(terminal, record)
