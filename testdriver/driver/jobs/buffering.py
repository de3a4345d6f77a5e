"""What the driver has learnt about how one executor buffers its replies.

Silence is ambiguous: a test may be slow, or its reply may wait in a buffer until the executor exits.
After `patience` seconds of silence the driver ends the input, which a sound executor survives either
way. What follows tells the two apart. This only tunes the speed: no outcome rests on it.
"""

import math

from msgspec import Struct

_FIRST_PATIENCE = 0.25
_PATIENCE_ONCE_FLUSHING = 2.0
_PROMPT_SECONDS = 0.2


class Buffering(Struct):
    """One executor's way of answering. Only its own methods change it."""

    startup: float = 0.0
    patience: float = _FIRST_PATIENCE
    # Replies come while the input is open.
    flushes: bool = False
    # Replies come only once the input has ended.
    buffers: bool = False
    # It exits on #EXIT without finishing the tests that it has read.
    drops_work_on_exit: bool = False
    # It has left a test without a reply.
    skips: bool = False
    has_answered: bool = False

    def answered(self) -> None:
        self.has_answered = True

    def skipped_a_test(self) -> None:
        self.skips = True

    def dropped_work_on_exit(self) -> None:
        self.drops_work_on_exit = True

    def seconds_before_ending_input(self, limit: float) -> float:
        if self.drops_work_on_exit:
            return math.inf
        return 0.0 if self.buffers else min(self.patience, limit / 2)

    def answered_all_with_input_open(self) -> None:
        self.flushes, self.buffers = True, False
        self.patience = max(self.patience, _PATIENCE_ONCE_FLUSHING)

    def answered_after_end_of_input(self, seconds: float) -> None:
        if self.buffers or self.flushes:
            return
        if seconds < _PROMPT_SECONDS:
            self.buffers = True
        else:
            self.patience *= 4
