from pathlib import Path

import click

from testdriver.cli.options.basics import RUN_FOLDER
from testdriver.cli.options.last_run import last_run, take_last_runs
from testdriver.cli.options.reading import json_option, open_run, print_json, show_option
from testdriver.core.doubts import Doubt
from testdriver.core.errors import UserError
from testdriver.files.stderr import say
from testdriver.record.result import FAILED, OK


@click.command("diff")
@click.argument("old", type=RUN_FOLDER, required=False)
@click.argument("new", type=RUN_FOLDER, required=False)
@show_option("Print N changes of each kind.")
@json_option
@click.pass_context
def command(context: click.Context, /, old: Path | None, new: Path | None, show: int, as_json: bool) -> None:
    """Show what changed between two runs; exit with 1 on a regression.

    Without NEW, it is the last run. Without either, they are the last two.
    """
    from testdriver.reports.console import make_console
    from testdriver.reports.console_changes import print_diff
    from testdriver.run.baseline import doubts_about, warnings_about
    from testdriver.triage.changes.diff import diff
    from testdriver.triage.known.passed import own_problems

    is_defaulted = new is None
    if old is None:
        old, new = take_last_runs(2)
    new = new or last_run()
    if is_defaulted and new.samefile(old):
        raise UserError(f"{old} is the last run", "Name an earlier run, or none to compare the last two.")
    before, after = open_run(old), open_run(new)
    if not after.total:
        raise UserError(f"{new} holds no tests, so it cannot be told whether anything got worse")
    found = diff(before, after)
    for warning in warnings_about(before, after, found):
        say(f"warning: {warning}")
    # Tests that a run did not read, or did not reach, would only count as removed.
    doubts = [Doubt(str(new), problem) for problem in own_problems(after)] + list(doubts_about(before, after, found))
    if before.verified and not after.verified:
        doubts.append(Doubt(str(new), "it verified nothing"))
    if as_json:
        print_json(found.totals() | {"sections": [section.as_json() for section in found.sections]})
    else:
        print_diff(make_console(), found, show)
    if doubts and not found.regressions:
        raise UserError("it cannot be told whether anything got worse", "\n".join(map(str, doubts)))
    context.exit(FAILED if found.regressions else OK)
