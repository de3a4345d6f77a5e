"""What every producer says about a test."""

from collections.abc import Callable
from enum import Enum, StrEnum
from typing import Any, Final

import msgspec


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"
    UNSUPPORTED = "unsupported"
    TIMEOUT = "timeout"
    CRASH = "crash"
    SKIPPED = "skipped"
    INCONCLUSIVE = "inconclusive"
    NOT_RUN = "not_run"


FAILURES: Final = frozenset({Outcome.FAIL, Outcome.ERROR, Outcome.TIMEOUT, Outcome.CRASH})
# These give exit status 1 unless they are known issues.
BAD: Final = FAILURES | {Outcome.NOT_RUN}
# These fail no run by themselves, although nothing was verified.
UNVERIFIED: Final = frozenset({Outcome.UNSUPPORTED, Outcome.SKIPPED, Outcome.INCONCLUSIVE})


class Missing(Enum):
    """No value at all, since JSON's null is a value like any other."""

    MISSING = "missing"


MISSING: Final = Missing.MISSING


class Case(msgspec.Struct):
    """A planned test. `compare` names a comparison other than exact equality."""

    label: str
    input: dict[str, Any] = {}
    expected: Any = MISSING
    compare: Any = None
    tags: tuple[str, ...] = ()
    note: str = ""


class Verdict(msgspec.Struct):
    """What happened to one test.

    `reason` is for people, and no code may take it apart. `message` has the executor's own words for an error or a
    rejection, without ours. `details` holds whatever JSON only its producer knows, such as steps.

    `protocol_error` marks an `error` that is not the executor's own answer: its reply was missing, doubled or
    unreadable. `refuses` says that the executor itself turned the input down; a record does not keep that.
    """

    outcome: Outcome
    actual: Any = MISSING
    reason: str = ""
    diagnostics: list[str] = []
    stderr: str = ""
    seconds: float | None = None
    flaky: bool = False
    details: dict[str, Any] = {}
    protocol_error: bool = False
    message: str = ""
    refuses: bool = False

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"outcome": self.outcome.value}
        if self.actual is not MISSING:
            fields["actual"] = self.actual
        if self.seconds is not None:
            fields["seconds"] = self.seconds
        for name in ("reason", "diagnostics", "stderr", "flaky", "details"):
            if value := getattr(self, name):
                fields[name] = value
        return fields


class Result(Verdict, kw_only=True):
    """A test with its verdict, as read from a record. `known` describes the known issue that excuses it.

    `request` is the test's line as it was sent, in which each number has its own digits.
    `reveal` puts back the values for the stand-ins in a text or an answer, as far as they are known.
    """

    executor: str
    type: str
    index: int
    label: str
    input: dict[str, Any]
    expected: Any = MISSING
    compare: Any = None
    tags: tuple[str, ...] = ()
    note: str = ""
    known: dict[str, Any] | None = None
    request: bytes = b""
    reveal: Callable[[Any], Any] | None = None

    def as_given(self) -> "Result | None":
        """The result as it was before it was masked, or None if that is the same. It must not be written anywhere."""
        if self.reveal is None:
            return None
        actual, reason = self.reveal(self.actual), self.reveal(self.reason)
        is_same = actual == self.actual and reason == self.reason
        return None if is_same else msgspec.structs.replace(self, actual=actual, reason=reason, reveal=None)

    @property
    def unexpected(self) -> bool:
        return self.outcome in BAD and self.known is None

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"executor": self.executor, "type": self.type, "label": self.label}
        fields["outcome"] = self.outcome.value
        if self.input:
            fields["input"] = self.input
        if self.expected is not MISSING:
            fields["expected"] = self.expected
        if self.compare is not None:
            fields["compare"] = self.compare
        if self.tags:
            fields["tags"] = list(self.tags)
        if self.note:
            fields["note"] = self.note
        fields.update(Verdict.as_json(self))
        if self.known is not None:
            fields["known"] = self.known
        return fields
