"""The only judge of a run. The exit status and every report's headline come from here, so they cannot differ."""

from array import array
from collections.abc import Iterable, Sequence
from enum import Enum
from itertools import filterfalse
from typing import Any, Final, Literal

from testdriver.core.doubts import Doubt
from testdriver.core.results import BAD, FAILURES, Outcome
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Record, Section

OK, FAILED, UNUSABLE = 0, 1, 2

# A test's kind is its outcome, except that a bad one excused by a known issue is `known`.
KNOWN: Final = "known"
# The detail that marks a test which ran, although its framework lists it as skipped.
EXPECTED_FAILURE: Final = "expected_failure"
BAD_KINDS: Final = tuple(outcome.value for outcome in Outcome if outcome in BAD)
KINDS: Final = (Outcome.PASS.value, *BAD_KINDS, KNOWN, "unsupported", "inconclusive", "skipped")

Tone = Literal["good", "bad", "neutral"]


def indices_by_kind(section: Section) -> dict[str, Sequence[int]]:
    """Only the kinds that occur, in the order of KINDS."""
    excused = {index for index in section.known if OUTCOMES[section.codes[index]] in BAD}
    found: dict[str, Sequence[int]] = {KNOWN: sorted(excused)}
    for outcome, count in section.counts.items():
        if count:
            # Four bytes for each test, where a list would take forty.
            found[outcome.value] = array("I", filterfalse(excused.__contains__, section.indices([outcome])))
    return {kind: found[kind] for kind in KINDS if found.get(kind)}


def count_kinds(sections: Iterable[Section]) -> dict[str, int]:
    """Only the kinds that occur, in the order of KINDS. The counts add up to the total."""
    counts = dict.fromkeys(KINDS, 0)
    for section in sections:
        for outcome, count in section.counts.items():
            counts[outcome] += count
        for outcome, count in section.excused.items():
            counts[outcome] -= count
            counts[KNOWN] += count
    return {kind: count for kind, count in counts.items() if count}


def count_bad(counts: dict[str, int]) -> int:
    return sum(counts.get(kind, 0) for kind in BAD_KINDS)


def counts_text(counts: dict[str, int], if_empty: str = "no tests") -> str:
    return ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in counts.items()) or if_empty


class Headline(Enum):
    """A run in one word, and the colour that goes with it."""

    PASSED = ("Passed", "good")
    FAILED = ("Failed", "bad")
    INCOMPLETE = ("Incomplete", "bad")
    IN_DOUBT = ("In doubt", "bad")
    NOTHING_VERIFIED = ("Nothing verified", "neutral")

    def __init__(self, word: str, tone: Tone) -> None:
        self.word = word
        self.tone = tone


class RunResult:
    """The judgement on a record; with `executor`, on that executor's part of it."""

    def __init__(self, record: Record, executor: str | None = None) -> None:
        self.record = record
        self._executor = executor
        self.counts = count_kinds(section for section in record.sections if executor in (None, section.executor))

    @property
    def is_whole(self) -> bool:
        """Whether the run reached its end. --max-fail may stop it at the last test, which leaves nothing undone."""
        status = self.record.status
        return status == "complete" or (status == "stopped" and not self.record.counts[Outcome.NOT_RUN])

    @property
    def doubts(self) -> list[Doubt]:
        return [
            doubt for doubt in self.record.doubts if self._executor is None or doubt.executor in ("", self._executor)
        ]

    @property
    def problems(self) -> list[str]:
        """What is wrong with the run apart from its tests, beginning with its doubts."""
        return [*map(str, self.doubts), *self.other_problems]

    @property
    def problem_notes(self) -> list[dict[str, Any]]:
        # An `unproven` note says that the failed tests may not be all that is wrong. It counts once they are excused.
        topics = ("error", "failure") if FAILURES.intersection(self.counts) else ("error", "failure", "unproven")
        return [note for note in self.record.notes() if note["topic"] in topics and self._concerns(note)]

    @property
    def other_problems(self) -> list[str]:
        """The problems that are no doubts."""
        record = self.record
        found = ["\n".join(filter(None, (note["message"], note.get("stderr")))) for note in self.problem_notes]
        if record.status == "cut_off":
            found.append("The run was cut off before its end.")
        elif not self.is_whole:
            found.append(f"The run did not finish: {(record.end or {}).get('reason') or record.status}.")
        return found

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(note["message"] for note in self.record.notes("warning")))

    @property
    def headline(self) -> Headline:
        if FAILURES.intersection(self.counts):
            return Headline.FAILED
        if Outcome.NOT_RUN in self.counts:
            return Headline.INCOMPLETE
        if self.problems:
            return Headline.FAILED if self.other_problems else Headline.IN_DOUBT
        if Outcome.PASS in self.counts or KNOWN in self.counts or self._has_expected_failure():
            return Headline.PASSED
        return Headline.NOTHING_VERIFIED

    @property
    def is_red(self) -> bool:
        """Whether something failed or was left undone, doubts aside."""
        return self.headline in (Headline.FAILED, Headline.INCOMPLETE)

    def exit_status(self, exit_zero: bool = False, dry_run: bool = False) -> int:
        """0 for the headline Passed. `exit_zero` forgives outcomes, not doubts. A `dry_run` need verify nothing."""
        if self.record.signal:
            return 128 + self.record.signal
        headline = self.headline
        keeps_failure = self.is_red and not exit_zero
        is_in_doubt = any(not (doubt.unless_failed and keeps_failure) for doubt in self.doubts)
        if self.record.notes("error") or is_in_doubt or self.record.status == "aborted":
            return UNUSABLE
        if headline is Headline.PASSED or exit_zero:
            return OK
        if headline is Headline.NOTHING_VERIFIED:
            return OK if dry_run else UNUSABLE
        return FAILED

    def _has_expected_failure(self) -> bool:
        """Like a known issue, a framework's expected failure ran and ended as it should."""
        return any(
            EXPECTED_FAILURE in result.details
            for section in self.record.sections
            if section.info.adapter and self._executor in (None, section.executor)
            for result in section.results([Outcome.SKIPPED])
        )

    def _concerns(self, note: dict[str, Any]) -> bool:
        return self._executor is None or note.get("executor", self._executor) == self._executor
