"""Makes one section of a run into what a site keeps: a summary, and the sheet behind it.

A run may have a hundred thousand failures, so what is costly is done once for each distinct message
and each distinct difference.
"""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice
from typing import Any

import msgspec
import xxhash

from testdriver.core.exactjson import canonical, dumps, readable_json
from testdriver.core.mask import with_texts
from testdriver.core.results import FAILURES, MISSING, Outcome, Result, Verdict
from testdriver.core.text import shorten, visible, visible_lines
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Record, Section
from testdriver.record.result import count_kinds
from testdriver.reports.html.differences import Differences, encodable
from testdriver.reports.summary import version_text
from testdriver.site.history import Summary
from testdriver.site.privacy import Redactor
from testdriver.site.sheets import LETTERS, Answer, Sheet
from testdriver.triage.answers import answer_of, first_line, stable_message
from testdriver.triage.groups.explain import contrast, failure_mask, mask_of, sample

_LETTER_OF_CODE = bytes(ord(LETTERS[outcome]) for outcome in OUTCOMES).ljust(256)
_LONGEST_MESSAGE = 4000
_MOST_GROUPS, _MOST_DOUBTS = 12, 10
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


class SectionResults:
    """`tests` is the id of the section's list of tests."""

    def __init__(self, record: Record, section: Section, tests: str, verbatim: bool) -> None:
        self._section, self._tests = section, tests
        self._redactor = Redactor(section, verbatim)
        self._redacted_text = cache(self._redactor.message)
        self._mark_of_reason = cache(self._work_out_mark_of_reason)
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
        return with_texts(actual, self._redactor.value) if self._redactor.changes_values else actual

    def _answers(self, groups: dict[str, list[int]]) -> dict[int, Answer]:
        """Some tests of each group go first, so that a huge group cannot use up the room for differences."""
        section = self._section
        first = {index for indices in groups.values() for index in indices[:_MARKED_IN_EACH_GROUP]}
        declined = section.indices([Outcome.UNSUPPORTED])
        rest = {*section.actuals, *section.verdicts, *section.known, *declined} - first
        differences, answers = Differences(section.suite.info.compare), {}
        for index, request, expected in section.suite.lines([*sorted(first), *sorted(rest)]):
            outcome, verdict = OUTCOMES[section.codes[index]], section.verdicts.get(index, {})
            if outcome is Outcome.NOT_RUN:
                continue
            actual = self._redacted(verdict.get("actual", section.actuals.get(index, MISSING)))
            reason = verdict.get("reason", "")
            is_wrong_answer = outcome is Outcome.FAIL and actual is not MISSING
            answers[index] = Answer(
                self._mark(outcome, actual, reason),
                None if actual is MISSING else encodable(readable_json(actual)),
                differences.lines(request, expected, actual) if is_wrong_answer else None,
                self._message(reason),
                self._issue(index) if index in section.known and outcome in FAILURES else None,
            )
        return answers

    def _mark(self, outcome: Outcome, actual: Any, reason: str) -> str:
        if actual is MISSING or outcome not in (Outcome.PASS, Outcome.FAIL, Outcome.INCONCLUSIVE):
            return self._mark_of_reason(outcome, reason)
        return xxhash.xxh32_hexdigest(canonical(actual))

    def _work_out_mark_of_reason(self, outcome: Outcome, reason: str) -> str:
        if outcome is Outcome.UNSUPPORTED:
            return first_line(self._message(reason))
        _, message = answer_of(Verdict(outcome, reason=self._redacted_text(reason)))
        return xxhash.xxh32_hexdigest(b"#" + message.encode())

    def _issue(self, index: int) -> tuple[str, str]:
        mark = self._section.known[index]
        link = visible(mark.get("link", ""))
        return self._message(mark.get("reason", "")), link if link.startswith(("https://", "http://")) else ""
