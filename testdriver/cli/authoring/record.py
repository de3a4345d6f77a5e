from pathlib import Path
from typing import TYPE_CHECKING

import click

from testdriver.cli.options import data as run_options
from testdriver.cli.options.basics import PATH, SeveralValues, config_option, typed
from testdriver.cli.options.data import program_options, with_one_executor
from testdriver.core.exactjson import dumps_ascii
from testdriver.core.results import BAD, Outcome
from testdriver.core.text import plural, shorten, show_value, visible
from testdriver.datarun.request import DataOptions
from testdriver.project.data import data_request
from testdriver.project.private import run_mask
from testdriver.project.project import Project
from testdriver.project.request import settings_here
from testdriver.record.result import FAILED, OK, UNUSABLE

if TYPE_CHECKING:
    from testdriver.authoring.record import RecordedSuite


def _print_text(suites: list["RecordedSuite"], keep_errors: bool) -> None:
    for suite in suites:
        written = f"{suite.path}: recorded {plural(len(suite.answers), 'test')}"
        click.echo(visible(written if suite.answers else f"{suite.type}: nothing to record"))
        for outcome, count in suite.left_out.items():
            first = suite.examples[outcome]
            example = show_value(first.label, 100) + (f": {shorten(first.reason, 200)}" if first.reason else "")
            click.echo(visible(f"  left out {count:,} {outcome}, such as {example}"))
    if not keep_errors and any(Outcome.ERROR in suite.left_out for suite in suites):
        click.echo("If the reference is right to refuse those tests, pass --keep-errors.", err=True)


def _print_json(suites: list["RecordedSuite"]) -> None:
    listed = [
        {"type": s.type, "file": str(s.path) if s.answers else None, "tests": len(s.answers), "left_out": s.left_out}
        for s in suites
    ]
    click.echo(dumps_ascii({"total": sum(len(suite.answers) for suite in suites), "suites": listed}))


@click.command("record", cls=SeveralValues)
@click.option("--exec", "executor", metavar="CMD", help="The reference: a command, or a name.")
@program_options
@click.option("--data", multiple=True, type=PATH, metavar="PATH...", help="Suites; 'verify' is optional.")
@click.option("--out", type=PATH, default="recorded", show_default=True, metavar="DIR", help="Where the suites go.")
@run_options.field_options
@run_options.type_option
@run_options.selection_options
@run_options.test_timeout_option
@run_options.jobs_option
@run_options.env_option
@run_options.raw_utf8_option
@config_option
@click.option("--keep-errors", is_flag=True, help="Expect an error wherever the reference answers with one.")
@click.option("--force", is_flag=True, help="Replace suites even if they were not recorded.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@typed
def command(
    executor: str | None,
    options: DataOptions,
    config: Path | None,
    out: Path,
    keep_errors: bool,
    force: bool,
    as_json: bool,
) -> int:
    """Make a suite's expectations from a reference executor.

    Tests without a result are left out and counted. The exit status is 1 if any of them is an error,
    a crash or a timeout.
    """
    from testdriver.authoring.record import Interrupted, ReferenceRun, record_suites

    project = Project.open(config)
    if not (options.names_data or project.own_data):
        raise click.UsageError("Missing option '--data'.")
    request = data_request(with_one_executor(options, executor, project), project)
    mask = run_mask(settings_here().changed(config=str(config) if config else None), project)
    try:
        suites = record_suites(ReferenceRun(request, mask, out, keep_errors, force))
    except Interrupted as interruption:
        click.echo("Interrupted; nothing was written.", err=True)
        return 128 + interruption.signal_number
    if as_json:
        _print_json(suites)
    else:
        _print_text(suites, keep_errors)
    if not any(suite.answers for suite in suites):
        return UNUSABLE
    return FAILED if any(BAD.intersection(suite.left_out) for suite in suites) else OK
