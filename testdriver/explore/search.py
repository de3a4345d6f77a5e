"""The search in one suite: rounds of making inputs, asking the executors, and sorting out the hits."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from testdriver.core.results import MISSING, Outcome, Verdict
from testdriver.explore.disputes import NO_ANSWER, kind_of
from testdriver.explore.fields import Input
from testdriver.explore.findings import Findings
from testdriver.explore.pacing import in_rounds, part_way, round_sizes
from testdriver.explore.panel import Panel
from testdriver.explore.reduction import Reducer

_FIRST_ROUND = 64
_FATAL_IN_A_ROUND = 2
_UNJUDGED = Outcome.INCONCLUSIVE
# What shrinking may cost, in inputs: for the suite's own hits, then for the first new ones, and for each new input.
_ALLOWANCE_FOR_SUITE, _ALLOWANCE_FOR_START, _ALLOWANCE_PER_INPUT = 10_000, 15_000, 3
_MOST_FATAL_UNEXPLAINED = 200


@dataclass
class Tally:
    """`total` inputs were generated. Of those, some were `avoided`, and `compared` ones got at least two answers.

    `agreed` is one input to which all gave the same result, with their answers. By column, `answering` are those
    that answered at all, and `unusable` has the first input whose reply was of no use, with the reason.
    """

    total: int = 0
    avoided: int = 0
    compared: int = 0
    agreed: tuple[Input, Sequence[Verdict]] | None = None
    answering: set[int] = field(default_factory=set)
    unusable: dict[int, tuple[Input, str]] = field(default_factory=dict)

    def note_who_answered(self, given: Input, answers: Sequence[Verdict]) -> None:
        for column, answer in enumerate(answers):
            if kind_of(answer) != NO_ANSWER:
                self.answering.add(column)
            elif answer.protocol_error:
                self.unusable.setdefault(column, (given, answer.reason))


class Search:
    """It ends at `deadline`, a time of the monotonic clock. `on_round` is called when the figures have changed."""

    def __init__(self, panel: Panel, reducer: Reducer, deadline: float, on_round: Callable[[], None]) -> None:
        self._panel, self._reducer, self._deadline, self._on_round = panel, reducer, deadline, on_round
        self.findings = Findings(panel, reducer)
        self.tally = Tally()
        self._fatal_hits = 0
        self._first_allowance = _ALLOWANCE_FOR_SUITE

    @property
    def is_hopeless(self) -> bool:
        """Whether the executors keep dying in ways that no pattern foretells."""
        return self._fatal_hits > _MOST_FATAL_UNEXPLAINED + self.tally.compared // 4

    def _can_afford(self) -> bool:
        self._on_round()
        allowance = self._first_allowance + _ALLOWANCE_PER_INPUT * self.tally.total
        return self._reducer.spent < allowance and time.monotonic() < self._deadline

    def try_suite(self, inputs: Sequence[Input]) -> list[Input]:
        """Finds what the suite shows already. Returns the inputs to start from, mostly those that all accept."""
        accepted: list[Input] = []
        refused: list[Input] = []
        tried = 0
        for some in in_rounds(inputs, part_way(self._deadline, 0.5)):
            tried += len(some)
            for given, answer in self._put(some, in_suite=True):
                (refused if answer.actual is MISSING else accepted).append(given)
        accepted += inputs[tried:]
        return accepted + refused[:: 4 * len(refused) // (len(accepted) + 1) + 1] if accepted else list(inputs)

    def run(self, take: Callable[[int], list[Input]], learn: Callable[[Input, Verdict], None], count: float) -> None:
        self._first_allowance = self._reducer.spent + _ALLOWANCE_FOR_START
        for size in round_sizes(self._deadline, _FIRST_ROUND):
            left = count - self.tally.total
            if left <= 0 or self.is_hopeless or not (inputs := take(int(min(size, left)))):
                return
            for given, answer in self._put(inputs, in_suite=False):
                learn(given, answer)

    def _put(self, inputs: Sequence[Input], in_suite: bool) -> list[tuple[Input, Verdict]]:
        """Returns the inputs on which the executors agreed, each with that answer."""
        agreed: list[tuple[Input, Verdict]] = []
        tally = Tally() if in_suite else self.tally
        patterns_checked = 0
        while inputs and not self.is_hopeless:
            if patterns_checked != (patterns := len(self._reducer.fatal_patterns)):
                safe = [given for given in inputs if not self._reducer.is_known_to_be_fatal(given)]
                tally.avoided += len(inputs) - len(safe)
                tally.total += len(inputs) - len(safe)
                inputs, patterns_checked = safe, patterns
            rows = self._panel.ask(inputs, _FATAL_IN_A_ROUND)
            for given, answers in zip(inputs, rows, strict=False):
                if answer := self._judge(given, answers, tally, in_suite):
                    agreed.append((given, answer))
            tally.total += len(rows)
            inputs = inputs[len(rows) :]
            self.findings.sort_out(self._can_afford)
            if time.monotonic() > self._deadline:
                break
        return agreed

    def _judge(self, given: Input, answers: Sequence[Verdict], tally: Tally, in_suite: bool) -> Verdict | None:
        first = answers[0]
        # Most answers are the same text, which needs no referee.
        is_plain = type(first.actual) is str and answers.count(first) == len(answers) and first.outcome is _UNJUDGED
        if not is_plain or len(tally.answering) < len(answers):
            tally.note_who_answered(given, answers)
        if is_plain:
            present = answers
        elif dispute := self._panel.referee.dispute(given, answers):
            tally.compared += 1
            self._fatal_hits += dispute.is_fatal
            self.findings.add(dispute, in_suite)
            return None
        elif len(present := [answer for answer in answers if kind_of(answer) != NO_ANSWER]) < 2:
            return None
        tally.compared += 1
        if not tally.agreed and present[0].actual is not MISSING:
            tally.agreed = given, answers
        return present[0]
