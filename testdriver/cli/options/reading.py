"""What the commands that analyse a run record share."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from testdriver.cli.options.basics import F, SeveralValues, option_group
from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps_ascii
from testdriver.core.text import did_you_mean, visible
from testdriver.files.stderr import say
from testdriver.record.layout import JOURNAL
from testdriver.record.reader import Record, Section

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

section_options = option_group(
    click.option("--exec", "executors", multiple=True, metavar="NAME", help="Only this executor's results."),
    click.option("--type", "types", multiple=True, metavar="TYPE", help="Only tests of this type."),
)


class ReadsRuns(SeveralValues):
    """A command whose runs may stand after an option with several values: `explain --type a b RUN`."""

    def _is_argument(self, word: str) -> bool:
        try:
            return Path(word, JOURNAL).is_file()
        except OSError:  # An executor's name may be too long for a path.
            return False


def show_option(what: str) -> Callable[[F], F]:
    return click.option("--show", type=click.IntRange(0), default=3, metavar="N", help=f"{what} [default: 3]")


def print_json(value: Any) -> None:
    sys.stdout.write(dumps_ascii(value).decode() + "\n")


def open_run(folder: Path) -> Record:
    record = Record(folder)
    for doubt in record.doubts:
        say(f"doubt: {doubt}")
    if record.status != "complete":
        click.echo(visible(f"warning: the run {folder} was {record.status.replace('_', ' ')}"), err=True)
    return record


def recorded_names(records: Sequence[Record], executors: tuple[str, ...]) -> tuple[str, ...]:
    """An executor that goes by its command may be named as it was typed, or as the record has it."""
    sections = [section for record in records for section in record.sections]
    return tuple(
        next((s.executor for s in sections if s.executor in (name, s.mask.hide_name(name))), name) for name in executors
    )


def require_sections(records: Sequence[Record], executors: tuple[str, ...], types: tuple[str, ...]) -> list[Section]:
    """The sections of these executors and types. A name that none has is an error."""
    sections = [section for record in records for section in record.sections]
    for noun, names in (("executor", recorded_names(records, executors)), ("type", types)):
        present = list(dict.fromkeys(getattr(section, noun) for section in sections))
        for name in names:
            if name not in present:
                hint = did_you_mean(name, present) or f"It has: {', '.join(present)}."
                runs = " or ".join(str(record.folder) for record in records)
                raise UserError(f"{runs} has no results for the {noun} '{name}'", hint)
        sections = [section for section in sections if not names or getattr(section, noun) in names]
    return sections


def chosen_sections(record: Record, executors: tuple[str, ...], types: tuple[str, ...]) -> list[Section]:
    return require_sections([record], executors, types)
