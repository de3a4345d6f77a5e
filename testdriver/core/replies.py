"""Turns an executor's reply into a verdict."""

from collections.abc import Callable
from typing import Any

from testdriver.core import compare
from testdriver.core.exactjson import dumps
from testdriver.core.results import MISSING, Case, Outcome, Verdict

Reply = dict[str, Any]
# (input, expected, actual) -> True, False, or the reason why it fails.
Verifier = Callable[[dict[str, Any], Any, Any], bool | str]


def looks_like_reply(message: Reply) -> bool:
    return "result" in message or "error" in message or "unsupported" in message


def _is_set(reply: Reply, key: str) -> bool:
    # Not truthiness: real executors send `"error": {}`.
    value = reply.get(key)
    return not (value is None or value is False or value == "")


def _describe(reply: Reply, *keys: str) -> str:
    values = [reply[key] for key in keys if _is_set(reply, key) and reply[key] not in (True, {}, [])]
    return ": ".join(dict.fromkeys(v if isinstance(v, str) else dumps(v).decode() for v in values))


def _judge_error(case: Case, reply: Reply) -> Verdict:
    message = _describe(reply, "error", "message", "error_message", "error_detail") or "an unnamed error"
    # Not knowing the test type is never the error that a test asks for.
    if compare.kind_of(case.compare) != "error" or "unknown test type" in message.lower():
        return Verdict(Outcome.ERROR, reason=message)
    if compare.error_matches(case.expected, message):
        return Verdict(Outcome.PASS, reason=f"the expected error: {message}")
    return Verdict(Outcome.FAIL, reason=f"another error than the expected one: {message}")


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


def judge(case: Case, reply: Reply, verifier: Verifier | None = None, verify: bool = True) -> Verdict:
    actual = reply.get("result", MISSING)
    if _is_set(reply, "unsupported"):
        return Verdict(Outcome.UNSUPPORTED, actual, _describe(reply, "unsupported", "error", "error_detail"))
    if _is_set(reply, "error"):
        return _judge_error(case if verify else Case(case.label), reply)
    if actual is MISSING:
        return Verdict(Outcome.ERROR, reason="the reply has no 'result', 'error' or 'unsupported'", protocol_error=True)
    if not verify:
        return Verdict(Outcome.INCONCLUSIVE, actual, "not verified")
    if compare.kind_of(case.compare) == "error":
        return Verdict(Outcome.FAIL, actual, "expected an error, and got a result")
    if verifier is not None:
        return _ask_verifier(verifier, case, actual)
    try:
        return Verdict(Outcome.PASS if compare.matches(case, actual) else Outcome.FAIL, actual)
    except TimeoutError:
        return Verdict(Outcome.ERROR, actual, "the regular expression in 'verify' took too long")
