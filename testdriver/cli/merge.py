from pathlib import Path

import click

from testdriver.cli.options import RUN_FOLDER, typed
from testdriver.cli.output_options import output_options
from testdriver.cli.running import carry_out
from testdriver.project.request import OutputOptions, make_request
from testdriver.run.merge import Merge


@click.command("merge")
@click.argument("runs", nargs=-1, required=True, type=RUN_FOLDER)
@output_options
@typed
def command(runs: tuple[Path, ...], output: OutputOptions) -> int:
    """Join the shards of a run into one record."""
    merge = Merge(runs, output.out)
    return carry_out(make_request("merge", [merge], output, merge.settings), output)
