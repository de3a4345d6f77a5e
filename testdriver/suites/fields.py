"""How a `[suites.NAME]` table speaks of a record: the name of a field, or a mark such as `valid is false`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from testdriver.core.exactjson import dumps_keeping_digits, equal, loads
from testdriver.core.results import MISSING

_CLAUSE = re.compile(r"(.+?) (?:is|==?) (.+)")
_NO = ("false", "no", "0")


def field_of(record: Any, name: str) -> Any:
    """The value of a field, or MISSING. A dotted name reaches into objects and lists."""
    if name in record:
        return record[name]
    if "." not in name:
        return MISSING
    value = record
    for part in name.split("."):
        if isinstance(value, Mapping):
            value = value.get(part, MISSING)
        elif isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            value = value[int(part)]
        else:
            return MISSING
    return value


def row_as_record(row: list[Any]) -> dict[str, Any]:
    """A list's fields are its positions, from 0."""
    return {str(position): cell for position, cell in enumerate(row)}


def has_content(value: Any) -> bool:
    return value is not False and value not in (MISSING, None, "", [], {})


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else dumps_keeping_digits(value).decode()


@dataclass(frozen=True)
class Mark:
    """What `reject_if` or `skip_if` asks: that a field says yes, or with `is_clause`, that it is `value`."""

    field: str
    is_clause: bool = False
    value: Any = MISSING

    @classmethod
    def parse(cls, text: str) -> "Mark":
        """Text that is no clause is a field's name, which may have spaces."""
        if not (clause := _CLAUSE.fullmatch(text)):
            return cls(text)
        try:
            return cls(clause[1], True, MISSING if clause[2] == "not set" else loads(clause[2].encode()))
        except ValueError:
            return cls(text)

    def is_on(self, record: Mapping[str, Any]) -> bool:
        found = field_of(record, self.field)
        if not self.is_clause:
            return has_content(found) and found != 0 and as_text(found).lower() not in _NO
        if found is MISSING or self.value is MISSING:
            return found is self.value
        # A number may still be in the form in which it was written.
        return equal(self.value, loads(dumps_keeping_digits(found)))
