"""The traceback that an executor may send beside an error or a rejection."""

from testdriver.core.results import Verdict
from testdriver.core.text import shorten

_LINES_AT_EACH_END = 8


def traceback_of(verdict: Verdict) -> str:
    """Its two ends, for a terminal: Python names the place of the exception last, and JavaScript first.

    The exception's message is left out if the verdict's reason has it already.
    """
    reply = verdict.details.get("reply")
    trace = reply.get("traceback") if isinstance(reply, dict) else None
    text = trace.rstrip() if isinstance(trace, str) else ""
    if (message := verdict.message.strip()) and message in verdict.reason:
        text = text.removesuffix(f"\n{message}").removeprefix(f"{message}\n")
    lines = text.split("\n")
    if len(lines) > 2 * _LINES_AT_EACH_END + 1:
        lines[_LINES_AT_EACH_END:-_LINES_AT_EACH_END] = ["…"]
    return "\n".join(shorten(line, 300) for line in lines)
