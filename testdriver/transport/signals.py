"""Turns Ctrl-C, SIGTERM and SIGHUP or Ctrl-Break into a request to stop, so that a run can keep what finished."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from testdriver.transport.system import system


class Stop:
    """A request to stop, shared by the threads of a run. The first wins, and becomes the record's end mark."""

    def __init__(self) -> None:
        self.requested = False
        self.status = "complete"
        self.reason = ""
        self.signal: int | None = None

    def request(self, status: str, reason: str, signal_number: int | None = None) -> None:
        if not self.requested:
            self.status, self.reason, self.signal = status, reason, signal_number
            self.requested = True

    def accept_as_complete(self) -> None:
        """For a run whose usual end is a signal."""
        self.status, self.reason, self.signal = "complete", "", None

    def interrupt(self, number: int) -> None:
        self.request("interrupted", f"interrupted by {signal.Signals(number).name}", number)


@contextmanager
def stop_on_signals(stop: Stop) -> Iterator[None]:
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] if on_main_thread else []
    if on_main_thread and signal.getsignal(system.HANGUP_SIGNAL) is not signal.SIG_IGN:  # nohup
        numbers.append(system.HANGUP_SIGNAL)
    previous = {number: signal.signal(number, lambda got, _: stop.interrupt(got)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
