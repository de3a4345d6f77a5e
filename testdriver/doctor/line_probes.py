"""Probes of the line protocol, for an executor that is known to answer one test."""

import json
from collections.abc import Callable

from testdriver.core.replies import ANSWER_KEYS, looks_like_reply
from testdriver.doctor.finding import Finding, fault
from testdriver.doctor.first_contact import UNKNOWN_TEST, Test, line_of
from testdriver.doctor.probed import ProbedExecutor
from testdriver.driver.exchange import Exchange
from testdriver.driver.replies import protocol

_LABELS = ("doctor-1", "doctor-2", "doctor-3", "doctor-4")
_MALFORMED = (b'{"label":"cut off', b"not JSON", b"[]", b"#NO-SUCH-COMMAND")
_NON_ASCII = "é ß 漢 😀"
_SEPARATORS = "a\u2028b\u2029c\u0085d"
_LONG_LINE_BYTES = 1 << 20


def _lines(test: Test, labels: tuple[str, ...]) -> bytes:
    return b"".join(line_of(test, label) for label in labels)


def _flushing(probed: ProbedExecutor, test: Test) -> Finding:
    exchange = probed.ask_with_input_open(line_of(test, _LABELS[0]))
    if exchange.replies.unanswered:
        mend = "Flush stdout after each reply, and answer each line as it arrives, not at the end of the input."
        return fault("flushing", f"no reply within {probed.timeout:g} s while the input stays open", exchange, mend)
    probed.flushes = True
    return Finding("flushing", "ok", "a reply arrives while the input is open")


def _several_tests(probed: ProbedExecutor, test: Test) -> Finding:
    exchange = probed.ask(_lines(test, _LABELS))
    mend = "Read line by line, since one read can hold many tests. Write one reply for each, with a newline after it."
    if exchange.status == 0 and list(exchange.replies.by_label) == [_LABELS[0]] and not exchange.replies.strays:
        probed.answers_only_one = True
        return Finding("several_tests", "ok", "it exits after one test, which is allowed but slow")
    if exchange.replies.unanswered:
        return fault("several_tests", f"{exchange.replies.unanswered[0]} gets no reply", exchange, mend)
    if exchange.replies.strays:
        return fault("several_tests", "there are more replies than tests", exchange, mend)
    if any(len(protocol.parse_line(line)) > 1 for line in exchange.output.split(b"\n")):
        return fault("several_tests", "two replies share a line", exchange, mend)
    return Finding("several_tests", "ok", "tests sent together get one reply each")


def _blank_lines(probed: ProbedExecutor, test: Test) -> Finding:
    exchange = probed.ask(b"\n  \n" + line_of(test, _LABELS[0]))
    mend = "Trim each line, and go on to the next if nothing is left. An empty line is not the end of the input."
    if exchange.replies.unanswered:
        return fault("blank_lines", "the test after a blank line gets no reply", exchange, mend)
    if any(not isinstance(stray, dict) or not stray.get("label") for stray in exchange.replies.strays):
        return fault("blank_lines", "a blank line gets a reply", exchange, mend)
    return Finding("blank_lines", "ok", "blank lines are ignored")


def _unknown_type(probed: ProbedExecutor, test: Test) -> Finding:
    unknown, after = _LABELS[0], () if probed.answers_only_one else _LABELS[1:2]
    lines = line_of(UNKNOWN_TEST, unknown) + _lines(test, after)
    exchange = probed.ask(lines)
    mend = 'For a test_type that you do not know, answer {"label":...,"unsupported":"why"} and go on.'
    reply = exchange.replies.by_label.get(unknown, {})
    if not looks_like_reply(reply):
        return fault("unknown_type", "a test of an unknown type gets no reply with its label", exchange, mend)
    if exchange.replies.unanswered:
        return fault("unknown_type", "the test after one of an unknown type gets no reply", exchange, mend)
    kind = next(key for key in ANSWER_KEYS if key in reply)
    return Finding("unknown_type", "ok", f"a test of an unknown type is answered with '{kind}'")


