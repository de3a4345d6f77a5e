"""One job's work on a task's sequences: each gets a fresh process, or one that has reset itself.

Blame searches as it does among independent tests, with one change: to run some steps is to run their sequence in a
fresh process, from its first step up to the last of them. Say that steps 1 to 9 are sent, and the process dies after
its reply to 4. Then 1 to 5 run. If 5 gets no reply, it is guilty, and 6 to 9 are `not_run`. If it gets one, the reply
had been lost in a buffer, and the search goes on with longer and longer beginnings of the sequence.
"""

from testdriver.driver.jobs.blame import Blame
from testdriver.driver.jobs.review import review
from testdriver.driver.jobs.sequences.session import StepSession
from testdriver.driver.jobs.sequences.steps import Steps
from testdriver.driver.jobs.session import Session
from testdriver.driver.jobs.task import Task
from testdriver.driver.replies.batch import Batch


def _review(task: Task, session: StepSession) -> None:
    # The steps after a stop were sent too, and what they did to the process does not count.
    if not session.steps.was_stopped:
        review(task, session)


class _Replaying(Blame):
    """The search for a guilty step of one sequence."""

    def __init__(self, task: Task, steps: Steps) -> None:
        super().__init__(task)
        self._steps = steps

    @property
    def _search_limit(self) -> float:
        """A shorter limit would be reached by the same slow step in every replay."""
        return self._task.timeout

    def _run(self, batch: Batch, limit: float, patience: float, counts: bool = True) -> Session:
        if not counts:
            return super()._run(batch, limit, patience, counts)
        with StepSession(self._task, self._steps, learns=False) as session:
            session.play(self._steps.position_of(batch.indices[-1]) + 1, limit, patience)
            session.finish()
        _review(self._task, session)
        return session

    def _give_back(self, batch: Batch) -> None:
        """The job runs the sequence again for as long as one of its steps has no outcome."""

    def _convict(self, test: Batch, session: Session) -> None:
        self._steps.convict(test.indices[0], self._verdict(session))

    def _report_incident(self, session: Session) -> None:
        if not self._steps.was_stopped:
            super()._report_incident(session)


def _next_sequence(task: Task) -> Steps | None:
    batch = Batch() if task.halted else task.queue.take_sequences(1)
    return Steps(task, batch) if batch else None


def _run_process(task: Task, steps: Steps, takes_more: bool) -> StepSession:
    """Runs a sequence in a fresh process. With `takes_more`, others follow it there for as long as all goes well."""
    # To end the input over a slow step would cost a process that could have been reset.
    patience = task.timeout / 2 if takes_more else task.state.buffering.seconds_before_ending_input(task.timeout)
    with StepSession(task, steps) as session:
        while True:
            session.play(session.steps.end, task.timeout, patience)
            if not (takes_more and session.can_be_reset and (following := _next_sequence(task))):
                break
            session.reset_for(following)
        session.finish()
    _review(task, session)
    return session


def run_sequences(task: Task) -> None:
    """Returns when the task's queue has none left."""
    resets = task.state.probe.version.get("resets") is True and task.run.settings.per_process is None
    while first := _next_sequence(task):
        session = _run_process(task, first, takes_more=resets)
        steps = session.steps
        blame = _Replaying(task, steps)
        blame.follow_up(session)
        while not (steps.is_done or task.halted):
            blame.follow_up(_run_process(task, steps, takes_more=False))
