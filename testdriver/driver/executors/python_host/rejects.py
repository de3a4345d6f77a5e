"""Tells the exceptions that `rejects` names from all others."""

from __future__ import annotations

import builtins
import enum
import importlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

# Python raises these when code breaks down. They say nothing of the input, so a base class does not stand for them.
_FAULTS = frozenset(
    {
        AttributeError,
        ImportError,
        MemoryError,
        ModuleNotFoundError,
        NameError,
        RecursionError,
        SystemError,
        SystemExit,
        UnboundLocalError,
    }
)


def _has_name(kind: type, name: str) -> bool:
    """`json.JSONDecodeError` names the class too, though it is defined in `json.decoder`."""
    module, _, own = name.rpartition(".")
    return own == kind.__name__ and (not module or f"{kind.__module__}.".startswith(f"{module}."))


def _with_subclasses(kind: type) -> Iterator[type]:
    yield kind
    subclasses: list[type] = type.__subclasses__(kind)
    for subclass in subclasses:
        yield from _with_subclasses(subclass)


def _class_in(scope: dict[str, Any], name: str) -> type | None:
    """The exception class that the name would give in the user's code, also if its module is not imported yet."""
    first, *steps = name.split(".")
    found = scope.get(first, getattr(builtins, first, None))
    if found is None and steps:
        with suppress(Exception):
            importlib.import_module(name.rpartition(".")[0])
            found = importlib.import_module(first)
    for step in steps:
        found = getattr(found, step, None)
    return found if isinstance(found, type) and issubclass(found, BaseException) else None


class Rejects:
    """A name that `once` has defined in `scope` stands for that class. Any other stands for all that are called so."""

    def __init__(self, names: list[str], scope: dict[str, Any]) -> None:
        self._classes = {name: _class_in(scope, name) for name in names}
        self._loose_names = [name for name in names if not (name in scope and self._classes[name])]

    def _is_named(self, kind: type) -> bool:
        return kind in self._classes.values() or any(_has_name(kind, name) for name in self._loose_names)

    def includes(self, kind: type) -> bool:
        return any(self._is_named(base) for base in kind.__mro__ if kind not in _FAULTS or base in _FAULTS)

    def unknown(self) -> list[str]:
        """The names that no exception has."""
        names = [name for name, named in self._classes.items() if named is None]
        kinds = set(_with_subclasses(BaseException)) if names else set()
        return [name for name in names if not any(_has_name(kind, name) for kind in kinds)]


def code_of(error: BaseException, path: list[str]) -> str | None:
    """The text or number that `reject_code` leads to, through attributes and keys."""
    # As in `raise Invalid({"type": "NaN"})`.
    holds_data = bool(path and error.args) and isinstance(error.args[0], Mapping) and not hasattr(error, path[0])
    found: Any = error.args[0] if holds_data else error
    for step in path:
        found = found.get(step) if isinstance(found, Mapping) else getattr(found, step, None)
    found = found.value if isinstance(found, enum.Enum) else found
    return str(found) if isinstance(found, (str, int, float)) else None


def similar_exception(name: str) -> str:
    import difflib

    names = {kind.__name__ for kind in _with_subclasses(BaseException)}
    return "".join(difflib.get_close_matches(name.rpartition(".")[2], names, 1, 0.8))
