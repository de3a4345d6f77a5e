"""`run --update` and `--review`: runs the tests, asks which answers to take, and lists what was written."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import click
import msgspec

from testdriver.cli.running import print_run
from testdriver.core.errors import UserError
from testdriver.core.results import Result
from testdriver.core.text import plural, shorten, visible
from testdriver.datarun.producer import DataRun
from testdriver.files.locations import relative
from testdriver.project.run import RunOptions
from testdriver.record.result import FAILED
from testdriver.reports import console
from testdriver.run.execute import execute
from testdriver.updating.groups import Group, Proposal, groups_of
from testdriver.updating.update import Summary, UpdatingRun

if TYPE_CHECKING:
    from rich.console import Console

_LABELS_NAMED = 5
_DECLINED = "you did not take it"


class _Quit(Exception):
    pass


def _labels(results: Sequence[Result]) -> str:
    named = ", ".join(shorten(result.label, 60) for result in results[:_LABELS_NAMED])
    return named if len(results) <= _LABELS_NAMED else f"{named} and {len(results) - _LABELS_NAMED:,} more"


def _say(terminal: "Console", text: str, end: str = "\n") -> None:
    """Past the console's layout, which takes long for thousands of lines."""
    click.echo(visible(text) + end, terminal.file, nl=False)


def _choice(terminal: "Console", question: str, choices: Sequence[str]) -> str:
    """The end of the input counts as `quit`, so that nothing is taken that nobody answered for."""
    while True:
        _say(terminal, f"{question} [{', '.join(choices)}] ", end="")
        line = sys.stdin.readline()
        typed = line.strip().lower()
        if not sys.stdin.isatty():
            _say(terminal, typed)
        chosen = next((choice for choice in choices if typed and choice.startswith(typed)), None)
        if not line or chosen == "quit":
            raise _Quit
        if chosen:
            return chosen


def _taken_of(group: Group, terminal: "Console") -> Iterator[Proposal]:
    results = [proposal.result for proposal in group.proposals]
    terminal.print()
    console.print_result(terminal, results[0])
    if len(results) > 1:
        _say(terminal, f"Like it: {_labels(results[1:])}")
    choices = ["yes", "no", "each", "quit"] if len(results) > 1 else ["yes", "no", "quit"]
    match _choice(terminal, f"{group}. Take it?", choices):
        case "yes":
            yield from group.proposals
        case "each":
            for proposal in group.proposals:
                yield from _taken_of(Group(group.description, [proposal]), terminal)


def _reviewed(proposals: Sequence[Proposal], terminal: "Console", summary: Summary) -> list[Proposal]:
    taken: list[Proposal] = []
    try:
        for group in groups_of(proposals):
            # One at a time, so that those which were taken before a `quit` stay.
            for proposal in _taken_of(group, terminal):
                taken.append(proposal)
    except _Quit:
        pass
    taken_ids = set(map(id, taken))
    for proposal in (proposal for proposal in proposals if id(proposal) not in taken_ids):
        summary.leave(proposal.result, _DECLINED)
    return taken


def _print_summary(summary: Summary, terminal: "Console") -> None:
    terminal.print()
    for path, how in summary.files:
        _say(terminal, f"{how:<8}{relative(path.absolute())}")
    for reason, results in summary.left.items():
        _say(terminal, f"Not updated, since {reason}: {_labels(results)}")
    if summary.files:
        done = f"Updated {plural(len(summary.updated), 'test')} in {plural(len(summary.files), 'file')}."
        _say(terminal, f"{done} Read the changes, then run again without --update.")
    else:
        _say(terminal, "Nothing was updated.")


def _refuse_others(options: RunOptions, has_faults: bool) -> None:
    others = {"--resume": options.resume, "--no-verify": options.data_options.no_verify, "injected faults": has_faults}
    for name in (name for name, is_given in others.items() if is_given):
        raise click.UsageError(f"--update and --review cannot be combined with {name}.")


def run_and_update(options: RunOptions, arguments: Sequence[str] | None, reviews: bool) -> int:
    """Returns the exit status, which is never 0 if a file was written."""
    _refuse_others(options, has_faults=False)
    request = options.request(arguments)
    _refuse_others(options, has_faults=bool(request.sweep or request.settings.faults))
    first, *others = request.producers
    if type(first) is not DataRun:
        raise UserError("--update has no suite to write in this run", "It writes the expectations of data suites.")
    run = UpdatingRun(first.request)
    result = execute(replace(request, producers=[run, *others]))
    output, status = options.output, result.exit_status(options.output.exit_zero)
    # A review shows the failures itself.
    print_run(result.record, msgspec.structs.replace(output, show=0) if reviews else output)
    terminal = console.make_console(stderr=output.as_json)
    if result.record.signal or result.record.status == "aborted":
        _say(terminal, "Nothing was updated, since the run did not finish.")
        return status
    proposals = run.proposals(result.record)
    run.write(_reviewed(proposals, terminal, run.summary) if reviews else proposals)
    _print_summary(run.summary, terminal)
    return max(status, FAILED) if run.summary.files else status
