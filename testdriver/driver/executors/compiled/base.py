"""What Go, Rust and Java have in common: their code is compiled into a program that speaks the protocol.

That takes two builds, because the types of the variables come from the suite, which is read later than the config.

1. `prepared` resolves the packages with the language's own tool. That gives the library's name and version, so
   #VERSION is answered without any program.
2. Once a suite is known, the user's code is put into a `main` with one typed variable for each field that it
   mentions, and compiled. Suites whose variables are alike share that program. Everything in it that does not depend
   on the table is in `executors/hosts/`, which in turn stands on our executor library for the language.

Each build depends on the files of the user's checkout that the tool says it read, so a stale one is never found.
Within a run the program is looked up only once: a source that is saved meanwhile does not change it halfway.
"""

import json
import os
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import msgspec

from testdriver import __version__
from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps
from testdriver.core.tables import INTERNAL
from testdriver.driver.executors.build import Build, Built, Workshop
from testdriver.driver.executors.code import Code
from testdriver.driver.executors.compiled.source import LINE_BREAK, Complaint, DoesNotCompile, Source
from testdriver.driver.executors.inputs import Inputs
from testdriver.driver.executors.toolchains import bundled_digest, copy_bundled
from testdriver.driver.executors.variables import Variable
from testdriver.driver.replies import protocol
from testdriver.files.locations import bundled
from testdriver.record.layout import JOURNAL
from testdriver.transport.link import Ended, Event, Link, Output
from testdriver.transport.process import ProcessLink
from testdriver.transport.system import system

# What a checkout has for a version, in a language whose sources do not state one.
NO_VERSION = "checkout"
_MOST_COMPLAINTS_SHOWN = 5


class Installed(msgspec.Struct, frozen=True):
    """The resolved packages. `about` is the reply to #VERSION, and `checkouts` names those that are the user's own."""

    folder: str = ""
    about: dict[str, str] = {}
    checkouts: tuple[str, ...] = ()
    # The folder of a released library's source, where the language's tools keep one.
    source: str = ""


@dataclass
class _Program:
    """What this process found when it looked for one program: the build, or the reason why there is none."""

    lock: threading.Lock
    outcome: Built | UserError | None = None


# By the folder of the packages, and then by that of the program.
_PROGRAMS: dict[str, dict[Path, _Program]] = {}


class _VersionLink:
    """Stands in for the program until a suite is known. It answers #VERSION, and ends at anything else."""

    def __init__(self, about: Mapping[str, str]) -> None:
        self._reply = Output(dumps(about) + b"\n")
        self._events: list[Event] = []

    def send(self, lines: bytes) -> None:
        for line in lines.splitlines(keepends=True):
            self._events.append(self._reply if line == protocol.VERSION else Ended(0))

    def end_input(self) -> None:
        self._events.append(Ended(0))

    def receive(self, seconds: float) -> list[Event]:
        if not self._events:
            threading.Event().wait(seconds)
        end = next((place for place, event in enumerate(self._events) if isinstance(event, Ended)), len(self._events))
        events, self._events = self._events[: end + 1], self._events[end:]
        return events

    def close(self) -> None:
        pass


def quoted(text: str) -> str:
    """A string literal that means the same in Go and in Java."""
    return json.dumps(text, ensure_ascii=False)


def own_files(checkout: Path, built: Sequence[str] = ("target",)) -> Iterator[Path]:
    """The files of a checkout, without hidden folders, the records of runs, and the folders that are `built`."""
    for folder, inner, files in os.walk(checkout, followlinks=True):
        if JOURNAL in files:
            inner.clear()
            continue
        is_project = Path(folder) == checkout or "pom.xml" in files or "Cargo.toml" in files
        inner[:] = [name for name in inner if not name.startswith(".") and not (is_project and name in built)]
        yield from (path for name in files if (path := Path(folder, name)).is_file())


