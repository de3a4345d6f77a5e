"""Replies without a label, and when one may be believed.

A line such as `{"error":"no config"}` may be a reply, or the log entry of a process that is about to die.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from testdriver.core.exactjson import loads
from testdriver.core.replies import ANSWER_KEYS, Reply
from testdriver.driver.protocol import Unreadable

# `testId` is in the reply of DDT's executors to an unknown test type.
_REPLY_KEYS = frozenset(("label", *ANSWER_KEYS, "message", "error_message", "error_detail", "error_type", "testId"))


def has_foreign_fields(reply: Reply | Unreadable, request: bytes) -> bool:
    """Whether it has a field that is neither the protocol's nor the test's, as a log entry would."""
    return isinstance(reply, dict) and bool(reply.keys() - _REPLY_KEYS - loads(request).keys())


@dataclass
class Labelling:
    """What the processes of one executor have shown about its use of labels."""

    has_labelled: bool = False
    has_answered_without: bool = False

    @property
    def omits_all(self) -> bool:
        return self.has_answered_without and not self.has_labelled

    def learn(self, labelled: int, unlabelled: Sequence[Reply | Unreadable], sent: int) -> None:
        """From one process: how many labelled replies it gave, its lines without a label, and how many tests it had."""
        has_result = any(isinstance(reply, dict) and "result" in reply for reply in unlabelled)
        if labelled:
            self.has_labelled = True
        elif len(unlabelled) == sent and (has_result or sent > 1):
            self.has_answered_without = True
