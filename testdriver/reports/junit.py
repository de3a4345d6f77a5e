"""JUnit XML in the dialect of Jenkins's junit-10.xsd: one suite for each executor and type.

Servers count `<testcase>` elements, so every test has one as long as the file stays under the limits.
"""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from typing import IO

import xxhash
from lxml import etree

from testdriver.core.results import FAILURES, Outcome, Result
from testdriver.core.text import plural, shorten, visible, visible_lines
from testdriver.files.xml import Element
from testdriver.record.reader import Record, Section
from testdriver.record.result import BAD_KINDS, KNOWN, Headline, RunResult, count_kinds, indices_by_kind
from testdriver.reports.earlier_steps import earlier_steps
from testdriver.reports.names import short_name
from testdriver.reports.result_text import headline, known_text, result_text
from testdriver.reports.summary import version_text
from testdriver.reports.timing import noted_seconds, section_seconds

# GitLab refuses a file of this size, or with more cases than this.
MOST_BYTES = 30_000_000
MOST_CASES = 500_000
# This part of the file goes to the full text of failures before any pass is listed.
_SHARE_OF_TEXTS = 0.05
_STEPS_SHOWN = 10
_LONGEST_TURN = 4000
_SHORTEST_CASE, _NAMES_IN_A_BUCKET, _CASES_IN_A_PACK = 32, 128, 256
_SUITE_END, _ROOT_END = b"</testsuite>\n", b"</testsuites>\n"


def _element_for(kind: str) -> str | None:
    if kind == Outcome.PASS:
        return None
    return "failure" if kind == Outcome.FAIL else "error" if kind in BAD_KINDS else "skipped"


def _name(text: str) -> str:
    return visible(short_name(text, 200))


def _totals(counts: dict[str, int]) -> dict[str, str]:
    by_element: Counter[str | None] = Counter()
    for kind, number in counts.items():
        by_element[_element_for(kind)] += number
    totals = by_element.total(), by_element["failure"], by_element["error"], by_element["skipped"]
    return dict(zip(("tests", "failures", "errors", "skipped"), map(str, totals), strict=True))


def _line(element: Element) -> bytes:
    return etree.tostring(element, encoding="utf-8") + b"\n"


def _opening(element: Element) -> bytes:
    """The start tag and the children so far."""
    element.text = "\n"
    return _line(element).rpartition(b"</")[0]


def _case(suite: str, name: str, kind: str, message: str = "", body: str = "") -> Element:
    case = etree.Element("testcase", classname=suite, name=name)
    if element := _element_for(kind):
        # Some servers show only the body.
        etree.SubElement(case, element, type=kind, message=message).text = (body or message) * (kind in BAD_KINDS)
    return case


def _message(kind: str, result: Result) -> str:
    if kind == KNOWN:
        return visible(shorten(f"known issue ({result.outcome}): {known_text(result.known or {})}", 200))
    return "" if kind == Outcome.PASS else headline(result)


@dataclass
class _Batch:
    """The tests of one kind in one suite. The first `listed` of them have their XML in `packs`, and then in `cases`.

    Those of a bad kind all stay in `cases`, so that the first `in_full` can be given a text.
    """

    section: Section
    suite: str
    kind: str
    indices: Sequence[int]
    names: list[str] = field(default_factory=list)
    packs: list[bytes] = field(default_factory=list)
    cases: list[bytes] = field(default_factory=list)
    listed: int = 0
    in_full: int = 0

    @cached_property
    def _noted_seconds(self) -> dict[str, float]:
        return noted_seconds(self.section)

    def case(self, name: str, result: Result, body: str = "") -> bytes:
        case = _case(self.suite, name, self.kind, _message(self.kind, result), body)
        seconds = self._noted_seconds.get(result.label) if result.seconds is None else result.seconds
        if seconds is not None:
            case.set("time", f"{seconds:.3f}")
        if result.flaky and self.kind == Outcome.PASS:
            etree.SubElement(case, "system-out").text = "flaky: it passed only when it was run again"
        return _line(case)

    def add(self, name: str, case: bytes) -> None:
        self.listed += 1
        self.cases.append(case)
        if self.kind in BAD_KINDS:
            self.names.append(name)
        elif len(self.cases) == _CASES_IN_A_PACK:
            self.packs.append(zlib.compress(b"".join(self.cases), 1))
            self.cases.clear()

    def xml(self) -> Iterator[bytes]:
        return chain(map(zlib.decompress, self.packs), self.cases, [self.rest()])

    @property
    def left_out(self) -> int:
        return len(self.indices) - self.listed

    def rest(self) -> bytes:
        """One case that stands for those left out, so that no kind of result goes unseen."""
        message = f"{self.left_out:,} tests are not listed one by one; `testdriver results` prints them"
        name = f"{self.left_out:,} more tests: {self.kind}"
        return _line(_case(self.suite, name, self.kind, message)) if self.left_out else b""


def _in_turns(parts: Sequence[tuple[_Batch, Sequence[int]]]) -> Iterator[tuple[_Batch, Result]]:
    """So that a huge suite cannot crowd out a small one."""
    start, end = 0, 20
    while parts := [part for part in parts if len(part[1]) > start]:
        for batch, indices in parts:
            yield from ((batch, result) for result in batch.section.results_at(indices[start:end]))
        start, end = end, end + min(end, _LONGEST_TURN)


