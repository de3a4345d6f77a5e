"""How far several executors agree on one recorded test, and which of them are in each camp."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from testdriver.core.comparisons import comparison_to_show
from testdriver.core.exactjson import canonical, equal
from testdriver.core.replies import Verifier, rejection_in
from testdriver.core.results import FAILURES, MISSING, Outcome, Result
from testdriver.core.sequences import SAVED
from testdriver.driver.executors.kinds import described_executor
from testdriver.record.layout import CODES, OUTCOMES
from testdriver.record.reader import Section
from testdriver.triage.answers import answer_of
from testdriver.triage.disagreement import Disagreement, are_alike, camps_of
from testdriver.triage.saved_values import Counterparts

_ANSWERED = frozenset(CODES[outcome] for outcome in (*FAILURES, Outcome.PASS, Outcome.INCONCLUSIVE))

# Takes two columns with a position in each, and gives what they saved in the sequence there, if that differs.
CounterpartsAt = Callable[[int, int, int, int], Counterparts | None]


class Agreement(StrEnum):
    """Executors that all fail in one way are `AGAINST_EXPECTATION` only if that casts doubt on the test.

    One that stands alone against all the others is an `OUTLIER`, or the `ONE_RIGHT` if it passes and they fail.
    """

    AGAINST_EXPECTATION = "against_expectation"
    OUTLIER = "outlier"
    ONE_RIGHT = "one_right"
    SPLIT = "split"
    FAIL_ALIKE = "fail_alike"
    AGREE = "agree"
    TOO_FEW_ANSWERS = "too_few_answers"


@dataclass(frozen=True)
class DisputedTest(Disagreement[Result | None]):
    """A recorded test on which not all is well."""

    agreement: Agreement

    def answer_of(self, camp: Sequence[int]) -> Result:
        result = self.answers[camp[0]]
        assert result
        return result

    @property
    def test(self) -> Result:
        """The result of the largest camp."""
        return self.answer_of(self.camps[0])


class Dispute(NamedTuple):
    """What the executors make of a test: how far they agree, and which columns are in each camp.

    There are no camps if all is well, or if too few have answered.
    """

    agreement: Agreement
    camps: tuple[tuple[int, ...], ...] = ()

    @property
    def listed_camps(self) -> list[list[int]]:
        return list(map(list, self.camps))


def _key(result: Result) -> object:
    """The same for equal answers. The wording of a rejection counts only where the test asks for a text."""
    if (why := rejection_in(result)) is not None:
        asks_for_text = comparison_to_show(result.compare).expects_refusal and isinstance(result.expected, str)
        return "rejected", why if asks_for_text else ""
    value, _ = answer_of(result)
    if value is MISSING:
        return result.outcome
    # One value may be the right id for one executor, and the wrong one for another.
    return (result.outcome, canonical(value)) if SAVED in result.details else canonical(value)


def _are_alike(one: Result, other: Result, saved: Counterparts | None, verifier: Verifier | None) -> bool:
    """Whether two values are one answer. A value that passed is never like one that failed."""
    outcomes = {one.outcome, other.outcome}
    if MISSING in (answer_of(one)[0], answer_of(other)[0]) or outcomes == {Outcome.PASS, Outcome.FAIL}:
        return False
    actual = other.actual
    if saved:
        actual = saved.in_terms_of(one.actual, actual)
        if outcomes == {Outcome.PASS} and equal(one.expected, saved.in_terms_of(one.expected, other.expected)):
            return True
    return are_alike(one.actual, actual, one.input, one.compare, verifier)


def _camps(results: Sequence[Result | None], saved_at: CounterpartsAt, verifier: Verifier | None) -> list[list[int]]:
    answers = {c: r for c, r in enumerate(results) if r and CODES[r.outcome] in _ANSWERED}
    keys = {column: _key(result) for column, result in answers.items()}
    # Values that pass one expectation, such as two within a tolerance, are one answer.
    passing = [column for column, result in answers.items() if result.outcome is Outcome.PASS]
    one_expectation = len({canonical(answers[column].expected) for column in passing}) == 1
    alike = {keys[column] for column in passing} if one_expectation else set()
    camps: dict[object, list[int]] = defaultdict(list)
    for column, key in keys.items():
        camps[Outcome.PASS if key in alike else key].append(column)

    def agree(one: int, other: int) -> bool:
        saved = saved_at(one, answers[one].index, other, answers[other].index)
        return _are_alike(answers[one], answers[other], saved, verifier)

    return camps_of(camps.values(), agree)


def _doubts_the_test(results: Sequence[Result], sections: Sequence[Section]) -> bool:
    """Only answers to a question count, and only from implementations that cannot share a bug by descent."""
    are_answers = all(answer_of(r)[0] is not MISSING or rejection_in(r) is not None for r in results)
    names = {section.info.identity_of(section.executor).implementation for section in sections}
    platforms = {str(section.version.get("platform") or id(section)) for section in sections}
    # An executor that we start for a command or a function reports only its language.
    executors = filter(None, (described_executor(section.info) for section in sections))
    are_programs = any(not executor.speaks_protocol for executor in executors)
    was_judged = any(result.outcome is Outcome.FAIL for result in results)
    return are_answers and was_judged and len(names) > 1 and (len(platforms) > 1 or are_programs)


def _between_camps(camps: Sequence[Sequence[int]], outcomes: Sequence[Outcome | None]) -> Dispute:
    agreement = Agreement.SPLIT
    if len(camps) == 2 and len(camps[0]) > 1 == len(camps[1]):
        is_right = outcomes[camps[0][0]] in FAILURES and outcomes[camps[1][0]] is Outcome.PASS
        agreement = Agreement.ONE_RIGHT if is_right else Agreement.OUTLIER
    return Dispute(agreement, tuple(map(tuple, camps)))


def dispute_by_answers(
    results: Sequence[Result | None], sections: Sequence[Section], saved_at: CounterpartsAt, verifier: Verifier | None
) -> Dispute:
    camps = _camps(results, saved_at, verifier)
    if len(camps) > 1:
        return _between_camps(camps, [result.outcome if result else None for result in results])
    answers = [result for column, result in enumerate(results) if result and column in camps[0]]
    outcomes = {result.outcome for result in answers}
    if Outcome.PASS in outcomes or outcomes.isdisjoint(FAILURES):
        return Dispute(Agreement.AGREE)
    is_doubted = _doubts_the_test(answers, [sections[column] for column in camps[0]])
    return Dispute(Agreement.AGAINST_EXPECTATION if is_doubted else Agreement.FAIL_ALIKE, (tuple(camps[0]),))


def dispute_by_outcomes(expects_otherwise: int, *codes: int) -> Dispute | None:
    """The dispute of a row, if its outcomes settle that. Under one expectation, all passes are one answer."""
    answered = [column for column, code in enumerate(codes) if code in _ANSWERED]
    if len(answered) < 2:
        return Dispute(Agreement.TOO_FEW_ANSWERS)
    outcomes = [OUTCOMES[code] for code in codes]
    passing = [column for column in answered if outcomes[column] is Outcome.PASS]
    failing = [column for column in answered if outcomes[column] in FAILURES]
    if expects_otherwise or len(failing) > 1 or len(passing) + len(failing) < len(answered):
        return None
    if not failing:
        return Dispute(Agreement.AGREE)
    return _between_camps(sorted([passing, failing], key=lambda camp: (-len(camp), camp[0])), outcomes)
