"""The probes that come first: whether the executor starts, tells its version, and answers any test at all."""

from collections.abc import Sequence
from typing import Any

from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps_ascii
from testdriver.core.replies import NO_ANSWER, looks_like_reply
from testdriver.core.text import show_value
from testdriver.doctor.finding import Finding, fault
from testdriver.doctor.probed import ProbedExecutor
from testdriver.driver.exchange import Exchange
from testdriver.driver.replies import protocol
from testdriver.transport.link import SHELL_CANNOT_RUN
from testdriver.transport.process import describe_status

Test = dict[str, Any]

UNKNOWN_TEST: Test = {"test_type": "no_such_type"}
_LABEL = "doctor-1"
_VERSION_FIELDS = ("platform", "platformVersion")


def line_of(test: Test, label: str) -> bytes:
    return dumps_ascii({"label": label} | test | {"label": label}) + b"\n"


def _refuse_if_it_cannot_start(probed: ProbedExecutor, asked: Exchange) -> None:
    if asked.status and not asked.output:
        idle = probed.await_exit(b"", end_input=True)
        # One that merely chokes on its input has something else to say when it gets none.
        if (idle.status, idle.stderr) == (asked.status, asked.stderr) and (
            idle.stderr or asked.status in SHELL_CANNOT_RUN
        ):
            message = f"{probed.executor.name} cannot start: it {describe_status(asked.status)}"
            raise UserError(message, asked.stderr.decode(errors="replace").strip())


def _version_problem(output: bytes) -> str:
    version = protocol.parse_version(output)
    if version is None:
        return "#VERSION gets no JSON object"
    if version not in map(protocol.parse_version, output.split(b"\n")[:-1]):
        return "the reply to #VERSION is not one line that ends in a newline"
    if missing := [name for name in _VERSION_FIELDS if not isinstance(version.get(name), str)]:
        return f"the reply to #VERSION has no text in '{missing[0]}'"
    return ""


def check_version(probed: ProbedExecutor) -> Finding:
    exchange = probed.ask(protocol.VERSION, until=lambda so_far: not _version_problem(so_far.output))
    if problem := _version_problem(exchange.output):
        mend = 'Answer the line #VERSION with one line such as {"platform":"mylib","platformVersion":"1.2"}.'
        return fault("version", problem, exchange, mend)
    version = protocol.parse_version(exchange.output) or {}
    return Finding("version", "ok", " ".join(version[name] for name in _VERSION_FIELDS))


def _reply_problem(exchange: Exchange) -> str:
    if exchange.replies.by_label:
        return NO_ANSWER
    if not exchange.replies.strays:
        return "a test gets no reply, only an echo of itself" if exchange.replies.echoes else "a test gets no reply"
    stray = exchange.replies.strays[0]
    if isinstance(stray, protocol.Unreadable):
        return stray.problem
    return f"the reply has the label {show_value(stray['label'], 60)}" if "label" in stray else "the reply has no label"


def find_answered_test(probed: ProbedExecutor, samples: Sequence[Test]) -> tuple[Finding, Test | None]:
    """The later probes send that test under other labels, so they need to know nothing of its type."""
    attempts = []
    for test in [*samples, UNKNOWN_TEST]:
        exchange = probed.ask(line_of(test, _LABEL))
        if looks_like_reply(exchange.replies.by_label.get(_LABEL, {})):
            return Finding("reply", "ok", "a test gets a reply with its label"), test
        attempts.append(exchange)
        if exchange.status is None and not exchange.replies.by_label:
            break
    _refuse_if_it_cannot_start(probed, attempts[0])
    mend = (
        "Answer each test with one line of JSON on stdout: its label unchanged, and result, error or unsupported.\n"
        "If the executor knows only its own test types, name a suite of them with --data."
    )
    return fault("reply", _reply_problem(attempts[0]), attempts[0], mend), None
