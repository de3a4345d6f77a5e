"""Arguments and options that name a run, and default to the last one."""

from collections.abc import Callable
from itertools import chain, dropwhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from testdriver.cli.options.basics import F
from testdriver.core.errors import UserError
from testdriver.files.stderr import say
from testdriver.record.history import last_runs, latest_run_has_no_record
from testdriver.record.layout import KNOWN, NEXT_RUN

if TYPE_CHECKING:
    from testdriver.record.reader import Record

# No argument can hold a NUL, so this is never a folder's name.
_LAST = "\0last"
_WITHOUT_A_RUN = "Make one with `testdriver run`, or name the folder of a run."


def take_last_runs(count: int, to_resume: bool = False) -> list[Path]:
    """The last runs that were made in this folder, the latest last. Says which they are.

    If the latest run was killed before it could replace the record in its --out, it can only be resumed.
    """
    runs = last_runs()[:count][::-1]
    if len(runs) < count:
        problem = "too few runs were made" if runs else "no run was made"
        raise UserError(f"{problem} in this folder", _WITHOUT_A_RUN)
    if latest_run_has_no_record() and not (to_resume and (runs[-1] / NEXT_RUN).exists()):
        hint = f"To take what was recorded before it, name that: {' '.join(map(str, runs))}"
        raise UserError("the last run did not get as far as writing a record", hint)
    say(f"Taking the last {'run' if count == 1 else 'runs'}: {', '.join(map(str, runs))}")
    return runs


def last_run() -> Path:
    return take_last_runs(1)[0]


def _is_only_a_look(record: "Record") -> bool:
    """Whether the run was of a selection, and did not fail against a baseline."""
    return record.producer == "run" and not record.settings.scope and not _failed_against_baseline(record)


def _failed_against_baseline(record: "Record") -> bool:
    from testdriver.record.result import OK, RunResult

    return "baseline" in record.known_report and RunResult(record).exit_status() != OK


def last_baseline() -> Path:
    """Return the last run, unless a regression would excuse itself there.

    After a run that failed against a baseline, that baseline is taken again. Other runs of a few tests,
    such as `--rerun-failed`, are how the regression is looked into, so they do not take its place.
    """
    from testdriver.record.reader import Record

    runs = last_runs()
    # A run that was killed was never judged, and may hold a regression too.
    records = (record for record in map(Record, runs) if record.status != "cut_off")
    if not (last := next(records, None)):
        raise UserError("no run was made in this folder", _WITHOUT_A_RUN)
    if any((folder / KNOWN).exists() for folder in runs):
        gate = next(dropwhile(_is_only_a_look, chain([last], records)), last)
        if _failed_against_baseline(gate):
            baseline = gate.known_report["baseline"]
            say(f"Taking the baseline of {gate.folder}, which did not pass: {baseline['record']}")
            return Path(gate.mask.reveal_folders(baseline["record"]))
    say(f"Taking the last run: {last.folder}")
    return last.folder


class _RunOrLast(click.Path):
    def __init__(self, take_last: Callable[[], Path] = last_run) -> None:
        super().__init__(path_type=Path, exists=True, file_okay=False)
        self._take_last = take_last

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value != _LAST:
            return super().convert(value, param, ctx)
        if not (ctx and param) or ctx.resilient_parsing:
            return None
        run = self._take_last()
        if "arguments" in ctx.meta:
            # A line that repeats this command must mean the same run later on.
            ctx.meta["arguments"] = [f"{word}={run}" if word in param.opts else word for word in ctx.meta["arguments"]]
        return run


run_argument = click.argument("run", type=_RunOrLast(), default=_LAST)


def run_option(flag: str, text: str, take_last: Callable[[], Path] = last_run) -> Callable[[F], F]:
    """An option whose value is a run. Given without one, it means the run that `take_last` picks."""
    return click.option(
        flag,
        type=_RunOrLast(take_last),
        is_flag=False,
        flag_value=_LAST,
        metavar="[RUN]",
        help=f"{text} Without RUN, the last run.",
    )
