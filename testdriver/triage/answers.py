"""The part of a verdict that stays the same when the same thing goes wrong again."""

import re
from typing import Any

import xxhash

from testdriver.core.comparisons import comparison_to_show
from testdriver.core.exactjson import equal
from testdriver.core.results import MISSING, Outcome, Result, Verdict
from testdriver.core.text import visible
from testdriver.record.reader import Section

_VOLATILE = re.compile(
    r"""\b0x[0-9a-fA-F]{9,}\b
    | \b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b
    | \b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.,]\d+(?:Z|[+-]\d\d:\d\d)?
    | (?:(?<=localhost:)|(?<=127\.0\.0\.1:)|(?<=\[::1\]:)|(?<=\bpid\ )|(?<=\bpid=))\d+
    | (?<![\w.])/(?:tmp|var/folders)/[^\s'"]+
    """,
    re.VERBOSE,
)
_DURATION = re.compile(r"(?<![\d.<])\d+(?:\.\d+)?(?= ?(?:[mµn]?s|seconds)\b)")
# A duration in quotes, or in JUnit's <brackets>, is a value that was compared, and not a measurement.
_QUOTED_OR_DURATION = re.compile(rf"""((?<!\w)'[^']*'|"[^"]*")|{_DURATION.pattern}""")
_DIGEST = re.compile(r"… #[0-9a-f]{8}")
_STACK_FRAME = re.compile(r'\s+at .*(?::\d+|\))\s*$|\s*File ".*", line \d+')
# A monitor's evidence numbers the messages, and any other traffic shifts those numbers.
_POSITION = re.compile(r"(?<=\bmessage )\d+(?= \((?:context|no match|forbidden|too early|too late)\): )")
_MESSAGE_CHARACTERS = 300


def first_line(reason: str) -> str:
    """With `…` for addresses, random ids, clock times, durations, ports and temporary files."""
    line = reason.strip().partition("\n")[0].rstrip()
    return _DURATION.sub("…", _VOLATILE.sub("…", line[: 4 * _MESSAGE_CHARACTERS]))[:_MESSAGE_CHARACTERS].rstrip()


def whole_message(reason: str) -> str:
    """The reason on one line, without stack frames and without what changes from run to run by itself.

    Later lines stay, since many frameworks give the wrong value there.
    """
    lines = (line.strip() for line in reason.split("\n") if not _STACK_FRAME.match(line))
    message = _POSITION.sub("…", _VOLATILE.sub("…", " ".join(filter(None, lines))))
    return visible(_QUOTED_OR_DURATION.sub(lambda found: found[1] or "…", message))


def stable_message(reason: str) -> str:
    """The `whole_message`, of which a long one is cut and ends in a digest of the whole."""
    message = whole_message(reason)
    if len(message) <= _MESSAGE_CHARACTERS:
        return message
    return f"{message[: _MESSAGE_CHARACTERS - 12]}… #{xxhash.xxh32_hexdigest(message.encode())}"


def pinned_message(text: str) -> str:
    """A message of a known issue as `stable_message` gives it. One that was cut already must not be changed again."""
    return text if _DIGEST.fullmatch(text[-11:]) else stable_message(text)


def answer_of(verdict: Verdict) -> tuple[Any, str]:
    """The value, or else the message. How a process dies, or why it declines, is not an answer."""
    if verdict.outcome in (Outcome.PASS, Outcome.FAIL, Outcome.INCONCLUSIVE) and verdict.actual is not MISSING:
        return verdict.actual, ""
    return MISSING, stable_message(verdict.reason) if verdict.outcome in (Outcome.FAIL, Outcome.ERROR) else ""


def recorded_value(section: Section, index: int) -> Any:
    """The value that a test returned, if the journal holds just that. It spares unpacking most failures."""
    return MISSING if index in section.verdicts else section.actuals.get(index, MISSING)


def same_answer(one: Verdict, other: Result) -> bool:
    (value, message), (other_value, other_message) = answer_of(one), answer_of(other)
    if value is MISSING or other_value is MISSING:
        return message == other_message and value is other_value
    return equal(value, other_value) or comparison_to_show(other.compare).are_one_answer(
        other.expected, value, other_value
    )
