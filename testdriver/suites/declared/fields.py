"""A record, and its fields as a `[suites.NAME]` table names them."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from testdriver.core.exactjson import dumps_as_written
from testdriver.core.paths import parse_path, value_at
from testdriver.core.results import MISSING

# The fields that a record gets from where it stands, unless it has its own of that name.
FILE, KEY, NUMBER = "file", "key", "number"
# The name of a value that is a record by itself, such as a text in a list.
WHOLE = "."
# The keys and positions that lead to a value in a document.
Where = tuple[str | int, ...]


class Header(dict[str, Any]):
    """The fields beside the records at the top level of a document."""


class Flaw(NamedTuple):
    """Why a field has no usable value: it `is_missing`, or it cannot be read."""

    field: str
    cause: str
    hint: str = ""
    is_missing: bool = False


class Record:
    """One test as its file has it. `layers` are its own fields, then those of each group around it.

    It stands at `where` in the file's `document` of that number. `number` counts the records of the file from 1.
    `followers` are the objects with the same keys that come next, if it leads a run; see alike.py.
    """

    __slots__ = ("document", "fields", "flaws", "followers", "layers", "number", "place", "where")

    def __init__(self, place: str, layers: list[dict[str, Any]], where: Where = ()) -> None:
        self.place, self.document, self.where, self.number = place, 0, where, 0
        self.flaws: Sequence[Flaw] = ()
        self.followers: list[dict[str, Any]] = []
        self.set_layers(layers)

    def set_layers(self, layers: list[dict[str, Any]]) -> None:
        self.layers = layers
        self.fields: Mapping[str, Any] = layers[0] if len(layers) == 1 else ChainMap(*layers)


def field_of(fields: Any, name: str) -> Any:
    """The value of the field that a table names, or MISSING."""
    return value_at(fields, parse_path(name)) if "." in name else fields.get(name, MISSING)


def filled_in(parts: list[str], record: Record, stem: str) -> list[str]:
    """The parts of a template, with each field's text for its name. `group.NAME` skips the record's own fields."""
    filled = parts.copy()
    for index in range(1, len(parts), 2):
        name = parts[index]
        value = field_of(record.fields, name)
        if value is MISSING and name.startswith("group."):
            value = field_of(ChainMap(*record.layers[1:]), name.removeprefix("group."))
        if value is MISSING and name == FILE:
            value = stem
        if value is MISSING and name == NUMBER:
            value = record.number
        filled[index] = "" if value is MISSING or value is None else as_text(value)
    return filled


def has_any(fields: Mapping[str, Any], names: Iterable[str]) -> bool:
    for name in names:  # noqa: SIM110 (`any` takes twice as long)
        if field_of(fields, name) is not MISSING:
            return True
    return False


def row_as_record(row: list[Any]) -> dict[str, Any]:
    """A list's fields are its positions, from 0."""
    return {str(position): cell for position, cell in enumerate(row)}


def has_content(value: Any) -> bool:
    return value is not False and value not in (MISSING, None, "", [], {})


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else dumps_as_written(value).decode()
