import sys
from array import array
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from testdriver.cli.options.last_run import run_argument
from testdriver.cli.options.reading import ReadsRuns
from testdriver.core.exactjson import dumps, escape_non_ascii
from testdriver.core.results import Outcome
from testdriver.record.reader import Record, Section
from testdriver.transport.cores import in_parts, on_all_cores


def _lines(section: Section, indices: Sequence[int]) -> bytes:
    return escape_non_ascii(b"".join([dumps(result.as_json()) + b"\n" for result in section.results_at(indices)]))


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
    for section in record.sections:
        chosen = array("I", section.indices(set(map(Outcome, outcomes)))) if outcomes else range(section.total)
        sys.stdout.buffer.writelines(on_all_cores(partial(_lines, section), in_parts(chosen)))
