"""Times one process of an executor. Replies are read after the clock has stopped, and each must pass."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple, Self

from testdriver.core.errors import UserError
from testdriver.core.replies import Reply, Verifier, judge
from testdriver.core.results import Case, Outcome
from testdriver.driver.executors.base import Executor
from testdriver.driver.replies import protocol
from testdriver.driver.replies.collecting import Replies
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
        self._opened = time.perf_counter()
        with executor.must_start():
            self._link = executor.open_with_servers()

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
        replies, lines = Replies({test.case.label: test.request for test in batch}), protocol.LineSplitter()
        began = time.perf_counter()
        self._link.send(requests)
        while not replies.are_all_in:
            output = self._read_lines(len(replies.labels) - len(replies.by_label))
            seconds = time.perf_counter() - began
            replies.read(lines.feed(output))
        for test in batch:
            self._require_pass(test.case, replies.by_label[test.case.label])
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

    def _require_pass(self, case: Case, reply: Reply) -> None:
        takes_errors, code = self._executor.takes_errors_for_rejections, self._executor.reject_code
        verdict = judge(case, reply, self._verifier, errors_are_rejections=takes_errors, reject_code=code)
        if verdict.outcome is not Outcome.PASS:
            problem = f"{self._executor.name} passed '{case.label}' in the run, and now gives {verdict.outcome}"
            raise UserError(problem, "Only right answers are timed. Make a new run, or leave the executor out.")
