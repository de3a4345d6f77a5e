"""What there is to run on this machine: the executors, and the suites under some paths."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from testdriver.core.errors import UserError
from testdriver.driver.executor import Executor
from testdriver.driver.kinds import ALIASES, resolve
from testdriver.driver.probe import probe_version
from testdriver.driver.toolchains import TOOLCHAINS
from testdriver.suites.catalog import find_suites
from testdriver.suites.load import load_suite
from testdriver.suites.suite import Data
from testdriver.transport.chromium import find_browser
from testdriver.transport.signals import Stop

_PROBE_SECONDS = 30


@dataclass(frozen=True)
class ExecutorEntry:
    """An executor as `list` shows it. `state` is `ready`, `unbuilt` or `unavailable`, which `problem` explains."""

    name: str
    library: str
    state: str
    version: dict[str, Any] = field(default_factory=dict)
    problem: str = ""
    hint: str = ""


@dataclass(frozen=True)
class SuiteEntry:
    type: str
    tests: int
    files: list[str]


def _inspect(name: str) -> ExecutorEntry:
    toolchain = TOOLCHAINS[name]
    try:
        launch = toolchain.launch()
    except UserError as error:
        return ExecutorEntry(name, toolchain.library, "unavailable", problem=error.message, hint=error.hint)
    if launch.due:
        return ExecutorEntry(name, toolchain.library, "unbuilt")
    return _probed(Executor(name, launch.command), toolchain.library)


def _probed(executor: Executor, library: str) -> ExecutorEntry:
    probe = probe_version(executor, _PROBE_SECONDS, Stop())
    if probe.showed_life:
        return ExecutorEntry(executor.name, library, "ready", probe.version)
    problem = f"the executor '{executor.name}' does not start"
    return ExecutorEntry(executor.name, library, "unavailable", problem=problem, hint=probe.problem or probe.stderr)


def _inspect_declared(declared: Executor) -> ExecutorEntry:
    command = "" if declared.program else declared.command
    bundled_name = ALIASES.get(command, command)
    if bundled_name in TOOLCHAINS:
        return replace(_inspect(bundled_name), name=declared.name)
    if command.partition(":")[0] == "chromium":
        return replace(_inspect_browser(), name=declared.name)
    if declared.setup:
        return ExecutorEntry(declared.name, "", "unbuilt")
    return _probed(resolve(declared), "")


def _inspect_browser() -> ExecutorEntry:
    try:
        find_browser()
    except UserError as error:
        return ExecutorEntry("chromium", "Intl", "unavailable", problem=error.message, hint=error.hint)
    return ExecutorEntry("chromium", "Intl", "ready")


def list_executors(declared: Sequence[Executor] = ()) -> list[ExecutorEntry]:
    """The project's executors, then the bundled ones. It builds nothing, and starts no browser."""
    taken = {executor.name for executor in declared}
    bundled_entries = [*map(_inspect, TOOLCHAINS), _inspect_browser()]
    return [*map(_inspect_declared, declared), *(entry for entry in bundled_entries if entry.name not in taken)]


def list_suites(paths: Sequence[Data]) -> list[SuiteEntry]:
    return [
        SuiteEntry(name, load_suite(sources).total, [str(source.tests) for source in sources])
        for name, sources in sorted(find_suites(paths).items())
    ]
