"""What the executors have in common that are a few lines of a library's own language.

    [executors.markdown-it-py]
    packages = "markdown-it-py==4.4.0"
    once = "from markdown_it import MarkdownIt; md = MarkdownIt('commonmark')"
    python = "md.render(markdown)"

Each language is a subclass of `Code` and a row of `KINDS`. `prepared` installs the packages, before any suite is
known. `for_suite` finds the variables. Tests then reach the code as data, through the protocol, and never as source.
"""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import msgspec

from testdriver.core.block import Block
from testdriver.core.errors import DataError, KeyProblem, UserError
from testdriver.core.metadata import SuiteInfo
from testdriver.core.secrets import Content
from testdriver.core.tables import INTERNAL
from testdriver.driver.executors.base import Executor, Place
from testdriver.driver.executors.variables import Variable, name_of, variables_of, words_in

if TYPE_CHECKING:
    from testdriver.driver.executors.build import Build

# `.`, `..`, or what starts like a path. No registry has such names.
_PATH = re.compile(r"\.{1,2}($|[/\\])|[/\\]|[A-Za-z]:[/\\]")
# As in pip's `.[test]`.
_EXTRAS = re.compile(r"\[[^\]]*\]$")
# pip and npm also take a path as an address, with or without the package's name before it.
_FILE_ADDRESS = re.compile(r"(?:@?[\w./-]+(?:\[[^\]]*\])? *@ *)?(?P<address>file:.+)")
# Seven digits or more are a commit.
_PART_OF_VERSION = re.compile(r"v?\d{1,6}(\.\d+)?")
_MANIFESTS = ("package.json", "go.mod", "Cargo.toml", "pom.xml")


def whole_version(version: str) -> str:
    """Fill up `15` to `15.0.0`, as pip reads it. To npm, Go and Cargo it would be a range."""
    parts = version.split(".")
    return ".".join([*parts, "0", "0"][:3]) if _PART_OF_VERSION.fullmatch(version) else version


class Code(Executor, frozen=True):
    """Code that gives a test's result, with the test's fields as its variables.

    `once` runs first in each process. The exceptions in `rejects` refuse the input. The first of `packages` is the
    library under test.
    """

    once: str = ""
    rejects: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()

    places: Annotated[dict[str, Place], INTERNAL] = msgspec.field(default_factory=dict)
    # With --coverage, the folder in which each process leaves its data.
    coverage: Annotated[Path | None, INTERNAL] = None

    # The words that cannot name a variable.
    reserved: ClassVar[frozenset[str]] = frozenset()
    needs_whole_suite: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not self.code.strip():
            raise KeyProblem([self.key], f"`{self.key}` has no code", "Write an expression, or a body that returns.")
        for key, items in (("rejects", self.rejects), ("packages", self.packages)):
            # A tool would take a leading dash for one of its options.
            for item in (item for item in items if not item.strip() or item.startswith("-")):
                raise KeyProblem([key], f"`{key}` has '{item}', which is not a name")

    @property
    def key(self) -> str:
        """The key that holds the code."""
        return str(self.__struct_config__.tag)

    @property
    def code(self) -> str:
        return str(getattr(self, self.key))

    @property
    def text(self) -> str:
        return " ".join(self.code.split())

    @property
    def names_rejections(self) -> bool:
        return bool(self.rejects)

    def key_contents(self) -> dict[str, Content]:
        return {self.key: "code", "once": "code", "packages": "address"}

    # Where it is written.

    def placed(self, place_of: Callable[[str], Place]) -> Self:
        keys = (self.key, "once", "rejects", "packages")
        return self.changed(places={key: place_of(key) for key in keys if getattr(self, key)})

    def place_of(self, key: str) -> Place:
        return self.places.get(key) or Place(f"<{key}>", spans_lines=True)

    def place(self, key: str, line: int = 1) -> str:
        """Where that line of a key's text is, such as `testdriver.toml:12`."""
        place = self.place_of(key)
        return f"{place.file}:{place.line_of(line)}"

    def problem_at(self, key: str, line: int, message: str, hint: str = "") -> DataError:
        place = self.place_of(key)
        return DataError(place.file, f"executor '{self.name}': {message}", place.line_of(line), hint)

    # Its variables.

    def for_suite(self, info: SuiteInfo, blocks: Sequence[Block]) -> Self:
        inputs = super().for_suite(info, blocks).inputs
        variables = variables_of(self.code, self.reserved, blocks, self.valid_input)
        return self.changed(inputs=msgspec.structs.replace(inputs, variables=variables))

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.inputs.variables or ()

    @property
    def fields_read(self) -> Sequence[str]:
        return [variable.field for variable in self.variables]

    def reads(self, field: str) -> bool:
        return name_of(field, self.reserved) in words_in(self.code)

    # Its packages.

    def packages_build(self) -> "Build":
        """The build that installs them."""
        raise NotImplementedError

    def checkout(self, package: str) -> Path | None:
        """The absolute path that one of `packages` names, if it is a path."""
        name = _EXTRAS.sub("", package)
        if found := _FILE_ADDRESS.fullmatch(name):
            from urllib.parse import urlsplit
            from urllib.request import url2pathname

            return ((self.folder or Path()) / url2pathname(urlsplit(found["address"]).path)).resolve()
        path = (self.folder or Path()) / name
        # Registries have names with a slash too, such as `@scope/name` and `github.com/owner/name`.
        is_path = _PATH.match(name) or ("/" in name and os.path.isdir(path))  # noqa: PTH112
        return path.resolve() if is_path else None

    @property
    def checkouts(self) -> list[Path]:
        return [path for package in self.packages if (path := self.checkout(package))]

    def projects_to_watch(self) -> list[Path]:
        """Only the language's tool knows the other projects that a checkout needs, so this installs the packages."""
        projects = self.checkouts
        # If that fails, the run says why.
        with suppress(UserError):
            files = [Path(source.path) for source in self.packages_build().run().sources] if projects else []
            projects += [file.parent for file in files if file.name in _MANIFESTS and file.is_file()]
        return projects

    def measured(self, scratch: Path) -> Self:
        return self.changed(coverage=scratch)

    @property
    def seconds_to_exit(self) -> float:
        """Coverage is saved as the process ends."""
        return 60.0 if self.coverage else super().seconds_to_exit

    def as_json(self) -> dict[str, Any]:
        """Without `coverage`, which is gone after the run."""
        return Executor.as_json(self.changed(coverage=None))
