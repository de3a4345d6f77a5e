"""Groups of failures on the terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from testdriver.core.text import input_in_lines, percent, plural, shorten, visible, visible_lines
from testdriver.record.reader import Record, Section
from testdriver.reports.console import label_of, print_difference, print_field, title_of
from testdriver.reports.difference import difference_in
from testdriver.transport.system import system
from testdriver.triage.groups.explain import Group, estimate, failure_mask, without_aftermath

_TOP_SECTIONS, _TOP_GROUPS = 3, 3
_SAMPLE = 800


def _rate(group: Group) -> str:
    if not group.condition:
        return f"{group.count:,} failed in this way, and {group.passing:,} passed"
    tests = group.failing + group.passing
    share = f"{group.failing:,} of the {tests:,}" if group.passing else f"all {tests:,}"
    rate = f"{share} tests that meet this condition fail"
    if group.passing:
        rate += f" ({percent(group.rate, 0)})"
    return f"{rate}: {group.count:,} in this way, and {group.others:,} in another" if group.others else rate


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
        if group.mixed:
            print_field(console, "overlap", f"another group's difference also shows in {group.mixed:,} of these")
        if group.tags:
            tags = (f"{shorten(tag, 60)} {count:,}" for tag, count in group.tags.items())
            print_field(console, "tags", visible(", ".join(tags)))
        shown = input_in_lines(example.input, example.request, 300) if example.input else ""
        print_field(console, "example", label_of(example) + ("\n" if "\n" in shown else "  ") + shown)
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
