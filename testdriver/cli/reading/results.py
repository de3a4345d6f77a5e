import sys
from pathlib import Path

import click

from testdriver.cli.options.last_run import run_argument
from testdriver.cli.options.reading import ReadsRuns
from testdriver.core.exactjson import dumps, escape_non_ascii
from testdriver.core.results import Outcome
from testdriver.record.reader import Record


@click.command("results", cls=ReadsRuns)
@run_argument
@click.option(
    "--outcome",
    "outcomes",
    multiple=True,
    type=click.Choice([o.value for o in Outcome]),
    help="Only this outcome.",
)
def command(run: Path, outcomes: tuple[str, ...]) -> None:
    """Print one JSON line per test of a run."""
    record = Record(run)
    if record.status == "cut_off":
        click.echo("warning: the run was cut off; tests without a result are not_run", err=True)
    for result in record.results([Outcome(name) for name in outcomes] or None):
        sys.stdout.buffer.write(escape_non_ascii(dumps(result.as_json())) + b"\n")
