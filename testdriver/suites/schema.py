"""Finds and applies the JSON Schema of a test type."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from testdriver.core.errors import DataError, UserError
from testdriver.core.text import shorten
from testdriver.files.locations import bundled
from testdriver.files.reading import read_json


def schema_file(test_type: str, folders: Sequence[Path]) -> Path | None:
    """The first in these folders, or else the bundled one."""
    places = (folder / f"{test_type}.schema.json" for folder in [*folders, bundled("schemas") / "types"])
    return next(filter(Path.is_file, places), None)


@cache
def schema_validator(path: Path, part: str = "") -> Draft202012Validator:
    """For one of the file's `$defs`; for the whole file without `part`."""
    schema = read_json(path)
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise DataError(path, f"not a JSON Schema: {shorten(error.message, 200)}") from None
    if part:
        if not isinstance(schema, dict) or part not in schema.get("$defs", {}):
            raise DataError(path, f"a type's schema needs `$defs.{part}`")
        schema = {"$defs": schema["$defs"], "$ref": f"#/$defs/{part}"}
    # An empty registry, so that a `$ref` is never fetched from the network.
    return Draft202012Validator(schema, registry=Registry())


def schema_problem(validator: Draft202012Validator, value: Any, name: str = "") -> str | None:
    try:
        error = best_match(validator.iter_errors(value))
    except Unresolvable as missing:
        raise UserError(f"the schema refers to something outside itself: {missing}") from None
    if error is None:
        return None
    place = ".".join(filter(None, [name, *map(str, error.absolute_path)]))
    return shorten(f"{place}: {error.message}" if place else error.message, 300)
