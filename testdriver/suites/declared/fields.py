"""The fields of a record, as a `[suites.NAME]` table names them."""

from typing import Any

from testdriver.core.exactjson import dumps_as_written
from testdriver.core.paths import parse_path, value_at
from testdriver.core.results import MISSING


def field_of(record: Any, name: str) -> Any:
    """The value of the field that a table names, or MISSING."""
    return value_at(record, parse_path(name)) if "." in name else record.get(name, MISSING)


def row_as_record(row: list[Any]) -> dict[str, Any]:
    """A list's fields are its positions, from 0."""
    return {str(position): cell for position, cell in enumerate(row)}


def has_content(value: Any) -> bool:
    return value is not False and value not in (MISSING, None, "", [], {})


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else dumps_as_written(value).decode()
