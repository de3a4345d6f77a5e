"""The comparisons of a test that must be refused. The expected value is true, or a text that says which refusal."""

from collections.abc import Mapping
from typing import Any

from testdriver.core.comparisons.base import Comparison


class Rejected(Comparison):
    """The implementation must reject the input, and if the test gives a text, with exactly that code."""

    expects_refusal = True
    expects_answer = False
    words_before = "a rejection"
    words_after = " with the code "
    _problem = "the comparison 'rejected' takes true, or a code, in 'verify'"

    def check_expected(self, expected: Any) -> None:
        if expected is not True and not isinstance(expected, str):
            raise ValueError(self._problem)

    def same(self, expected: Any, actual: Any, test: Mapping[str, Any]) -> bool:
        return False

    def is_expected_rejection(self, expected: Any, code: str, message: str) -> bool:
        return not isinstance(expected, str) or expected == code


class Error(Rejected):
    """The executor must answer with an error or a rejection, whose message holds the test's text if it gives one."""

    words_before = "an error"
    words_after = " that says "
    _problem = "the comparison 'error' takes true, or a part of the message, in 'verify'"

    def is_expected_rejection(self, expected: Any, code: str, message: str) -> bool:
        return self.is_expected_error(expected, message)

    def is_expected_error(self, expected: Any, message: str) -> bool:
        return not isinstance(expected, str) or expected in message
