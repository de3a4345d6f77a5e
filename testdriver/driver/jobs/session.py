"""The life of one executor process: what it was sent, what it answered, and how it ended."""

import time
from enum import Enum, auto
from typing import Self

from testdriver.core.text import shorten
from testdriver.driver.jobs.task import Task
from testdriver.driver.replies import protocol
from testdriver.driver.replies.batch import Batch
from testdriver.driver.replies.judging import FailureBudget, Judge
from testdriver.driver.replies.pending import PendingTests
from testdriver.driver.settings import ResultSink
from testdriver.transport.link import Ended, LinkInfo, Lost, Output, Starting, Stderr, joined
from testdriver.transport.process import describe_status

TICK_SECONDS = 0.05
_OWED_SECONDS = 60.0
_STDERR_BYTES = 4000
_NOTABLE_SECONDS = 0.1
# With more replies in one read the executor is batching them, and the wait belongs to none.
_TIMEABLE_REPLIES = 64
# Waking for each reply of a fast executor costs both sides more than the test does. So such replies are left to gather,
# as long as the executor has several times that much work in hand.
_FAST_REPLY_SECONDS = 0.0001
_GATHER_SECONDS = 0.001


class Ending(Enum):
    """How a session ended. docs/architecture.md says what follows each."""

    ANSWERED = auto()
    EXITED = auto()
    CRASHED = auto()
    TIMED_OUT = auto()
    ENDLESS_LINE = auto()
    INJECTED = auto()
    HALTED = auto()


