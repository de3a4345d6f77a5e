"""JUnit XML in the dialect of Jenkins's junit-10.xsd: one suite for each executor and type.

GitLab refuses a file of 30 MB, so past the limits below the rest of a kind is folded into one test case.
The attributes of a suite always hold its true counts.
"""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import IO

from lxml import etree

from testdriver.core.results import Outcome, Result
from testdriver.core.text import shorten, visible, visible_lines
from testdriver.files.xml import Element
from testdriver.record.reader import Record, Section
from testdriver.record.result import BAD_KINDS, KNOWN, Headline, RunResult, count_kinds, indices_by_kind
from testdriver.reports.result_text import headline, known_text, result_text
from testdriver.reports.shares import fair_share
from testdriver.reports.summary import version_text
from testdriver.reports.timing import noted_seconds, section_seconds

_MOST_BAD = 20_000
_MOST_OTHERS = 60_000
# Once this much is written, a failure keeps its one-line message and loses its body.
_BODY_BYTES = 12_000_000


def _element_for(kind: str) -> str | None:
    if kind == Outcome.PASS:
        return None
    return "failure" if kind == Outcome.FAIL else "error" if kind in BAD_KINDS else "skipped"


def _name(text: str) -> str:
    return visible(shorten(text, 200))


def _totals(counts: dict[str, int]) -> dict[str, str]:
    by_element: Counter[str | None] = Counter()
    for kind, count in counts.items():
        by_element[_element_for(kind)] += count
    totals = by_element.total(), by_element["failure"], by_element["error"], by_element["skipped"]
    return dict(zip(("tests", "failures", "errors", "skipped"), map(str, totals), strict=True))


class _Cases:
    """Makes the test cases of a record, keeping names distinct: GitLab drops a repeated one unseen."""

    def __init__(self, record: Record) -> None:
        sizes = [pair for section in record.sections for pair in count_kinds([section]).items()]
        self._bad_cap = fair_share([size for kind, size in sizes if kind in BAD_KINDS], _MOST_BAD)
        self._other_cap = fair_share([size for kind, size in sizes if kind not in BAD_KINDS], _MOST_OTHERS)
        self._names: Counter[tuple[str, str]] = Counter()
        self._body_bytes = 0

    def case(self, suite: str, name: str, kind: str, message: str = "", body: str = "") -> Element:
        self._names[suite, name] += 1
        repeat = self._names[suite, name]
        case = etree.Element("testcase", classname=suite, name=name if repeat == 1 else f"{name} ({repeat})")
        if element := _element_for(kind):
            etree.SubElement(case, element, type=kind, message=message).text = body or None
        case.tail = "\n"
        return case

    def of_section(self, section: Section, suite: str) -> Iterator[Element]:
        noted = noted_seconds(section)
        # Passes too many to list are of no use in part, except for the flaky ones.
        for kind, indices in indices_by_kind(section).items():
            cap = self._bad_cap if kind in BAD_KINDS else self._other_cap
            if kind == Outcome.PASS and len(indices) > cap:
                listed = [index for index in section.flaky if section.verdicts[index]["outcome"] == kind][:cap]
            else:
                listed = indices[:cap]
            for result in section.results_at(listed):
                case = self._of_result(section, suite, kind, result)
                if (seconds := noted.get(result.label) if result.seconds is None else result.seconds) is not None:
                    case.set("time", f"{seconds:.3f}")
                yield case
            if rest := len(indices) - len(listed):
                message = f"{rest:,} tests are not listed one by one; `testdriver results` prints them"
                yield self.case(suite, f"{rest:,} {'more ' * bool(listed)}tests: {kind}", kind, message)

    def _of_result(self, section: Section, suite: str, kind: str, result: Result) -> Element:
        message = body = ""
        if kind == KNOWN:
            message = visible(shorten(f"known issue ({result.outcome}): {known_text(result.known or {})}", 200))
        elif kind != Outcome.PASS:
            message = headline(result)
        if kind in BAD_KINDS and kind != Outcome.NOT_RUN and self._body_bytes < _BODY_BYTES:
            body = result_text(section, result)
            self._body_bytes += len(body.encode())
        case = self.case(suite, _name(result.label), kind, message, body)
        if result.flaky and kind == Outcome.PASS:
            etree.SubElement(case, "system-out").text = "flaky: it passed only when it was run again"
        return case


def _properties(section: Section) -> Element:
    properties = etree.Element("properties")
    slow = (("slowest", f"{seconds:.3f} s: {label}") for label, seconds in noted_seconds(section).items())
    for name, value in (("version", version_text(section)), *slow):
        if value:
            etree.SubElement(properties, "property", name=name, value=_name(value))
    properties.tail = "\n"
    return properties


def write_junit(record: Record, file: IO[bytes]) -> None:
    result = RunResult(record)
    counts, run_problems = result.counts, result.problems
    if result.headline is Headline.NOTHING_VERIFIED:
        run_problems.append("Nothing was verified: no test passed or failed.")
    totals = _totals(counts | {"error": counts.get("error", 0) + len(run_problems)})
    del totals["skipped"]  # The schema has no such attribute on the root.
    started = datetime.fromtimestamp(record.started, UTC).strftime("%Y-%m-%dT%H:%M:%S")
    cases = _Cases(record)
    with etree.xmlfile(file, encoding="utf-8") as xml:
        xml.write_declaration()
        with xml.element("testsuites", totals, name="testdriver", time=f"{record.seconds:.3f}"):
            xml.write("\n")
            if run_problems:
                with xml.element("testsuite", _totals({"error": len(run_problems)}), name="testdriver"):
                    for problem in run_problems:
                        body = visible_lines(shorten(problem, 4000))
                        xml.write(cases.case("testdriver", "the run", "error", _name(problem.split("\n")[0]), body))
                xml.write("\n")
            for section in record.sections:
                suite = f"{_name(section.executor)}.{_name(section.type)}"
                attributes = {"name": suite, **_totals(count_kinds([section])), "timestamp": started}
                if (seconds := section_seconds(section)) is not None:
                    attributes["time"] = f"{seconds:.3f}"
                with xml.element("testsuite", attributes):
                    xml.write("\n", _properties(section))
                    for case in cases.of_section(section, suite):
                        xml.write(case)
                xml.write("\n")
    file.write(b"\n")
