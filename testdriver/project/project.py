"""The project that a command runs in: its testdriver.toml, if it has one."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from testdriver.core.errors import DataError, UserError
from testdriver.driver.executors.base import Executor
from testdriver.files.locations import bundled
from testdriver.files.reading import parse_toml, read_text
from testdriver.files.stderr import say
from testdriver.project.config import Config, ConfigFile, read_config
from testdriver.project.executors import DeclaredExecutors
from testdriver.suites.suite import Data

DEFAULT_CONFIG = Path("testdriver.toml")


def nothing_to_test(config: Path) -> DataError:
    problem = "the file names nothing to test, and 'data' names no suites"
    return DataError(config, problem, hint="Name your suites in 'data', or with --data.")


class Project(ConfigFile):
    """What a configuration declares, checked and ready for use. `Project()` is the project without a file."""

    @classmethod
    def open(cls, path: Path | None = None) -> "Project":
        """Reads the file at `path`; by default the current folder's, if there is one."""
        if path is None and not DEFAULT_CONFIG.is_file():
            return cls()
        path = path or DEFAULT_CONFIG
        project = cls(path, read_config(path))
        # Checks the tables of the executors, also for a command that starts none.
        _ = project._executors
        return project

    @property
    def has_other_parts(self) -> bool:
        """Whether it has more to run than suites."""
        return bool(self.config.scenarios or self.config.frameworks or self.config.monitors)

    @property
    def own_data(self) -> tuple[Data, ...]:
        """Its `data`, and its `[suites.NAME]` tables."""
        if not self.config.suites:
            return self.config.data or ()
        from testdriver.suites.declared.source import declare

        config, data = self.config, self.config.data or ()
        other_files = list(filter(None, [self.path, *data, *config.known, *config.reports.values()]))
        return (*data, *declare(config.suites, self.folder, other_files))

    def data(self, given: Sequence[Path] = ()) -> Sequence[Data]:
        """The suites that were given, else the project's, else the bundled ones.

        The bundled ones do not stand in for a file that is empty or has `data = []`: that would be green by mistake.
        """
        if self.path and not (given or self.config.suites) and (self.config.data == () or self.config == Config()):
            raise nothing_to_test(self.path)
        return data_at(given) or self.own_data or [bundled("testdata")]

    @cached_property
    def _executors(self) -> DeclaredExecutors:
        return DeclaredExecutors(self.config.executors, self.path)

    def declared_executors(self, texts: Iterable[str]) -> list[Executor]:
        """One for each text, or several where it names a table of chains or of versions."""
        names = (name for text in texts for name in self._executors.names_for(text))
        return list(map(self.declared_executor, dict.fromkeys(names)))

    def executors_as_declared(self) -> list[Executor]:
        return self._executors.as_declared()

    def usable_executors(self) -> list[Executor]:
        """All of the config's, but for those that could not be run, such as one whose plugin is missing."""
        usable = []
        for name in self.config.executors:
            with suppress(UserError):
                usable += self.declared_executors([name])
        return usable

    def declared_executor(self, text: str) -> Executor:
        """The one executor of that name, or else the command `text`. It is not yet prepared."""
        return self.with_servers(self._executors.get(text))

    def with_servers(self, executor: Executor) -> Executor:
        """The executor, with those of the project's programs and links that it needs."""
        if not (self.config.programs or self.config.links or executor.needs):
            return executor
        from testdriver.project.needs import with_servers

        return with_servers(executor, self)

    @cached_property
    def existing_known_issues(self) -> tuple[Path, ...]:
        """The project's files of known issues, but for those that `accept` has not made yet."""
        for path in self.config.known:
            if not path.exists():
                say(f"note: there are no known issues yet, since {path} does not exist; `testdriver accept` writes it")
        return tuple(path for path in self.config.known if path.exists())


def _declares_suites(path: Path) -> bool:
    is_toml = path.suffix == ".toml" and path.is_file()
    return is_toml and isinstance(parse_toml(read_text(path), path).get("suites"), dict)


def data_at(paths: Sequence[Path]) -> tuple[Data, ...]:
    """The data that the user names. A config with `[suites.NAME]` tables stands for its suites."""
    return tuple(data for path in paths for data in (Project.open(path).own_data if _declares_suites(path) else [path]))
