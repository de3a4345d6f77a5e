"""The table of executor kinds, and the way from a TOML table or a record to an executor."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.errors import KeyProblem, UserError
from testdriver.core.exactjson import dumps, loads
from testdriver.core.metadata import SectionInfo
from testdriver.core.plugins import PluginError, Table
from testdriver.core.rejection_codes import check_place
from testdriver.core.tables import convert_table, keys_of, unknown_key
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.build_tools import side_by_side

KINDS = Table(
    "testdriver.executors",
    Executor,
    {
        name: f"{__package__}.{name}:{name.title()}"
        for name in ("command", "each", "python", "node", "call", "chain", "http")
    }
    | {name: f"{__package__}.compiled.{name}:{name.title()}" for name in ("go", "rust", "java")},
)


def kind_of(table: Mapping[str, Any]) -> type[Executor]:
    """The kind whose key the table has. Without any, the table is for the bundled executor of its name."""
    named = [key for key in table if key in KINDS.own]
    if not named and (others := table.keys() - keys_of(KINDS["command"])):
        named = [key for key in table if key in others and key in KINDS]
    if len(named) > 1:
        raise KeyProblem([], f"`{named[0]}` and `{named[1]}` cannot be used together")
    name = named[0] if named else "command"
    if (tag := KINDS[name].__struct_config__.tag) != name:
        raise PluginError(f"the executor kind '{name}' is broken: its class must have that name, and has '{tag}'")
    return KINDS[name]


def executor_from_table(name: str, table: Mapping[str, Any], home: Path) -> Executor:
    """The executor of `[executors.NAME]`, without its members. Paths start from `home`. Raises KeyProblem."""
    kind = kind_of(table)
    table = {"command": name, **table} if kind is KINDS["command"] else table
    for key in table.keys() - keys_of(kind):
        if owners := [f"`{own}`" for own in KINDS.own if key in keys_of(KINDS[own])]:
            raise KeyProblem([], f"`{key}` needs {' or '.join(owners)}")
        raise unknown_key([key], list(dict.fromkeys([*KINDS.names(), *keys_of(kind), "versions"])))
    fields = msgspec.structs.asdict(convert_table({"folder": "", **table}, kind, home))
    check_place(fields["reject_code"])
    return kind.class_for(fields)(**fields).changed(name=name)


def describe_executor(executor: Executor) -> SectionInfo:
    """What a record is told of an executor. It puts stand-ins for the variables and the set-up command."""
    return SectionInfo(identity=executor.identity, command=executor.text, executor=executor.as_json())


def executor_from_json(stored: dict[str, Any]) -> Executor:
    kind = KINDS[stored["kind"]].class_for(stored)
    executor = msgspec.convert(stored, kind, dec_hook=lambda _, text: Path(text))
    return executor.changed(members=tuple(map(executor_from_json, executor.members)))


@lru_cache(maxsize=256)
def _decoded(stored: bytes) -> Executor:
    try:
        return executor_from_json(loads(stored))
    except (KeyError, msgspec.ValidationError) as error:
        raise UserError(f"the record's description of an executor is damaged ({error})") from None


def described_executor(info: SectionInfo) -> Executor | None:
    """The executor of a section, for a report. None if the section had none, or if its kind is not installed."""
    try:
        return _decoded(dumps(info.executor)) if info.executor else None
    except UserError:
        return None


def recorded_executor(info: SectionInfo, run_folder: Path) -> Executor:
    """The executor of a section, for project/recorded.py to fill in and prepare. Raises UserError."""

    def placed(executor: Executor) -> Executor:
        return executor.changed(
            folder=run_folder / (executor.folder or ""),
            data=tuple(run_folder / path for path in executor.data),
            members=tuple(map(placed, executor.members)),
        )

    if not info.executor:
        raise UserError("the record does not say how to start this executor")
    return placed(_decoded(dumps(info.executor)))


def prepare_all(executors: Sequence[Executor]) -> list[Executor]:
    """Return the executors, prepared. Those that need a build get it side by side. Raises UserError."""
    if len(executors) < 2 or sum(map(_is_due, executors)) < 2:
        return [executor.prepared() for executor in executors]
    return side_by_side([executor.prepared for executor in executors])


def _is_due(executor: Executor) -> bool:
    # If this machine lacks a toolchain, `prepared` says so, or notes it for that one version.
    with suppress(UserError):
        return executor.needs_build()
    return False
