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

from testdriver.core.block import unpack_case
from testdriver.core.comparisons import comparison_to_show
from testdriver.core.exactjson import canonical, dumps, readable_json
from testdriver.core.results import BAD, FAILURES, MISSING, Outcome, Result, Verdict
from testdriver.core.sequences import STOPPED_BY
from testdriver.core.text import shorten, visible, visible_lines, with_texts
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Record, Section
from testdriver.reports.html.differences import Differences, encodable
from testdriver.reports.summary import version_text
from testdriver.site.history import Summary
from testdriver.site.privacy import Redactor
from testdriver.site.sheets import LETTERS, UNMEASURED, Answer, Sheet, count_letters, count_stopped
from testdriver.triage.answers import answer_of, first_line, stable_message
from testdriver.triage.groups.explain import contrast, failure_mask, mask_of, sample

_LETTER_OF_CODE = bytes(UNMEASURED if own is Outcome.NOT_RUN else ord(LETTERS[own]) for own in OUTCOMES).ljust(256)
_LONGEST_MESSAGE = 4000
_MOST_GROUPS, _MOST_DOUBTS = 12, 10
_MARKED_IN_EACH_GROUP = 100
_SAMPLED_PASSES, _SAMPLED_BLOCKS = 4000, 30
_VERSION_HEADERS = (("version", ""), ("icuVersion", "ICU "), ("cldrVersion", "CLDR "))
_SIGNS_OF_LIFE = (Outcome.PASS, Outcome.FAIL, Outcome.INCONCLUSIVE)


def _stopped_steps(section: Section) -> list[int]:
    """The steps that did not run because of what an earlier step did."""
    not_run = section.indices([Outcome.NOT_RUN]) if section.verdicts else ()
    return [index for index in not_run if STOPPED_BY in section.verdicts.get(index, {}).get("details", {})]


def why_unmeasured(record: Record, section: Section) -> str:
    """Why the section says nothing about its executor, as words about its run. They are empty if it does.

    An executor that could not start says nothing, although the suite may have skipped some of its tests.
    """
    if record.notes("faults"):
        return "had injected faults"
    counts = section.counts
    has_gaps = counts[Outcome.NOT_RUN] > len(_stopped_steps(section))
    if not record.settings.verify or (has_gaps and not any(counts[sign] for sign in _SIGNS_OF_LIFE)):
        return "verified none of its answers"
    return ""


class SectionResults:
    """`tests` is the id of the section's list of tests."""

    def __init__(self, record: Record, section: Section, tests: str, verbatim: bool) -> None:
        self._section, self._tests = section, tests
        self._time_limit = record.time_limit(section)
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
            counts=count_letters(self._letters),
            data=section.suite.info.digest,
            tests=self._tests,
            data_version=visible(shorten(", ".join(versions), 60)),
            told=self._message(version_text(section)),
            is_selection=section.is_partial,
            stopped=count_stopped(self._letters),
            doubts=self._doubts,
        )

    @cached_property
    def _letters(self) -> bytearray:
        section = self._section
        letters = section.codes.translate(_LETTER_OF_CODE)
        for index in _stopped_steps(section):
            letters[index] = ord(LETTERS[Outcome.NOT_RUN])
        for index in section.known:
            if OUTCOMES[section.codes[index]] in BAD and letters[index] != UNMEASURED:
                letters[index] = ord(chr(letters[index]).upper())
        return letters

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
        if section.counts[Outcome.TIMEOUT]:
            digest.update(dumps(self._time_limit))
        return digest.hexdigest()

    def sheet(self) -> Sheet:
        section = self._section
        groups = self._groups()
        command = visible(self._redactor.value(section.info.command)) if self._redactor.verbatim else ""
        return Sheet(self._letters, groups, self._answers(groups), command)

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
        for index, request, expected, _ in section.lines_as_sent([*sorted(first), *sorted(rest)]):
            outcome, verdict = OUTCOMES[section.codes[index]], section.verdicts.get(index, {})
            if self._letters[index] == UNMEASURED:
                continue
            actual = self._redacted(verdict.get("actual", section.actuals.get(index, MISSING)))
            reason = verdict.get("reason", "")
            is_wrong_answer = outcome is Outcome.FAIL and actual is not MISSING
            answers[index] = Answer(
                self._mark(outcome, self._essence(request, expected, actual) if is_wrong_answer else actual, reason),
                None if actual is MISSING else encodable(readable_json(actual)),
                differences.lines(request, expected, actual) if is_wrong_answer else None,
                self._message(reason),
                self._issue(index) if index in section.known and outcome in BAD else None,
                limit=self._time_limit if outcome is Outcome.TIMEOUT else 0,
            )
        return answers

    def _essence(self, request: bytes, expected: bytes, actual: Any) -> Any:
        """What `diff` goes by to tell whether a wrong answer has changed."""
        compare = self._section.suite.info.compare
        if not compare and b'"compare"' not in expected:
            return actual
        case = unpack_case(request, expected, compare)
        return comparison_to_show(case.compare).essence(case.expected, actual)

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
