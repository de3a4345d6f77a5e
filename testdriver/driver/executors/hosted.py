"""Code in a language that needs no build. A host script, run by the user's own interpreter, serves it.

The host gets its settings as one argument of JSON, so that a repro line needs no file of ours in the cache.
"""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import msgspec
from msgspec import Struct

from testdriver.core.errors import UserError
from testdriver.core.exactjson import compact_json
from testdriver.core.tables import INTERNAL
from testdriver.driver.executors.base import RecordedTest
from testdriver.driver.executors.build import ToolFailed, Workshop
from testdriver.driver.executors.build_tools import Tools
from testdriver.driver.executors.checkouts import Install, files_of
from testdriver.driver.executors.code import Code
from testdriver.driver.executors.inputs import Inputs
from testdriver.driver.executors.variables import words_in
from testdriver.transport.link import Link

# What a host gives as its platform if it cannot tell the library.
_RUNTIMES = ("Python", "NodeJS")
_NAME_OR_PATH = re.compile(r"\.{1,2}/[\w./-]{1,200}|\w{1,200}")
_OF_TOOLS = re.compile("PIP_|NPM_CONFIG_", re.IGNORECASE)
_CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts")

# They change the native code that a package builds.
_COMPILER_SETTINGS = ("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "RUSTFLAGS")


class Installed(Struct, frozen=True, omit_defaults=True):
    """The packages in the cache's `folder`, and the library's `name` and `version` as they were resolved.

    `originals` has each place where code of a checkout is loaded from, and that code's place in the checkout.
    """

    folder: str
    name: str
    version: str
    originals: dict[str, str] = {}
    # Set if the packages have an interpreter of their own.
    interpreter: str = ""


class Hosted(Code, frozen=True):
    """A language whose host takes each test's fields as variables, and so needs to know little of the suite."""

    installed: Annotated[Installed | None, INTERNAL] = None
    # If one of several versions cannot be installed, this says why, and the others still run.
    problem: Annotated[str, INTERNAL] = ""

    always_answers_version: ClassVar[bool] = True
    interpreter: ClassVar[str]
    host: ClassVar[Path]
    # The files by which a folder is known for a project.
    manifests: ClassVar[tuple[str, ...]]

    # Its packages.

    def install(self, shop: Workshop) -> dict[str, Any]:
        """Install the packages in the workshop's folder, and return the other fields of `Installed`."""
        raise NotImplementedError

    def _check_package(self, package: str) -> None:
        def is_project(folder: Path) -> bool:
            return any(os.path.exists(folder / name) for name in self.manifests)  # noqa: PTH110

        path = self.checkout(package)
        if path and not path.is_file() and not is_project(path):
            problem = f"has no {' or '.join(self.manifests)}" if path.exists() else "does not exist"
            raise self.problem_at("packages", 1, f"{path} {problem}")
        if not path and is_project((self.folder or Path()) / package):
            hint = f'Write "./{package}" for the folder, or give a version for the release.'
            raise self.problem_at("packages", 1, f"'{package}' could be a folder here or a released package", hint)

    def packages_build(self) -> Install:
        for package in self.packages:
            self._check_package(package)
        with self.must_start():
            interpreter = Path(self.find_program(self.interpreter)).resolve()
        packages = [[package, str(self.checkout(package) or "")] for package in self.packages]
        # Any variable may steer the build of a checkout. For a release, only those count that say where it is from.
        variables = {name: value for name, value in self.environment.items() if self.checkouts or _OF_TOOLS.match(name)}
        key = [packages, variables, str(interpreter), interpreter.stat().st_size, bool(self.coverage)]
        title = " ".join(str(self.checkout(package) or package) for package in self.packages)
        # An address may hold a password.
        title = f"the packages of '{self.name}'" if "://" in title else title
        return Install(self.interpreter, title, key, self._install_with_settings)

    def _install_with_settings(self, shop: Workshop) -> dict[str, Any]:
        for name in _COMPILER_SETTINGS:
            shop.depends_on_variable(name)
        return self.install(shop)

    def needs_build(self) -> bool:
        return bool(self.packages) and self.packages_build().found() is None

    def prepared(self, optimised: bool = False) -> Self:
        if not self.packages:
            return self
        try:
            built = self.packages_build().run()
        except UserError as error:
            if self.required_version:
                return self.changed(installed=None, problem=str(error))
            if isinstance(error, ToolFailed):
                raise self.problem_at("packages", 1, error.message, error.hint) from None
            raise
        return self.changed(
            installed=msgspec.convert({**built.facts, "folder": str(built.folder)}, Installed), problem=""
        )

    # How it is started.

    @property
    def program(self) -> str:
        """The interpreter that has the packages."""
        return (self.installed and self.installed.interpreter) or self.interpreter

    def run_tool(self, words: Sequence[str], folder: Path) -> None:
        """Run a program outside a build. Raises ToolFailed."""
        assert self.coverage
        with Tools(f"the coverage of {self.name}", self.coverage.with_suffix(".log")) as tools:
            tools.run(words, folder, self.environment, stdout_alone=False)

    def open(self) -> Link:
        if self.packages and not self.installed:
            raise OSError(self.problem or "its packages are not installed")
        return super().open()

    def _source(self, key: str, text: str) -> dict[str, Any]:
        return {"text": text, **msgspec.structs.asdict(self.place_of(key))}

    def work(self) -> dict[str, Any]:
        """The settings that tell the host what to do with a test."""
        # Only what the host cannot see in a test. For most suites that is nothing, and then the process that was asked
        # for its version can go on to the tests.
        hidden = [variable for variable in self.variables if variable.optional or variable.name != variable.field]
        return {
            "code": self._source(self.key, self.code),
            "names": [word for word in words_in(self.code) if word.isidentifier() and word not in self.reserved],
            "fields": {variable.name: variable.field for variable in hidden},
            # A `call` has no such check, since its module may load the library only when it is called.
            "rejects_at": self.place("rejects"),
        }

    @property
    def process(self) -> list[str]:
        settings = {**self.work(), "rejects": self.rejects}
        if self.inputs.has_bytes:
            settings["has_bytes"] = True
        if self.reject_code_path:
            settings["code_path"] = self.reject_code_path
        if self.once:
            settings["once"] = self._source("once", self.once)
        if self.installed:
            settings["installed"] = msgspec.to_builtins(self.installed)
        if self.coverage:
            settings["coverage"] = str(self.coverage)
        # On Windows the interpreter may be a batch file, which cannot be given a percent sign.
        return [self.program, str(self.host), compact_json(settings).replace("%", "\\u0025")]

    def starts_alike(self, one: Inputs, other: Inputs) -> bool:
        return self.changed(inputs=one).process == self.changed(inputs=other).process

    def tells_version(self, reply: Mapping[str, Any]) -> bool:
        return reply.get("platform") not in _RUNTIMES

    def source_files(self) -> list[Path]:
        """The user's own modules that `once` may import, and the code of the checkouts."""
        folder = self.folder or Path()
        imported = [folder / (name + suffix) for name in _NAME_OR_PATH.findall(self.once) for suffix in ("", ".py")]
        places = map(Path, self.installed.originals.values() if self.installed else ())
        own = [file for place in places for file in [place, *(place / name for name in files_of(place))]]
        return list(dict.fromkeys(file for file in [*imported, *own] if file.suffix in _CODE_SUFFIXES))

    def repro_line(self, test: RecordedTest) -> str | None:
        """A checkout takes the driver, since a line would start the old build after an edit."""
        return None if self.checkouts else super().repro_line(test)

    def debug(self, test: RecordedTest, scratch: Path) -> int:
        from testdriver.transport.foreground import run_in_foreground

        # Given a file, the host leaves stdin to the debugger.
        file = scratch / "test.json"
        file.write_bytes(test.request)
        return run_in_foreground([*self.process, str(file)], self.folder, self.environment, None)
