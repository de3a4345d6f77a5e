"""What --seeds prints."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import msgspec

from testdriver.cli.options import typed_arguments
from testdriver.cli.reading_options import print_json
from testdriver.cli.running import print_run
from testdriver.cli.server_options import without_token
from testdriver.core.metadata import RunSettings
from testdriver.core.text import plural, shorten, visible
from testdriver.files.stderr import say
from testdriver.project.request import OutputOptions
from testdriver.record.history import remember
from testdriver.record.next_run import mark_record
from testdriver.record.reader import Record
from testdriver.record.writer import new_run_folder
from testdriver.run.execute import conclude
from testdriver.run.request import RunRequest, Sweep
from testdriver.run.sweep import SeedRun, run_seeds
from testdriver.run.trials import Invocation
from testdriver.transport.system import system


def _print_json(runs: Sequence[SeedRun]) -> None:
    counts: Counter[str] = Counter()
    for run in runs:
        counts.update({outcome.value: number for outcome, number in run.counts.items()})
    failing_seeds = [run.seed for run in runs if run.failed]
    seeds = [run.as_json() for run in runs]
    print_json({"total": counts.total(), "counts": dict(counts), "failing_seeds": failing_seeds, "seeds": seeds})


def run_sweep(request: RunRequest, sweep: Sweep, options: OutputOptions, dry_run: bool) -> int:
    """Repeats the current command for each seed, and returns the exit status.

    That and the reports come from the first seed that fails, or else from the first whose faults hit something.
    """

    def show(text: str) -> None:
        click.echo(visible(text), err=options.as_json)

    invocation, model = Invocation(request.command, typed_arguments(), Path.cwd()), sweep.model
    say(f"Faults are injected: seeds {sweep.seeds[0]} to {sweep.seeds[-1]}, MTBF {model.mtbf} ms, MFD {model.mfd} ms.")
    if options.out:
        # The seeds' records go into folders below it, so nothing replaces a record in the folder itself.
        mark_record(options.out, request.command, RunSettings())
    runs = []
    for run in run_seeds(sweep, invocation, options.out or new_run_folder()):
        runs.append(run)
        ending = "FAIL" if run.failed else "pass" if run.faults else "nothing verified"
        show(f"seed {run.seed}: {ending}, {plural(run.faults, 'fault')}")
        if run.failed:
            show(f"  {shorten(run.first_failure, 300)}")

    failing = [run for run in runs if run.failed]
    shown = (failing or [run for run in runs if run.faults] or runs)[0]
    remember(shown.folder)
    show("")
    show(f"Seed {shown.seed}:")
    result = conclude(Record(shown.folder), request.output)
    print_run(result.record, msgspec.structs.replace(options, as_json=False), stdout_is_taken=options.as_json)
    show("")
    listed = ", ".join(str(run.seed) for run in failing)
    show(f"{len(failing)} of {plural(len(runs), 'seed')} failed" + (f": {listed}" if failing else "."))
    if failing:
        shareable = replace(invocation, arguments=without_token(typed_arguments()))
        show(f"Replay: {shareable.replay_line(shown.folder)}")
        show(f"Shrink: {system.shell_line(['testdriver', 'repro', str(shown.folder)])}")
    elif not any(run.faults for run in runs):
        say("warning: no seed's faults hit a message; a lower MTBF gives more bursts")
    if options.as_json:
        _print_json(runs)
    return result.exit_status(options.exit_zero, dry_run)
