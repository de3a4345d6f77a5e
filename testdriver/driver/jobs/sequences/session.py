"""A process that gets a sequence from its first step on.

All steps are sent at once, up to one that uses a saved value. An ordinary session ends the input after a silence and
goes on in a new process, which would lack the earlier steps. So here the input stays open until the last step is sent.
"""

import math

from testdriver.driver.jobs.sequences.steps import Judged, Steps
from testdriver.driver.jobs.sequences.values import Values
from testdriver.driver.jobs.session import Ending, Session
from testdriver.driver.jobs.task import Task
from testdriver.driver.replies import protocol
from testdriver.driver.replies.batch import Batch

# How long an executor gets to write the replies that it has held back, once its input has ended.
_FLUSH_SECONDS = 1.0


class StepSession(Session):
    """`unanswered` are the steps that it was to run and that have no outcome yet, from this process or another."""

    def __init__(self, task: Task, steps: Steps, learns: bool = True) -> None:
        super().__init__(task, None, learns)
        self._has_lost_a_step = False
        self._begin(steps)

    def _begin(self, steps: Steps) -> None:
        self.steps = steps
        self._values = Values(steps)
        self._end = steps.end
        self.settled = 0

    @property
    def can_be_reset(self) -> bool:
        is_open = self.ending is None and self.input_ended_at is None
        return is_open and self.steps.is_done and not self.steps.was_stopped

    def reset_for(self, steps: Steps) -> None:
        self._link.send(protocol.RESET)
        self._begin(steps)

    def play(self, end: int, limit: float, patience: float) -> None:
        """Runs the steps before the position `end`. `limit` and `patience` are as in `wait`."""
        steps, values, self._end = self.steps, self._values, end
        while self.ending is None:
            if self.input_ended_at is None:
                self.send(values.take_ready(end))
            if steps.was_stopped and steps.is_done:
                self.abandon()
            elif values.sent < min(end, steps.end):
                self._wait_for_value(limit)
            elif self.pending.waiting:
                self.wait(limit, patience)
            else:
                return

    def _wait_for_value(self, limit: float) -> None:
        """An executor that has never replied with its input open may be slow, or may never do so. Ending it tells."""
        if self._task.state.buffering.flushes or self.answered_with_input_open:
            self.wait(limit, math.inf)
        else:
            self.wait(limit + _FLUSH_SECONDS, limit)
        if self.input_ended_at is not None and self.pending.replies:
            self._give_up("it replies only once its input has ended", "Flush after each reply")
        elif self.pending.unlabelled and not self.pending.waiting:
            self._give_up("its replies have no label", "Copy each test's `label` into its reply")

    def _give_up(self, fault: str, remedy: str) -> None:
        task, why = self._task, f"{fault}, so a value that one step saves cannot reach the next"
        self.ending = Ending.HALTED
        if task.give_up(f"gave up on the executor: {why}"):
            task.note("failure", f"gave up on {task.name} for {task.type}: {why}. {remedy}.")

    def finish(self) -> None:
        super().finish()
        self.unanswered = Batch() if self.ending is Ending.HALTED else self.steps.without_outcome(self._end)

    def _send_again(self, lost: Batch) -> None:
        """A step that an injected fault has lost cannot be made up for, since later ones may have run without it."""
        super()._send_again(Batch())
        if lost:
            self._has_lost_a_step, self.ending = True, Ending.INJECTED

    def _flush(self) -> None:
        if self.pending.last_answered:
            self._task.state.buffering.answered()
        # A step that a later one has overtaken may yet prove to be lost. The replies after it are then worthless.
        has_gap = self.pending.waiting > self.pending.in_line
        if self._has_lost_a_step or (has_gap and self.ending in (None, Ending.INJECTED)):
            return
        judged = Judged()
        if any(self._judge.flush(judged, self._new_stderr.decode(errors="replace").strip())):
            self._new_stderr = b""
            self._task.showed_life()
            self._values.learn(judged)
            self.settled += self.steps.record(judged)
