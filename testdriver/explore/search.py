"""The search in one suite: rounds of making inputs, asking the executors, and sorting out the hits."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from testdriver.core.exactjson import canonical, equal
from testdriver.core.results import MISSING, Case, Outcome, Verdict
from testdriver.explore.controls import Controls
from testdriver.explore.fields import Input
from testdriver.explore.findings import Findings, Promise
from testdriver.explore.hits import NO_ANSWER, UNUSABLE, Hit, kind_of
from testdriver.explore.pacing import in_rounds, part_way, round_sizes
from testdriver.explore.panel import Panel
from testdriver.explore.reduction import Reducer, cost_of
from testdriver.explore.sources import InputSource, take_from
from testdriver.explore.usual import Usual

_FIRST_ROUND = 64
_FATAL_IN_A_ROUND = 2
_UNJUDGED = Outcome.INCONCLUSIVE
# What shrinking may cost, in inputs: for the suite's own hits, then for the first new ones, and for each new input.
_ALLOWANCE_FOR_SUITE, _ALLOWANCE_FOR_START, _ALLOWANCE_PER_INPUT = 10_000, 15_000, 3
# A hit that is likely to give a mere variant gets less until the search ends.
_ALLOWANCE_PER_INPUT_FOR_VARIANTS = 0.5
# Hangs and large inputs get this share of --time before its last part.
_SHARE_FOR_DEAR = 0.1
# What inputs that are like a known crash or hang may cost, for each new input. One of them may show something else.
_ALLOWANCE_FOR_FATAL = 0.05
_MOST_FATAL_UNEXPLAINED = 200
# The last part of --time is for sorting. It is as long as the waiting hits are likely to take, within these shares.
_LEAST_FOR_FINISHING, _MOST_FOR_FINISHING = 0.05, 0.4
# A few hits that are left over get this much more time and work, since they alone could fail the run.
_FEW_HITS, _SECONDS_FOR_LAST_HITS, _ALLOWANCE_FOR_LAST_HITS = 50, 2, 30_000
# The suite's own tests, the findings of earlier runs and the first hits must leave time for new inputs.
_SHARE_FOR_START = 0.4


@dataclass
class Tally:
    """`total` inputs were tried. Of those, some were `avoided`, and `compared` ones got at least two answers.

    `hits` are those of the compared ones on which the executors did not agree. `agreed` is one input to which all gave
    the same result, with their answers, and `has_other_result` tells whether they ever agreed on another. `unusable`
    counts the inputs to which nobody gave a usable reply, and `first_unusable` is one of them with the reason.

    A new input may repeat a test of the suite, which shows nothing new. So only the others tell whether the search
    `has_left_suite`, which columns are `answering`, and whether anything `is_compared_beyond_suite`.
    """

    total: int = 0
    avoided: int = 0
    compared: int = 0
    hits: int = 0
    agreed: tuple[Input, Sequence[Verdict]] | None = None
    has_other_result: bool = False
    has_left_suite: bool = False
    answering: set[int] = field(default_factory=set)
    is_compared_beyond_suite: bool = False
    unusable: int = 0
    first_unusable: tuple[Input, str] | None = None

    def note_who_answered(self, given: Input, answers: Sequence[Verdict], is_repeat: bool = False) -> None:
        kinds = list(map(kind_of, answers))
        answering = [column for column, kind in enumerate(kinds) if kind not in (NO_ANSWER, UNUSABLE)]
        if not is_repeat:
            self.has_left_suite = True
            self.answering.update(answering)
            self.is_compared_beyond_suite |= len(answering) > 1
        if not answering and UNUSABLE in kinds:
            self.unusable += 1
            self.first_unusable = self.first_unusable or (given, answers[kinds.index(UNUSABLE)].reason)

    def note_agreement(self, given: Input, answers: Sequence[Verdict], result: object) -> None:
        if not self.agreed:
            self.agreed = given, answers
        elif not self.has_other_result:
            self.has_other_result = not any(equal(answer.actual, result) for answer in self.agreed[1])


@dataclass
class SuiteTrial:
    """How the suite's own `cases` went. A short search has `tried` only some.

    Of those on which the executors `agreed`, `refused_by_all` has the ones that got no result, each with one message.
    """

    cases: Sequence[Case] = ()
    tally: Tally = field(default_factory=Tally)
    tried: list[Case] = field(default_factory=list)
    agreed: list[Case] = field(default_factory=list)
    refused_by_all: list[tuple[Case, str]] = field(default_factory=list)

    def note_agreement(self, case: Case, answer: Verdict) -> None:
        self.agreed.append(case)
        if answer.actual is MISSING:
            self.refused_by_all.append((case, answer.message))


class Search:
    """It ends at `deadline`, a time of the monotonic clock. `on_round` is called when the figures have changed.

    `tally` counts the new inputs. `untried` are the unsorted hits of an earlier run that this one has not reached.
    """

    def __init__(
        self,
        panel: Panel,
        reducer: Reducer,
        is_described: Callable[[Hit], bool],
        deadline: float,
        on_round: Callable[[], None],
    ) -> None:
        self._panel, self._reducer, self._deadline, self._on_round = panel, reducer, deadline, on_round
        self._usual = Usual(reducer.fields)
        self.findings = Findings(panel, reducer, self._usual, is_described)
        self.controls = Controls(panel)
        self.tally, self.suite_trial = Tally(), SuiteTrial()
        self._seconds = deadline - time.monotonic()
        self._end_of_start = part_way(deadline, _SHARE_FOR_START)
        self.untried: list[Input] = []
        self._case_of: dict[bytes, Case] = {}
        self._fatal_hits = 0
        self._spent_on_fatal = 0
        self._first_allowance = _ALLOWANCE_FOR_SUITE

    @property
    def is_hopeless(self) -> bool:
        """Whether the executors keep dying in ways that no pattern foretells."""
        return self._fatal_hits > _MOST_FATAL_UNEXPLAINED + self.tally.compared // 4

    def _is_time_to_finish(self) -> bool:
        if self._seconds == math.inf:
            return False
        needed = max(self.findings.seconds_to_sort, _LEAST_FOR_FINISHING * self._seconds)
        return self._deadline - time.monotonic() < min(needed, _MOST_FOR_FINISHING * self._seconds)

    def _can_afford(self, promise: Promise) -> bool:
        self._on_round()
        now = time.monotonic()
        if self._is_time_to_finish():
            return now < self._deadline
        if promise is Promise.DEAR and self.findings.seconds_on_dear > _SHARE_FOR_DEAR * self._seconds:
            return False
        per_input = _ALLOWANCE_PER_INPUT_FOR_VARIANTS if promise is Promise.A_VARIANT else _ALLOWANCE_PER_INPUT
        spent, earned = self._reducer.spent, per_input * self.tally.total
        if now > self._end_of_start:
            # What is left of the first allowance lapses.
            self._first_allowance = min(self._first_allowance, spent)
        return spent < self._first_allowance + earned

    def _was_spoilt(self) -> bool:
        if is_spoilt := self.controls.find_spoilt():
            self._reducer.forget_answers()
        return is_spoilt

    def _sort_out(self, can_afford: Callable[[Promise], bool]) -> None:
        """Shrinking may spoil a process too. That must not reach the next hit."""
        self.findings.sort_out(can_afford, after_each=self._was_spoilt)

    def _adopt(self, kept: Sequence[Input]) -> None:
        """This cannot be cut short, and each known hang takes whole timeouts. It must not use up every night's time."""
        began = time.monotonic()
        self.findings.adopt(kept, self._on_round)
        overrun = max(0, time.monotonic() - max(began, self._end_of_start))
        self._deadline = self._reducer.deadline = self._deadline + overrun

    def try_suite(self, cases: Sequence[Case], kept: Sequence[Input] = ()) -> list[Input]:
        """Finds what the suite shows already. Returns the inputs to start from, mostly those that all accept.

        `kept` are the examples of an earlier run. Those that are still hits become examples before any other does.
        """
        inputs, trial = [case.input for case in cases], self.suite_trial
        trial.cases = cases
        accepted: list[Input] = []
        self._usual.expect(len(inputs))
        self._case_of = {canonical(case.input): case for case in cases}
        for some in in_rounds(cases, self._end_of_start):
            trial.tried += some
            for given, answer in self._put([case.input for case in some], trial.tally):
                trial.note_agreement(self._case_of[canonical(given)], answer)
                if answer.actual is not MISSING:
                    accepted.append(given)
        self._adopt(kept)
        self._sort_out(self._can_afford)
        self._first_allowance = self._reducer.spent + _ALLOWANCE_FOR_START
        accepted += inputs[len(trial.tried) :]
        refused = [case.input for case, _ in trial.refused_by_all]
        return accepted + refused[:: 4 * len(refused) // (len(accepted) + 1) + 1] if accepted else inputs

    def run(self, sources: Sequence[InputSource], count: float, first: Sequence[Input] = ()) -> None:
        """Tries `count` inputs in all, beginning with those of `first`."""
        self.untried, followed_up = list(first), 0
        for size in round_sizes(self._deadline, _FIRST_ROUND):
            left = int(min(size, count - self.tally.total))
            if left <= 0 or self.is_hopeless or (self.tally.hits and self._is_time_to_finish()):
                break
            inputs, tried_before = self.untried[:left] or take_from(sources, left), self.tally.total
            if not inputs:
                break
            agreed = self._put(inputs, self.tally)
            del self.untried[: self.tally.total - tried_before]
            self._sort_out(self._can_afford)
            for source in sources:
                for given, answer in agreed:
                    source.learn(given, answer)
                for finding in self.findings.all[followed_up:]:
                    source.follow_up(finding.hit.input)
            followed_up = len(self.findings.all)
            self._on_round()
        self._finish()

    def _finish(self) -> None:
        """Sorts the hits that are left, with all the time that is left. Without --time, the allowance is the limit."""
        is_timed = self._deadline < math.inf
        self._sort_out(lambda _: time.monotonic() < self._deadline if is_timed else self._can_afford(Promise.NEWS))
        if self.findings.unsorted <= _FEW_HITS:
            end = max(self._deadline, time.monotonic()) + _SECONDS_FOR_LAST_HITS
            most = self._reducer.spent + _ALLOWANCE_FOR_LAST_HITS
            self._sort_out(
                lambda _: self.findings.unsorted > 0 and time.monotonic() < end and self._reducer.spent < most
            )

    def _put(self, inputs: Sequence[Input], tally: Tally) -> list[tuple[Input, Verdict]]:
        """Returns the inputs on which the executors agreed, each with that answer."""
        agreed: list[tuple[Input, Verdict]] = []
        risky: list[Input] = []
        patterns_checked = 0
        while inputs and not self.is_hopeless:
            if patterns_checked != len(self._reducer.fatal_patterns):
                patterns_checked = len(self._reducer.fatal_patterns)
                verdicts = [(given, self._reducer.is_known_to_be_fatal(given)) for given in inputs]
                risky += (given for given, is_fatal in verdicts if is_fatal)
                inputs = [given for given, is_fatal in verdicts if not is_fatal]
            fatal_before = self._fatal_hits
            rows = self._panel.ask(inputs, _FATAL_IN_A_ROUND)
            if tally is self.tally and self._was_spoilt():
                # Nothing tells which of these answers came before that.
                tally.total += len(rows)
            else:
                self.controls.renew(inputs, rows)
                agreed += self._judge_all(inputs, rows, tally)
            inputs = inputs[len(rows) :]
            if self._fatal_hits > fatal_before:
                # At once, so that the other inputs like these can be avoided.
                self._sort_out(self._can_afford)
            if time.monotonic() > self._deadline:
                break
        return agreed + self._put_some(risky, tally)

    def _put_some(self, risky: Sequence[Input], tally: Tally) -> list[tuple[Input, Verdict]]:
        """Sends as many of the inputs that are like a known crash or hang as the allowance permits."""
        agreed: list[tuple[Input, Verdict]] = []
        for given in risky:
            if self._spent_on_fatal < _ALLOWANCE_FOR_FATAL * self.tally.total and time.monotonic() < self._deadline:
                rows = self._panel.ask([given])
                self._spent_on_fatal += cost_of(self._panel.referee.hit(given, rows[0]))
                agreed += self._judge_all([given], rows, tally)
            else:
                tally.total += 1
                tally.avoided += 1
        return agreed

    def _judge_all(
        self, inputs: Sequence[Input], rows: Sequence[Sequence[Verdict]], tally: Tally
    ) -> list[tuple[Input, Verdict]]:
        tally.total += len(rows)
        judged = ((given, self._judge(given, answers, tally)) for given, answers in zip(inputs, rows, strict=False))
        agreed = [(given, answer) for given, answer in judged if answer]
        for given, answer in agreed:
            self._usual.add(given, answer.refuses, in_suite=tally is not self.tally)
        return agreed

    def _judge(self, given: Input, answers: Sequence[Verdict], tally: Tally) -> Verdict | None:
        """The answer on which the executors agree, if they do."""
        first = answers[0]
        # Most answers are the same text, which needs no referee.
        is_plain = type(first.actual) is str and answers.count(first) == len(answers) and first.outcome is _UNJUDGED
        if len(tally.answering) < len(answers) or not tally.is_compared_beyond_suite:
            tally.note_who_answered(given, answers, is_repeat=canonical(given) in self._case_of)
        elif not is_plain:
            tally.note_who_answered(given, answers)
        if is_plain:
            present = answers
        elif hit := self._panel.referee.hit(given, answers):
            tally.compared += 1
            tally.hits += 1
            self._fatal_hits += hit.is_fatal
            self.findings.add(hit, "" if tally is self.tally else self._case_of[canonical(given)].label)
            return None
        elif len(present := [answer for answer in answers if kind_of(answer) not in (NO_ANSWER, UNUSABLE)]) < 2:
            return None
        tally.compared += 1
        if present[0].actual is not MISSING:
            tally.note_agreement(given, answers, present[0].actual)
        return present[0]
