"""What there is to run on this machine: the executors, the suites under some paths, and the recipes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import asdict

from testdriver.core.errors import UserError
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.command import command_executor
from testdriver.driver.executors.toolchains import TOOLCHAINS
from testdriver.driver.probe import probe_version
from testdriver.suites.catalog import find_suites
from testdriver.suites.load import load_suite
from testdriver.suites.recipes.catalog import recipe, recipe_names
from testdriver.suites.suite import Data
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


@dataclass(frozen=True)
class RecipeEntry:
    """A recipe as `list` shows it. One that is broken has only its name and the `problem`."""

    name: str
    about: str = ""
    licence: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    result: str = ""
    table: dict[str, Any] = field(default_factory=dict)
    problem: str = ""


def _inspect(executor: Executor) -> ExecutorEntry:
    name, library = executor.name, executor.library
    try:
        if executor.needs_build() or executor.setup:
            return ExecutorEntry(name, library, "unbuilt")
        executor = executor.prepared()
    except UserError as error:
        return ExecutorEntry(name, library, "unavailable", problem=error.message, hint=error.hint)
    if executor.dials_in:
        return ExecutorEntry(name, library, "ready")
    probe = probe_version(executor, _PROBE_SECONDS, Stop())
    if probe.showed_life:
        return ExecutorEntry(name, library, "ready", probe.version)
    problem = f"the executor '{name}' does not start"
    return ExecutorEntry(name, library, "unavailable", problem=problem, hint=probe.problem or probe.stderr)


def list_executors(declared: Sequence[Executor] = ()) -> list[ExecutorEntry]:
    """The project's executors, then the bundled ones. It builds nothing, and starts no browser."""
    taken = {executor.name for executor in declared}
    bundled = [command_executor(name) for name in (*TOOLCHAINS, "chromium") if name not in taken]
    return list(map(_inspect, [*declared, *bundled]))


def list_suites(paths: Sequence[Data]) -> list[SuiteEntry]:
    return [
        SuiteEntry(name, load_suite(sources).total, [str(source.tests) for source in sources])
        for name, sources in sorted(find_suites(paths).items())
    ]


def recipe_entry(name: str) -> RecipeEntry:
    """Raises UserError."""
    return RecipeEntry(name, **asdict(recipe(name)))


def list_recipes() -> list[RecipeEntry]:
    """It fetches nothing."""
    entries = []
    for name in recipe_names():
        try:
            entries.append(recipe_entry(name))
        except UserError as error:
            entries.append(RecipeEntry(name, problem=error.message))
    return entries
