"""What `explore` prints: its progress, and then its findings, for people or as JSON."""

import sys
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, Self

from rich.console import Console
from rich.text import Text

from testdriver.core.alignment import shared_start
from testdriver.core.bytes_form import bytes_in
from testdriver.core.mask import Mask
from testdriver.core.results import FAILURES
from testdriver.core.text import document_lines, input_in_lines, is_document, plural, shorten, show_value, visible
from testdriver.explore.grouping import Finding
from testdriver.explore.recording import Explored, label_of
from testdriver.explore.search import Search
from testdriver.files.stderr import say
from testdriver.record.reader import Record
from testdriver.reports.console import make_console, print_field
from testdriver.reports.names import short_name
from testdriver.reports.summary import summary, version_text

_JSON_FORMAT = 1
_VARIANTS_SHOWN = 3
# How much of a variant's answers is shown, and how much of that comes before the first difference.
_EXCERPT, _LEAD_IN = 90, 20
# A shorter document stays JSON. In a shrunk one, the white space is often what matters, and JSON shows it all.
_LINE = 80
_SECONDS_ON_TERMINAL, _SECONDS_IN_LOG = 0.2, 10.0


class SearchProgress:
    """One line on a terminal, which is rewritten; elsewhere a new line now and then."""

    def __init__(self) -> None:
        self._started = self._shown = time.monotonic()
        self._searches: set[Search] = set()
        self._status = make_console(stderr=True).status("Learning from the suite") if sys.stderr.isatty() else None

    def __enter__(self) -> Self:
        if self._status:
            self._status.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._status:
            self._status.stop()

    def show(self, search: Search) -> None:
        self._searches.add(search)
        now = time.monotonic()
        if now - self._shown >= (_SECONDS_ON_TERMINAL if self._status else _SECONDS_IN_LOG):
            self._shown = now
            (self._status.update if self._status else say)(self._line(now - self._started))

    def _line(self, seconds: float) -> str:
        findings = plural(sum(len(each.findings.all) for each in self._searches), "finding")
        if total := sum(each.tally.total for each in self._searches):
            return f"{plural(total, 'new input')} after {seconds:.0f} s, {findings}"
        if findings_before := sum(each.findings.rechecked for each in self._searches):
            return f"{plural(findings_before, 'earlier example')} checked again, {findings}"
        tests = sum(each.suite_trial.tally.total for each in self._searches)
        return f"{plural(tests, 'test')} of the suite tried, {findings} in them"


def _described(explored: Explored, unexpected: Collection[tuple[str, str]], mask: Mask) -> Iterator[dict[str, Any]]:
    """A known issue excuses only its own example. The other examples of that finding are told as a new one."""
    for finding in explored.findings:
        new = [each for each in finding.examples if (explored.type, label_of(each.hit)) in unexpected]
        known = [each for each in finding.examples if each not in new]
        for examples in filter(None, (new, known)):
            yield explored.described(Finding(examples), mask) | {"known": examples is known}


def summary_of(explored: Sequence[Explored], record: Record) -> dict[str, Any]:
    """What `--json` prints. A finding is `known` if each of its failures is a known issue."""
    unexpected = {(result.type, result.label) for result in record.results(FAILURES) if result.unexpected}
    upgrades = [each.upgrade for each in explored]
    whole = summary(record)
    return {
        "format": _JSON_FORMAT,
        "total": sum(each.tally.total for each in explored),
        "compared": sum(each.tally.compared for each in explored),
        "avoided": sum(each.tally.avoided for each in explored),
        "unsorted": sum(each.unsorted for each in explored),
        "upgrade": upgrades[0] if upgrades and upgrades.count(upgrades[0]) == len(upgrades) else None,
        "findings": [finding for each in explored for finding in _described(each, unexpected, record.mask)],
        **{key: whole[key] for key in ("status", "record", "seconds", "stale", "doubts", "warnings", "errors")},
    }


def _answer_text(reply: dict[str, Any]) -> str:
    kind, value = next(iter(reply.items()))
    # What follows the first line of a message mostly shows the input again.
    value = value if kind == "result" or value is True else value.strip().partition("\n")[0]
    last_words = reply.get("stderr", "").rpartition("\n")[2]
    said = ": ".join(str(part) for part in (kind, value, last_words) if part and part is not True)
    return show_value(value) if kind == "result" else visible(shorten(said, 400))


def _answer_lines(reply: dict[str, Any]) -> list[str]:
    text = _answer_text(reply)
    return document_lines(reply["result"], 600) if len(text) > _LINE and is_document(reply.get("result")) else [text]


def _input_text(given: dict[str, Any]) -> str:
    text = _with_hex(given, 600)
    return input_in_lines(given, limit=600) if len(text) > _LINE and any(map(is_document, given.values())) else text


def _with_hex(given: dict[str, Any], limit: int) -> str:
    """People read bytes as hex, and so do conditions."""
    as_hex = {name: {"hex": data.hex()} for name, value in given.items() if (data := bytes_in(value)) is not None}
    return show_value(given | as_hex, limit)


