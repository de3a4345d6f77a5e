"""Makes executors of what the user declared: `[executors.NAME]` tables, or --each and --call.

One table may stand for several executors. With `versions = ["1", "2"]`, the table `lib` gives `lib@1` and `lib@2`,
and a kind may expand a table further, as a chain of lists does.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError, KeyProblem, UserError
from testdriver.core.identity import Identity, declared_versions
from testdriver.core.plugins import PluginError
from testdriver.core.text import did_you_mean
from testdriver.datarun.request import THREE_REJECTS, ProgramOptions
from testdriver.driver.executors.base import Executor, Place
from testdriver.driver.executors.command import command_executor
from testdriver.driver.executors.kinds import executor_from_table, kind_of
from testdriver.files.reading import line_of_key, read_text
from testdriver.project.config import problem_in

Table = dict[str, Any]

# ${version} is a script's own.
_PLACEHOLDER = re.compile(r"(?<!\$)\{(version|major)\}")
_VERSION = re.compile(r"\w[\w.+-]*")
_LONG_TEXT = re.compile(r"""=\s*("{3}|'{3})(?P<rest>[^\r]*)""")
_OPTIONS_OF_KIND = {"each": ("stdin", "stdout", "reject"), "call": ("args", "rejects")}


def _filled(value: Any, version: str) -> Any:
    if isinstance(value, str):
        return _PLACEHOLDER.sub(lambda found: version if found[1] == "version" else version.split(".")[0], value)
    if isinstance(value, list):
        return [_filled(item, version) for item in value]
    if isinstance(value, dict):
        return {key: _filled(item, version) for key, item in value.items()}
    return value


def _identities(name: str, versions: Any) -> list[Identity]:
    """Oldest first."""
    listed = versions if isinstance(versions, list) else [versions]
    if not all(isinstance(version, str) and _VERSION.fullmatch(version) for version in listed):
        raise KeyProblem(["versions"], '`versions` takes texts such as "1.2", without spaces')
    return declared_versions(name, listed)


class DeclaredExecutors:
    """The executors of a config's `tables`. All are checked at once, but a broken plugin stops only those it is for."""

    def __init__(self, tables: Mapping[str, Table], path: Path | None) -> None:
        self._tables = tables
        self._path = path
        self._home = path.parent if path else Path()
        self._executors: dict[str, Executor | PluginError] = {}
        # For each name that stands for several executors, their names.
        self._families: dict[str, list[str]] = {}
        self._table_of: dict[str, str] = {}
        # A table with versions comes first, since it takes in the tables of those versions.
        for name in sorted(tables, key=lambda name: not tables[name].get("versions")):
            if name not in self._table_of:
                with self._placing_errors(name, name):
                    self._add_versions(name, tables)

    @contextmanager
    def _placing_errors(self, table: str, name: str) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            if self._path is None or isinstance(error, DataError):
                raise
            raise problem_in(self._path, ["executors", table], error, f"executor '{name}'") from None

    def _add_versions(self, name: str, tables: Mapping[str, Table]) -> None:
        table = dict(tables[name])
        identities = _identities(name, table.pop("versions", []))
        if not identities:
            self._add(name, table, name, None)
            return
        self._families[name] = list(map(str, identities))
        for identity in identities:
            own = str(identity)
            with self._placing_errors(own if own in tables else name, own):
                self._add(own, _filled(table | tables.get(own, {}), identity.version), name, identity)

    def _add(self, name: str, table: Table, written_as: str, identity: Identity | None) -> None:
        self._table_of[name] = written_as
        try:
            if several := kind_of(table).expand(name, table):
                self._families[name] = list(several)
                for own, own_table in several.items():
                    self._add(own, own_table, written_as, None)
                return
            executor = executor_from_table(name, table, self._home)
        except PluginError as error:
            self._executors[name] = error
            return
        self._executors[name] = executor.changed(
            identity=identity, required_version=identity.version if identity else ""
        )

    def as_declared(self) -> list[Executor]:
        """All but those of a broken plugin, whether or not they could start, and without their members."""
        return [executor for executor in self._executors.values() if isinstance(executor, Executor)]

    def names_for(self, text: str) -> list[str]:
        """The name of each executor that `text` stands for."""
        return (
            [name for own in self._families[text] for name in self.names_for(own)] if text in self._families else [text]
        )

    def get(self, text: str) -> Executor:
        """The one executor of that name, or else the command `text`. It is not yet prepared."""
        family = text if text in self._families else text.partition("@")[0]
        if family in self._families and text not in self._executors:
            problem = "stands for several executors" if text in self._families else "is not among the `versions`"
            hint = f"Name one of {', '.join(self.names_for(family))}."
            raise DataError(self._path, f"executor '{text}' {problem}", hint=hint)
        if isinstance(executor := self._executors.get(text), PluginError):
            raise executor
        if executor is None:
            return command_executor(text)
        # A version whose folder is missing cannot start, and the others still run.
        if executor.folder and not executor.folder.is_dir() and not executor.identity:
            raise DataError(self._path, f"the folder of the executor '{text}' does not exist: {executor.folder}")
        with self._placing_errors(self._table_of[text], text):
            members = list(map(self._member, executor.member_names()))
        if self._path:
            executor = executor.placed(partial(self._place, self._path, text))
        return executor.with_members(members) if members else executor

    @cached_property
    def _config_text(self) -> str:
        return read_text(self._path) if self._path else ""

    def _place(self, path: Path, name: str, key: str) -> Place:
        table = name if key in self._tables.get(name, {}) else self._table_of[name]
        line = line_of_key(self._config_text, ["executors", table, key]) or 1
        opening = _LONG_TEXT.search(self._config_text.split("\n")[line - 1])
        # TOML drops a line end that follows the opening quotes at once.
        starts_below = opening is not None and not opening["rest"]
        return Place(path.name, line + 1 if starts_below else line, spans_lines=opening is not None)

    def _member(self, name: str) -> Executor:
        own = self._executors.get(name)
        if isinstance(own, Executor) and own.member_names():
            raise UserError(f"it names '{name}', which is made of other executors itself")
        member = self.get(name)
        if own is None and not member.library:
            raise UserError(f"it names '{name}', which is no executor", did_you_mean(name, list(self._executors)))
        # Only how it is started counts. Which tests it gets, and for how long, is up to the executor around it.
        return member.changed(folder=member.folder or self._home, types=None, timeout=None, without={}, data=())


def executors_from_options(options: ProgramOptions) -> list[Executor]:
    """Those of --each and --call, each named by its text."""
    executors = []
    for kind, keys in _OPTIONS_OF_KIND.items():
        given = {
            key: list(value) if isinstance(value, tuple) else value for key in keys if (value := getattr(options, key))
        }
        if given and not getattr(options, kind):
            key = next(iter(given))
            raise UserError(f"--{key} needs --{kind}", THREE_REJECTS if key.startswith("reject") else "")
        executors += [
            executor_from_table(text, {kind: text, **given}, Path()) for text in dict.fromkeys(getattr(options, kind))
        ]
    return executors
