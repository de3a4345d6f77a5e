"""Makes the options of a run from Python's keyword arguments. Each has the name that click gives the option."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from testdriver.core.errors import KeyProblem, UserError
from testdriver.core.tables import convert_table, is_group, keys_of
from testdriver.core.text import did_you_mean
from testdriver.project.run import RunOptions


def _names(kind: type[Struct]) -> list[str]:
    fields = ((name, kind.__annotations__[name]) for name in keys_of(kind))
    return [own for name, inner in fields for own in (_names(inner) if is_group(inner) else [name])]


def _as_table(kind: type[Struct], given: Mapping[str, Any]) -> dict[str, Any]:
    groups = {name: _as_table(inner, given) for name, inner in kind.__annotations__.items() if is_group(inner)}
    return {name: given[name] for name in kind.__annotations__ if name in given} | groups


def _plain(value: Any) -> Any:
    """The value as TOML would give it."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, Iterable) and not isinstance(value, str) else value


def options_from_keywords(keywords: Mapping[str, Any]) -> RunOptions:
    """A keyword that is None counts as not given. Raises UserError."""
    given, known = {name: _plain(value) for name, value in keywords.items() if value is not None}, _names(RunOptions)
    for name in sorted(given.keys() - known):
        raise UserError(f"there is no option '{name}'", did_you_mean(name, known))
    try:
        return convert_table(_as_table(RunOptions, given), RunOptions)
    except KeyProblem as problem:
        raise UserError(
            f"the option '{''.join(problem.keys[-1:])}': {problem.message.partition(' - at ')[0]}"
        ) from None
