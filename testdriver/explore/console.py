"""What `explore` prints: its progress, and then its findings, for people or as JSON."""

import sys
import time
from collections.abc import Sequence
from typing import Any, Self

from rich.console import Console
from rich.text import Text

from testdriver.core.results import FAILURES
from testdriver.core.text import plural, shorten, show_value, visible
from testdriver.explore.recording import Explored
from testdriver.explore.search import Search, Tally
from testdriver.files.stderr import say
from testdriver.record.reader import Record
from testdriver.reports.console import make_console, print_field
from testdriver.reports.summary import summary, version_text

_JSON_FORMAT = 1
_SECONDS_ON_TERMINAL, _SECONDS_IN_LOG = 0.2, 10.0


class SearchProgress:
    """One line on a terminal, which is rewritten; elsewhere a new line now and then."""

    def __init__(self) -> None:
        self._started = self._shown = time.monotonic()
        self._searches: dict[Search, Tally] = {}
        self._status = make_console(stderr=True).status("Learning from the suite") if sys.stderr.isatty() else None

    def __enter__(self) -> Self:
        if self._status:
            self._status.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._status:
            self._status.stop()

    def show(self, search: Search) -> None:
        self._searches[search], now = search.tally, time.monotonic()
        if now - self._shown >= (_SECONDS_ON_TERMINAL if self._status else _SECONDS_IN_LOG):
            self._shown = now
            total = sum(tally.total for tally in self._searches.values())
            findings = plural(sum(len(each.findings.all) for each in self._searches), "finding")
            line = f"{plural(total, 'input')}, {total / (now - self._started):,.0f} a second, {findings}"
            (self._status.update if self._status else say)(line)


def summary_of(explored: Sequence[Explored], record: Record) -> dict[str, Any]:
    """What `--json` prints. A finding is `known` if each of its failures is a known issue."""
    unexpected = {(result.type, result.label) for result in record.results(FAILURES) if result.unexpected}
    findings = [each.described(finding) for each in explored for finding in each.findings]
    whole = summary(record)
    return {
        "format": _JSON_FORMAT,
        "total": sum(each.tally.total for each in explored),
        "compared": sum(each.tally.compared for each in explored),
        "avoided": sum(each.tally.avoided for each in explored),
        "unsorted": sum(each.unsorted for each in explored),
        "findings": [each | {"known": (each["type"], each["label"]) not in unexpected} for each in findings],
        **{key: whole[key] for key in ("status", "record", "seconds", "stale", "doubts", "warnings", "errors")},
    }


def _answer_text(reply: dict[str, Any]) -> str:
    kind, value = next(iter(reply.items()))
    last_words = reply.get("stderr", "").rpartition("\n")[2]
    said = f"{kind}: {value}" + (f": {last_words}" if last_words else "")
    return show_value(value) if kind == "result" else visible(shorten(said, 400))


def _print_finding(console: Console, finding: dict[str, Any]) -> None:
    title = visible(f" {finding['type']} · {finding['label']}: {finding['what']}")
    console.print(Text.assemble(("FINDING", "bold red"), (title, "bold"), f" ({plural(finding['count'], 'hit')})"))
    print_field(console, "input", show_value(finding["input"], 600))
    names = {name: visible(shorten(name, 40)) for name in finding["answers"]}
    width = max(8, *map(len, names.values()))
    for name, reply in finding["answers"].items():
        remark = "  ← the odd one out" if name == finding["odd_one_out"] else ""
        console.print(Text.assemble((f"  {names[name]:<{width}} ", "dim"), _answer_text(reply), (remark, "yellow")))
    console.print()


def _print_briefly(console: Console, title: str, findings: Sequence[dict[str, Any]]) -> None:
    if findings:
        console.print(title, style="bold")
        for each in findings:
            line = f"  {each['label']} {show_value(each['input'], 100)} ({plural(each['count'], 'hit')})"
            console.print(Text(line))
        console.print()


def print_findings(console: Console, found: dict[str, Any], record: Record, most_in_full: int) -> None:
    """`found` is what `summary_of` gives."""
    known = [each for each in found["findings"] if each["known"]]
    in_suite = [each for each in found["findings"] if each["in_suite"] and not each["known"]]
    new = [each for each in found["findings"] if not each["in_suite"] and not each["known"]]
    for finding in new[:most_in_full]:
        _print_finding(console, finding)
    _print_briefly(console, "More findings, which a larger --show prints in full", new[most_in_full:])
    _print_briefly(console, "Findings that the suite shows already", in_suite)
    for name, version in {section.executor: version_text(section) for section in record.sections}.items():
        console.print(Text(visible(f"{shorten(name, 60)}: {shorten(version, 200) or 'no version given'}"), "dim"))
    if found["avoided"]:
        console.print(f"Not sent, being like a crash or hang that was found: {plural(found['avoided'], 'input')}.")
    counts = [plural(len(new), "new finding"), f"{len(in_suite):,} in the suite", f"{len(known):,} known"]
    told = ", ".join(text for text, some in zip(counts, (True, in_suite, known), strict=True) if some)
    inputs = f"{plural(found['total'], 'input')}, {found['compared']:,} compared: "
    console.print(Text.assemble((inputs, "bold"), (told, "red" if new else ""), f" in {record.seconds:.2f} s"))
    console.print(Text(visible(f"Record: {record.folder}"), "dim"))