class Compiled(Code, frozen=True):
    """Code in a typed language. A subclass says how to resolve its packages, to compile it, and to start it."""

    installed: Annotated[Installed, INTERNAL] = Installed()
    # Why one of several versions cannot be built. The others still run.
    problem: Annotated[str, INTERNAL] = ""

    # The programs that it needs on PATH, and how to get them.
    tools: ClassVar[tuple[str, ...]]
    advice: ClassVar[str]
    # The variables of the environment that change what the compiler makes.
    build_variables: ClassVar[tuple[str, ...]] = ()
    is_built_for_suite: ClassVar[bool] = True

    # What a language must say.

    def resolve(self, shop: Workshop) -> Installed:
        """Fetch the packages and fix their versions, in the workshop's folder."""
        raise NotImplementedError

    def compile(self, shop: Workshop) -> None:
        """Make the program. Raises DoesNotCompile for a mistake in the user's code."""
        raise NotImplementedError

    def draft(self) -> Source:
        """The source that `compile` tries first. Any other that it tries has the user's text on the same lines."""
        raise NotImplementedError

    def type_of(self, variable: Variable) -> str:
        raise NotImplementedError

    def words(self, program: Path) -> list[str]:
        """What starts the program that was built in this folder."""
        raise NotImplementedError

    def settings_files(self) -> list[Path]:
        """The files by which the project chooses a toolchain or a registry."""
        return []

    def run_variables(self) -> dict[str, str]:
        """What the program needs in its environment."""
        return {}

    # The packages.

    def tool(self, name: str) -> str:
        try:
            return self.find_program(name)
        except OSError:
            raise UserError(f"the executor '{self.name}' needs {name} on the PATH", self.advice) from None

    def run_tool(self, *words: str, folder: Path | None = None) -> str:
        """Run a tool outside any build, and return its stdout. Raises UserError."""
        command = [self.tool(words[0]), *words[1:]]
        done = subprocess.run(**system.launch_options(command, folder, self.environment), capture_output=True)
        if done.returncode:
            raise UserError(f"{words[0]} failed for '{self.name}'", done.stderr.decode(errors="replace").strip())
        return str(done.stdout.decode(errors="replace"))

    def variable(self, name: str) -> str:
        """A variable of the environment in which the tools run."""
        return self.environment.get(name, os.environ.get(name, ""))

    def _host_build(self) -> Build:
        folders = [Path("hosts", self.key), Path(self.key, "library")]

        def copy(shop: Workshop) -> dict[str, Any]:
            for folder in folders:
                copy_bundled(bundled("executors") / folder, shop.folder / folder)
            return {}

        key = [bundled_digest(bundled("executors") / folder) for folder in folders]
        return Build(f"{self.key}-host", "", key, copy)

    def host_sources(self, shop: Workshop) -> tuple[Path, Path]:
        """The folders of the host and of the executor library. As copies they stay, wherever testdriver is."""
        copies = shop.use(self._host_build()).folder
        return copies / "hosts" / self.key, copies / self.key / "library"

    def packages_build(self) -> Build:
        key = [
            [(package, str(self.checkout(package))) for package in self.packages],
            [str(Path(self.tool(name)).resolve()) for name in self.tools],
            [self.variable(name) for name in self.build_variables],
            self._host_build().key,
            list(map(str, self.settings_files())),
            __version__,
            bool(self.coverage),
        ]

        def make(shop: Workshop) -> dict[str, Any]:
            for file in self.settings_files():
                shop.depends_on(file)
            return dict(msgspec.to_builtins(self.resolve(shop)))

        return Build(f"{self.key}-packages", f"the packages of '{self.name}'", key, make)

    def needs_build(self) -> bool:
        if self.inputs.variables is None or not self.installed.folder:
            return self.packages_build().found() is None
        return self._program_build().found() is None

    def prepared(self, optimised: bool = False) -> Self:
        try:
            built = self.packages_build().run()
            _PROGRAMS.pop(str(built.folder), None)
            ready = self.changed(installed=msgspec.convert({**built.facts, "folder": str(built.folder)}, Installed))
            ready = ready.changed(problem="")
            if self.inputs.variables is not None:
                ready.build_program()
        except UserError as error:
            if not self.identity:
                raise
            return self.changed(problem=str(error))
        return ready

    # The program.

    def _program_build(self) -> Build:
        packages = Path(self.installed.folder).parent

        def make(shop: Workshop) -> dict[str, Any]:
            shop.depends_on(packages / "done.json")
            self.compile(shop)
            return {}

        key = [packages.name, self.draft().encoded(), self.code, self.once]
        return Build(self.key, f"the executor '{self.name}'", key, make, self.installed.folder, self.environment)

    def _program(self) -> Built:
        build = self._program_build()
        program = _PROGRAMS.setdefault(self.installed.folder, {}).setdefault(build.home, _Program(threading.Lock()))
        with program.lock:
            try:
                program.outcome = program.outcome or build.run()
            except UserError as error:
                program.outcome = error
        if isinstance(program.outcome, DoesNotCompile):
            raise self._explained(program.outcome.complaints)
        if isinstance(program.outcome, UserError):
            raise program.outcome
        return program.outcome

    def _words(self) -> list[str]:
        """The arguments let a trace name lines of the config. Those may move, and that is no reason to build again."""
        lines = self.draft().numbered(lambda piece: self.place_of(piece.key).line_of(piece.line))
        return [*self.words(self._program().folder), self.place_of(self.key).file, lines]

    def programs(self) -> list[Built]:
        """Those that this run has used, with these packages."""
        outcomes = (program.outcome for program in _PROGRAMS.get(self.installed.folder, {}).values())
        return [outcome for outcome in outcomes if isinstance(outcome, Built)]

    def _explained(self, complaints: Sequence[Complaint]) -> UserError:
        first, *others = complaints[:_MOST_COMPLAINTS_SHOWN]
        lines = [first.message]
        if first.about.key != "rejects":
            lines.append("    " + LINE_BREAK.split(getattr(self, first.about.key))[first.about.line - 1].strip())
        lines += [f"{self.place(other.about.key, other.about.line)}: {other.message}" for other in others]
        typed = ", ".join(f"{variable.name} ({self.type_of(variable)})" for variable in self.variables)
        hint = f"Its variables are {typed}." if typed else "It mentions no field of the suite."
        return self.problem_at(
            first.about.key, first.about.line, "\n".join(lines), hint if first.about.key == self.key else ""
        )

    def build_program(self) -> None:
        if not self.problem:
            self._program()

    def starts_alike(self, one: Inputs, other: Inputs) -> bool:
        return one.variables == other.variables

    def open(self) -> Link:
        if self.problem:
            raise OSError(self.problem)
        if self.inputs.variables is None:
            return _VersionLink(self.installed.about)
        try:
            return ProcessLink(self._words(), self.folder, self.environment | self.run_variables())
        except UserError as error:
            raise OSError(str(error)) from None

    def feed_in_foreground(self, lines: bytes) -> int:
        """There is no `process`, and so no repro line without the driver: a checkout must be built again first."""
        from testdriver.transport.foreground import run_in_foreground

        if self.problem:
            raise UserError(self.problem)
        return run_in_foreground(self._words(), self.folder, self.environment, lines)

    def tells_version(self, reply: Mapping[str, Any]) -> bool:
        return bool(self.packages) and reply.get("platformVersion") != NO_VERSION

    def library_folders(self) -> list[Path]:
        return [Path(self.installed.source)] if self.installed.source else self.checkouts

    def source_files(self) -> list[Path]:
        builds = [self.packages_build().found(), *self.programs()] if self.checkouts else []
        files = {file for built in builds if built for source in built.sources for file in source.files()}
        return sorted(file for file in files if any(map(file.is_relative_to, self.checkouts)))
