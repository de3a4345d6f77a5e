"""Finds answers that depend on earlier tests, and the earlier tests that they depend on.

The tests run forwards, backwards and shuffled. One whose answer varies, or is always wrong, then runs alone.
If that answer is different, shrinking reduces the tests that came before it to those that matter.
"""

import random
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from testdriver.core.block import unpack_case
from testdriver.core.exactjson import dumps, equal
from testdriver.core.replies import judge, rejection_in
from testdriver.core.results import MISSING, Outcome
from testdriver.core.shrink import shrink
from testdriver.core.text import plural, show_value
from testdriver.doctor.finding import Finding, excerpt, fault
from testdriver.doctor.probed import ProbedExecutor
from testdriver.driver.exchange import SEARCH_BUDGET, Exchange
from testdriver.driver.verifier import verifier_of
from testdriver.suites.suite import Suite

_MOST_FINDINGS = 3
_MOST_POLLUTERS = 4
_MOST_SUSPECTS = 10
_MOST_RESTARTS = 5
_MOST_HANGS = 5

# An outcome and a result. The wording of a message, and the spelling of a passing result, are free to vary.
Answer = list[Any]
_PASS: Answer = [Outcome.PASS, None]
_REJECTED: Answer = ["rejected", None]
_NO_REPLY: Answer = [Outcome.CRASH, None]


@dataclass
class _Trial:
    """One order of the tests. Only answers other than a pass are kept."""

    processes: list[list[int]] = field(default_factory=list)
    others: dict[int, Answer] = field(default_factory=dict)
    unreached: set[int] = field(default_factory=set)

    def answer(self, test: int) -> Answer:
        return self.others.get(test, _PASS)

    def before(self, test: int) -> list[int]:
        return next(tests[: tests.index(test)] for tests in self.processes if test in tests)


