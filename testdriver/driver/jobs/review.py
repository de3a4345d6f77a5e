"""Looks back on a process that has ended, for what its verdicts do not show."""

from testdriver.driver.exchange import Exchange
from testdriver.driver.jobs.session import Ending, Session
from testdriver.driver.jobs.task import Task

_ECHO_WARNING = (
    "echoes its requests on stdout, and the echoes were ignored. "
    "The usual causes are a debug print, and a terminal as in `docker run -t` or `ssh -t`"
)
_LONGEST_IDLE_RUN_SECONDS = 30.0


def review(task: Task, session: Session) -> None:
    pending = session.pending
    if pending.echoes:
        task.warn_once("echo", _ECHO_WARNING)
    if pending.passed_by_position and len(pending.sent) > 1:
        cause = "tests passed by replies without a label, among which a missing, doubled or swapped one does not show"
        task.doubt_once("unlabelled", cause, "Copy each test's `label` into its reply, or pass --per-process 1.")
    elif pending.matched_by_position:
        task.warn_once("unlabelled", "left out the label of some replies; they were matched by position")
    if session.ending is Ending.CRASHED and not session.unanswered and not pending.has_withdrawn:
        _review_exit(task, session)


def _status_without_tests(task: Task) -> int | None:
    """How the executor exits if all that it is sent is #EXIT."""
    try:
        with Exchange(task.state.executor) as exchange:
            exchange.say_exit()
            exchange.wait(lambda _: task.halted, _LONGEST_IDLE_RUN_SECONDS)
    except OSError:
        return None
    return exchange.status


def _review_exit(task: Task, session: Session) -> None:
    """Sanitizers and race detectors report in this way. But so does an executor that merely chokes on #EXIT."""
    state, ended = task.state, f"{session.how_it_ended} after it had answered every test"
    if state.idle_status is None and ("doubt", "exit status") not in state.said:
        state.idle_status = _status_without_tests(task)
    if session.status == state.idle_status:
        task.warn_once("exit status", ended)
    elif not task.halted:
        last_words = "".join(f"\n{line}" for line in session.stderr.splitlines()[-10:])
        remedy = "If that status says nothing about the tests, end the command with `|| true`."
        task.doubt_once("exit status", f"it {ended}, and does not without tests{last_words}", remedy)
