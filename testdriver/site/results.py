"""One section of a run, made into what a site keeps: a figure, and the packs behind it."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Any

import msgspec
import xxhash

from testdriver.core.exactjson import dumps
from testdriver.core.mask import with_texts
from testdriver.core.results import FAILURES, MISSING, Outcome, Result
from testdriver.core.text import shorten, visible, visible_lines
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Record, Section
from testdriver.record.result import KINDS, KNOWN, count_kinds
from testdriver.reports.difference import difference
from testdriver.reports.html.rows import packed_lines
from testdriver.reports.summary import version_text
from testdriver.site.folder import SiteFolder
from testdriver.site.history import Details, Failure, FailureGroup, Figure, Reason
from testdriver.site.listing import LONGEST_TEXT, Contents, json_text, store_tests
from testdriver.site.privacy import Redactor
from testdriver.triage.answers import first_line, stable_message
from testdriver.triage.groups.explain import Group, Reader, contrast, failure_mask, mask_of, sample

# In a pack, a test's kind is one letter.
LETTERS = dict(zip(KINDS, "abcdefghijklmnopqrstuvwxyz", strict=False))
_LETTER_OF_CODE = bytes(ord(LETTERS[outcome]) for outcome in OUTCOMES).ljust(256)
_MOST_REASONS, _MOST_GROUPS, _MOST_DOUBTS = 50, 12, 10
_SAMPLED_PASSES, _SAMPLED_BLOCKS = 4000, 30
_VERSION_HEADERS = (("version", ""), ("icuVersion", "ICU "), ("cldrVersion", "CLDR "))


class SectionResults:
    """`tests` is the id of the section's list of tests."""

    def __init__(self, record: Record, section: Section, tests: str, verbatim: bool) -> None:
        self._section, self._tests = section, tests
        self._time = int(record.started)
        self._redactor = Redactor(section, verbatim)
        self._redacted_text = cache(self._redactor.message)
        self._message = cache(lambda text: visible_lines(shorten(self._redacted_text(text), LONGEST_TEXT)))
        doubts = (doubt for doubt in record.doubts if doubt.executor in ("", section.executor))
        self._doubts = tuple(self._message(f"{doubt.place}: {doubt.cause}") for doubt in islice(doubts, _MOST_DOUBTS))

    @cached_property
    def figure(self) -> Figure:
        section, header = self._section, self._section.suite.info.other
        counts, told = count_kinds([section]), self._message(version_text(section))
        versions = [f"{prefix}{header[key]}" for key, prefix in _VERSION_HEADERS if header.get(key)]
        data, data_version = section.suite.info.digest, visible(shorten(", ".join(versions), 60))
        partial = section.is_partial or Outcome.NOT_RUN in counts or bool(self._doubts)
        return Figure(
            self._time, self._time, self._digest(told), counts, data, data_version, told, partial, self._doubts
        )

    def _digest(self, told: str) -> str:
        """It leaves out what differs between equal runs, such as times and the order of replies."""
        section, stable = self._section, cache(stable_message)
        verdicts = [(i, v.get("actual"), stable(v.get("reason", ""))) for i, v in sorted(section.verdicts.items())]
        known = [(i, mark.get("reason"), mark.get("link")) for i, mark in sorted(section.known.items())]
        about = [self._tests, told, section.is_partial, self._redactor.verbatim, *self._doubts]
        digest = xxhash.xxh3_64(section.codes)
        digest.update(dumps([about, sorted(section.actuals.items()), verdicts, known]))
        return digest.hexdigest()

    def failures(self, earlier: Sequence[Failure]) -> list[Failure]:
        """Those that are among `earlier` keep their time."""
        since = {failure.test: failure.since for failure in earlier}
        return [Failure(*test, since.get(test, self._time)) for test in self._failed.values()]

    def unjudged(self, earlier: Sequence[Failure]) -> list[Failure]:
        """The earlier failures that this run did not get to, and so says nothing about."""
        if not (self.figure.partial and earlier):
            return []
        labels = (label for block in self._section.suite.blocks() for label in block.labels())
        codes = zip(labels, self._section.codes, strict=True)
        judged = {visible(label) for label, code in codes if OUTCOMES[code] is not Outcome.NOT_RUN}
        return [failure for failure in earlier if failure.label not in judged]

    def count_passing(self, earlier: Sequence[Failure]) -> int:
        """How many of the earlier failures pass now. One that is gone or unsupported was not mended."""
        wanted = {failure.test for failure in earlier} - set(self._failed.values())
        if not (labels := {label for label, _ in wanted}):
            return 0
        own = enumerate(label for block in self._section.suite.blocks() for label in block.labels())
        passing = [
            i for i, label in own if OUTCOMES[self._section.codes[i]] is Outcome.PASS and visible(label) in labels
        ]
        return sum(test in wanted for _, test in self._identify(passing))

    @cached_property
    def _failed(self) -> dict[int, tuple[str, str]]:
        return dict(self._identify(list(self._section.indices(FAILURES))))

    def _identify(self, indices: list[int]) -> Iterator[tuple[int, tuple[str, str]]]:
        for index, case in self._section.suite.cases(indices):
            yield index, (visible(case.label), xxhash.xxh32_hexdigest(dumps(case.input)))

    def store(self, folder: SiteFolder, failures: Sequence[Failure]) -> str:
        """Writes the packs, and returns the id of the Details."""
        section = self._section
        contents = store_tests(section.suite, self._tests, folder)
        letters = section.codes.translate(_LETTER_OF_CODE)
        excused = sorted(section.known.keys() & self._failed.keys())
        for index in excused:
            letters[index] = ord(LETTERS[KNOWN])
        groups = _failure_groups(section, self._redacted_results)
        since = {failure.test: failure.since for failure in failures}
        extras: dict[int, dict[str, Any]] = {i: {"since": since[test]} for i, test in self._failed.items()}
        for number, group in enumerate(groups):
            for index in group.indices:
                extras[index]["group"] = number
        for result in self._redacted_results(section.indices([Outcome.FAIL])):
            if result.actual is not MISSING:
                extras[result.index]["lines"] = _difference(result)
        overview = {"kinds": letters.decode(), "groups": [group.indices for group in groups]}
        unsupported = section.indices([Outcome.UNSUPPORTED])
        details = Details(
            self._tests,
            folder.write_pack([overview, *self._answers(contents, extras)]),
            folder.write_pack([failures]),
            {tag: _count(letters, ranges) for tag, ranges in contents.features.items()},
            [FailureGroup(self._message(g.description), g.count, visible(g.example.label)) for g in groups],
            self._reasons({index: self._issue(index) for index in excused}),
            self._reasons({index: (first_line(self._message(self._reason(index))), "") for index in unsupported}),
            visible(self._redactor.value(section.info.command)) if self._redactor.verbatim else "",
        )
        return folder.write_pack([details])

    def _redacted_results(self, indices: Iterable[int]) -> Iterator[Result]:
        """Differences and summaries are made from these: once cut or masked, a private text is no longer found."""
        for result in self._section.results_at(indices):
            if result.outcome in FAILURES:
                reason, actual = self._redacted_text(result.reason), self._redacted_answer(result.actual)
                yield msgspec.structs.replace(result, reason=reason, actual=actual)
            else:
                yield result

    def _redacted_answer(self, actual: Any) -> Any:
        return with_texts(actual, self._redactor.value)

    def _reason(self, index: int) -> str:
        return str(self._section.verdicts.get(index, {}).get("reason", ""))

    def _issue(self, index: int) -> tuple[str, str]:
        mark = self._section.known[index]
        link = visible(mark.get("link", ""))
        return self._message(mark.get("reason", "")), link if link.startswith(("https://", "http://")) else ""

    def _reasons(self, reasons: dict[int, tuple[str, str]]) -> list[Reason]:
        """The most common, from each test's text and link."""
        common = Counter(reasons.values()).most_common(_MOST_REASONS)
        firsts = {reason: index for index, reason in reversed(reasons.items())}
        cases = dict(self._section.suite.cases(sorted(firsts[reason] for reason, _ in common)))
        return [Reason(text, count, visible(cases[firsts[text, link]].label), link) for (text, link), count in common]

    def _answers(self, contents: Contents, extras: dict[int, dict[str, Any]]) -> Iterator[dict[int, dict[str, Any]]]:
        """For each block, what was answered where that is not simply the expected value."""
        section = self._section
        noted = sorted({*section.actuals, *section.verdicts, *extras})
        for block in contents.blocks:
            span = noted[bisect_left(noted, block.start) : bisect_left(noted, block.start + block.count)]
            answers: dict[int, dict[str, Any]] = defaultdict(dict)
            for index in span:
                actual = section.verdicts.get(index, {}).get("actual", section.actuals.get(index, MISSING))
                if (
                    "lines" not in extras.get(index, {})
                    and (text := json_text(self._redacted_answer(actual))) is not None
                ):
                    answers[index]["actual"] = text
                if reason := self._reason(index):
                    answers[index]["reason"] = self._message(reason)
                if index in extras and index in section.known:
                    answers[index]["issue"] = self._issue(index)
                answers[index].update(extras.get(index, {}))
            yield answers


def _difference(result: Result) -> list[list[str]]:
    lines = packed_lines(difference(result.expected, result.actual, result.compare))
    return [[span.encode(errors="backslashreplace").decode() for span in line] for line in lines]


def _failure_groups(section: Section, read: Reader) -> list[Group]:
    """A site does not say how many passes meet a group's condition, so it need not read them all."""
    failed, passed = failure_mask(section), bytearray(section.total)
    if 1 not in failed:
        return []
    for index in sample(section, mask_of(section, [Outcome.PASS]), _SAMPLED_PASSES, _SAMPLED_BLOCKS):
        passed[index] = 1
    return contrast(section, read, failed, failed, passed, _MOST_GROUPS)


def _count(letters: bytearray, ranges: list[list[int]]) -> dict[str, int]:
    own = b"".join(letters[start:end] for start, end in ranges)
    return {kind: count for kind, letter in LETTERS.items() if (count := own.count(ord(letter)))}