def _malformed_input(probed: ProbedExecutor, test: Test) -> Finding:
    if probed.answers_only_one:
        return Finding("malformed_input", "skipped", "it exits after one test anyway")
    preceding = dict(zip(_LABELS, _MALFORMED, strict=True))
    lines = b"".join(line + b"\n" + line_of(test, label) for label, line in preceding.items())
    exchange = probed.ask(lines, Exchange.last_is_answered)
    if exchange.replies.unanswered:
        problem = f"the test after the line {preceding[exchange.replies.unanswered[0]].decode()} gets no reply"
        mend = "For a line that is not a JSON object with a label, write a line that starts with ! and go on."
        return fault("malformed_input", problem, exchange, mend)
    return Finding("malformed_input", "ok", "it goes on after lines that are not tests")


def _echo(probed: ProbedExecutor, line: bytes) -> Exchange:
    """A changed label is a stray reply, so there is no point in waiting after one."""
    return probed.ask(line, lambda so_far: bool(so_far.replies.by_label or so_far.replies.strays))


def _check_text(probed: ProbedExecutor, test: Test, probe: str, text: str, subject: str, mend: str) -> Finding:
    escaped = line_of(test, text)
    raw = escaped.replace(json.dumps(text).encode(), f'"{text}"'.encode(), 1)
    for form, line in (("\\u escapes", escaped), ("UTF-8", raw)):
        if (exchange := _echo(probed, line)).replies.unanswered:
            return fault(probe, f"a label with {subject}, sent as {form}, does not come back intact", exchange, mend)
    return Finding(probe, "ok", f"a label with {subject} comes back intact")


def _non_ascii(probed: ProbedExecutor, test: Test) -> Finding:
    mend = "Read and write UTF-8 whatever the locale is, and leave escapes to a JSON library."
    return _check_text(probed, test, "non_ascii", _NON_ASCII, "non-ASCII text", mend)


def _line_separators(probed: ProbedExecutor, test: Test) -> Finding:
    mend = "Split the input at \\n only. Python's splitlines() and Java's Scanner also split at these characters."
    return _check_text(probed, test, "line_separators", _SEPARATORS, "U+2028, U+2029 and U+0085", mend)


def _long_lines(probed: ProbedExecutor, test: Test) -> Finding:
    label = "x" * _LONG_LINE_BYTES
    if (exchange := _echo(probed, line_of(test, label))).replies.unanswered:
        mend = "Read up to the newline into a buffer that grows. A test can be 16 MiB long, and span many reads."
        return fault("long_lines", "a label of 1 MiB does not come back intact", exchange, mend)
    return Finding("long_lines", "ok", "a label of 1 MiB comes back intact")


def _check_ending(probed: ProbedExecutor, test: Test, probe: str, ending: str, mend: str) -> Finding:
    labels = _LABELS[:1] if probed.answers_only_one else _LABELS[:3]
    by_eof = probe == "eof"
    exchange = probed.await_exit(_lines(test, labels) + (b"" if by_eof else protocol.EXIT), by_eof)
    if exchange.status is None:
        return fault(probe, f"it still runs {probed.timeout:g} s after {ending}", exchange, mend)
    if exchange.status:
        return fault(probe, f"it fails at {ending}", exchange, mend)
    if exchange.replies.unanswered:
        return fault(
            probe, f"it exits at {ending} before it has answered {exchange.replies.unanswered[0]}", exchange, mend
        )
    return Finding(probe, "ok", f"at {ending} it finishes its replies and exits")


def _exit(probed: ProbedExecutor, test: Test) -> Finding:
    mend = "At the line #EXIT, write out the replies still owed, then exit with status 0. Do not wait for more input."
    return _check_ending(probed, test, "exit", "#EXIT", mend)


def _eof(probed: ProbedExecutor, test: Test) -> Finding:
    if probed.executor.dials_in:
        return Finding("eof", "skipped", "a WebSocket has no end of input")
    mend = "When a read reports the end of stdin, write out the replies still owed, then exit with status 0."
    return _check_ending(probed, test, "eof", "the end of input", mend)


# The first two teach the others how to get replies out of the executor.
LINE_PROBES: dict[str, Callable[[ProbedExecutor, Test], Finding]] = {
    "flushing": _flushing,
    "several_tests": _several_tests,
    "blank_lines": _blank_lines,
    "unknown_type": _unknown_type,
    "malformed_input": _malformed_input,
    "non_ascii": _non_ascii,
    "line_separators": _line_separators,
    "long_lines": _long_lines,
    "exit": _exit,
    "eof": _eof,
}
