from pathlib import Path

import click

from testdriver.cli.options.basics import RUN_FOLDER, typed
from testdriver.cli.options.last_run import take_last_runs
from testdriver.cli.options.output import output_options
from testdriver.cli.running import carry_out
from testdriver.project.request import OutputOptions, make_request
from testdriver.record.history import last_runs
from testdriver.record.reader import Record
from testdriver.run.merge import Merge


def _or_last_shards(context: click.Context, parameter: click.Parameter, runs: tuple[Path, ...]) -> tuple[Path, ...]:
    """Without runs, as many of the last ones as the very last has shards."""
    if runs or context.resilient_parsing:
        return runs
    shards = [Record(run).settings.shard for run in last_runs()[:1]]
    return tuple(take_last_runs(shards[0][1] if shards and shards[0] else 1))


@click.command("merge")
@click.argument("runs", nargs=-1, type=RUN_FOLDER, callback=_or_last_shards)
@output_options
@typed
def command(runs: tuple[Path, ...], output: OutputOptions) -> int:
    """Join the shards of a run into one record.

    Without RUNS, the shards are the last runs.
    """
    merge = Merge(runs, output.out)
    return carry_out(make_request("merge", [merge], output, merge.settings), output)
