"""Judges the answers to one input, with no expectation: who agrees with whom, and who crashed. No I/O."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from testdriver.core.block import unpack_case
from testdriver.core.comparisons import comparison_to_show
from testdriver.core.exactjson import equal, readable_json
from testdriver.core.replies import Verifier
from testdriver.core.results import Outcome, Verdict
from testdriver.explore.fields import Input
from testdriver.explore.marks import Mark, Marks, Pair, facts_of_results, gist_of
from testdriver.triage.disagreement import FATAL, Disagreement, are_alike, camps_of
from testdriver.triage.groups.differences import Symptom, of_values

RESULT, REFUSAL, UNUSABLE, NO_ANSWER = "result", "refusal", "unusable", "no answer"


def kind_of(answer: Verdict) -> str:
    """RESULT, REFUSAL, UNUSABLE, NO_ANSWER, `crash` or `timeout`."""
    if answer.refuses:
        return REFUSAL
    if answer.outcome in FATAL:
        return answer.outcome.value
    if answer.protocol_error:
        return UNUSABLE
    return RESULT if answer.outcome is Outcome.INCONCLUSIVE else NO_ANSWER


def _is_rejection(answer: Verdict) -> bool:
    return answer.refuses and answer.outcome is not Outcome.ERROR


def _message_of(answer: Verdict) -> str:
    if answer.outcome is Outcome.CRASH:
        return answer.stderr.rpartition("\n")[2] or answer.message
    if kind_of(answer) == UNUSABLE:
        return answer.reason
    return answer.message.strip().partition("\n")[0] if answer.refuses else ""


@dataclass(frozen=True)
class Hit(Disagreement[Verdict]):
    """An input that was tried, and on which the executors disagree, or one of them crashes or hangs."""

    referee: "Referee"
    # In a sequence: the steps up to this one, and for each earlier step the answer of each executor.
    steps: Sequence[tuple[bytes, bytes, bytes]] = ()
    earlier_answers: Sequence[Sequence[Verdict]] = ()

    @property
    def earlier_inputs(self) -> list[Input]:
        return [unpack_case(request, expected_reply).input for request, expected_reply, _ in self.steps[:-1]]

    @property
    def majority(self) -> list[int]:
        """Unusable replies may have nothing else in common, and breaking down is wrong however many do it."""
        if self.broken_down:
            return [column for column, answer in enumerate(self.answers) if _is_rejection(answer)]
        return [column for column in super().majority if kind_of(self.answers[column]) != UNUSABLE]

    @cached_property
    def broken_down(self) -> list[int]:
        """If all refuse the input, those that do so with an error. That is then what the hit is about."""
        columns = sorted(column for camp in self.camps for column in camp)
        if not all(self.answers[column].refuses for column in columns):
            return []
        return [column for column in columns if not _is_rejection(self.answers[column])]

    @cached_property
    def kinds(self) -> dict[Pair, tuple[str, str]]:
        """Each executor that died, and each two neighbours among the others that disagree, with their kinds of answer.

        Neighbours are enough to show any disagreement. Among the releases of a library, a pair is one upgrade.
        """
        if self.broken_down:
            return {(column, column): (REFUSAL, REFUSAL) for column in self.broken_down}
        camp_of = {column: number for number, camp in enumerate(self.camps) for column in camp}
        dead = [column for column in sorted(camp_of) if self.answers[column].outcome in FATAL]
        alive = [column for column in sorted(camp_of) if column not in dead]
        pairs = [(column, column) for column in dead]
        pairs += [(one, other) for one, other in pairwise(alive) if camp_of[one] != camp_of[other]]
        return {(one, other): (kind_of(self.answers[one]), kind_of(self.answers[other])) for one, other in pairs}

    @cached_property
    def _input_text(self) -> str:
        return readable_json(list(self.input.values())).lower()

    @cached_property
    def outline(self) -> Marks:
        """The marks that shrinking keeps: the kinds of the answers, and the gist of any message."""
        marks = {Mark(pair, kinds) for pair, kinds in self.kinds.items()}
        for pair in self.kinds:
            for column in pair:
                words = gist_of(_message_of(self.answers[column]), self._input_text)
                marks.update(Mark(pair, ("the message has", word)) for word in words)
        return frozenset(marks)

    def _results(self) -> Iterator[tuple[Pair, tuple[Any, Any]]]:
        for (one, other), kinds in self.kinds.items():
            if kinds == (RESULT, RESULT):
                yield (one, other), self.referee.compared(self.answers[one].actual, self.answers[other].actual)

    @cached_property
    def marks(self) -> Marks:
        """All that is told of the difference. An answer that changes by chance has only its outline."""
        if self.referee.is_alone:
            return self.outline
        return self.outline.union(
            Mark(pair, *fact)
            for pair, results in self._results()
            for fact in facts_of_results(*results, self._input_text)
        )

    @cached_property
    def symptom(self) -> Symptom | None:
        """The most general way in which the first two results differ, wherever in them that is."""
        results = next((results for _, results in self._results()), None)
        return of_values(*results).ladder()[-1].anywhere() if results else None

    def is_like(self, other: "Hit") -> bool:
        """Whether the same executors disagree as in the other hit, with the same kinds of answer and message."""
        return self.kinds == other.kinds and other.outline <= self.outline


@dataclass(frozen=True)
class Referee:
    """Compares answers by a suite's comparison or verifier. If it `is_alone`, one executor gave them all.

    As in a run, an error is no rejection. So one of each is a hit. Errors from all are a hit too if one comes from a
    column that `names_rejections`: it would have said `rejected` of an exception that is meant. That is left out if
    it `is_upgrade`, where only changes count.
    """

    compare: Any = None
    verifier: Verifier | None = None
    is_alone: bool = False
    names_rejections: frozenset[int] = frozenset()
    is_upgrade: bool = False

    def compared(self, one: Any, other: Any) -> tuple[Any, Any]:
        """Both results without what the comparison overlooks."""
        if not self.compare:
            return one, other
        comparison = comparison_to_show(self.compare)
        return comparison.compared(comparison.normal_form(one), comparison.normal_form(other))

    def breaks_down(self, column: int, answer: Verdict) -> bool:
        return column in self.names_rejections and answer.refuses and not _is_rejection(answer)

    def _agree(self, given: Input, one: Verdict, other: Verdict) -> bool:
        kind = kind_of(one)
        if kind != kind_of(other):
            return False
        if kind == REFUSAL:
            return _is_rejection(one) == _is_rejection(other)
        if kind != RESULT or equal(one.actual, other.actual):
            return True
        return are_alike(one.actual, other.actual, given, self.compare, self.verifier)

    def hit(self, given: Input, answers: Sequence[Verdict]) -> Hit | None:
        """None if the executors that answered agree."""
        columns = ([column] for column, answer in enumerate(answers) if kind_of(answer) != NO_ANSWER)
        camps = camps_of(columns, lambda one, other: self._agree(given, answers[one], answers[other]))
        if len(camps) == 1:
            is_breakdown = not self.is_upgrade and any(self.breaks_down(own, answers[own]) for own in camps[0])
            if not is_breakdown and answers[camps[0][0]].outcome not in FATAL:
                return None
        return Hit(given, answers, camps, self) if camps else None
