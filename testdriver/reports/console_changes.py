"""Two runs, or several executors, side by side on the terminal."""

from rich.console import Console
from rich.text import Text

from testdriver.core.results import MISSING, Outcome, Result
from testdriver.core.text import plural, shorten, show_value, visible
from testdriver.reports.console import changes_text, label_of, print_field, style_of, title_of
from testdriver.reports.summary import version_text
from testdriver.triage.answers import stable_message
from testdriver.triage.compare import Agreement, Comparison, Dispute
from testdriver.triage.diff import Diff, Kind, SectionDiff

_CAUSES = {"data": " (the data changed)", "both": " (the data and the answer changed)"}
_AGREEMENTS = {
    Agreement.AGREE: "all agree",
    Agreement.OUTLIER: "one outlier",
    Agreement.SPLIT: "split",
    Agreement.AGAINST_EXPECTATION: "all agree against the expectation: the test is probably wrong",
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


def _print_changes(console: Console, part: SectionDiff, kind: Kind, most: int) -> None:
    changes = sorted((change for change in part.changes if change.kind is kind), key=lambda c: not c.regression)
    style = "red" if changes[0].regression else "green" if kind is Kind.FIXED else "yellow"
    console.print(f"  {changes_text({kind: len(changes)})}", style=style)
    for change, (old, new) in zip(changes, part.results(changes[:most]), strict=False):
        labels = dict.fromkeys(label_of(result) for result in (old, new) if result)
        answers = Text(" → ").join(_answer(result) for result in (old, new) if result)
        cause = _CAUSES.get(change.cause, "") if old and new else ""
        console.print(Text.assemble(f"    {' → '.join(labels)}: ", answers, (cause, "dim")))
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
    console.print(Text.assemble(regressions, f": {changes_text(found.totals()['changes'])}"))


def _print_dispute(console: Console, comparison: Comparison, dispute: Dispute) -> None:
    test = dispute.test
    console.print(f"{_AGREEMENTS[dispute.agreement].partition(':')[0]} · {label_of(test)}", style="bold")
    if test.input:
        print_field(console, "input", show_value(test.input, 300))
    if test.expected is not MISSING:
        print_field(console, "expected", show_value(test.expected, 200))
    for camp in dispute.camps:
        names, result = ", ".join(shorten(comparison.names[column], 80) for column in camp), dispute.results[camp[0]]
        assert result
        is_bare_value = result.outcome is Outcome.INCONCLUSIVE and result.actual is not MISSING
        answer = show_value(result.actual, 200) if is_bare_value else _answer(result)
        console.print(Text.assemble(f"  {visible(names)}: ", answer))
    console.print()


def print_comparison(console: Console, comparison: Comparison, most: int) -> None:
    names = ", ".join(shorten(name, 80) for name in comparison.names)
    console.print(visible(f"{comparison.type}: {plural(comparison.counts.total(), 'test')} of {names}"), style="bold")
    alone = ", ".join(f"{shorten(name, 80)} {count:,}" for name, count in comparison.outliers.most_common())
    for agreement, words in _AGREEMENTS.items():
        if count := comparison.counts[agreement]:
            console.print(visible(f"{count:>9,}  {words}" + f" ({alone})" * (agreement is Agreement.OUTLIER)))
    console.print()
    for agreement in _AGREEMENTS:
        for dispute in [dispute for dispute in comparison.disputes if dispute.agreement is agreement][:most]:
            _print_dispute(console, comparison, dispute)
