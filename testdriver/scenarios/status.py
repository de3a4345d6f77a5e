"""The ways in which a step can end."""

from enum import StrEnum

from testdriver.core.results import Outcome


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    TIMEOUT = "timeout"
    DISCONNECTED = "disconnected"
    UNDEFINED = "undefined"
    AMBIGUOUS = "ambiguous"
    UNAWAITED = "unawaited"
    PENDING = "pending"
    SKIPPED = "skipped"
    # In a dry run.
    MATCHED = "matched"


# A step with one of these ends its scenario, with that outcome.
ENDINGS = {
    Status.FAILED: Outcome.FAIL,
    Status.TIMEOUT: Outcome.TIMEOUT,
    Status.DISCONNECTED: Outcome.CRASH,
    Status.UNDEFINED: Outcome.ERROR,
    Status.AMBIGUOUS: Outcome.ERROR,
    Status.UNAWAITED: Outcome.ERROR,
    Status.PENDING: Outcome.SKIPPED,
}


class StepEnded(Exception):
    """A step did not pass. `detail` is what the client added, such as a stack trace."""

    def __init__(self, message: str, status: Status = Status.FAILED, detail: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        self.detail = detail
