"""Makes one section of a run into what a site keeps: a summary, and the sheet behind it.

A run may have a hundred thousand failures, but mostly with a few distinct answers. Each of those is redacted, compared
and worded once.
"""

from collections.abc import Hashable, Iterable, Iterator
from functools import cache, cached_property
from itertools import islice
from typing import Any

import msgspec
import xxhash

from testdriver.core.block import unpack_case
from testdriver.core.exactjson import canonical, dumps, readable_json
from testdriver.core.mask import with_texts
from testdriver.core.results import FAILURES, MISSING, Outcome, Result, Verdict
from testdriver.core.text import shorten, visible, visible_lines
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Record, Section
from testdriver.record.result import count_kinds
from testdriver.reports.difference import difference
from testdriver.reports.html.rows import packed_lines
from testdriver.reports.summary import version_text
from testdriver.site.history import Summary
from testdriver.site.privacy import Redactor
from testdriver.site.sheets import LETTERS, Answer, Sheet
from testdriver.triage.answers import answer_of, first_line, stable_message
from testdriver.triage.groups.explain import contrast, failure_mask, mask_of, sample

_LETTER_OF_CODE = bytes(ord(LETTERS[outcome]) for outcome in OUTCOMES).ljust(256)
_LONGEST_MESSAGE = 4000
_MOST_GROUPS, _MOST_DOUBTS = 12, 10
# Beyond this many distinct differences, the page shows both values without marks.
_MOST_DIFFERENCES = 10_000
_MARKED_IN_EACH_GROUP = 100
_SAMPLED_PASSES, _SAMPLED_BLOCKS = 4000, 30
_VERSION_HEADERS = (("version", ""), ("icuVersion", "ICU "), ("cldrVersion", "CLDR "))
_SIGNS_OF_LIFE = (Outcome.PASS, Outcome.FAIL, Outcome.INCONCLUSIVE)


def is_measured(record: Record, section: Section) -> bool:
    """Whether the section says anything about its executor.

    One that could not start does not, although the suite may have skipped some of its tests. Nor does a run in which
    no answer was verified.
    """
    counts = section.counts
    return record.settings.verify and (not counts[Outcome.NOT_RUN] or any(counts[sign] for sign in _SIGNS_OF_LIFE))


def _encodable(text: str) -> str:
    """Inside a JSON string, Python's escape for a lone surrogate is JSON's too."""
    return text.encode(errors="backslashreplace").decode()


