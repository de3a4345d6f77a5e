"""Turns an executor's reply into a verdict."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from testdriver.core import compare
from testdriver.core.exactjson import dumps
from testdriver.core.results import MISSING, Case, Outcome, Verdict

Reply = dict[str, Any]
# (input, expected, actual) -> True, False, or the reason why it fails.
Verifier = Callable[[dict[str, Any], Any, Any], bool | str]

# What a reply can say. Where it says several things, the first wins.
ANSWER_KEYS = ("unsupported", "error", "rejected", "result")
# Why a reply has no answer. Only a program that stands between the driver and the implementation can know.
NO_ANSWER_KEYS = ("crashed", "unusable")
NO_ANSWER = "the reply has no 'result', 'rejected', 'error' or 'unsupported'"


@dataclass(frozen=True)
class SuiteVerifier:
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
    kind = compare.kind_of(case.compare)
    if not verify:
        outcome, words = Outcome.INCONCLUSIVE, "rejected, and not verified"
    elif kind not in compare.MUST_FAIL:
        outcome, words = Outcome.FAIL, "valid input was rejected"
    elif (
        compare.error_matches(case.expected, message) if kind == "error" else compare.code_matches(case.expected, code)
    ):
        outcome, words = Outcome.PASS, "the expected rejection"
    else:
        outcome, words = Outcome.FAIL, "another rejection than the expected one"
    return Verdict(outcome, reason=f"{words}: {message or 'no reason given'}", details={"rejected": code})


def _judge_error(case: Case, reply: Reply, verify: bool, errors_are_rejections: bool) -> Verdict:
    message = _describe(reply, "error", "message", "error_message", "error_detail") or "an unnamed error"
    # Not knowing the test type is never the error that a test asks for.
    if "unknown test type" in message.lower():
        return Verdict(Outcome.ERROR, reason=message)
    if errors_are_rejections:
        return _judge_rejection(case, _describe(reply, "error"), message, verify)
    if not verify or compare.kind_of(case.compare) != "error":
        return Verdict(Outcome.ERROR, reason=message)
    if compare.error_matches(case.expected, message):
        return Verdict(Outcome.PASS, reason=f"the expected error: {message}")
    return Verdict(Outcome.FAIL, reason=f"another error than the expected one: {message}")


def _judge_no_answer(reply: Reply) -> Verdict:
    """Whatever a test expects, it does not pass by these."""
    if reply.get("crashed"):
        return Verdict(Outcome.CRASH, reason=_describe(reply, "crashed"))
    return Verdict(Outcome.ERROR, reason=_describe(reply, "unusable") or NO_ANSWER, protocol_error=True)


def _is_rejection(case: Case, reply: Reply) -> bool:
    # Some executors copy the test into the reply, and a test may have a field of that name.
    is_copy = "rejected" in case.input and case.input["rejected"] == reply.get("rejected")
    return _is_set(reply, "rejected") and not is_copy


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
    case: Case, reply: Reply, verifier: Verifier | None = None, verify: bool = True, errors_are_rejections: bool = False
) -> Verdict:
    actual = reply.get("result", MISSING)
    if _is_set(reply, "unsupported"):
        return Verdict(Outcome.UNSUPPORTED, actual, _describe(reply, "unsupported", "error", "error_detail"))
    # For readers that know only `error`, such as DDT's verifier, it may repeat a more exact key.
    if _is_set(reply, "error") and all(reply["error"] != reply.get(key) for key in ("rejected", *NO_ANSWER_KEYS)):
        return _judge_error(case, reply, verify, errors_are_rejections)
    if _is_rejection(case, reply):
        message = _describe(reply, "rejected", "error_detail")
        return _judge_rejection(case, _describe(reply, "rejected"), message, verify)
    if actual is MISSING or _is_set(reply, "error"):
        return _judge_no_answer(reply)
    if not verify:
        return Verdict(Outcome.INCONCLUSIVE, actual, "not verified")
    if (kind := compare.kind_of(case.compare)) in compare.MUST_FAIL:
        wanted = "an error" if kind == "error" else "a rejection"
        return Verdict(Outcome.FAIL, actual, f"expected {wanted}, and got a result")
    if kind == "one_of" and isinstance(verifier, SuiteVerifier) and case.expected:
        verdicts = [_ask_verifier(verifier, Case(case.label, case.input, choice), actual) for choice in case.expected]
        return next((verdict for verdict in verdicts if verdict.outcome is Outcome.PASS), verdicts[0])
    if verifier is not None:
        return _ask_verifier(verifier, case, actual)
    try:
        return Verdict(Outcome.PASS if compare.matches(case, actual) else Outcome.FAIL, actual)
    except ValueError as error:
        return Verdict(Outcome.ERROR, actual, str(error))
