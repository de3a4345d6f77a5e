"""Asks an executor for its version before it gets any test, so that the reply cannot mix with results."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from testdriver.driver.exchange import Exchange
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.inputs import Inputs
from testdriver.driver.replies import protocol
from testdriver.transport.link import SHELL_CANNOT_RUN, Link
from testdriver.transport.signals import Stop


def _tells(reply: Mapping[str, Any], version: str) -> bool:
    """`20` fits `v20.20.2`, and `1.2.0` fits `1.2`."""
    shortest = re.sub(r"(\.0)+$", "", version.removeprefix("v"))
    zeros = r"(\.0)*(?!\.?\d)"
    pattern = rf"(?<![\d.])({re.escape(version.removeprefix('v'))}(?!\d)|{re.escape(shortest)}{zeros})"
    return re.search(pattern, str(reply.get("platformVersion", ""))) is not None


def _can_tell(executor: Executor, reply: Mapping[str, Any]) -> bool:
    is_a_number = re.match(r"v?\d", executor.required_version) is not None
    return is_a_number and "platformVersion" in reply and executor.tells_version(reply)


def wrong_version(executor: Executor, reply: Mapping[str, Any]) -> str:
    """Why the executor must not run, if it says that it has another version."""
    if executor.required_version and _can_tell(executor, reply) and not _tells(reply, executor.required_version):
        told, wanted = reply["platformVersion"], executor.required_version
        return f"its platformVersion is {told}, not {wanted}; see that its table has {{version}} where that is chosen"
    return ""


def is_unconfirmed(executor: Executor, reply: Mapping[str, Any]) -> bool:
    """Whether a version number was declared, and the reply does not show it."""
    return re.match(r"v?\d", executor.required_version) is not None and not _tells(reply, executor.required_version)


_STDERR_BYTES = 2000
_SHORTEST_WAIT, _WAIT_WITHOUT_TIMEOUT = 5.0, 30.0
# Only when the output stays without a version is the executor told to exit, since some drop
# unwritten output on #EXIT.
_EXIT_AFTER_SECONDS = 0.3


@dataclass
class Probe:
    """What an executor said to #VERSION.

    `status` is None if the process was still running. `seconds` estimates the start-up time.
    `problem` says why the executor cannot start. `exported` is what its set-up command exported.
    `open_links` holds the link that was asked, if it was to be kept and can still take tests. It was started
    for suites with these `inputs`. If the version came before the program was built, `ask_program` asks that itself.
    """

    version: dict[str, Any] = field(default_factory=dict)
    status: int | None = None
    stderr: str = ""
    seconds: float = 0.0
    problem: str = ""
    exported: dict[str, str] = field(default_factory=dict)
    open_links: list[Link] = field(default_factory=list)
    inputs: Inputs = field(default_factory=Inputs)
    ask_program: "Callable[[], Probe] | None" = None

    @property
    def showed_life(self) -> bool:
        if self.ask_program:
            return self.ask_program().showed_life
        return bool(self.version) or self.status == 0

    def take_open_link(self) -> Link | None:
        """Gives the kept link to one caller, who closes it."""
        try:
            return self.open_links.pop()
        except IndexError:
            return None


def probe_version(executor: Executor, timeout: float, stop: Stop, keep_link: bool = False) -> Probe:
    """Asks for the version, after the executor's set-up command if it has one."""
    if not executor.setup:
        return _ask(executor, timeout, stop, keep_link)
    from testdriver.driver.executors.setup import SetupFailed, run_setup

    try:
        exported = run_setup(executor, stop)
    except SetupFailed as failure:
        return Probe(problem=str(failure))
    return replace(_ask(executor.with_variables(exported), timeout, stop, keep_link), exported=exported)


def _ask(executor: Executor, timeout: float, stop: Stop, keep_link: bool) -> Probe:
    timeout = timeout if executor.timeout is None else executor.timeout
    limit = max(timeout, _SHORTEST_WAIT) if timeout else _WAIT_WITHOUT_TIMEOUT

    def has_version(so_far: Exchange) -> bool:
        return stop.requested or "platform" in (protocol.parse_version(so_far.output) or {})

    try:
        exchange = Exchange(executor)
    except OSError as error:
        return Probe(problem=str(error))
    with exchange:
        exchange.send(protocol.VERSION)
        exchange.wait(has_version, limit, math.inf if executor.always_answers_version else _EXIT_AFTER_SECONDS)
        stderr = exchange.stderr[-_STDERR_BYTES:].decode(errors="replace").strip()
        probe = Probe(protocol.parse_version(exchange.output) or {}, exchange.status, stderr, exchange.seconds)
        if keep_link and probe.version and probe.status is None and not exchange.input_ended:
            probe.open_links.append(exchange.detach())
            probe.inputs = executor.inputs
    if not probe.version and probe.status in SHELL_CANNOT_RUN:
        probe.problem = probe.stderr.splitlines()[-1] if probe.stderr else f"it exited with status {probe.status}"
    probe.problem = probe.problem or wrong_version(executor, probe.version)
    return probe