class _Names:
    """The names in the file, as digests in buckets. A set would take fifteen times the memory."""

    def __init__(self, most: int) -> None:
        self._buckets = [bytearray() for _ in range(most // _NAMES_IN_A_BUCKET + 1)]

    def take(self, suite: str, name: str) -> str:
        """The name, with a number if the suite has it already: GitLab drops a repeated name unseen."""
        free, number = name, 1
        while True:
            digest = xxhash.xxh3_64_digest(f"{suite}\n{free}".encode())
            if digest not in (bucket := self._buckets[hash(digest) % len(self._buckets)]):
                bucket += digest
                return free
            number += 1
            free = f"{name} ({number})"


class _Filler:
    """Spends the bytes of the file on test cases and their texts."""

    def __init__(self, record: Record, room: int, most_cases: int) -> None:
        self._record = record
        self._cases_left = most_cases
        self._room = room
        self._names = _Names(min(record.total, max(0, room) // _SHORTEST_CASE))

    def add_cases(self, batches: Sequence[_Batch]) -> None:
        for batch, result in _in_turns([(batch, batch.indices) for batch in batches]):
            name = self._names.take(batch.suite, _name(result.label))
            if len(case := batch.case(name, result)) > self._room or self._cases_left <= 0:
                return
            self._room -= len(case)
            self._cases_left -= 1
            batch.add(name, case)

    def add_texts(self, batches: Sequence[_Batch], most_bytes: int) -> None:
        kept = max(0, self._room - most_bytes)
        for batch, result in _in_turns([(batch, batch.indices[batch.in_full : batch.listed]) for batch in batches]):
            earlier = earlier_steps(batch.section, result.index, _STEPS_SHOWN) if result.outcome in FAILURES else ()
            text = result_text(self._record, batch.section, result, earlier)
            case = batch.case(batch.names[batch.in_full], result, text)
            if (growth := len(case) - len(batch.cases[batch.in_full])) > self._room - kept:
                return
            self._room -= growth
            batch.cases[batch.in_full] = case
            batch.in_full += 1


def _suite_opening(record: Record, section: Section, name: str) -> bytes:
    started = datetime.fromtimestamp(record.started, UTC).strftime("%Y-%m-%dT%H:%M:%S")
    seconds = f"{section_seconds(section) or 0:.3f}"
    suite = etree.Element("testsuite", _totals(count_kinds([section])), name=name, timestamp=started, time=seconds)
    properties = etree.SubElement(suite, "properties")
    slow = (("slowest", f"{seconds:.3f} s: {label}") for label, seconds in noted_seconds(section).items())
    for key, value in (("version", version_text(section)), *slow):
        if value:
            etree.SubElement(properties, "property", name=key, value=visible(shorten(value, 200)))
    properties.tail = "\n"
    return _opening(suite)


def _file_opening(record: Record) -> bytes:
    """The root's start tag, and a suite for the problems of the whole run."""
    result = RunResult(record)
    counts, doubts, problems = result.counts, result.doubts, result.other_problems
    if result.headline is Headline.NOTHING_VERIFIED:
        problems.append("Nothing was verified: no test passed or failed.")
    errors = [(f"doubt {number}", "doubt", str(doubt)) for number, doubt in enumerate(doubts, 1)]
    errors += [(f"the run ({n})" if n > 1 else "the run", "error", text) for n, text in enumerate(problems, 1)]
    totals = _totals(counts | {"error": counts.get("error", 0) + len(errors)})
    del totals["skipped"]  # The schema has no such attribute on the root.
    root = etree.Element("testsuites", totals, name="testdriver", time=f"{record.seconds:.3f}")
    if errors:
        suite = etree.SubElement(root, "testsuite", _totals({"error": len(errors)}), name="testdriver", time="0.000")
        suite.tail = "\n"
        for name, kind, text in errors:
            message = visible(shorten(text.split("\n")[0], 200))
            case = _case("testdriver", name, "error", message, visible_lines(shorten(text, 4000)))
            case[0].set("type", kind)
            suite.append(case)
    return b"<?xml version='1.0' encoding='utf-8'?>\n" + _opening(root)


def write_junit(
    record: Record, file: IO[bytes], most_bytes: int = MOST_BYTES, most_cases: int = MOST_CASES
) -> list[str]:
    """Returns warnings."""
    opening = _file_opening(record)
    suites: list[tuple[bytes, list[_Batch]]] = []
    for section in record.sections:
        name = f"{_name(section.executor)}.{_name(section.type)}"
        own = [_Batch(section, name, kind, indices) for kind, indices in indices_by_kind(section).items()]
        suites.append((_suite_opening(record, section, name), own))
    batches = [batch for _, own in suites for batch in own]
    frame = [opening, _ROOT_END, *(start + _SUITE_END for start, _ in suites), *(batch.rest() for batch in batches)]

    bad = [batch for batch in batches if batch.kind in BAD_KINDS]
    cases_in_frame = sum(part.count(b"<testcase ") for part in frame)
    filler = _Filler(record, most_bytes - 1 - sum(map(len, frame)), most_cases - cases_in_frame)
    filler.add_cases(bad)
    filler.add_texts(bad, int(most_bytes * _SHARE_OF_TEXTS))
    filler.add_cases([batch for batch in batches if batch.kind not in BAD_KINDS])
    filler.add_texts(bad, most_bytes)

    file.write(opening)
    for start, own in suites:
        file.write(start)
        for batch in own:
            file.writelines(batch.xml())
        file.write(_SUITE_END)
    file.write(_ROOT_END)
    if left_out := sum(batch.left_out for batch in batches):
        return [
            f"the JUnit report lists {record.total - left_out:,} of {plural(record.total, 'test')} to stay under "
            f"{most_bytes:,} bytes and {most_cases:,} cases, so a server will count too few. "
            "Split the run with --shard or --type."
        ]
    return []
