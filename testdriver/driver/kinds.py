"""From what the user wrote, or a record holds, to an executor. A new kind is a module and a row of KINDS."""

import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from testdriver.core.errors import UserError
from testdriver.core.identity import Identity
from testdriver.core.metadata import SectionInfo
from testdriver.driver.executor import Executor
from testdriver.driver.toolchains import TOOLCHAINS

# The libraries' own names. DDT calls its Java executor icu4j.
ALIASES = {"icu4j": "java", "icu4c": "cpp", "icu4x": "rust"}


class ExecutorKind(Struct, frozen=True):
    """One meaning of `--exec TEXT`. `make` may build the executor, and raises UserError if it cannot run here."""

    claims: Callable[[str], bool]
    make: Callable[[str], Executor]


def _bundled(name: str) -> Executor:
    launch = TOOLCHAINS[ALIASES.get(name, name)].launch()
    if launch.due:
        launch.due.run()
    return Executor(name, launch.command, bundled=name)


def bundled_identity(text: str) -> Identity | None:
    """For a text such as `java@76.1`."""
    found = re.fullmatch(r"(\w+)@(\d[\w.-]*)", text, re.ASCII)
    return Identity(found[1], found[2]) if found and ALIASES.get(found[1], found[1]) in TOOLCHAINS else None


def _bundled_version(text: str) -> Executor:
    """Most are what this machine has installed, so their version is only checked."""
    identity = bundled_identity(text)
    assert identity
    toolchain = TOOLCHAINS[ALIASES.get(identity.implementation, identity.implementation)]
    try:
        launch = toolchain.launch_version(identity.version) if toolchain.launch_version else toolchain.launch()
        if launch.due:
            launch.due.run()
    except UserError as error:
        # The other versions may still run.
        return Executor(text, text, bundled=text, problem="\n".join(filter(None, [error.message, error.hint])))
    return Executor(text, launch.command, bundled=text)


def _dialling_in(text: str) -> Executor:
    from testdriver.driver.browser import browser_executor

    return replace(browser_executor(text), bundled=text)


def _command(line: str) -> Executor:
    if not line.strip():
        raise UserError("--exec needs a command, or the name of a bundled executor")
    return Executor(line, line)


# The first that claims the text wins.
KINDS = (
    ExecutorKind(lambda text: text in TOOLCHAINS or text in ALIASES, _bundled),
    ExecutorKind(lambda text: bundled_identity(text) is not None, _bundled_version),
    ExecutorKind(lambda text: text == "chromium" or text.startswith(("chromium:", "ws:")), _dialling_in),
    ExecutorKind(lambda text: True, _command),
)


def default_executors() -> list[str]:
    """The bundled executors that need no build and can run here."""
    return ["python", "node"] if shutil.which("node") else ["python"]


def resolve_executor(text: str) -> Executor:
    """The executor that `text` stands for, ready to start."""
    return next(kind for kind in KINDS if kind.claims(text)).make(text)


def is_shell_command(text: str) -> bool:
    return next(kind for kind in KINDS if kind.claims(text)).make is _command


def resolve(declared: Executor) -> Executor:
    """An executor whose `command` is still as the user wrote it, made ready to start."""
    if declared.program:
        from testdriver.driver.programs.links import open_program

        return replace(declared, connect=open_program)
    found = resolve_executor(declared.command)
    if not declared.identity and (identity := bundled_identity(declared.command)):
        declared = replace(declared, required_version=identity.version)
        if declared.name == declared.command:
            declared = replace(declared, identity=identity)
    return replace(declared, command=found.command, bundled=found.bundled, connect=found.connect, problem=found.problem)


def describe_executor(executor: Executor) -> SectionInfo:
    """What a record keeps of an executor. What its set-up command exports is left out, since it may be secret."""
    return SectionInfo(
        identity=executor.identity,
        required_version=executor.required_version,
        data=[str(path.absolute()) for path in executor.data],
        command=executor.command,
        bundled=executor.bundled,
        folder=str(executor.folder.absolute()) if executor.folder else "",
        environment=dict(executor.environment),
        setup=executor.setup,
        timeout=executor.timeout,
        connect=executor.connect is not None,
        program=executor.program,
        errors_are_rejections=executor.errors_are_rejections,
        without=dict(executor.without),
    )


def recorded_executor(name: str, info: SectionInfo, run_folder: Path) -> Executor:
    """The executor that `describe_executor` described."""
    command, folder = info.bundled or info.command, run_folder / info.folder
    declared = Executor(name, command, folder, info.environment, timeout=info.timeout, setup=info.setup)
    declared = replace(declared, identity=info.identity, required_version=info.required_version)
    declared = replace(declared, data=tuple(map(Path, info.data)), without=info.without)
    return resolve(replace(declared, errors_are_rejections=info.errors_are_rejections, program=info.program))
