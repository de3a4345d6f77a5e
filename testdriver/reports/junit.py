"""JUnit XML in the dialect of Jenkins's junit-10.xsd: one suite for each executor and type.

Servers count `<testcase>` elements, so every test has one as long as the file stays under the limits.
"""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from html import escape
from itertools import chain, repeat, starmap
from typing import IO, TypeVar

import xxhash

from testdriver.core.results import FAILURES, Outcome, Result
from testdriver.core.text import plural, shorten, visible, visible_lines
from testdriver.record.reader import Record, Section
from testdriver.record.result import BAD_KINDS, KNOWN, Headline, RunResult, count_kinds, indices_by_kind
from testdriver.reports.earlier_steps import earlier_steps
from testdriver.reports.names import short_name
from testdriver.reports.result_text import headline, known_text, result_text
from testdriver.reports.summary import version_text
from testdriver.reports.timing import noted_seconds, section_seconds
from testdriver.transport.cores import gathered, on_all_cores

T = TypeVar("T")

# GitLab refuses a file of this size, or with more cases than this.
MOST_BYTES = 30_000_000
MOST_CASES = 500_000
# No pass is listed in this part of the file, unless the full texts of failures leave it free.
_SHARE_OF_TEXTS = 0.05
_STEPS_SHOWN = 10
_LONGEST_TURN, _PART_TESTS = 2000, 500
_QUOTE = '"'
_SHORTEST_CASE, _NAMES_IN_A_BUCKET, _CASES_IN_A_PACK = 32, 128, 256
_LONGEST_NUMBER = len(f" ({MOST_CASES})")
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


def _text(text: str) -> str:
    """Only for what `visible` gave, since XML has no way to write most control characters."""
    return escape(text, quote=False)


def _attributes(**values: str) -> str:
    return "".join([f' {name}="{_text(value).replace(_QUOTE, "&quot;")}"' for name, value in values.items()])


def _verdict(element: str | None, kind: str, message: str, body: str = "") -> str:
    if element is None:
        return ""
    if element == "skipped":
        return f"<skipped{_attributes(type=kind, message=message)}/>"
    # Some servers show only the body.
    return f"<{element}{_attributes(type=kind, message=message)}>{_text(body or message)}</{element}>"


def _case(suite: str, name: str, content: str, seconds: float | None = None) -> bytes:
    time = "" if seconds is None else f' time="{seconds:.3f}"'
    start = f"<testcase{_attributes(classname=suite, name=name)}{time}"
    return (f"{start}>{content}</testcase>\n" if content else f"{start}/>\n").encode()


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
    packs: list[bytes] = field(default_factory=list)
    cases: list[bytes] = field(default_factory=list)
    listed: int = 0
    in_full: int = 0

    @cached_property
    def _noted_seconds(self) -> dict[str, float]:
        return noted_seconds(self.section)

    @cached_property
    def _element(self) -> str | None:
        return _element_for(self.kind)

    def case(self, name: str, result: Result) -> bytes:
        content = _verdict(self._element, self.kind, _message(self.kind, result))
        if result.flaky and self.kind == Outcome.PASS:
            content = "<system-out>flaky: it passed only when it was run again</system-out>"
        seconds = self._noted_seconds.get(result.label) if result.seconds is None else result.seconds
        return _case(self.suite, name, content, seconds)

    def add(self, case: bytes) -> None:
        self.listed += 1
        self.cases.append(case)
        if self.kind not in BAD_KINDS and len(self.cases) == _CASES_IN_A_PACK:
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
        return _case(self.suite, name, _verdict(self._element, self.kind, message)) if self.left_out else b""


# Some of a batch's tests, by their places in it.
_Turn = tuple[_Batch, range]


def _in_turns(tests: Sequence[_Turn]) -> Iterator[_Turn]:
    """So that a huge suite cannot crowd out a small one."""
    start, end = 0, 20
    while tests := [(batch, places) for batch, places in tests if len(places) > start]:
        yield from ((batch, places[start:end]) for batch, places in tests)
        start, end = end, end + min(end, _LONGEST_TURN)


