"""testdriver.toml. Each table is a struct here, and a path in it is relative to the file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from testdriver.core.commands import OptionalCommand
from testdriver.core.errors import DataError, KeyProblem, UnknownKey, UserError
from testdriver.core.exactjson import MAX_NESTING, dumps_as_written, loads
from testdriver.core.tables import Seconds, convert_table, unknown_key
from testdriver.faults.impairments import ImpairmentOptions
from testdriver.files.reading import line_of_key, parse_toml, read_text
from testdriver.reports.files import REPORTS
from testdriver.suites.table import SuiteTable
from testdriver.transport.program import Program


class LinkTable(ImpairmentOptions, frozen=True):
    """`[links.NAME]`. `to` is an address or a program; by default the program NAME. `listen` is a port."""

    to: str = ""
    listen: Annotated[int, Meta(ge=0, le=65535)] = 0


class ScenariosTable(Struct):
    paths: Annotated[tuple[Path, ...], Meta(min_length=1)]
    clients: tuple[OptionalCommand, ...] = ()
    tags: tuple[str, ...] = ()
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None


class MonitorTable(Struct):
    properties: Path
    source: Annotated[tuple[str, ...], Meta(min_length=1)]


class FrameworkTable(Struct):
    adapter: str
    folder: Path | None = None
    tests: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()


class Config(Struct):
    """The whole file."""

    format: Literal[1] = 1
    data: tuple[Path, ...] | None = None
    types: tuple[str, ...] = ()
    timeout: Seconds | None = None
    jobs: Annotated[int, Meta(ge=1, le=256)] | Literal["auto"] | None = None
    keep_runs: Annotated[int, Meta(ge=1)] | None = None
    retries: Annotated[int, Meta(ge=0)] | None = None
    known: tuple[Path, ...] = ()
    failure_model: str | None = None
    failure_mode: str | None = None
    properties: Path | None = None
    suites: dict[str, SuiteTable] = {}
    # Each kind of executor has keys of its own, so `project/executors.py` checks these tables.
    executors: dict[str, dict[str, Any]] = {}
    reports: dict[str, Path] = {}
    scenarios: tuple[ScenariosTable, ...] = ()
    monitors: tuple[MonitorTable, ...] = ()
    frameworks: tuple[FrameworkTable, ...] = ()
    strict_adapters: tuple[str, ...] = ()
    programs: dict[str, Program] = {}
    links: dict[str, LinkTable] = {}
    serve: dict[str, Program] = {}

    def __post_init__(self) -> None:
        # [serve.NAME] is the older name of [programs.NAME].
        for name in self.serve.keys() & self.programs:
            raise ValueError(f"both [programs.{name}] and [serve.{name}] are there; keep the first")
        self.programs, self.serve = self.serve | self.programs, {}


@dataclass(frozen=True)
class ConfigFile:
    """A configuration, and the file that it came from if there is one."""

    path: Path | None = None
    config: Config = field(default_factory=Config)

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()


def problem_in(path: Path, table: Sequence[str], problem: UserError, subject: str = "") -> DataError:
    """The error for a mistake in a table of the config, with its line. `subject` names the table for people."""
    keys = [*table, *problem.keys] if isinstance(problem, KeyProblem) else table
    message = f"{subject}: {problem.message}" if subject and not isinstance(problem, UnknownKey) else problem.message
    return DataError(path, message, line_of_key(read_text(path), keys), problem.hint)


def suite_table(table: dict[str, Any], folder: Path) -> SuiteTable:
    """A suite's table with its recipe, if it uses one. Its paths start from `folder`. Raises KeyProblem."""
    if "use" in table:
        from testdriver.suites.recipes.catalog import with_recipe

        table = with_recipe(table, folder)
    return convert_table(table, SuiteTable)


def _suite_table(path: Path, name: str, table: Any) -> SuiteTable:
    try:
        if not isinstance(table, dict):
            raise KeyProblem([], "a suite is a table")
        return suite_table(table, path.parent)
    except KeyProblem as problem:
        if isinstance(problem, UnknownKey):
            problem.message += f" in the suite '{name}'"
        raise problem_in(path, ["suites", name], problem, f"the suite '{name}'") from None


def _with_shared_as_written(tables: dict[str, SuiteTable], text: str, path: Path) -> dict[str, SuiteTable]:
    """The values in `shared` are test data, so they keep their spelling as those in a suite's own files do."""
    from testdriver.suites.readers.toml_documents import toml_as_written

    try:
        written = toml_as_written(text, path)["suites"]
    except RecursionError:
        raise DataError(path, f"nested more than {MAX_NESTING} levels deep") from None
    for name, table in tables.items():
        as_json = dumps_as_written(written[name].get("shared", table.shared))
        is_respelt = dumps_as_written(shared := loads(as_json)) != as_json
        tables[name] = replace(table, shared=shared, shared_as_written=as_json.decode() if is_respelt else "")
    return tables


def read_config(path: Path) -> Config:
    text = read_text(path)
    document = parse_toml(text, path)
    # One at a time, so that an error can name the suite.
    suites = document.pop("suites") if isinstance(document.get("suites"), dict) else {}
    try:
        if document.get("format", 1) != 1:
            problem = f"config format {document['format']!r}; this release reads format 1"
            raise KeyProblem(["format"], problem, "Upgrade testdriver.")
        config = convert_table(document, Config, path.parent)
        for name in (name for name in config.reports if name not in REPORTS):
            raise unknown_key(["reports", name], REPORTS.names())
    except KeyProblem as problem:
        raise problem_in(path, [], problem) from None
    config.suites = {name: _suite_table(path, name, table) for name, table in suites.items()}
    if any(table.shared for table in config.suites.values()):
        config.suites = _with_shared_as_written(config.suites, text, path)
    return config
