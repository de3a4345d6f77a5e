"""The executor that the doctor examines. Each question gets a process of its own."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from testdriver.driver.exchange import Exchange
from testdriver.driver.executors.base import Executor
from testdriver.suites.suite import Suite

_SILENCE_BEFORE_EXIT = 0.5

Condition = Callable[[Exchange], bool]


@dataclass
class ProbedExecutor:
    """An executor, with what the probes have learnt of it so far. `timeout` runs from the latest reply."""

    executor: Executor
    timeout: float
    flushes: bool = False
    answers_only_one: bool = False
    # The longest that a process has taken from its start to its last output.
    slowest_seconds: float = 0.0

    def take(self, suite: Suite) -> None:
        """From now on, the tests that it is asked are from this suite."""
        self.executor = self.executor.for_suite(suite.info, suite.blocks)

    def ask(self, lines: bytes, until: Condition = Exchange.all_are_answered) -> Exchange:
        """Gets the replies by any means: an executor that may be buffering is told to exit."""
        return self._converse(lines, until, force_flush=not self.flushes)

    def ask_with_input_open(self, lines: bytes) -> Exchange:
        return self._converse(lines, Exchange.all_are_answered)

    def await_exit(self, lines: bytes, end_input: bool) -> Exchange:
        return self._converse(lines, lambda _: False, end_input=end_input)

    def _converse(self, lines: bytes, until: Condition, force_flush: bool = False, end_input: bool = False) -> Exchange:
        with self.executor.must_start():
            exchange = Exchange(self.executor)
        with exchange:
            exchange.send(lines)
            if end_input:
                exchange.end_input()
            exchange.wait(until, self.timeout, _SILENCE_BEFORE_EXIT if force_flush else math.inf)
        if exchange.output:
            self.slowest_seconds = max(self.slowest_seconds, exchange.seconds)
        return exchange