def _made_in_turns(
    make: Callable[[_Batch, int, Result], T], tests: Sequence[_Turn]
) -> Iterator[tuple[_Batch, list[T]]]:
    """What `make` gives for the place and the result of each test, turn by turn. It is called on all cores."""
    parts = list(gathered(_in_turns(tests), _PART_TESTS))

    def made(batch: _Batch, places: range) -> list[T]:
        results = batch.section.results_at(batch.indices[places.start : places.stop])
        return list(map(make, repeat(batch), places, results))

    for part, done in zip(parts, on_all_cores(lambda part: list(starmap(made, part)), parts), strict=True):
        yield from ((batch, own) for (batch, _), own in zip(part, done, strict=True))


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

    def add_cases(self, batches: Sequence[_Batch], kept: int = 0) -> None:
        """Lists further tests, while more than `kept` bytes are left."""

        def make(batch: _Batch, _: int, result: Result) -> tuple[str, bytes]:
            name = _name(result.label)
            return name, batch.case(name, result)

        unlisted = [(batch, range(batch.listed, len(batch.indices))) for batch in batches]
        for batch, made in _made_in_turns(make, unlisted):
            for name, case in made:
                if len(case) + _LONGEST_NUMBER > self._room - kept or self._cases_left <= 0:
                    return
                free = self._names.take(batch.suite, name)
                named = case if free == name else _renamed(case, name, free)
                self._room -= len(named)
                self._cases_left -= 1
                batch.add(named)

    def add_texts(self, batches: Sequence[_Batch]) -> None:
        def make(batch: _Batch, place: int, result: Result) -> bytes:
            earlier = earlier_steps(batch.section, result.index, _STEPS_SHOWN) if result.outcome in FAILURES else ()
            return _with_body(batch.cases[place], result_text(self._record, batch.section, result, earlier))

        for batch, cases in _made_in_turns(make, [(batch, range(batch.listed)) for batch in batches]):
            for case in cases:
                if (growth := len(case) - len(batch.cases[batch.in_full])) > self._room:
                    return
                self._room -= growth
                batch.cases[batch.in_full] = case
                batch.in_full += 1


def _with_body(case: bytes, body: str) -> bytes:
    """A failed case with another text in its verdict. Only its tags have angle brackets, since the rest is escaped."""
    start_tags = case.split(b">", 2)[:2]
    end_tags = case.rsplit(b"<", 2)[1:]
    return b"%b>%b>%b<%b<%b" % (*start_tags, _text(body).encode(), *end_tags) if body else case


def _renamed(case: bytes, name: str, free: str) -> bytes:
    return case.replace(_attributes(name=name).encode(), _attributes(name=free).encode(), 1)


def _suite_opening(record: Record, section: Section, name: str) -> bytes:
    started = datetime.fromtimestamp(record.started, UTC).strftime("%Y-%m-%dT%H:%M:%S")
    seconds = f"{section_seconds(section) or 0:.3f}"
    attributes = _attributes(name=name, timestamp=started, time=seconds, **_totals(count_kinds([section])))
    slow = (("slowest", f"{seconds:.3f} s: {label}") for label, seconds in noted_seconds(section).items())
    properties = "".join(
        f"<property{_attributes(name=key, value=visible(shorten(value, 200)))}/>"
        for key, value in (("version", version_text(section)), *slow)
        if value
    )
    return f"<testsuite{attributes}>\n<properties>{properties}</properties>\n".encode()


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
    root = _attributes(name="testdriver", time=f"{record.seconds:.3f}", **totals)
    opening = f"<?xml version='1.0' encoding='utf-8'?>\n<testsuites{root}>\n".encode()
    if not errors:
        return opening
    suite = _attributes(name="testdriver", time="0.000", **_totals({"error": len(errors)}))
    lines = [opening, f"<testsuite{suite}>\n".encode()]
    for name, kind, text in errors:
        message, body = visible(shorten(text.split("\n")[0], 200)), visible_lines(shorten(text, 4000))
        lines.append(_case("testdriver", name, _verdict("error", kind, message, body)))
    return b"".join([*lines, _SUITE_END])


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
    others = [batch for batch in batches if batch.kind not in BAD_KINDS]
    cases_in_frame = sum(part.count(b"<testcase ") for part in frame)
    filler = _Filler(record, most_bytes - 1 - sum(map(len, frame)), most_cases - cases_in_frame)
    filler.add_cases(bad)
    filler.add_cases(others, kept=int(most_bytes * _SHARE_OF_TEXTS))
    filler.add_texts(bad)
    filler.add_cases(others)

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
