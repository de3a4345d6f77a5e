from pathlib import Path

import click
import msgspec

from testdriver.cli.options.basics import config_option, typed
from testdriver.cli.options.last_run import run_argument
from testdriver.cli.options.output import expectation_options, report_options
from testdriver.core.errors import UserError
from testdriver.files.stderr import say
from testdriver.project.project import Project
from testdriver.project.request import OutputOptions, make_output
from testdriver.record.reader import Record
from testdriver.run.execute import conclude


@click.command("report")
@run_argument
@report_options
@expectation_options
@config_option
@typed
def command(run: Path, options: OutputOptions) -> None:
    """Write HTML, JUnit, Markdown or badges for a run.

    Without an option that names a report, this writes report.html in the run's folder.
    The exit status is 0 once the reports are written, whatever the run's outcomes are.
    """
    if options.baseline and options.baseline.samefile(run):
        raise UserError(f"{run} cannot be its own baseline", "Give --baseline an earlier run.")
    record = Record(run)
    if not options.report_paths:
        options = msgspec.structs.replace(options, html=record.folder / "report.html")
    # A run that was judged keeps its marks, unless it is to be judged again.
    keeps_marks = record.known_report and not (options.config or options.baseline or options.fail_on_stale)
    conclude(record, make_output(options, Project() if keeps_marks else Project.open(options.config)))
    for stale in record.known_report.get("stale", []) if options.known else ():
        say(f"warning: {stale['message']}")
    for path in options.report_paths.values():
        say(f"Wrote {path}")
