"""Turns a table of settings, from TOML or from keyword arguments, into the struct that describes it."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, inspect

from testdriver.core.commands import TAKES_WORDS, join_words
from testdriver.core.errors import KeyProblem, UnknownKey
from testdriver.core.text import did_you_mean

S = TypeVar("S", bound=Struct)

# Marks a field that testdriver fills in, and that no table may set.
INTERNAL = Meta(extra={"internal": True})
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(ge=0, le=1e9)]


def _has_mark(shape: inspect.Type, mark: str) -> bool:
    return isinstance(shape, inspect.Metadata) and mark in (shape.extra or ())


def _settable(shape: inspect.StructType) -> dict[str, inspect.Type]:
    return {field.name: field.type for field in shape.fields if not _has_mark(field.type, "internal")}


# Working it out takes longer than all else that is done with a table.
@cache
def _shape_of(kind: type[Struct]) -> inspect.StructType:
    shape = inspect.type_info(kind)
    assert isinstance(shape, inspect.StructType)
    return shape


def keys_of(kind: type[Struct]) -> list[str]:
    return list(_settable(_shape_of(kind)))


def unknown_key(keys: Sequence[str], known: Sequence[str]) -> UnknownKey:
    hint = did_you_mean(keys[-1], list(known)) or f"The keys here are {', '.join(known)}."
    return UnknownKey(keys, f"unknown key '{keys[-1]}'", hint)


def _tidy(value: Any, shape: inspect.Type, keys: tuple[str, ...]) -> Any:
    """Refuses unknown keys, lets a single value stand for a list of one, and spells a command's words as a line."""
    if value is None:
        return value
    if isinstance(shape, inspect.UnionType):
        return _tidy(value, shape.types[0], keys)
    if _has_mark(shape, TAKES_WORDS) and isinstance(value, list):
        # A word that is no text stays as it is, so that the error names its type.
        others = [word for word in value if not isinstance(word, str)]
        return others[0] if others else join_words(value)
    if isinstance(shape, inspect.VarTupleType):
        return [_tidy(item, shape.item_type, keys) for item in (value if isinstance(value, list) else [value])]
    if isinstance(shape, inspect.DictType) and isinstance(value, dict):
        return {key: _tidy(item, shape.value_type, (*keys, key)) for key, item in value.items()}
    if isinstance(shape, inspect.StructType) and isinstance(value, dict):
        fields = _settable(shape)
        for key in value.keys() - fields:
            raise unknown_key((*keys, key), list(fields))
        return {key: _tidy(item, fields[key], (*keys, key)) for key, item in value.items()}
    return value


def convert_table(table: Mapping[str, Any], kind: type[S], folder: Path = Path()) -> S:
    """The table's paths start from `folder`. Raises KeyProblem."""

    def to_path(_: type, value: Any) -> Path:
        if not isinstance(value, str | os.PathLike):
            raise TypeError("Expected a path")
        return folder / value

    try:
        return msgspec.convert(_tidy(dict(table), _shape_of(kind), ()), kind, dec_hook=to_path)
    except msgspec.ValidationError as error:
        keys = re.findall(r"\.(\w+)", str(error).partition(" - at ")[2])
        raise KeyProblem(keys, str(error).replace("$.", "")) from None


def is_group(kind: object) -> bool:
    """Whether a field of a struct of options is such a struct itself."""
    return isinstance(kind, type) and issubclass(kind, Struct)
