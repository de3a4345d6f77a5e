"""Groups of failures on the terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from testdriver.core.text import percent, plural, shorten, show_input, visible, visible_lines
from testdriver.record.reader import Record, Section
from testdriver.reports.console import label_of, print_difference, print_field, title_of
from testdriver.reports.difference import difference_in
from testdriver.transport.system import system
from testdriver.triage.groups.explain import Group, estimate, failure_mask, without_aftermath

_TOP_SECTIONS, _TOP_GROUPS = 3, 3
_SAMPLE = 800


def _rate(group: Group) -> str:
    tests = group.failing + group.passing
    otherwise = f", {group.others:,} failing otherwise" * bool(group.others)
    rate = f"{percent(group.failing / tests, 0)}: {group.count:,} like this{otherwise} and {group.passing:,} passing"
    mixed = f"; {group.mixed:,} also show another group's difference" * bool(group.mixed)
    return rate + " under this condition" * bool(group.condition) + mixed


def print_groups(console: Console, section: Section, groups: Sequence[Group], noun: str) -> None:
    total = sum(group.count for group in groups)
    heading = f"{title_of(section)}: {plural(total, noun)} among {plural(section.total, 'test')}"
    console.print(f"{heading}, in {plural(len(groups), 'group')}\n", style="bold")
    for group in groups:
        example = group.example
        console.print(Text.assemble((f"{plural(group.count, noun)}: ", "bold red"), group.description))
        if group.condition != group.brief_condition:
            print_field(console, "where", group.condition)
        print_field(console, "rate", _rate(group))
        if group.tags:
            tags = (f"{shorten(tag, 60)} {count:,}" for tag, count in group.tags.items())
            print_field(console, "tags", visible(", ".join(tags)))
        print_field(console, "example", f"{label_of(example)}  {show_input(example, 300) * bool(example.input)}")
        print_difference(console, difference_in(example))
        if example.reason:
            print_field(console, "reason", visible_lines(shorten(example.reason, 400)))
        console.print()


def print_top_groups(console: Console, record: Record) -> None:
    """From a sample of the worst sections, so that the cost does not grow with the number of failures."""
    counted = [(without_aftermath(s, failure_mask(s, skip_known=True)).count(1), s) for s in record.sections]
    has_printed = False
    for total, section in sorted(counted, key=lambda pair: -pair[0])[:_TOP_SECTIONS]:
        groups = estimate(section, _SAMPLE)
        sampled = sum(group.count for group in groups)
        if top := [group for group in groups if group.count > 1 and group.symptom][:_TOP_GROUPS]:
            console.print(f"{title_of(section)}: {plural(total, 'failure')}", style="bold")
            has_printed = True
        for group in top:
            share = f"{group.count:,}" if sampled == total else f"~{percent(group.count / sampled, 0)}"
            console.print(Text.assemble((f"{share:>7}  ", "red"), group.description))
    if has_printed:
        line = system.shell_line(["testdriver", "explain", str(record.folder)])
        console.print(visible(f"All groups: {line}") + "\n", style="dim")
