"""Lets executors start on a large suite while the rest of it is still being read.

Their results are held back until all the data has been checked and the plan is in the record. So bad data
late in a file still gives an error and no result.
"""

import gc
import threading
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from testdriver.core.metadata import SectionInfo
from testdriver.core.results import Outcome, Verdict
from testdriver.driver.jobs.queue import TestQueue
from testdriver.driver.settings import ResultSink
from testdriver.suites.suite import Suite
from testdriver.transport.signals import Stop


class HeldResults:
    """A ResultSink that keeps what it gets until `release` gives it a real one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sink: ResultSink | None = None
        self._held: list[Callable[[ResultSink], None]] = []

    def release(self, sink: ResultSink) -> None:
        with self._lock:
            for call in self._held:
                call(sink)
            self._sink, self._held = sink, []

    def _pass_on(self, call: Callable[[ResultSink], None]) -> None:
        with self._lock:
            if self._sink:
                call(self._sink)
            else:
                self._held.append(call)

    def describe(self, info: SectionInfo) -> None:
        self._pass_on(lambda sink: sink.describe(info))

    def passed(self, indices: Sequence[int]) -> None:
        if kept := indices if self._sink else array("I", indices):
            self._pass_on(lambda sink: sink.passed(kept))

    def actuals(self, outcome: Outcome, indices: Sequence[int], actuals: Sequence[Any]) -> None:
        if indices:
            self._pass_on(lambda sink: sink.actuals(outcome, indices, actuals))

    def verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        if rows := list(verdicts):
            self._pass_on(lambda sink: sink.verdicts(rows))


@contextmanager
def reading_on(
    suites: Sequence[Suite], queues: Sequence[TestQueue], stop: Stop, when_read: Callable[[], None]
) -> Iterator[None]:
    """Reads the rest of each suite into its queue, in the background. Leaving waits for that to end."""
    errors: list[BaseException] = []

    def read() -> None:
        # Millions of short-lived objects and no cycles: collecting would only cost time.
        gc.disable()
        try:
            for suite in suites:
                own = [queue for queue in queues if queue.blocks is suite.blocks]
                for _ in suite.unread or ():
                    for queue in own:
                        queue.grow()
                for queue in own:
                    queue.grow(is_last=True)
            when_read()
        except BaseException as error:
            errors.append(error)
            stop.request("aborted", str(error))
            for queue in queues:
                queue.close()
        finally:
            gc.enable()

    if not any(suite.unread for suite in suites):
        when_read()
        yield
        return
    reader = threading.Thread(target=read, name="reader")
    reader.start()
    try:
        yield
    finally:
        reader.join()
        if errors:
            raise errors[0]
