"""Times one process of an executor. Replies are read after the clock has stopped, and each must pass."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple, Self

from testdriver.core.errors import UserError
from testdriver.core.replies import Reply, Verifier, judge
from testdriver.core.results import Case, Outcome
from testdriver.driver import protocol
from testdriver.driver.executor import Executor
from testdriver.transport.link import Ended, Output, Starting

_TICK_SECONDS = 0.05


class TimedTest(NamedTuple):
    request: bytes
    case: Case


Batch = Sequence[TimedTest]


class Stopwatch:
    """Starts the process. `timeout` is the longest silence, or 0 for no limit."""

    def __init__(self, executor: Executor, verifier: Verifier | None, timeout: float) -> None:
        self._executor, self._verifier = executor, verifier
        self._timeout = (timeout if executor.timeout is None else executor.timeout) or math.inf
        self._passing: set[bytes] = set()
        self._opened = time.perf_counter()
        try:
            self._link = executor.open()
        except OSError as error:
            raise UserError(f"{executor.name} cannot start: {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._link.close()

    def time_start(self, test: TimedTest) -> float:
        """The seconds from the start of the process to its first reply."""
        return time.perf_counter() - self._opened + self.time([test])

    def time(self, batch: Batch) -> float:
        """The seconds from sending the tests to the last reply."""
        requests = b"".join(test.request + b"\n" for test in batch)
        awaited = {test.case.label: test.case for test in batch}
        output, began = b"", time.perf_counter()
        self._link.send(requests)
        while True:
            output += self._read_lines(len(awaited))
            seconds = time.perf_counter() - began
            *lines, output = output.split(b"\n")
            for line in lines:
                self._check(line, awaited)
            if not awaited:
                return seconds

    def _read_lines(self, count: int) -> bytes:
        pieces, heard = [], time.monotonic()
        while count > 0:
            for event in self._link.receive(_TICK_SECONDS):
                if isinstance(event, Ended):
                    raise UserError(f"{self._executor.name} ended while it was timed")
                if isinstance(event, Output | Starting):
                    heard = time.monotonic()
                if isinstance(event, Output):
                    pieces.append(event.data)
                    count -= event.data.count(b"\n")
            if time.monotonic() - heard > self._timeout:
                hint = (
                    "To be timed, an executor must flush each reply, with its label. `testdriver doctor` checks that."
                )
                raise UserError(f"{self._executor.name} gave no reply for {self._timeout:g} s", hint)
        return b"".join(pieces)

    def _check(self, line: bytes, awaited: dict[str, Case]) -> None:
        for reply in protocol.parse_line(line):
            if isinstance(reply, dict) and (case := awaited.pop(protocol.label_in(reply) or "", None)):
                if line not in self._passing:
                    self._require_pass(case, reply)
                self._passing.add(line)

    def _require_pass(self, case: Case, reply: Reply) -> None:
        verdict = judge(case, reply, self._verifier, errors_are_rejections=self._executor.errors_are_rejections)
        if verdict.outcome is not Outcome.PASS:
            problem = f"{self._executor.name} passed '{case.label}' in the run, and now gives {verdict.outcome}"
            raise UserError(problem, "Only right answers are timed. Make a new run, or leave the executor out.")
