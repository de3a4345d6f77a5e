from pathlib import Path

import click

from testdriver.cli.options.basics import RUN_FOLDER
from testdriver.cli.options.last_run import last_run
from testdriver.cli.options.reading import (
    ReadsRuns,
    json_option,
    open_run,
    print_json,
    require_sections,
    section_options,
    show_option,
)
from testdriver.core.errors import UserError
from testdriver.record.result import FAILED, OK


@click.command("compare", cls=ReadsRuns)
@click.argument("runs", nargs=-1, type=RUN_FOLDER)
@section_options
@click.option("--fail-on-disagreement", is_flag=True, help="Exit with 1 if the answers to any test differ.")
@show_option("Print N groups and N tests for each kind of disagreement.")
@json_option
@click.pass_context
def command(
    context: click.Context,
    /,
    runs: tuple[Path, ...],
    executors: tuple[str, ...],
    types: tuple[str, ...],
    fail_on_disagreement: bool,
    show: int,
    as_json: bool,
) -> None:
    """Set executors side by side by what they answered."""
    from testdriver.reports.console import make_console
    from testdriver.reports.console_changes import print_comparison, print_turns
    from testdriver.triage.changes.turns import turns_in
    from testdriver.triage.compare import Agreement, compare

    # A run that is named twice must not outvote the others.
    distinct = {run.resolve(): run for run in runs or [last_run()]}.values()
    records = [open_run(run) for run in distinct]
    require_sections(records, executors, types)
    if not (comparisons := compare(records, with_verifiers=True, executors=executors, types=types)):
        raise UserError("no type was run by two executors", "Give more runs, or run with several --exec.")
    turns = [turn for comparison in comparisons for turn in turns_in(comparison.sections)]
    if as_json:
        versions = {"versions": [turn.as_json() for turn in turns]} if turns else {}
        print_json({"types": [comparison.as_json() for comparison in comparisons], **versions})
    else:
        for comparison in comparisons:
            print_comparison(make_console(), comparison, show)
        print_turns(make_console(), turns)
    if fail_on_disagreement:
        if all(found.counts.total() == found.counts[Agreement.TOO_FEW_ANSWERS] for found in comparisons):
            raise UserError("no test has two answers, so it cannot be told whether the executors agree")
        context.exit(FAILED if any(found.disagreements for found in comparisons) else OK)