def _excerpts(replies: Iterable[dict[str, Any]]) -> Iterator[str]:
    """Each answer in short, from just before the place where they part."""
    texts = list(map(_answer_text, replies))
    parting = min(shared_start(texts[0], text) for text in texts) if len(set(texts)) > 1 else 0
    start = parting - _LEAD_IN if parting > _EXCERPT - _LEAD_IN else 0
    for text in texts:
        before, after = "…" if start else "", "…" if len(text) > start + _EXCERPT else ""
        yield f"{before}{text[start : start + _EXCERPT]}{after}"


def _shown_answers(example: dict[str, Any], is_upgrade: bool) -> dict[str, dict[str, Any]]:
    """Of many releases, the oldest and those that changed the answer."""
    answers: dict[str, dict[str, Any]] = example["answers"]
    shown = [next(iter(answers)), *example["changed_in"]] if is_upgrade else answers
    return {name: answers[name] for name in shown}


def _print_finding(console: Console, finding: dict[str, Any], is_upgrade: bool) -> None:
    title = visible(f" {finding['type']} · {finding['label']}: {finding['what']}")
    word = "CHANGE" if is_upgrade else "FINDING"
    console.print(Text.assemble((word, "bold red"), (title, "bold"), f" ({plural(finding['count'], 'hit')})"))
    for step in finding.get("earlier", ()):
        print_field(console, "after", show_value(step, 600))
    print_field(console, "input", _input_text(finding["input"]))
    answers = _shown_answers(finding, is_upgrade)
    names = {name: visible(shorten(name, 40)) for name in answers}
    width = max(8, *map(len, names.values()))
    for name, reply in answers.items():
        remark = ""
        if name in finding["changed_in"] and len(finding["answers"]) > 2:
            remark = "  ← changed here"
        elif name == finding["odd_one_out"] and not is_upgrade:
            remark = "  ← the odd one out"
        first, *more_lines = _answer_lines(reply)
        console.print(Text.assemble((f"  {names[name]:<{width}} ", "dim"), first, (remark, "yellow")))
        for line in more_lines:
            console.print(Text(f"  {'':<{width}} {line}"))
    # Those that differ in another way are the likeliest to have another cause.
    variants = sorted(finding["variants"], key=lambda variant: variant["what"] == finding["what"])
    for variant in variants[:_VARIANTS_SHOWN]:
        own = _shown_answers(variant, is_upgrade)
        said = (f"{visible(short_name(name))} {text}" for name, text in zip(own, _excerpts(own.values()), strict=True))
        print_field(console, "variant", f"{_with_hex(variant['input'], 100)}: {'; '.join(said)}")
    if more := variants[_VARIANTS_SHOWN:]:
        console.print(f"  and {plural(len(more), 'more variant')} in the record", style="dim")
    console.print()


def _print_briefly(console: Console, title: str, findings: Sequence[dict[str, Any]]) -> None:
    if findings:
        console.print(title, style="bold")
        for each in findings:
            line = f"  {each['label']} {_with_hex(each['input'], 100)} ({plural(each['count'], 'hit')})"
            if each["suite_test"]:
                line += f", like the test {show_value(each['suite_test'], 100)}"
            if each["changed_in"] and len(each["answers"]) > 2:
                line += visible(f", changed in {', '.join(each['changed_in'])}")
            console.print(Text(line))
        console.print()


def print_findings(console: Console, found: dict[str, Any], record: Record, most_in_full: int) -> None:
    """`found` is what `summary_of` gives."""
    known = [each for each in found["findings"] if each["known"]]
    in_suite = [each for each in found["findings"] if each["in_suite"] and not each["known"]]
    new = [each for each in found["findings"] if not each["in_suite"] and not each["known"]]
    upgrade = found["upgrade"]
    if upgrade:
        title = f"What changes from {upgrade['library']} {upgrade['from']} to {upgrade['to']}"
        console.print(Text(visible(title), "bold"), end="\n\n")
    for finding in new[:most_in_full]:
        _print_finding(console, finding, bool(upgrade))
    title = "More findings, which a larger --show prints in full" if most_in_full else "New findings"
    _print_briefly(console, title, new[most_in_full:])
    _print_briefly(console, "Findings that the suite shows already, which also fail this run", in_suite)
    if in_suite:
        advice = "A known issue for such a test says nothing of other inputs. `testdriver accept` excuses the findings."
        console.print(advice, end="\n\n")
    if upgrade:
        _print_briefly(console, "Changes that are known issues", known)
    for test_type, executors in Counter(section.type for section in record.sections).items():
        if executors == 1:
            line = f"{test_type} has one executor, so only crashes, hangs and answers that change can be found."
            console.print(Text(visible(line)))
    for name, version in {section.executor: version_text(section) for section in record.sections}.items():
        console.print(Text(visible(f"{shorten(name, 60)}: {shorten(version, 200) or 'no version given'}"), "dim"))
    if found["avoided"]:
        console.print(f"Not sent, being like a crash or hang that was found: {plural(found['avoided'], 'input')}.")
    counts = [
        plural(len(new), "new change" if upgrade else "new finding"),
        f"{len(in_suite):,} in the suite",
        f"{len(known):,} known",
    ]
    told = ", ".join(text for text, some in zip(counts, (True, in_suite, known), strict=True) if some)
    inputs = f"{plural(found['total'], 'input')}, {found['compared']:,} compared: "
    console.print(Text.assemble((inputs, "bold"), (told, "red" if new else ""), f" in {record.seconds:.2f} s"))
    console.print(Text(visible(f"Record: {record.folder}"), "dim"))
