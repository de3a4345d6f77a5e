"""Faults on the link to an executor. The driver hears of each lost test, so that nobody is blamed for it.

- The schedule starts with the first reply. So start-up takes no healthy time, each process gets some work
  done, and a test that is tried alone meets no fault.
- Only tests, and replies that name an unanswered test, are hit. Anything else could not be sent again.
- Tests are paced. Otherwise they would all be written at once, and a quick executor would outrun the schedule.
"""

import math
from collections import deque

from testdriver.core.exactjson import loads
from testdriver.faults.injector import LinkFaults
from testdriver.transport.link import KILLED, Ended, Event, Link, Lost, Output

TESTS_PER_SECOND = 20_000
_TURN_SECONDS = 0.005
_TESTS_PER_TURN = round(TESTS_PER_SECOND * _TURN_SECONDS)
_REASSURE_SECONDS = 0.04
# An unfinished line is passed on as it is after this long, or at this size: its newline may never come.
_UNFINISHED_SECONDS, _UNFINISHED_BYTES = 0.1, 1 << 20


def _label_of(line: bytes) -> str | None:
    try:
        label = loads(line)["label"]
    except (ValueError, LookupError, TypeError):
        return None
    return str(label) if type(label) in (str, int) else None


class FaultyLink:
    """`scope` tells this suite's labels from those of the run's other suites and executors."""

    def __init__(self, inner: Link, faults: LinkFaults, scope: str) -> None:
        self._inner = inner
        self._faults = faults
        self._scope = scope
        self._unsent: deque[bytes] = deque()
        self._ends_input = False
        self._next_turn = 0.0
        self._awaited: set[str] = set()
        self._unfinished, self._unfinished_at, self._is_mid_line = b"", 0.0, False
        # What the current burst has taken, until `_burst_end`.
        self._lost: dict[str, None] = {}
        self._held_tests: list[bytes] = []
        self._held_output: list[bytes] = []
        self._burst_end: float | None = None
        self._ended: Ended | None = None
        self._reassured_at = 0.0

    def send(self, lines: bytes) -> None:
        self._unsent.extend(line + b"\n" for line in lines.split(b"\n")[:-1])

    def end_input(self) -> None:
        self._ends_input = True

    def close(self) -> None:
        self._faults.close()
        self._inner.close()

    def receive(self, seconds: float) -> list[Event]:
        deadline = self._faults.clock() + seconds
        while True:
            events = self._turn(deadline)
            if events or self._faults.clock() >= deadline:
                return events

    def _turn(self, deadline: float) -> list[Event]:
        now = self._faults.clock()
        events = self._end_burst() if self._burst_end is not None and now >= self._burst_end else []
        if (self._unsent or self._burst_end is not None) and now >= self._reassured_at + _REASSURE_SECONDS:
            # The silence is our doing, and must not count against the time limit.
            self._reassured_at = now
            events.append(Lost(()))
        if now >= self._next_turn:
            self._send_some(now)
        wake = min(
            now if events else deadline,
            self._next_turn if self._unsent else math.inf,
            self._burst_end or math.inf,
            self._faults.cut_at if self._awaited else math.inf,
        )
        events += self._listen(max(0.0, wake - now))
        if self._faults.is_cut or (self._awaited and not self._ended and self._faults.cut_if_due()):
            return [*events, Ended(KILLED, injected=True)]
        if self._ended:
            # It has left, so there is nobody to make wait.
            was_robbed = bool(self._lost or self._held_tests)
            return [*events, *self._end_burst(), Ended(self._ended.status, self._ended.injected or was_robbed)]
        return events

    def _end_burst(self) -> list[Event]:
        """Losses are told only now, or the driver would send the same tests into the burst over and over."""
        events: list[Event] = [Output(b"".join(self._held_output))] if self._held_output else []
        events.append(Lost(tuple(self._lost)))
        if self._held_tests and not self._ended:
            self._inner.send(b"".join(self._held_tests))
        self._lost, self._held_tests, self._held_output, self._burst_end = {}, [], [], None
        return events

    def _passes(self, end: float | None, label: str | None, line: bytes, held: list[bytes]) -> bool:
        if end is not None:
            self._burst_end = max(end, self._burst_end or end)
        if self._faults.mode.holds and (end is not None or held):
            held.append(line)
            return False
        if end is not None and label is not None:
            self._lost[label] = None
        return end is None

    def _send_some(self, now: float) -> None:
        passing = []
        for _ in range(min(len(self._unsent), _TESTS_PER_TURN)):
            line = self._unsent.popleft()
            label, end = _label_of(line), None
            # A cut is pinned to a reply: which test was written last depends on timing alone.
            if label is not None and not self._faults.mode.cuts:
                end = self._faults.meet("out", self._scope + label, line.decode(errors="replace").strip())
            if self._passes(end, label, line, self._held_tests):
                passing.append(line)
            if label is not None and label not in self._lost:
                self._awaited.add(label)
            self._next_turn = now + _TURN_SECONDS
        if passing:
            self._inner.send(b"".join(passing))
        if self._ends_input and not self._unsent and not self._held_tests:
            self._ends_input = False
            self._inner.end_input()

    def _listen(self, seconds: float) -> list[Event]:
        events: list[Event] = []
        output = b""
        for event in self._inner.receive(seconds):
            if isinstance(event, Output):
                output += event.data
            elif isinstance(event, Ended):
                self._ended = event
            else:
                events.append(event)
        passing = b"".join(self._filter(output))
        return [*events, Output(passing)] if passing else events

    def _filter(self, output: bytes) -> list[bytes]:
        now = self._faults.clock()
        passing: list[bytes] = []
        if not self._unfinished or b"\n" in output:
            self._unfinished_at = now
        *lines, self._unfinished = (self._unfinished + output).split(b"\n")
        for line in lines:
            label, self._is_mid_line = None if self._is_mid_line else _label_of(line), False
            end = None
            if label is not None and label in self._awaited:
                if self._faults.cut_if_due(before_message=True):
                    return passing
                self._awaited.remove(label)
                end = self._faults.meet("in", self._scope + label, line.decode(errors="replace").strip())
                if not self._faults.started:
                    self._faults.start()
            elif label in self._lost:
                # A second reply, which must not stand in for the lost one.
                continue
            if self._passes(end, label, line + b"\n", self._held_output):
                passing.append(line + b"\n")
        is_overdue = now - self._unfinished_at > _UNFINISHED_SECONDS or len(self._unfinished) > _UNFINISHED_BYTES
        if self._unfinished and (is_overdue or self._is_mid_line or self._ended):
            if self._passes(None, None, self._unfinished, self._held_output):
                passing.append(self._unfinished)
            self._unfinished, self._is_mid_line = b"", True
        return passing
