"""Turns an executor's reply into a verdict."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from testdriver.core.comparisons import comparison_of
from testdriver.core.exactjson import dumps
from testdriver.core.rejection_codes import code_in
from testdriver.core.results import MISSING, Case, Outcome, Verdict

Reply = dict[str, Any]
# (input, expected, actual) -> True, False, or the reason why it fails.
Verifier = Callable[[dict[str, Any], Any, Any], bool | str]

# What a reply can say. Where it says several things, the first wins.
ANSWER_KEYS = ("unsupported", "error", "rejected", "result")
# Why a reply has no answer. Only a program that stands between the driver and the implementation can know.
NO_ANSWER_KEYS = ("crashed", "unusable")
_ABOUT_REJECTION = {
    True: "the expected rejection",
    False: "another rejection than the expected one",
    None: "valid input was rejected",
}
NO_ANSWER = "the reply has no 'result', 'rejected', 'error' or 'unsupported'"


class SuiteVerifier(Struct, frozen=True):
    """A suite's own verifier. Where a test has several choices, it is asked about each, and not about their list."""

    function: Verifier

    def __call__(self, test: dict[str, Any], expected: Any, actual: Any) -> bool | str:
        return self.function(test, expected, actual)


def looks_like_reply(message: Reply) -> bool:
    return any(key in message for key in ANSWER_KEYS)


def _is_set(reply: Reply, key: str) -> bool:
    value = reply.get(key)
    # JavaScript writes an exception as `{}`. That never excuses a result.
    return bool(value) or (value == {} and (key == "error" or "result" not in reply))


def _describe(reply: Reply, *keys: str) -> str:
    values = [reply[key] for key in keys if reply.get(key) and reply[key] is not True]
    return ": ".join(dict.fromkeys(v if isinstance(v, str) else dumps(v).decode() for v in values))


def rejection_in(verdict: Verdict) -> str | None:
    """What the executor gave as `rejected`, if the verdict is about a rejection."""
    code: str | None = verdict.details.get("rejected")
    return code


def _judge_rejection(case: Case, code: str, message: str, verify: bool) -> Verdict:
    if not verify:
        outcome, words = Outcome.INCONCLUSIVE, "rejected, and not verified"
    else:
        is_expected = comparison_of(case.compare).is_expected_rejection(case.expected, code, message)
        outcome = Outcome.PASS if is_expected else Outcome.FAIL
        words = _ABOUT_REJECTION[is_expected]
    reason = f"{words}: {message or 'no reason given'}"
    return Verdict(outcome, reason=reason, message=message, details={"rejected": code}, refuses=True)


def _judge_error(case: Case, reply: Reply, verify: bool, errors_are_rejections: bool, reject_code: str) -> Verdict:
    message = _describe(reply, "error", "message", "error_message", "error_detail") or "an unnamed error"
    # Not knowing the test type is never the error that a test asks for.
    if "unknown test type" in message.lower():
        return Verdict(Outcome.ERROR, reason=message, message=message)
    if errors_are_rejections:
        return _judge_rejection(case, code_in(reply, reject_code) or _describe(reply, "error"), message, verify)
    is_expected = comparison_of(case.compare).is_expected_error(case.expected, message) if verify else None
    if is_expected is None:
        return Verdict(Outcome.ERROR, reason=message, message=message, refuses=True)
    words = "the expected error" if is_expected else "another error than the expected one"
    outcome = Outcome.PASS if is_expected else Outcome.FAIL
    return Verdict(outcome, reason=f"{words}: {message}", message=message, refuses=True)


def _judge_no_answer(reply: Reply) -> Verdict:
    """The verdict for a crash, or for a reply without an answer. Neither passes any test."""
    if reply.get("crashed"):
        message = _describe(reply, "crashed")
        return Verdict(Outcome.CRASH, reason=message, message=message)
    # An empty reply is the executor's own doing. An unusable one may be ours, for an input that cannot be sent.
    problem = _describe(reply, "unusable")
    return Verdict(Outcome.ERROR, reason=problem or NO_ANSWER, protocol_error=True, refuses=not problem)


def _says(key: str, case: Case, reply: Reply) -> bool:
    # Some executors copy the test into the reply, and a test may have a field of that name.
    is_copy = key in case.input and case.input[key] == reply.get(key)
    return _is_set(reply, key) and not is_copy


def _ask_verifier(verifier: Verifier, case: Case, actual: Any) -> Verdict:
    try:
        answer = verifier(case.input, None if case.expected is MISSING else case.expected, actual)
    except (Exception, SystemExit) as error:
        return Verdict(Outcome.ERROR, actual, f"the custom verifier raised {error!r}")
    if isinstance(answer, str):
        return Verdict(Outcome.FAIL, actual, answer)
    if isinstance(answer, bool):
        return Verdict(Outcome.PASS if answer else Outcome.FAIL, actual)
    return Verdict(Outcome.ERROR, actual, f"the custom verifier returned {answer!r}, not a boolean or text")


def judge(
    case: Case,
    reply: Reply,
    verifier: Verifier | None = None,
    verify: bool = True,
    errors_are_rejections: bool = False,
    reject_code: str = "",
) -> Verdict:
    """The last two arguments are the executor's keys of those names."""
    actual = reply.get("result", MISSING)
    if _is_set(reply, "unsupported"):
        return Verdict(Outcome.UNSUPPORTED, actual, _describe(reply, "unsupported", "error", "error_detail"))
    # For readers that know only `error`, such as DDT's verifier, it may repeat a more exact key.
    if _is_set(reply, "error") and all(reply["error"] != reply.get(key) for key in ("rejected", *NO_ANSWER_KEYS)):
        return _judge_error(case, reply, verify, errors_are_rejections, reject_code)
    if _says("crashed", case, reply) or _says("unusable", case, reply):
        return _judge_no_answer(reply)
    if _says("rejected", case, reply):
        message = _describe(reply, "rejected", "error_detail")
        return _judge_rejection(case, code_in(reply, reject_code) or _describe(reply, "rejected"), message, verify)
    if actual is MISSING or _is_set(reply, "error"):
        return _judge_no_answer(reply)
    if not verify:
        return Verdict(Outcome.INCONCLUSIVE, actual, "not verified")
    return judge_result(case, actual, verifier)


def judge_result(case: Case, actual: Any, verifier: Verifier | None = None) -> Verdict:
    comparison = comparison_of(case.compare)
    if comparison.expects_refusal:
        return Verdict(Outcome.FAIL, actual, f"expected {comparison.words_before}, and got a result")
    if isinstance(verifier, SuiteVerifier) and (choices := comparison.choices(case.expected)):
        verdicts = [_ask_verifier(verifier, Case(case.label, case.input, choice), actual) for choice in choices]
        return next((verdict for verdict in verdicts if verdict.outcome is Outcome.PASS), verdicts[0])
    if verifier is not None:
        return _ask_verifier(verifier, case, actual)
    try:
        return Verdict(Outcome.PASS if comparison.matches(case.expected, actual, case.input) else Outcome.FAIL, actual)
    except ValueError as error:
        return Verdict(Outcome.ERROR, actual, str(error))
