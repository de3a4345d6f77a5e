"""Makes a table for each of the `versions` of an `[executors.NAME]` table."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from testdriver.core.identity import Identity
from testdriver.project.config import ExecutorTable

# ${version} is a script's own.
_PLACEHOLDER = re.compile(r"(?<!\$)\{(version|major)\}")


def _filled(value: Any, version: str) -> Any:
    if isinstance(value, str):
        return _PLACEHOLDER.sub(lambda found: version if found[1] == "version" else version.split(".")[0], value)
    if isinstance(value, Path):
        return Path(_filled(str(value), version))
    if isinstance(value, tuple):
        return tuple(_filled(item, version) for item in value)
    if isinstance(value, dict):
        return {key: _filled(item, version) for key, item in value.items()}
    return value


def identities_in(name: str, table: ExecutorTable) -> list[Identity]:
    """Oldest first."""
    return sorted({Identity(name, version) for version in table.versions}, key=lambda identity: identity.order)


def version_table(identity: Identity, tables: Mapping[str, ExecutorTable]) -> ExecutorTable:
    """The implementation's table, with the keys of `[executors."NAME@VERSION"]` on top and the version filled in."""
    default = asdict(ExecutorTable())
    own = asdict(tables.get(str(identity), ExecutorTable()))
    keys = asdict(tables[identity.implementation]) | {key: own[key] for key in own if own[key] != default[key]}
    return replace(ExecutorTable(**_filled(keys, identity.version)), versions=())
