"""Carries out a request, prints how it went, and gives the exit status."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from testdriver.cli.options.reading import print_json
from testdriver.core.comparisons import comparison_to_show
from testdriver.core.results import BAD, Outcome
from testdriver.core.text import plural, shorten, visible
from testdriver.files.stderr import say
from testdriver.project.request import OutputOptions
from testdriver.record.layout import RUNS
from testdriver.record.pruning import LARGE_BYTES, size_of_runs
from testdriver.record.reader import Record, Section
from testdriver.reports.summary import summary
from testdriver.run.execute import execute
from testdriver.run.request import RunRequest
from testdriver.transport.system import system

if TYPE_CHECKING:
    from testdriver.project.trials import CommandOptions, SeedRun

_KINDS_THAT_THROW = ("call", "python", "node", "java")
_ERRORS_LOOKED_AT = 100


def run_or_sweep(options: "CommandOptions", arguments: Sequence[str] | None) -> int:
    """Runs what the options ask for: once, or for each of the seeds."""
    request = options.request(arguments)
    return sweep_seeds(request, options, arguments) if request.sweep else carry_out(request, options.output)


def carry_out(request: RunRequest, options: OutputOptions, stdout_is_taken: bool = False) -> int:
    """With `stdout_is_taken` the summary goes to stderr, unless it is JSON."""
    result = execute(request, meanwhile=partial(import_module, "testdriver.reports.console"))
    print_run(result.record, options, stdout_is_taken)
    if request.output.in_history and not (options.as_json or options.exit_zero):
        _say_what_next(result.record)
    if request.output.in_history and not (request.output.folder or request.output.keep_runs):
        _say_if_runs_are_large()
    # One trial may verify nothing. The sweep or the shrink judges them all.
    return result.exit_status(options.exit_zero, request.dry_run or options.trial)


def _say_what_next(record: Record) -> None:
    failed = [section for section in record.sections if section.is_data and section.unexpected]
    if record.doubts or not failed:
        return
    if all(map(_has_only_other_output, failed)):
        say("Next: if the output is right, `testdriver run --update` takes it. `--review` asks about each change.")
    elif any(map(_may_lack_rejects, failed)):
        say("Next: invalid inputs raised exceptions. Name those that mean a refusal in `rejects`, or with --rejects.")
    else:
        say("Next: `testdriver explain` groups the failures, `repro` shows one again, and `accept` makes them known.")


def _has_only_other_output(section: Section) -> bool:
    """Whether these are golden tests, none of which ended in a way that --update cannot take, such as a timeout."""
    ended_badly = any(section.counts[outcome] for outcome in BAD if outcome is not Outcome.FAIL)
    return bool(comparison_to_show(section.suite.info.compare).streams) and not ended_badly


def _may_lack_rejects(section: Section) -> bool:
    """Whether a library that works throws on invalid inputs, and its table does not say how it refuses one."""
    executor = section.info.executor
    if executor.get("kind") not in _KINDS_THAT_THROW or executor.get("rejects") or not section.counts[Outcome.PASS]:
        return False
    errors = islice(section.results([Outcome.ERROR]), _ERRORS_LOOKED_AT)
    return any(error.unexpected and comparison_to_show(error.compare).expects_refusal for error in errors)


def _say_if_runs_are_large() -> None:
    if (size := size_of_runs()) > LARGE_BYTES:
        advice = "set keep_runs = N in testdriver.toml to keep only the latest"
        say(f"note: {RUNS.as_posix()} holds {size / 1e6:,.0f} MB; {advice}")


def print_notes(record: Record) -> None:
    from testdriver.reports import console

    console.print_notes(console.make_console(stderr=True), record)


def _by_tag(record: Record) -> dict[str, object]:
    from testdriver.reports.by_tag import tag_rows

    return {"by_tag": list(tag_rows(record))}


def print_run(record: Record, options: OutputOptions, stdout_is_taken: bool = False) -> None:
    from testdriver.reports import console

    print_notes(record)
    if options.as_json:
        print_json(summary(record) | _by_tag(record) if options.by else summary(record))
        return
    terminal = console.make_console(stderr=stdout_is_taken)
    console.print_failures(terminal, record, options.show)
    if record.unexpected > options.show > 0:
        from testdriver.reports.console_groups import print_top_groups

        print_top_groups(terminal, record)
    if options.by:
        from testdriver.reports.by_tag import print_by_tag

        print_by_tag(terminal, record)
    console.print_table(terminal, record)
    console.print_totals(terminal, record)


def _print_json(runs: Sequence["SeedRun"]) -> None:
    counts: Counter[str] = Counter()
    for run in runs:
        counts.update({outcome.value: number for outcome, number in run.counts.items()})
    failing_seeds = [run.seed for run in runs if run.failed]
    seeds = [run.as_json() for run in runs]
    print_json({"total": counts.total(), "counts": dict(counts), "failing_seeds": failing_seeds, "seeds": seeds})


def _ending(run: "SeedRun") -> str:
    if run.failed:
        return "FAIL"
    if not run.faults:
        return "nothing verified"
    return "in doubt" if run.is_in_doubt else "pass"


def sweep_seeds(request: RunRequest, given: "CommandOptions", arguments: Sequence[str] | None) -> int:
    """Repeats the current command for each seed, and returns the exit status of the seed that stands for them."""
    from testdriver.cli.typed_lines import replay_line
    from testdriver.project.trials import Invocation, conclude_sweep, run_seeds

    sweep, invocation = request.sweep, Invocation(request.command, given, arguments, Path.cwd())
    assert sweep
    options, model = given.output, sweep.model

    def show(text: str) -> None:
        click.echo(visible(text), err=options.as_json)

    say(f"Faults are injected: seeds {sweep.seeds[0]} to {sweep.seeds[-1]}, MTBF {model.mtbf} ms, MFD {model.mfd} ms.")
    runs = []
    for run in run_seeds(sweep, invocation, options.out):
        runs.append(run)
        show(f"seed {run.seed}: {_ending(run)}, {plural(run.faults, 'fault')}")
        if run.failed:
            show(f"  {shorten(run.first_failure, 300)}")

    failing = [run for run in runs if run.failed]
    shown, result = conclude_sweep(runs, request)
    show("")
    show(f"Seed {shown.seed}:")
    print_run(result.record, msgspec.structs.replace(options, as_json=False), stdout_is_taken=options.as_json)
    show("")
    listed = ", ".join(str(run.seed) for run in failing)
    show(f"{len(failing)} of {plural(len(runs), 'seed')} failed" + (f": {listed}" if failing else "."))
    if failing:
        show(f"Replay: {replay_line(invocation, shown.folder)}")
        show(f"Shrink: {system.shell_line(['testdriver', 'repro', str(shown.folder)])}")
    if options.as_json:
        _print_json(runs)
    return result.exit_status(options.exit_zero, request.dry_run)
