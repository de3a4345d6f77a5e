"""Finds the test to blame for a crash, a timeout or a missing reply.

The oldest unanswered test is only a suspect, since replies may have been lost in a buffer. A test is
blamed only for what happens in a fresh process that is sent nothing else.
"""

import math

from testdriver.core.ranges import as_ranges
from testdriver.core.results import Outcome, Verdict
from testdriver.core.text import show_value
from testdriver.driver.jobs.review import review
from testdriver.driver.jobs.session import Ending, Session
from testdriver.driver.jobs.task import Task
from testdriver.driver.replies.batch import Batch, label_of

# A group that is wrongly suspected costs only another split, so the search need not wait long.
_SEARCH_SECONDS = 1.0
_SEARCH_PARTS = 4
# A skipped test looks like a slow one in an executor that drops its work on #EXIT. Only waiting tells.
_FIRST_SKIP_SECONDS, _EXPLAINED_SKIP_SECONDS, _LATER_SKIP_SECONDS = 15.0, 5.0, 0.2
_MOST_WITHOUT_REPLY = 8
_TIMEOUT_WEIGHT = 4
_CANARY_PLACES = (1, 0.5, 0.75, 0.25, 0.875, 0.625, 0.375, 0.125)
_MAX_INJECTED_IN_A_ROW = 300
_INCIDENTS_KEPT = 20


def _weight(session: Session) -> int:
    return _TIMEOUT_WEIGHT if session.ending is Ending.TIMED_OUT else 1


