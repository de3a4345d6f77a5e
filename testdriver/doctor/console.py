"""The findings of `testdriver doctor`, for a terminal."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from testdriver.core.text import plural, visible
from testdriver.doctor.finding import Finding

_STYLES = {"ok": "green", "fault": "bold red", "skipped": "yellow"}


def print_finding(console: Console, finding: Finding) -> None:
    status = (f"{finding.status:<8}", _STYLES[finding.status])
    console.print(Text.assemble(status, f"{finding.probe:<16} {visible(finding.summary)}"))
    if finding.status != "fault":
        return
    alone = finding.about.get("alone")
    fields = {
        "sent": [line if line.strip() else "(blank line)" for line in finding.sent],
        "received": finding.received or ["(nothing)"],
        "alone": [] if alone is None else alone or ["(nothing)"],
        "stderr": [line.expandtabs(4) for line in finding.stderr],
        "process": [finding.process] if finding.process else [],
        "mend": finding.mend.split("\n"),
    }
    for name, lines in fields.items():
        for number, line in enumerate(lines):
            console.print(Text.assemble((f"{'':8}{'' if number else name:<10}", "dim"), visible(line)))


def print_tally(console: Console, findings: Sequence[Finding]) -> None:
    counts = Counter(finding.status for finding in findings)
    console.print(f"\n{plural(counts['fault'], 'fault')}, {counts['ok']} ok, {counts['skipped']} skipped")
