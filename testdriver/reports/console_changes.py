"""Two runs, or several executors, side by side on the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from testdriver.core.exactjson import equal, readable_json
from testdriver.core.results import MISSING, Outcome, Result
from testdriver.core.text import input_in_lines, plural, shorten, show_value, visible
from testdriver.reports.analysis import AGREEMENT_WORDS
from testdriver.reports.console import changes_text, label_of, print_difference, print_field, style_of, title_of
from testdriver.reports.difference import difference, difference_in, without
from testdriver.reports.difference.spans import Line
from testdriver.reports.names import short_name
from testdriver.reports.summary import version_text
from testdriver.triage.answers import stable_message
from testdriver.triage.changes.diff import Diff, Kind, SectionDiff
from testdriver.triage.changes.turns import Turn
from testdriver.triage.compare import SideBySide
from testdriver.triage.disputes import Agreement, DisputedTest
from testdriver.triage.groups.explain import Group

# Longer values are not read side by side, so their difference is shown as well.
_SHORT = 60
_GROUPS_NAMED = 5
_CAUSES = {"data": " (the data changed)", "both": " (the data and the answer changed)"}
# A line has more room than the heading of a column.
_AGREEMENTS = AGREEMENT_WORDS | {
    Agreement.AGAINST_EXPECTATION: "all agree against the expectation: the test is probably wrong",
    Agreement.FAIL_ALIKE: "all fail alike: with no value, or as versions of one implementation",
    Agreement.TOO_FEW_ANSWERS: "fewer than two answers",
}


def _answer(result: Result) -> Text:
    said = shorten(stable_message(result.reason), 200) if result.actual is MISSING else show_value(result.actual, 200)
    return Text.assemble((result.outcome, style_of(result.outcome)), f" {said}".rstrip())


def _what_changed(part: SectionDiff) -> str:
    if not (part.old and part.new):
        return f"only in the {'new' if part.new else 'old'} run"
    versions = [shorten(version_text(section), 120) or "no version" for section in (part.old, part.new)]
    edits = [f"{plural(part.edited, 'test')} edited"] * bool(part.edited)
    edits += [f"{plural(part.renumbered, 'label')} renumbered"] * bool(part.renumbered)
    data = "the data changed" + f" ({', '.join(edits)})" * bool(edits) if part.data_changed else "the same data"
    if not part.implementation_changed:
        return f"{data}; the same implementation"
    how = " → ".join(versions) if versions[0] != versions[1] else "under the same version"
    return visible(f"{data}; the implementation changed ({how})")


def _are_long(one: Result, other: Result) -> bool:
    values = (one.actual, other.actual)
    return all(v is not MISSING for v in values) and any(len(readable_json(value)) > _SHORT for value in values)


def _details(old: Result | None, new: Result | None) -> Iterator[Line]:
    """What the line of a change leaves open."""
    if old and new and not equal(old.input, new.input) and old.label == new.label:
        yield from difference(old.input, new.input, names=("input", "now"))
    if old and new and not equal(old.expected, new.expected):
        yield from difference(old.expected, new.expected, names=("expected", "now"))
    elif old and new and _are_long(old, new):
        yield from difference(old.actual, new.actual, names=("before", "now"))
    elif new and new.outcome is Outcome.FAIL and not (old and old.outcome is Outcome.PASS):
        yield from (line for line in difference_in(new) if line.name != "actual")


def _print_groups(console: Console, groups: Sequence[tuple[str, Group]], most: int) -> None:
    """Each group has some words to go before it."""
    for opening, group in groups[:most]:
        console.print(Text.assemble((f"{group.count:>9,}  ", "red"), opening, group.description))
    if rest := groups[most:]:
        console.print(f"{sum(group.count for _, group in rest):>9,}  in {plural(len(rest), 'more group')}", style="dim")


def _print_changes(console: Console, part: SectionDiff, kind: Kind, most: int) -> None:
    changes = sorted((change for change in part.changes if change.kind is kind), key=lambda c: not c.regression)
    style = "red" if changes[0].regression else "green" if kind is Kind.FIXED else "yellow"
    console.print(f"  {changes_text({kind: len(changes)})}", style=style)
    if len(changes) > most > 0:
        _print_groups(console, [("", group) for group in part.groups(kind)], max(most, _GROUPS_NAMED))
    for change, (old, new) in zip(changes, part.results(changes[:most]), strict=False):
        labels = dict.fromkeys(label_of(result) for result in (old, new) if result)
        answers = Text(" → ").join(_answer(result) for result in (old, new) if result)
        cause = _CAUSES.get(change.cause, "") if old and new else ""
        console.print(Text.assemble(f"    {' → '.join(labels)}: ", answers, (cause, "dim")))
        print_difference(console, [line._replace(name=f"    {line.name:<8}") for line in _details(old, new)])
    if len(changes) > most > 0:
        console.print(f"    … and {len(changes) - most:,} more", style="dim")


def print_diff(console: Console, found: Diff, most: int) -> None:
    for part in found.sections:
        if part.changes or part.data_changed or part.implementation_changed:
            console.print(Text.assemble((title_of(part.section), "bold"), f": {_what_changed(part)}"))
            for kind in (kind for kind, count in part.counts.items() if count):
                _print_changes(console, part, kind, most)
            console.print()
    regressions = Text(plural(found.regressions, "regression"), "bold red" if found.regressions else "bold green")
    console.print(Text.assemble(regressions, _totals(found)))


def _totals(found: Diff) -> str:
    """The kinds of the regressions, and then those of the other changes, so that each list adds up."""
    counted = Counter((change.regression, change.kind) for part in found.sections for change in part.changes)
    bad, other = ({kind.value: counted[is_bad, kind] for kind in Kind} for is_bad in (True, False))
    if not counted:
        return ": no changes"
    words = f": {changes_text(bad)}" * bool(found.regressions)
    return words + f"; other changes: {changes_text(other)}" * any(other.values())


def _names(comparison: SideBySide, columns: Sequence[int]) -> str:
    return visible(", ".join(short_name(comparison.names[column], 80) for column in columns))


def _print_expectations(console: Console, comparison: SideBySide, dispute: DisputedTest) -> None:
    """Runs on different versions of the data may expect different values."""
    expecting: dict[str, list[int]] = {}
    for column, result in enumerate(dispute.answers):
        if result:
            lines = difference(result.expected, MISSING, result.compare)
            expecting.setdefault(lines[0].text if lines else "", []).append(column)
    for expected, columns in expecting.items():
        if len(expecting) > 1:
            print_field(console, "expected", f"{expected or 'nothing'} of {_names(comparison, columns)}")
        elif expected:
            print_field(console, "expected", expected)


def _print_dispute(console: Console, comparison: SideBySide, dispute: DisputedTest) -> None:
    test = dispute.test
    console.print(f"{_AGREEMENTS[dispute.agreement].partition(':')[0]} · {label_of(test)}", style="bold")
    if test.input:
        print_field(console, "input", input_in_lines(test.input, test.request, 300))
    _print_expectations(console, comparison, dispute)
    for camp in dispute.camps:
        result = dispute.answer_of(camp)
        is_bare_value = result.outcome is Outcome.INCONCLUSIVE and result.actual is not MISSING
        # One answer may pass on one version of the data, and fail on another.
        is_bare_value |= len({other.outcome for c, other in enumerate(dispute.answers) if other and c in camp}) > 1
        answer = show_value(result.actual, 200) if is_bare_value and result.actual is not MISSING else _answer(result)
        console.print(Text.assemble(f"  {_names(comparison, camp)}: ", answer))
        if result is not test and _are_long(test, result):
            print_difference(console, difference(test.actual, result.actual, names=("first", "this")))
    if len(dispute.camps) == 1 and test.expected is not MISSING and len(show_value(test.actual)) > _SHORT:
        print_difference(console, list(without(difference_in(test), "expected", "actual")))
    console.print()


def _who_stands_alone(comparison: SideBySide, agreement: Agreement) -> str:
    if agreement not in (Agreement.OUTLIER, Agreement.ONE_RIGHT):
        return ""
    alone = comparison.standing_alone(agreement).most_common()
    return " (" + ", ".join(f"{short_name(name, 80)} {count:,}" for name, count in alone) + ")"


def print_comparison(console: Console, comparison: SideBySide, most: int) -> None:
    names = _names(comparison, range(len(comparison.names)))
    console.print(f"{visible(comparison.type)}: {plural(comparison.counts.total(), 'test')} of {names}", style="bold")
    for agreement, words in _AGREEMENTS.items():
        if count := comparison.counts[agreement]:
            console.print(visible(f"{count:>9,}  {words}{_who_stands_alone(comparison, agreement)}"))
    console.print()
    groups = comparison.groups() if most else []
    for agreement, words in _AGREEMENTS.items():
        own = [entry for entry in groups if entry.agreement is agreement]
        if sum(entry.group.count for entry in own) > most:
            console.print(f"{words.partition(':')[0]}, in {plural(len(own), 'group')}", style="bold")
            odd = 0 if agreement is Agreement.ONE_RIGHT else -1
            named = [(f"{_names(comparison, c[odd])}: " if len(c) > 1 else "", group) for _, c, group in own]
            _print_groups(console, named, max(most, _GROUPS_NAMED))
            console.print()
        for dispute in comparison.disputed_tests([agreement], most):
            _print_dispute(console, comparison, dispute)


_WHAT_CHANGED = {"implementation": "the implementation", "data": "the data", "both": "the data and the implementation"}


def print_turns(console: Console, turns: Sequence[Turn]) -> None:
    for _, alike in groupby(turns, lambda turn: (turn.type, turn.after, turn.direction, turn.cause)):
        own = list(alike)
        first, tests = own[0], plural(sum(turn.group.count for turn in own), "test")
        what = f"{tests} {first.direction} to fail after {first.before.version}; {_WHAT_CHANGED[first.cause]} changed"
        console.print(Text(visible(f"{first.after} · {first.type}: {what}"), "bold"))
        for turn in own:
            console.print(Text(f"{turn.group.count:>9,}  {turn.group.description}"))