class Blame:
    """One job's search for guilty tests."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._buffering = task.state.buffering
        self._injected_in_a_row = 0

    @property
    def _search_limit(self) -> float:
        return min(self._task.timeout, _SEARCH_SECONDS + self._buffering.startup)

    def try_first_test(self) -> None:
        """An executor that hung on #VERSION will likely hang again, so its first test runs alone from the start."""
        task = self._task
        if self._hung_on_version() and not task.halted and (test := task.queue.take(1)):
            self._try_alone(test)

    def _hung_on_version(self) -> bool:
        probe = self._task.state.probe
        return not probe.version and probe.status is None and not self._buffering.has_answered

    def follow_up(self, session: Session) -> None:
        """Sees to it that each test which `session` left unanswered gets an outcome or another turn."""
        if not self._needs_search(session) or self._search(session.unanswered) or self._task.halted:
            return
        if session.ending in (Ending.CRASHED, Ending.ENDLESS_LINE) or (
            session.ending is Ending.TIMED_OUT and self._buffering.flushes
        ):
            self._report_incident(session)

    def _needs_search(self, session: Session) -> bool:
        """If not, the unanswered tests are back in the queue."""
        injected = session.ending is Ending.INJECTED
        self._injected_in_a_row = self._injected_in_a_row + 1 if injected and not session.settled else 0
        if self._injected_in_a_row >= _MAX_INJECTED_IN_A_ROW:
            self._give_up(f"injected faults ended {_MAX_INJECTED_IN_A_ROW} processes in a row before any reply")
        left_in_peace = session.ending in (Ending.ANSWERED, Ending.EXITED) and session.settled
        if injected or left_in_peace or self._task.halted:
            self._give_back(session.unanswered)
            return False
        return bool(session.unanswered)

    def _search(self, suspects: Batch) -> bool:
        """Whether a guilty test was found."""
        found = self._try_alone(suspects[:1])
        parts = suspects[1:].split(_SEARCH_PARTS)
        while parts and not found and not self._task.halted:
            part = parts.pop(0)
            if len(part) == 1:
                found = self._try_alone(part)
                continue
            session = self._run(part, self._search_limit, math.inf if self._buffering.drops_work_on_exit else 0)
            found = self._needs_search(session) and self._search(session.unanswered)
        for part in reversed(parts):
            self._give_back(part)
        return found

    def _run(self, batch: Batch, limit: float, patience: float, counts: bool = True) -> Session:
        with Session(self._task, self._task.sink if counts else None, learns=False) as session:
            session.send(batch)
            while session.ending is None and session.pending.waiting:
                session.wait(limit, patience)
            session.finish()
        if counts:
            review(self._task, session)
        return session

    def _run_alone(self, test: Batch, limit: float, counts: bool = True) -> Session:
        """First with the input ended at once, for executors that flush at exit.

        If that one leaves in silence, then with the input open, for those that drop their work on #EXIT.
        """
        buffering, patience = self._buffering, math.inf
        if not buffering.drops_work_on_exit:
            session = self._run(test, limit, 0, counts)
            if not session.unanswered or session.ending not in (Ending.EXITED, Ending.ANSWERED):
                return session
            is_explained = session.pending.diagnostics or session.pending.echoes
            first_time = _EXPLAINED_SKIP_SECONDS if is_explained else _FIRST_SKIP_SECONDS
            patience = min(_LATER_SKIP_SECONDS + buffering.startup if buffering.skips else first_time, 0.9 * limit)
        session = self._run(test, limit, patience, counts)
        if session.answered_with_input_open and not session.unanswered:
            buffering.dropped_work_on_exit()
        return session

    def _try_alone(self, test: Batch) -> bool:
        """Whether the test is guilty."""
        task = self._task
        session = self._run_alone(test, task.timeout)
        if not session.unanswered or task.halted:
            return False
        if session.ending is Ending.INJECTED:
            # Nothing was learnt, so the test goes round again.
            self._give_back(test)
            return True
        may_be_dead = not task.state.probe.showed_life and not self._buffering.has_answered
        if may_be_dead and not self._answers_other_tests(test, session):
            if not task.halted:
                reason = f"it {session.how_it_ended} and answers nothing, not even #VERSION"
                if session.ending is Ending.TIMED_OUT:
                    reason += ". If it is only slow to start, raise --timeout"
                task.state.refuse(reason)
                task.note("error", f"{task.name} cannot start: {task.state.cannot_start}", stderr=session.stderr)
            return True
        self._convict(test, session)
        # If nothing was ever answered, the process that first had this test was as silent.
        weight = _weight(session) * (2 if self._has_only_hung(session) else 1)
        if task.count_process_without_reply(weight) >= _MOST_WITHOUT_REPLY and not task.halted:
            self._check_progress(session, test)
        return True

    def _give_back(self, batch: Batch) -> None:
        self._task.queue.give_back(batch)

    def _convict(self, test: Batch, session: Session) -> None:
        task = self._task
        task.sink.verdicts([(test.indices[0], self._verdict(session))])
        task.run.budget.spend()
        task.finished(1, 1)

    def _has_only_hung(self, session: Session) -> bool:
        return session.ending is Ending.TIMED_OUT and not self._buffering.has_answered

    def _check_progress(self, session: Session, test: Batch) -> None:
        task = self._task
        if task.unfinished > _MOST_WITHOUT_REPLY and not self._answers_other_tests(test, session):
            self._give_up(f"it {session.how_it_ended} without a reply, test after test", session.stderr)
        task.showed_life()

    def _answers_other_tests(self, suspect: Batch, failed: Session) -> bool:
        """Tells a run of bad tests from a broken executor. The more it has hung, the less patience is left."""
        task = self._task
        canaries = [Batch.of([task.last_answered])] if task.last_answered else []
        tried, effort = set(suspect.indices), 0
        if self._has_only_hung(failed):
            effort = _TIMEOUT_WEIGHT * (2 if self._hung_on_version() else 1)
        for canary in canaries + [task.queue.peek(place) for place in _CANARY_PLACES]:
            if canary.indices[0] not in tried and not task.halted:
                tried.add(canary.indices[0])
                limit = task.timeout if effort < _MOST_WITHOUT_REPLY else self._search_limit
                session = self._run_alone(canary, limit, counts=False)
                if not session.unanswered or session.ending is Ending.INJECTED:
                    return True
                effort += _weight(session)
        return False

    def _give_up(self, why: str, stderr: str = "") -> None:
        task = self._task
        if task.give_up(f"gave up on the executor: {why}"):
            task.note(
                "failure",
                f"gave up on {task.name} for {task.type}: {why}. The rest is not run.",
                stderr=stderr,
            )

    def _verdict(self, session: Session) -> Verdict:
        diagnostics = session.pending.diagnostics
        verdict = Verdict(Outcome.ERROR, diagnostics=diagnostics, stderr=session.stderr)
        if session.ending is Ending.TIMED_OUT:
            verdict.outcome, verdict.seconds = Outcome.TIMEOUT, self._task.timeout
            verdict.reason = f"no reply within {self._task.timeout:g} s (--timeout sets the limit)"
        elif session.ending is Ending.ENDLESS_LINE:
            verdict.reason = f"the executor {session.how_it_ended}"
        elif session.pending.unlabelled > 1 and session.ending is not Ending.CRASHED:
            verdict.reason = "the executor answered twice, without a label"
        elif session.ending is Ending.CRASHED or session.input_ended_at is None:
            verdict.outcome, verdict.reason = (
                Outcome.CRASH,
                f"the executor {session.how_it_ended} without a reply",
            )
        elif session.pending.echoes:
            self._buffering.skipped_a_test()
            verdict.reason = "the executor echoed the request, and gave no reply"
        else:
            self._buffering.skipped_a_test()
            verdict.reason = "the executor gave no reply" + (f"; it printed: {diagnostics[-1]}" if diagnostics else "")
        verdict.protocol_error = verdict.outcome is Outcome.ERROR
        return verdict

    def _report_incident(self, session: Session) -> None:
        """The warning has the details, from which `repro` looks for the cause."""
        task = self._task
        if not task.run.settings.allows_flaky:
            cause = f"it {session.how_it_ended} during {task.type}, and no single test is to blame"
            remedy = "`testdriver repro` looks for the tests that it takes. To let chance failures pass: retries = 1"
            task.doubt_once("incident", cause, remedy)
        if task.count_incident() <= _INCIDENTS_KEPT:
            index, label = session.unanswered.indices[0], label_of(session.unanswered.expected[0])
            task.note(
                "warning",
                f"{task.name} {session.how_it_ended} at {task.type} {show_value(label)}, but not when the "
                "unanswered tests ran again. Earlier tests, or chance, may be the cause.",
                stderr=session.stderr,
                incident={"label": label, "index": index, "sent": as_ranges(session.pending.sent)},
            )
