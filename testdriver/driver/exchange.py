"""Puts lines to one process of an executor and collects its replies, for callers that need no verdicts.

Asking for the version, `doctor` and `repro` share it. A run uses session.py, which is made for speed and blame.
"""

import math
import time
from collections.abc import Callable, Mapping
from typing import Self

from testdriver.core.shrink import Budget
from testdriver.driver.executors.base import Executor
from testdriver.driver.replies import protocol
from testdriver.driver.replies.collecting import Replies, requests_in
from testdriver.transport.link import Ended, Event, Link, Output, Starting, Stderr

_KEPT_BYTES = 1 << 16
_TICK_SECONDS = 0.05

# For finding the earlier tests that a failure needs.
SEARCH_BUDGET = Budget(seconds=120)


class Exchange:
    """One process, and what has passed since the latest `send`. Raises OSError if the process cannot start.

    `status` is None while the process runs. The fields can still be read after `close`.
    """

    def __init__(self, executor: Executor) -> None:
        self._began = time.monotonic()
        self._link: Link | None = executor.open_with_servers()
        self._lines = protocol.LineSplitter()
        self.sent = b""
        self.replies = Replies({})
        self.output = b""
        self.stderr = b""
        self.status: int | None = None
        self.input_ended = False
        # From the start of the process to its latest output, or to its end if it gave none.
        self.seconds = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def all_are_answered(self) -> bool:
        return self.replies.are_all_in

    def last_is_answered(self) -> bool:
        return self.replies.labels[-1] in self.replies.by_label

    def send(self, lines: bytes, requests: Mapping[str, bytes] | None = None) -> None:
        """Begins a round. `requests` are the tests among the lines by their labels, if the caller has them at hand."""
        assert self._link
        self.sent, self.output = lines, b""
        self.replies = Replies(requests_in(lines) if requests is None else requests)
        self._link.send(lines)

    def end_input(self) -> None:
        assert self._link
        self.input_ended = True
        self._link.end_input()

    def say_exit(self) -> None:
        """Sends #EXIT and ends the input, which also makes a buffering executor write its replies."""
        assert self._link
        self.sent += protocol.EXIT
        self._link.send(protocol.EXIT)
        self.end_input()

    def wait(self, until: Callable[["Exchange"], bool], timeout: float, exit_after: float = math.inf) -> None:
        """Reads until the condition holds, the process ends, or `timeout` seconds (0: no limit) bring no reply.

        After `exit_after` seconds without a reply the executor is told to exit.
        """
        assert self._link
        since = time.monotonic()
        while self.status is None and not self._lines.overflowed and not until(self):
            silence = time.monotonic() - since
            if silence > (timeout or math.inf):
                return
            if silence > exit_after and not self.input_ended:
                self.say_exit()
            replies_before = self.replies.count
            for event in self._link.receive(_TICK_SECONDS):
                self._take(event)
            # An executor that repeats itself buys no time.
            if replies_before < min(self.replies.count, len(self.replies.labels)):
                since = time.monotonic()
            since = max(since, self._began)

    def detach(self) -> Link:
        """Hands over the running process; the caller closes it."""
        assert self._link
        link, self._link = self._link, None
        return link

    def close(self) -> None:
        if self._link:
            self.detach().close()

    def _take(self, event: Event) -> None:
        if isinstance(event, Output):
            self.seconds = time.monotonic() - self._began
            self.output += event.data[: _KEPT_BYTES - len(self.output)]
            self.replies.read(self._lines.feed(event.data) + self._lines.take_finished_object())
        elif isinstance(event, Stderr):
            self.stderr = (self.stderr + event.data)[-_KEPT_BYTES:]
        elif isinstance(event, Starting):
            self._began = time.monotonic()
        elif isinstance(event, Ended):
            self.status = event.status
            self.seconds = self.seconds or time.monotonic() - self._began
