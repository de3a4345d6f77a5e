"""Gives the cells of a spreadsheet the types that `columns` names."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.exactjson import loads_as_written, number_as_written
from testdriver.core.text import show_value
from testdriver.core.yes_and_no import yes_or_no
from testdriver.suites.table import ColumnType

# Without an exponent, with which spreadsheets drop the last digits of a long number.
_INTEGER = re.compile(r"([-+]?[0-9]+)(?:[.,]0+)?")
# A number whose point or comma might just as well set off the thousands.
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_NO_THOUSANDS = "Save numbers without a mark between thousands, and with one kind of decimal mark."


class TypedCells:
    """Converts the rows of one file.

    A number may have a decimal point or a decimal comma, but a file must keep to one. `1,234` counts as a fraction
    only if another cell, such as `1,5`, shows that the comma is the decimal mark; `finish` checks that.
    """

    def __init__(self, path: Path, columns: Mapping[str, ColumnType]) -> None:
        self._path = path
        self._typed = [(name, kind) for name, kind in columns.items() if kind != "text"]
        # For each mark, the line and the text of the first number that has it.
        self._first_with: dict[str, tuple[int, str]] = {}
        self._has_plain_comma = False

    def convert(self, row: dict[str, Any], line: int) -> None:
        """Changes the row. An empty cell of a column with a type is no field at all."""
        for name, kind in self._typed:
            if cell := row[name].strip():
                try:
                    row[name] = self._value(cell, kind, line)
                except ValueError:
                    problem = f"`columns` gives {show_value(name)} the type {kind}, which {show_value(cell)} is not"
                    hint = _NO_THOUSANDS if kind in ("integer", "number") and re.search(r"\d\D\d{3}", cell) else ""
                    raise DataError(self._path, problem, line, hint) from None
            else:
                del row[name]

    def _value(self, cell: str, kind: ColumnType, line: int) -> Any:
        if kind == "json":
            return loads_as_written(cell.encode())
        if kind == "boolean":
            if (answer := yes_or_no(cell)) is None:
                raise ValueError
            return answer
        if kind == "integer":
            if not (whole := _INTEGER.fullmatch(cell)) or _MAY_BE_THOUSANDS.fullmatch(cell):
                raise ValueError
            return number_as_written(whole[1])
        if "," in cell:
            self._first_with.setdefault(",", (line, cell))
            self._has_plain_comma |= not _MAY_BE_THOUSANDS.fullmatch(cell)
        elif "." in cell:
            self._first_with.setdefault(".", (line, cell))
        return number_as_written(cell.replace(",", "."))

    def finish(self) -> None:
        if "," not in self._first_with:
            return
        line, cell = self._first_with[","]
        if "." in self._first_with:
            other_line, other = self._first_with["."]
            problem = f"the number {cell} has a comma, and {other} in line {other_line} a point"
            raise DataError(self._path, problem, line, _NO_THOUSANDS)
        if not self._has_plain_comma:
            hint = f"Write it as {cell.replace(',', '.')} or as {cell.replace(',', '')}."
            raise DataError(self._path, f"the comma in {cell} may mark the fraction or the thousands", line, hint)
