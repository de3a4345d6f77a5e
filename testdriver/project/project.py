"""The project that a command runs in: its testdriver.toml, if it has one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from testdriver.core.errors import DataError, UserError
from testdriver.driver.executor import Executor
from testdriver.files.locations import bundled
from testdriver.files.stderr import say
from testdriver.project.config import Config, line_of_table, read_config
from testdriver.project.executors import executor_from

DEFAULT_CONFIG = Path("testdriver.toml")


@dataclass(frozen=True)
class Project:
    """A configuration and the file that it came from. `Project()` is the project without a file."""

    path: Path | None = None
    config: Config = field(default_factory=Config)

    @classmethod
    def open(cls, path: Path | None = None) -> "Project":
        """Reads the file at `path`; by default the current folder's, if there is one."""
        if path is None and not DEFAULT_CONFIG.is_file():
            return cls()
        path = path or DEFAULT_CONFIG
        return cls(path, read_config(path))

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()

    @property
    def has_other_parts(self) -> bool:
        """Whether it has more to run than suites."""
        return bool(self.config.scenarios or self.config.frameworks or self.config.monitors)

    def data(self, given: Sequence[Path] = ()) -> Sequence[Path]:
        """The suites that were given, else the project's, else the bundled ones.

        The bundled ones do not stand in for a file that is empty or has `data = []`: that would be green by mistake.
        """
        if self.path and not given and (self.config.data == () or self.config == Config()):
            problem = "'data' names no suites" if self.config.data == () else "the file names nothing to test"
            raise DataError(self.path, problem, hint="Name your suites in 'data', or with --data.")
        return given or self.config.data or [bundled("testdata")]

    def declared_executor(self, text: str) -> Executor:
        """The executor of that name, or else `text` itself, with its command still as it was written."""
        table = self.config.executors.get(text)
        if table is None:
            return Executor(text, text)
        if table.folder and not table.folder.is_dir():
            raise DataError(self.path, f"the folder of the executor '{text}' does not exist: {table.folder}")
        try:
            return executor_from(text, table, self.folder, self.config.executors)
        except UserError as error:
            line = line_of_table(self.path, text) if self.path else None
            raise DataError(self.path, f"executor '{text}': {error.message}", line, error.hint) from None

    def existing_known_issues(self) -> tuple[Path, ...]:
        """The project's files of known issues, but for those that `accept` has not made yet."""
        for path in self.config.known:
            if not path.exists():
                say(f"warning: {self.path} names the known issues {path}, and there is no such file")
        return tuple(path for path in self.config.known if path.exists())