class Session:
    """One process of an executor. Leaving the `with` block stops it.

    With `sink` None the results are thrown away. `learns` is off where the input is ended regardless of silence,
    since that says nothing about the executor's buffering.
    """

    def __init__(self, task: Task, sink: ResultSink | None, learns: bool = True) -> None:
        self._task = task
        self._clock = task.run.clock
        self._sink = sink
        budget = task.run.budget if sink else FailureBudget(None)
        self._judge = Judge(
            task.settings,
            task.compare,
            budget,
            task.state.executor.takes_errors_for_rejections,
            task.queue.index_of,
            reject_code=task.state.executor.reject_code,
        )
        self.pending = PendingTests(self._judge, self._on_diagnostic, task.state.labelling)
        self._lines = protocol.LineSplitter()
        self._stderr = b""
        self._new_stderr = b""
        self.ending: Ending | None = None
        self.status: int | None = None
        self.unanswered = Batch()
        self.settled = 0
        self._learns = learns
        self.input_ended_at: float | None = None
        self._replies_before_end = 0
        self._link, self.told_version = task.state.open_link(task.inputs)
        info = LinkInfo(task.name, task.type, next(task.link_numbers))
        for wrap in task.run.settings.wrappers:
            self._link = wrap(self._link, info)
        self.started = self._clock()
        # Start-up is not the first test's time.
        self.startup = task.state.buffering.startup
        self._last_reply = self.started + self.startup

    def __enter__(self) -> Self:
        self._task.run.sessions.add(self)
        return self

    def __exit__(self, *exception: object) -> None:
        self._task.run.sessions.discard(self)
        self._link.close()
        self.pending.stop_listening()

    @property
    def silence(self) -> float:
        return self._clock() - self._last_reply

    @property
    def answered_with_input_open(self) -> bool:
        return bool(self.pending.replies if self.input_ended_at is None else self._replies_before_end)

    @property
    def stderr(self) -> str:
        return self._stderr.decode(errors="replace").strip()

    @property
    def how_it_ended(self) -> str:
        if self.ending is Ending.ENDLESS_LINE:
            return f"printed a line longer than the limit of {protocol.MAX_LINE_BYTES >> 20} MiB"
        return "stopped answering" if self.status is None else describe_status(self.status)

    def send(self, batch: Batch) -> None:
        if batch:
            if not self.pending.waiting:
                self._last_reply = max(self._last_reply, self._clock())
            self.pending.add(batch)
            lines = b"\n".join([*batch.requests, b""])
            self._link.send(protocol.as_raw_utf8(lines) if self._task.run.settings.raw_utf8 else lines)

    def end_input(self) -> None:
        if self.input_ended_at is None:
            self.input_ended_at = self._clock()
            self._replies_before_end = self.pending.replies
            self._link.send(protocol.EXIT)
            self._link.end_input()

    def wait(self, limit: float, patience: float) -> None:
        """One turn: ends the input after `patience` seconds of silence, and the session after `limit`."""
        if not self.pending.replies:
            self._allow_for_competition()
        if patience == 0 or self.silence >= patience:
            self.end_input()
        self._receive()
        if self.ending is None and self._task.halted:
            self.ending = Ending.HALTED
        elif self.ending is None and self.pending.waiting and self.silence > limit:
            self.ending = Ending.TIMED_OUT

    def abandon(self) -> None:
        """Ends the session without blame: the process is busy only with tests that other jobs have taken over."""
        self.ending = self.ending or Ending.ANSWERED

    def finish(self) -> None:
        """Says goodbye if all went well, listens for second replies, and fills in `unanswered`."""
        if self.ending is None:
            self.end_input()
            said_at = self._clock()
            # What was taken for an unlabelled reply may be a log line, with the true reply still to come.
            needs_exit = not self.pending.can_do_without_exit()
            limit = self._task.timeout if needs_exit else min(self._task.timeout, _OWED_SECONDS)
            while self.ending is None and not self._task.halted:
                is_owed = self.pending.oldest is not None and self.silence < limit
                if not is_owed and self._clock() > said_at + self._task.state.executor.seconds_to_exit:
                    break
                self._receive()
            is_late = needs_exit and self.pending.oldest is not None
            self.ending = self.ending or (Ending.TIMED_OUT if is_late else Ending.ANSWERED)
        if tail := self._lines.unfinished()[:2000]:
            self.pending.diagnostics.append(shorten(tail.decode(errors="replace"), 200))
        if self.ending is not Ending.HALTED:
            self.unanswered = self.pending.close(-1 if self.ending is Ending.INJECTED else self.status)
        self._flush()

    def _allow_for_competition(self) -> None:
        """A start-up was timed alone. Beside other processes it may take as long as one for each of them."""
        alone, processes = self._task.state.buffering.startup, len(self._task.run.sessions)
        if processes > 1 and not self.told_version:
            # It grows only while they run, so that what is left of it when they end is at most one start-up.
            self.startup = max(self.startup, min(alone * processes, self._clock() - self.started + alone))
            self._last_reply = max(self._last_reply, self.started + self.startup)

    def _on_diagnostic(self, text: str) -> None:
        # What it prints once everything is answered concerns no test, and may never stop.
        if self.pending.waiting:
            self._task.run.listener.diagnostic(self._task.name, text)

    def _receive(self) -> None:
        events = joined(self._link.receive(TICK_SECONDS))
        for event in events:
            if isinstance(event, Output):
                self._read(self._lines.feed(event.data))
            elif isinstance(event, Stderr):
                self._stderr = (self._stderr + event.data[-_STDERR_BYTES:])[-_STDERR_BYTES:]
                self._new_stderr = (self._new_stderr + event.data[-_STDERR_BYTES:])[-_STDERR_BYTES:]
            elif isinstance(event, Lost):
                self._send_again(self.pending.withdraw(event.labels))
            elif isinstance(event, Starting):
                self._last_reply = max(self._last_reply, self._clock())
            elif isinstance(event, Ended):
                self.status = event.status
                self.ending = Ending.INJECTED if event.injected else Ending.CRASHED if event.status else Ending.EXITED
        if self._lines.overflowed:
            self.ending = Ending.ENDLESS_LINE
        elif not events or self.ending:
            self._read(self._lines.take_finished_object())
        self._flush()

    def _send_again(self, lost: Batch) -> None:
        self._last_reply = max(self._last_reply, self._clock())
        if self.input_ended_at is None:
            self.send(lost)
        elif lost:
            self.pending.add(lost)
            self.ending = Ending.INJECTED

    def _read(self, lines: list[bytes]) -> None:
        pending, buffering = self.pending, self._task.state.buffering
        before, oldest = pending.replies, pending.oldest
        if self.input_ended_at is not None and not pending.waiting:
            lines = [line for line in lines if line.startswith(b"{")]
        pending.read(lines)
        if pending.replies == before:
            return
        now = self._clock()
        if self.input_ended_at is None and not pending.waiting:
            buffering.answered_all_with_input_open()
        elif self.input_ended_at is not None and before == self._replies_before_end and self._learns:
            buffering.answered_after_end_of_input(now - self.input_ended_at)
        waited = now - self._last_reply
        is_timeable = pending.replies - before <= _TIMEABLE_REPLIES and not buffering.buffers
        if waited > _NOTABLE_SECONDS and is_timeable and oldest is not None and (before or len(pending.sent) == 1):
            self._task.took(oldest, waited)
        self._last_reply = now
        pace = waited / (pending.replies - before)
        if is_timeable and 0 < pace < _FAST_REPLY_SECONDS and pending.waiting * pace > 4 * _GATHER_SECONDS:
            time.sleep(_GATHER_SECONDS)

    def _flush(self) -> None:
        task = self._task
        if self.pending.last_answered:
            task.answered(self.pending.last_answered)
        if self._sink is None:
            return
        finished, failed = self._judge.flush(self._sink, self._new_stderr.decode(errors="replace").strip())
        if finished or failed:
            self.settled += finished
            self._new_stderr = b""
            task.showed_life()
            task.finished(finished, failed)