class OrderCheck:
    """The order probe on one suite. Tests are named by their position in it."""

    def __init__(self, probed: ProbedExecutor, suite: Suite) -> None:
        self._patient, self._type, self._compare = probed, suite.type, suite.info.compare
        self._verifier, blocks = verifier_of(suite.info), suite.blocks
        self._requests = [line for block in blocks for line in block.requests()]
        self._answers = [line for block in blocks for line in block.expected()]
        self._labels = [label for block in blocks for label in block.labels()]
        # The tests that hang even alone. Each is waited for in one order only.
        self._hanging: set[int] = set()

    def findings(self, seed: int) -> Iterator[Finding]:
        chance, forwards = random.Random(seed), list(range(len(self._labels)))
        trials = []
        for order in (forwards, forwards[::-1], chance.sample(forwards, len(forwards))):
            trials.append((yield from self._trial([test for test in order if test not in self._hanging])))
        # One finding for each cause, however many tests it spoils.
        named: list[Any] = []
        for test in self._suspects(trials, chance):
            finding = self._investigate(test, [trial for trial in trials if test not in trial.unreached], named)
            if finding:
                named.append(finding.about["polluters"])
                yield finding
            if len(named) == _MOST_FINDINGS:
                return
        if named:
            return
        if unreached := set().union(*(trial.unreached for trial in trials)):
            why = f"it keeps dying or hanging, so {plural(len(unreached), 'test')} could not run in every order"
            yield Finding("order", "skipped", f"{self._type}: {why}")
        elif tried := len(forwards) - len(self._hanging):
            yield Finding("order", "ok", f"{self._type}: {plural(tried, 'test')} in three orders")

    def _ask(self, tests: Sequence[int]) -> Exchange:
        lines = b"".join(self._requests[test] + b"\n" for test in tests)
        return self._patient.ask(lines)

    def _answer(self, exchange: Exchange, test: int) -> Answer:
        reply = exchange.replies.by_label.get(self._labels[test])
        if reply is None:
            return _NO_REPLY
        if dumps(reply) == self._answers[test]:
            return _PASS
        case = unpack_case(self._requests[test], self._answers[test], self._compare)
        verdict = judge(case, reply, self._verifier, verify=case.expected is not MISSING)
        if verdict.outcome is Outcome.PASS:
            return _PASS
        if rejection_in(verdict) is not None:
            return _REJECTED
        return [verdict.outcome, None if verdict.actual is MISSING else verdict.actual]

    def _answer_after(self, earlier: Sequence[int], test: int) -> Answer:
        return self._answer(self._ask([*earlier, test]), test)

    def _trial(self, order: list[int]) -> Generator[Finding, None, _Trial]:
        """Names each test that hangs, as soon as that is known."""
        trial = _Trial()
        while order and len(trial.processes) <= _MOST_RESTARTS and len(self._hanging) < _MOST_HANGS:
            exchange = self._ask(order)
            # The test after the last one answered is where the process died or hung.
            reached = 2 + max(
                (n for n, test in enumerate(order) if self._labels[test] in exchange.replies.by_label), default=-1
            )
            trial.processes.append(order[:reached])
            trial.others |= {t: answer for t in order[:reached] if (answer := self._answer(exchange, t)) != _PASS}
            if exchange.status is None and reached <= len(order) and self._hangs_alone(order[reached - 1]):
                yield self._left_out(order[reached - 1])
            order = order[reached:]
        trial.unreached = set(order)
        return trial

    def _hangs_alone(self, test: int) -> bool:
        """One that hangs only after others depends on them, which is what the probe looks for."""
        alone = self._ask([test])
        return alone.status is None and not alone.all_are_answered()

    def _left_out(self, test: int) -> Finding:
        self._hanging.add(test)
        summary = (
            f"{self._type}: {show_value(self._labels[test], 100)} hangs: no reply within {self._patient.timeout:g} s, "
            "even alone. If it is only slow, set --timeout"
        )
        return Finding("order", "skipped", summary, about=self._about(test, [], None))

    def _suspects(self, trials: list[_Trial], chance: random.Random) -> list[int]:
        varying, always_wrong = [], []
        for test in sorted(set().union(*(trial.others for trial in trials)) - self._hanging):
            first, *others = [trial.answer(test) for trial in trials if test not in trial.unreached]
            if not all(equal(first, other) for other in others):
                varying.append(test)
            elif first[0] is not Outcome.UNSUPPORTED:
                always_wrong.append(test)
        chance.shuffle(always_wrong)
        return (varying + always_wrong)[:_MOST_SUSPECTS]

    def _investigate(self, test: int, trials: list[_Trial], named: list[Any]) -> Finding | None:
        alone = self._ask([test])
        clean = self._answer(alone, test)
        spoilt = [trial for trial in trials if not equal(trial.answer(test), clean)]
        if not spoilt:
            return None
        again = self._ask([test])
        if not equal(self._answer(again, test), clean):
            return None if [] in named else self._unsteady(test, again, alone)
        for trial in spoilt:
            if not equal(self._answer_after(earlier := trial.before(test), test), clean):
                polluters, complete = self._polluters(earlier, test, clean)
                is_new = [self._labels[polluter] for polluter in polluters] not in named
                return self._polluted(test, polluters, complete, alone) if is_new else None
        # A crash elsewhere can take a buffered reply with it, which says nothing about this test.
        if [] in named or all(trial.answer(test) == _NO_REPLY for trial in spoilt):
            return None
        return self._unsteady(test, again, None)

    def _polluters(self, earlier: list[int], test: int, clean: Answer) -> tuple[list[int], bool]:
        """The last few of the earlier tests that change the answer, and whether those are all that it takes."""
        needed = shrink(earlier, lambda part: not equal(self._answer_after(part, test), clean), SEARCH_BUDGET).items
        return needed[-_MOST_POLLUTERS:], len(needed) <= _MOST_POLLUTERS

    def _about(self, test: int, polluters: list[int], alone: Exchange | None) -> dict[str, Any]:
        about = {"type": self._type, "label": self._labels[test], "polluters": [self._labels[p] for p in polluters]}
        return about | ({"alone": excerpt(alone.output)} if alone else {})

    def _polluted(self, test: int, polluters: list[int], complete: bool, alone: Exchange) -> Finding:
        names = " and ".join(show_value(self._labels[polluter], 100) for polluter in polluters)
        cause = names if complete else f"more than {_MOST_POLLUTERS} other tests, among them {names}"
        problem = f"{self._type}: {show_value(self._labels[test], 100)} gets another answer after {cause}"
        mend = "Keep nothing from test to test. Look for a setting that is not reset, or a cache key that omits one."
        finding = fault("order", problem, self._ask([*polluters, test]), mend)
        finding.about = self._about(test, polluters, alone)
        return finding

    def _unsteady(self, test: int, exchange: Exchange, alone: Exchange | None) -> Finding:
        problem = f"{self._type}: the answer to {show_value(self._labels[test], 100)} changes from run to run"
        mend = "Make the answer depend on the test alone: not on the clock, chance, hash order or files left behind."
        finding = fault("order", problem, exchange, mend)
        finding.about = self._about(test, [], alone)
        return finding
