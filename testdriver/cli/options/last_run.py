"""Arguments and options that name a run, and default to the last one."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from testdriver.cli.options.basics import F
from testdriver.core.errors import UserError
from testdriver.files.stderr import say
from testdriver.record.history import last_runs

# No argument can hold a NUL, so this is never a folder's name.
_LAST = "\0last"


def take_last_runs(count: int) -> list[Path]:
    """The last runs that were made in this folder, the latest last. Says which they are."""
    runs = last_runs()[:count][::-1]
    if len(runs) < count:
        problem = "too few runs were made" if runs else "no run was made"
        raise UserError(f"{problem} in this folder", "Name the folder of a run.")
    say(f"Taking the last {'run' if count == 1 else 'runs'}: {', '.join(map(str, runs))}")
    return runs


def last_run() -> Path:
    return take_last_runs(1)[0]


def last_baseline() -> Path:
    """The last run, unless that failed against a baseline: then that baseline, or a regression would excuse itself."""
    from testdriver.record.reader import Record
    from testdriver.record.result import OK, RunResult

    for folder in last_runs():
        record = Record(folder)
        # A run that was killed was never judged, and may hold a regression too.
        if record.status == "cut_off":
            continue
        if (baseline := record.known_report.get("baseline")) and RunResult(record).exit_status() != OK:
            say(f"Taking the baseline of the last run, which did not pass: {baseline['record']}")
            return Path(baseline["record"])
        say(f"Taking the last run: {folder}")
        return folder
    raise UserError("no run was made in this folder", "Name the folder of a run.")


class _RunOrLast(click.Path):
    def __init__(self, check_last: Callable[[Path], None] = lambda run: None) -> None:
        super().__init__(path_type=Path, exists=True, file_okay=False)
        self._check_last = check_last

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value != _LAST:
            return super().convert(value, param, ctx)
        if not (ctx and param) or ctx.resilient_parsing:
            return None
        run = last_baseline() if param.name == "baseline" else last_run()
        self._check_last(run)
        if "arguments" in ctx.meta:
            # A line that repeats this command must mean the same run later on.
            ctx.meta["arguments"] = [f"{word}={run}" if word in param.opts else word for word in ctx.meta["arguments"]]
        return run


run_argument = click.argument("run", type=_RunOrLast(), default=_LAST)


def run_option(flag: str, text: str, check_last: Callable[[Path], None] = lambda run: None) -> Callable[[F], F]:
    """An option whose value is a run; given without one, the last run, which `check_last` may refuse."""
    return click.option(
        flag,
        type=_RunOrLast(check_last),
        is_flag=False,
        flag_value=_LAST,
        metavar="[RUN]",
        help=f"{text} [alone: the last run]",
    )
