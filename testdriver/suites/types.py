"""What `schemas/types.json` says about a test type. Any other name is a type too, with no special traits."""

from functools import cache
from typing import Any

import msgspec

from testdriver.files.locations import bundled


class TypeTraits(msgspec.Struct, frozen=True):
    compare: Any = None
    # Each older name, with the input fields that the name implied.
    older_names: dict[str, dict[str, Any]] = {}
    older_fields: dict[str, str] = {}
    older_expectations: dict[str, Any] = {}
    falls_back_to: str | None = None


class _TypesFile(msgspec.Struct):
    types: dict[str, TypeTraits]


@cache
def _declared() -> dict[str, TypeTraits]:
    return msgspec.json.decode((bundled("schemas") / "types.json").read_bytes(), type=_TypesFile).types


def current_name(name: str) -> str:
    return next((current for current, traits in _declared().items() if name in traits.older_names), name)


def traits_of(name: str) -> TypeTraits:
    return _declared().get(current_name(name), TypeTraits())