class SectionResults:
    """`tests` is the id of the section's list of tests."""

    def __init__(self, record: Record, section: Section, tests: str, verbatim: bool) -> None:
        self._section, self._tests = section, tests
        self._redactor = Redactor(section, verbatim)
        self._redacted_text = cache(self._redactor.message)
        self._redacted_value = cache(self._redactor.value)
        self._message = cache(lambda text: visible_lines(shorten(self._redacted_text(text), _LONGEST_MESSAGE)))
        doubts = (doubt for doubt in record.doubts if doubt.executor in ("", section.executor))
        self._doubts = tuple(self._message(f"{doubt.place}: {doubt.cause}") for doubt in islice(doubts, _MOST_DOUBTS))

    @cached_property
    def summary(self) -> Summary:
        section, header = self._section, self._section.suite.info.other
        versions = [f"{prefix}{header[key]}" for key, prefix in _VERSION_HEADERS if header.get(key)]
        return Summary(
            counts=count_kinds([section]),
            data=section.suite.info.digest,
            tests=self._tests,
            data_version=visible(shorten(", ".join(versions), 60)),
            told=self._message(version_text(section)),
            is_selection=section.is_partial,
            doubts=self._doubts,
        )

    @cached_property
    def id(self) -> str:
        """A digest of the results. It leaves out what differs between equal runs, such as times."""
        section, stable = self._section, cache(stable_message)
        verdicts = [(i, v.get("actual"), stable(v.get("reason", ""))) for i, v in sorted(section.verdicts.items())]
        known = [(i, mark.get("reason"), mark.get("link")) for i, mark in sorted(section.known.items())]
        answered = sorted(section.actuals)
        digest = xxhash.xxh3_64(msgspec.json.encode([self.summary, self._redactor.verbatim]))
        digest.update(section.codes)
        digest.update(dumps([answered, list(map(section.actuals.__getitem__, answered)), verdicts, known]))
        return digest.hexdigest()

    def sheet(self) -> Sheet:
        section = self._section
        letters = section.codes.translate(_LETTER_OF_CODE)
        for index in section.known:
            if OUTCOMES[section.codes[index]] in FAILURES:
                letters[index] = ord(chr(letters[index]).upper())
        groups = self._groups()
        command = visible(self._redactor.value(section.info.command)) if self._redactor.verbatim else ""
        return Sheet(letters, groups, self._answers(groups), command)

    def _groups(self) -> dict[str, list[int]]:
        """A site does not say how many other tests meet a group's condition, so it need not count them."""
        section = self._section
        failed, passed = failure_mask(section), bytearray(section.total)
        if 1 not in failed:
            return {}
        for index in sample(section, mask_of(section, [Outcome.PASS]), _SAMPLED_PASSES, _SAMPLED_BLOCKS):
            passed[index] = 1
        found: dict[str, list[int]] = {}
        for group in contrast(section, self._redacted_results, failed, bytearray(), passed, _MOST_GROUPS):
            others = (index for index in group.indices if index != group.example.index)
            found.setdefault(self._message(group.description), []).extend([group.example.index, *others])
        return found

    def _redacted_results(self, indices: Iterable[int]) -> Iterator[Result]:
        """Groups are worded from these, because a private text is no longer found once it has been cut."""
        for result in self._section.results_at(indices):
            if result.outcome in FAILURES:
                result.reason, result.actual = self._redacted_text(result.reason), self._redacted(result.actual)
            yield result

    def _redacted(self, actual: Any) -> Any:
        return with_texts(actual, self._redacted_value)

    def _answers(self, groups: dict[str, list[int]]) -> dict[int, Answer]:
        """Some tests of each group go first, so that a huge group cannot use up the room for differences."""
        section = self._section
        first = {index for indices in groups.values() for index in indices[:_MARKED_IN_EACH_GROUP]}
        declined = section.indices([Outcome.UNSUPPORTED])
        rest = {*section.actuals, *section.verdicts, *section.known, *declined} - first
        distinct: dict[Hashable, Answer] = {}
        answers, differences = {}, 0
        for index, request, expected in section.suite.lines([*sorted(first), *sorted(rest)]):
            outcome, verdict = OUTCOMES[section.codes[index]], section.verdicts.get(index, {})
            actual, reason = verdict.get("actual", section.actuals.get(index, MISSING)), verdict.get("reason", "")
            issue = self._issue(index) if index in section.known and outcome in FAILURES else None
            plain = outcome, b"" if actual is MISSING else dumps(actual), reason, issue
            # Past its label, the expected line is the same for all tests that expect the same.
            marked = plain, expected.partition(b'","')[2]
            if (answer := distinct.get(marked)) is None:
                if (answer := distinct.get(plain)) is None:
                    answer = distinct[plain] = self._answer(Verdict(outcome, actual, reason), issue)
                if outcome is Outcome.FAIL and actual is not MISSING and differences < _MOST_DIFFERENCES:
                    answer = distinct[marked] = self._with_difference(answer, actual, request, expected)
                    differences += 1
            if outcome is not Outcome.NOT_RUN:
                answers[index] = answer
        return answers

    def _answer(self, verdict: Verdict, issue: tuple[str, str] | None) -> Answer:
        reason, actual = self._message(verdict.reason), self._redacted(verdict.actual)
        if verdict.outcome is Outcome.UNSUPPORTED:
            mark = first_line(reason)
        else:
            value, message = answer_of(Verdict(verdict.outcome, actual, self._redacted_text(verdict.reason)))
            mark = xxhash.xxh32_hexdigest(canonical(value) + message.encode())
        text = None if actual is MISSING else _encodable(readable_json(actual))
        return Answer(mark, text, reason=reason, issue=issue)

    def _with_difference(self, answer: Answer, actual: Any, request: bytes, expected: bytes) -> Answer:
        case = unpack_case(request, expected, self._section.suite.info.compare)
        lines = packed_lines(difference(case.expected, self._redacted(actual), case.compare))
        return msgspec.structs.replace(answer, lines=tuple(tuple(map(_encodable, line)) for line in lines))

    def _issue(self, index: int) -> tuple[str, str]:
        mark = self._section.known[index]
        link = visible(mark.get("link", ""))
        return self._message(mark.get("reason", "")), link if link.startswith(("https://", "http://")) else ""
