"""Reads CSV and TSV files as spreadsheets save them, a row at a time."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.exactjson import loads_as_written
from testdriver.core.paths import path_text
from testdriver.core.text import did_you_mean, show_value
from testdriver.suites.readers.base import Document, Reader
from testdriver.suites.suite import MAX_TEST_BYTES
from testdriver.suites.table import ColumnType, SuiteTable

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_INTEGER = re.compile(r"([-+]?[0-9]+)(\.0+)?")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*')


def _integer(cell: str) -> int:
    """Without an exponent, with which spreadsheets drop the last digits of a long number."""
    found = _INTEGER.fullmatch(cell)
    if not found:
        raise ValueError
    return int(found[1])


def _number(cell: str) -> Any:
    if not _NUMBER.fullmatch(cell):
        raise ValueError
    return loads_as_written(cell.encode())


_CONVERTERS: dict[str, Callable[[str], Any]] = {
    "integer": _integer,
    "number": _number,
    "boolean": lambda cell: _BOOLEANS[cell.lower()],
    "json": lambda cell: loads_as_written(cell.encode()),
    # A column of `reject_if` or `skip_if` holds a boolean or a reason.
    "flag": lambda cell: _BOOLEANS.get(cell.lower(), cell),
}


def _separator(header: str, separators: str) -> str:
    """The one that Excel's `sep=` line names, else the one that splits the header most."""
    if named := _SEPARATOR_LINE.fullmatch(header):
        return named[1]
    return max(separators, key=re.sub(r'"[^"]*"', "", header).count)


def _cells(path: Path, separators: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the line on which it starts."""
    csv.field_size_limit(MAX_TEST_BYTES)
    line = 1
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            header = next((text for text in file if text.strip()), "")
            file.seek(0)
            separator = _separator(header, separators)
            is_spaced = header.count(f"{separator} ") == header.count(separator) > 0
            reader = csv.reader(file, delimiter=separator, skipinitialspace=is_spaced, strict=True)
            for cells in reader:
                if "".join(cells).strip() and not (line == 1 and cells[0].startswith("sep=")):
                    yield line, cells
                line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(path, f"invalid CSV: {error}", line, "Check the quotes of the row that starts here.") from None
    except UnicodeDecodeError:
        raise DataError(path, "the file is not UTF-8", hint="Save it as CSV UTF-8.") from None
    except OSError as error:
        raise DataError(path, error.strerror or str(error)) from None


def _check_header(names: list[str], table: SuiteTable, path: Path, line: int) -> None:
    for name in filter(None, names):
        if names.count(name) > 1:
            raise DataError(path, f"two columns are called {show_value(name)}", line)
    for name in [*table.inputs.values(), *table.columns]:
        if name not in names and name.partition(".")[0] not in names:
            hint = f"{did_you_mean(name, names)} The first row must name the columns, and it has {show_value(names)}."
            raise DataError(path, f"there is no column {show_value(name)}", line, hint.strip())


def _rows(path: Path, table: SuiteTable, separators: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row with its line. An empty cell is empty text, or in a column with a type, no field at all."""
    rows = _cells(path, separators)
    line, header = next(rows, (1, []))
    names = [name.strip() for name in header]
    _check_header(names, table, path, line)
    marks = (clause for key in ("reject_if", "skip_if") for clause in table.condition(key) if clause.test == "yes")
    flags = {name: "flag" for clause in marks if (name := path_text(clause.path)) in names}
    types: Mapping[Any, ColumnType | str] = {**flags, **table.columns}
    typed = [(name, kind) for name, kind in types.items() if kind != "text"]
    for line, cells in rows:
        if any(cells[len(names) :]):
            hint = "Put quotes around a cell that holds the separator."
            raise DataError(path, f"the row has {len(cells)} cells, and the header {len(names)}", line, hint)
        # Spreadsheets may leave out a row's last cells if they are empty.
        row: dict[str, Any] = dict(zip(names, cells + [""] * (len(names) - len(cells)), strict=False))
        row.pop("", None)
        for name, kind in typed:
            if cell := row.pop(name).strip():
                try:
                    row[name] = _CONVERTERS[kind](cell)
                except (ValueError, KeyError):
                    problem = f"the column {show_value(name)} has the type {kind}, which {show_value(cell)} is not"
                    raise DataError(path, problem, line) from None
        yield line, row


class Csv(Reader):
    separators = ",;\t"

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        return _rows(path, table, self.separators)


class Tsv(Csv):
    separators = "\t"
