"""One job: streams a task's tests through one process after another until none are left."""

from testdriver.core.block import typical_bytes
from testdriver.driver.jobs.blame import Blame
from testdriver.driver.jobs.review import review
from testdriver.driver.jobs.session import Ending, Session
from testdriver.driver.jobs.task import Task
from testdriver.driver.replies.batch import Batch

_LARGEST = 8192
_MOST_BYTES = 8 << 20
# An executor that buffers costs a start for each window, so it gets larger ones.
_BUFFERED_FACTOR = 8
_QUICK_SECONDS, _SLOW_SECONDS = 0.02, 0.1


class Window:
    """A lone job sends ahead freely. Jobs that share a suite hold only moments of work, so they end together."""

    def __init__(self, shared: bool, test_bytes: int) -> None:
        self._shared = shared
        self._largest = max(2, min(_LARGEST, _MOST_BYTES // test_bytes))
        self.size = 1 if shared else self._largest

    def refilled_after(self, seconds: float) -> None:
        if seconds < _QUICK_SECONDS or not self._shared:
            self.size = max(self.size, min(2 * self.size, self._largest))
        elif seconds > _SLOW_SECONDS:
            self.size = max(1, self.size // 2)

    def buffered_batch_took(self, seconds: float, limit: float) -> None:
        """Each batch costs a start, and has to fit into the time limit as a whole."""
        if seconds < min(0.5, limit / 8):
            self.size = min(4 * self.size, _BUFFERED_FACTOR * self._largest)
        elif seconds > limit / 2:
            self.size = max(1, self.size // 2)

    def process_left_after(self, answered: int) -> None:
        self.size = max(1, min(self.size, 2 * answered))


_SHARE_AFTER_SECONDS = 0.5
# Unlabelled replies wait in memory until their process is over.
_MAX_UNLABELLED = 20_000


class Job:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._buffering = task.state.buffering
        self._window = Window(shared=task.run.settings.jobs > 1, test_bytes=typical_bytes(task.queue.blocks))
        self._blame = Blame(task)
        self._refilled_at = 0.0
        self._has_shared = False

    def work(self) -> None:
        task = self._task
        if task.queue.sequences:
            from testdriver.driver.jobs.sequences.job import run_sequences

            run_sequences(task)
        self._blame.try_first_test()
        while not task.halted and (batch := task.queue.take(self._room(0, 0))):
            session = self._stream(batch)
            if session.told_version and not session.settled and session.ending is Ending.EXITED:
                # It may be one of those that leave after #VERSION. A crash is never passed over in silence.
                task.queue.give_back(session.unanswered)
                continue
            self._learn_from(session)
            review(task, session)
            self._blame.follow_up(session)

    def _room(self, held: int, sent: int) -> int:
        per_process = self._task.run.settings.per_process
        room = self._window.size - held
        return room if per_process is None else min(room, per_process - sent)

    def _stream(self, first: Batch) -> Session:
        task = self._task
        self._has_shared = False
        with Session(task, task.sink) as session:
            session.send(first)
            self._refilled_at = self._task.run.clock()
            while session.ending is None and session.pending.waiting:
                session.wait(task.timeout, self._buffering.seconds_before_ending_input(task.timeout))
                if session.ending is None:
                    self._refill(session)
                    self._share(session)
            if self._has_shared:
                session.abandon()
            session.finish()
        return session

    def _refill(self, session: Session) -> None:
        pending = session.pending
        is_open = session.input_ended_at is None and not self._has_shared and pending.unlabelled < _MAX_UNLABELLED
        queue = self._task.queue
        has_more = queue.size or (queue.growing and not pending.waiting)
        if is_open and pending.in_line <= self._window.size // 2 and has_more:
            now = self._task.run.clock()
            self._window.refilled_after(now - self._refilled_at)
            self._refilled_at = now
            session.send(queue.take(self._room(pending.in_line, len(pending.sent))))

    def _share(self, session: Session) -> None:
        """Hands tests that wait behind slow ones to idle jobs."""
        task = self._task
        held_for = self._task.run.clock() - self._refilled_at
        is_stuck = held_for > _SHARE_AFTER_SECONDS + session.startup and session.pending.in_line > 1
        if is_stuck and task.run.idle_jobs and not task.queue.size and not self._buffering.buffers:
            waiting = session.pending.withdraw_all_but_oldest()
            task.queue.give_back(waiting)
            self._has_shared = self._has_shared or bool(waiting)

    def _learn_from(self, session: Session) -> None:
        task = self._task
        if session.ending is Ending.EXITED and session.unanswered and session.input_ended_at is None:
            self._window.process_left_after(session.settled)
        elif self._buffering.buffers or (session.ending is Ending.TIMED_OUT and not session.settled):
            working = self._task.run.clock() - session.started - session.startup
            self._window.buffered_batch_took(working, task.timeout)
