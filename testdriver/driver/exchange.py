"""Puts lines to one process of an executor and collects its replies, for callers that need no verdicts.

Asking for the version, `doctor` and `repro` share it. A run uses session.py, which is made for speed and blame.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import Self

from testdriver.core.replies import Reply
from testdriver.core.shrink import Budget
from testdriver.driver import protocol
from testdriver.driver.executor import Executor
from testdriver.transport.link import Ended, Event, Link, Output, Starting, Stderr

_KEPT_BYTES = 1 << 16
_KEPT_STRAYS = 10
_TICK_SECONDS = 0.05

# For finding the earlier tests that a failure needs.
SEARCH_BUDGET = Budget(seconds=120)


class Exchange:
    """One process, and what has passed since the latest `send`. Raises OSError if the process cannot start.

    `replies` are by label. `strays` are repeated replies, and those without an awaited label. `status` is None
    while the process runs. The fields can still be read after `close`.
    """

    def __init__(self, executor: Executor) -> None:
        self._began = time.monotonic()
        self._link: Link | None = executor.open()
        self._lines = protocol.LineSplitter()
        self._awaited: set[str] = set()
        self._requests: dict[str | None, Reply] | None = None
        self.sent = b""
        self.labels: Sequence[str] = ()
        self.replies: dict[str, Reply] = {}
        self.strays: list[Reply | protocol.Unreadable] = []
        self.last_unlabelled: Reply | None = None
        self.reply_count = 0
        self.echoes = 0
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

    @property
    def unanswered(self) -> list[str]:
        return [label for label in self.labels if label not in self.replies]

    def all_are_answered(self) -> bool:
        return not self._awaited

    def last_is_answered(self) -> bool:
        return self.labels[-1] in self.replies

    def send(self, lines: bytes, labels: Sequence[str] = ()) -> None:
        """Begins a round, which awaits a reply for each of `labels`. A process can take one round after another."""
        assert self._link
        self.sent, self.labels, self._awaited = lines, labels, set(labels)
        self.replies, self.strays, self.reply_count, self.output = {}, [], 0, b""
        self.last_unlabelled, self._requests = None, None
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
            replies_before = self.reply_count
            for event in self._link.receive(_TICK_SECONDS):
                self._take(event)
            # An executor that repeats itself buys no time.
            if replies_before < min(self.reply_count, len(self.labels)):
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
            for line in self._lines.feed(event.data) + self._lines.take_finished_object():
                for message in protocol.parse_line(line):
                    self._file(message)
        elif isinstance(event, Stderr):
            self.stderr = (self.stderr + event.data)[-_KEPT_BYTES:]
        elif isinstance(event, Starting):
            self._began = time.monotonic()
        elif isinstance(event, Ended):
            self.status = event.status
            self.seconds = self.seconds or time.monotonic() - self._began

    def _is_echo(self, message: Reply) -> bool:
        if "test_type" not in message:
            return False
        if self._requests is None:
            lines = (line for line in self.sent.split(b"\n") if line.startswith(b"{"))
            tests = (test for line in lines for test in protocol.parse_line(line) if isinstance(test, dict))
            self._requests = {protocol.label_in(test): test for test in tests}
        return self._requests.get(protocol.label_in(message)) == message

    def _file(self, message: protocol.Message) -> None:
        if isinstance(message, protocol.Diagnostic):
            return
        if isinstance(message, dict) and self._is_echo(message):
            self.echoes += 1
            return
        self.reply_count += 1
        if isinstance(message, dict) and "label" not in message:
            self.last_unlabelled = message
        if isinstance(message, dict) and (label := protocol.label_in(message)) is not None and label in self._awaited:
            self._awaited.remove(label)
            self.replies[label] = message
        elif len(self.strays) < _KEPT_STRAYS:
            self.strays.append(message)
