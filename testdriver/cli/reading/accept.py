from pathlib import Path

import click

from testdriver.cli.options.basics import PATH, config_option
from testdriver.cli.options.last_run import run_argument
from testdriver.cli.options.reading import ReadsRuns, json_option, open_run, print_json
from testdriver.core.errors import UserError
from testdriver.core.results import Outcome
from testdriver.core.sequences import STOPPED_BY
from testdriver.core.text import plural, visible
from testdriver.project.project import DEFAULT_CONFIG, Project


@click.command("accept", cls=ReadsRuns)
@run_argument
@click.option(
    "--known",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="The file to write. If several are named, the last is written. [default: those of testdriver.toml]",
)
@click.option(
    "--reason", default="", metavar="TEXT", help="Why the new failures happen. [default: what `explain` says]"
)
@click.option("--link", default="", metavar="URL", help="Where they are tracked.")
@click.option(
    "--passed/--no-passed",
    default=None,
    help="Also list the tests that passed, so that a run fails if one is lost. "
    "[default: yes, unless the file has known failures and no such list]",
)
@click.option(
    "--ddt-reports",
    type=PATH,
    metavar="DIR",
    help="Take only the failures that DDT's verifier lists as known in this testReports folder.",
)
@config_option
@json_option
def command(
    run: Path,
    known: tuple[Path, ...],
    reason: str,
    link: str,
    passed: bool | None,
    ddt_reports: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Write a run's failures into a file of known issues."""
    from testdriver.ddt.known import DdtKnownIssues
    from testdriver.triage.known.accept import accept
    from testdriver.triage.known.review import describe_stale

    known = known or Project.open(config).config.known
    if not known:
        raise UserError(
            "no file of known issues is named",
            f'Add the line known = "known.toml" at the top of {DEFAULT_CONFIG}, and run this again. '
            "Without a config, give --known known.toml here and to each run.",
        )
    if reason and ddt_reports:
        raise UserError("give either --reason or --ddt-reports, which has reasons of its own")
    *others, path = known
    record = open_run(run)
    if record.counts[Outcome.NOT_RUN] == record.total:
        raise UserError(f"no test ran in {run}, so there is nothing to accept")
    done = accept(
        record, path, others, DdtKnownIssues.read(ddt_reports).reason_for if ddt_reports else reason, link, passed
    )
    left = describe_stale(done.left)
    for stale in left:
        click.echo(visible(f"warning: left as it is: {stale['message']}"), err=True)
    # The steps after a crash are excused with it.
    results = (result for section in record.sections for result in section.results([Outcome.NOT_RUN]))
    if not_run := sum(STOPPED_BY not in result.details for result in results):
        click.echo(f"warning: {plural(not_run, 'test')} did not run, which cannot be a known issue", err=True)
    if as_json:
        counts = {name: getattr(done, name) for name in ("added", "changed", "removed", "moved", "passed", "lost")}
        print_json({"file": str(path), **counts, "stale": left})
        return
    line = f"{path}: {done.added:,} added, {done.changed:,} changed, {done.removed:,} removed"
    if done.moved:
        line += f", {done.moved:,} moved to another label"
    if done.passed:
        line += f"; {plural(done.passed, 'test')} must keep passing"
    if done.lost:
        line += f"; {done.lost:,} that passed before no longer must"
    click.echo(visible(line))
