"""A run's outcomes for each tag: what `--by tag` adds to the summary."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from testdriver.core.results import Outcome
from testdriver.core.tags import all_tags
from testdriver.core.text import shorten, visible
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Record, Section
from testdriver.reports.console import style_of, title_of


def counts_by_tag(section: Section) -> dict[str | None, Counter[Outcome]]:
    """A test counts under each of its tags. Those without any come last, under None."""
    counts: dict[str | None, Counter[Outcome]] = defaultdict(Counter)
    tests = (test for block in section.suite.blocks() for test in zip(block.labels(), block.tags(), strict=True))
    for code, (label, own) in zip(section.codes, tests, strict=True):
        for tag in all_tags(label, own) or (None,):
            counts[tag][OUTCOMES[code]] += 1
    return {tag: counts[tag] for tag in sorted(counts, key=lambda tag: (tag is None, tag))}


def tag_rows(record: Record) -> Iterator[dict[str, Any]]:
    """For `--json`."""
    for section in record.sections:
        for tag, counts in counts_by_tag(section).items():
            row = {"executor": section.executor, "type": section.type, "tag": tag, "total": counts.total()}
            yield row | {"counts": {outcome.value: counts[outcome] for outcome in Outcome}}


def print_by_tag(console: Console, record: Record) -> None:
    for section in record.sections:
        shown = [outcome for outcome, number in section.counts.items() if number or outcome is Outcome.PASS]
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        table.add_column("tag", overflow="fold")
        for heading in ("tests", *shown):
            table.add_column(heading, justify="right", no_wrap=True)
        for tag, counts in counts_by_tag(section).items():
            name = Text("(no tag)", "dim") if tag is None else Text(visible(shorten(tag, 80)))
            cells = (Text(f"{counts[o]:,}", style_of(o)) if counts[o] else Text("-", "dim") for o in shown)
            table.add_row(name, f"{counts.total():,}", *cells)
        console.print(title_of(section), style="bold")
        console.print(table, "", soft_wrap=False)
