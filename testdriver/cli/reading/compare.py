from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from testdriver.cli.options.basics import RUN_FOLDER, config_option
from testdriver.cli.options.last_run import last_run
from testdriver.cli.options.reading import (
    ReadsRuns,
    json_option,
    open_run,
    print_json,
    recorded_names,
    require_sections,
    section_options,
    show_option,
)
from testdriver.core.errors import UserError
from testdriver.core.metadata import SuiteInfo
from testdriver.core.replies import Verifier
from testdriver.core.results import Outcome
from testdriver.files.stderr import say
from testdriver.record.reader import Record, Section
from testdriver.record.result import FAILED, RunResult

if TYPE_CHECKING:
    from testdriver.project.project import Project


def _verifier_in(project: "Project", section: Section) -> Verifier | None:
    """That of the project's suite of the same name. What the record names is never loaded."""
    from testdriver.driver.verifier import verifier_of
    from testdriver.suites.suite import SuiteSource

    recorded = section.suite.info.declaration
    declarations = (data.declaration for data in project.own_data if isinstance(data, SuiteSource))
    declared = next((own for own in declarations if own and recorded and own.name == recorded.name), None)
    if recorded and recorded.verifier and not (declared and declared.verifier):
        # Answers that the verifier would call equal then count as different, which hides nothing.
        say(f"warning: {section.type} is compared without its verifier, which this project lacks; see --config")
    return verifier_of(SuiteInfo(declaration=declared))


def _check_is_evidence(record: Record) -> None:
    """A run that left tests unjudged cannot show that there is no disagreement."""
    if record.doubts or record.counts[Outcome.NOT_RUN] or not RunResult(record).is_whole:
        flaw = "has an open doubt" if record.doubts else "left tests without an answer"
        raise UserError(f"{record.folder} {flaw}, so it cannot be told whether the executors agree")


@click.command("compare", cls=ReadsRuns)
@click.argument("runs", nargs=-1, type=RUN_FOLDER)
@section_options
@click.option("--fail-on-disagreement", is_flag=True, help="Exit with 1 if the answers to any test differ.")
@show_option("Print N groups and N tests for each kind of disagreement.")
@json_option
@config_option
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
    config: Path | None,
) -> None:
    """Set executors side by side by what they answered."""
    from testdriver.project.project import Project
    from testdriver.reports.console import make_console
    from testdriver.reports.console_changes import print_comparison, print_turns
    from testdriver.triage.changes.turns import turns_in
    from testdriver.triage.compare import compare
    from testdriver.triage.disputes import Agreement

    # A run that is named twice must not outvote the others.
    distinct = {run.resolve(): run for run in runs or [last_run()]}.values()
    records = [open_run(run) for run in distinct]
    require_sections(records, executors, types)
    verifier_for = partial(_verifier_in, Project.open(config))
    if not (comparisons := compare(records, verifier_for, recorded_names(records, executors), types)):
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
        if any(found.disagreements for found in comparisons):
            context.exit(FAILED)
        for record in records:
            _check_is_evidence(record)
