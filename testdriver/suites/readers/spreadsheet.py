"""Reads CSV, TSV and other tables as people save them, a row at a time. `layout.py` finds the header and the cells."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.core.text import did_you_mean, show_value
from testdriver.suites.misspelling import in_another_case
from testdriver.suites.readers.base import Document, Reader
from testdriver.suites.readers.layout import Layout, has_header, header_line, layout_of, look_like_rows, rows_of
from testdriver.suites.suite import MAX_TEST_BYTES
from testdriver.suites.table import SuiteTable

_MARKDOWN_FENCE = "```"


def _column_names(header: Sequence[str], table: SuiteTable, path: Path, line: int) -> list[str]:
    """The header's cells, spelt as the table spells them."""
    names = [cell.strip() for cell in header]
    respelt = in_another_case(names, table.named_fields | ({"label"} if table.label is None else set()))
    names = [respelt.get(name, name) for name in names]
    seen = set()
    for name in filter(None, names):
        if name in seen:
            raise DataError(path, f"two columns are called {show_value(name)}", line)
        seen.add(name)
    # `input` may reach into a column of JSON, as in `options.style`.
    needed = dict.fromkeys(table.inputs.values(), "input") | dict.fromkeys(table.columns, "columns")
    for name, key in needed.items():
        if not {name, name.partition(".")[0]} & {*seen, *table.fallback, "*"}:
            hint = f"{did_you_mean(name, names)} A row must name the columns, and this one has {show_value(names)}."
            raise DataError(path, f"there is no column {show_value(name)}, which `{key}` names", line, hint.strip())
    return names


def _is_blank(cells: Sequence[str], lines: Sequence[str], width: int, table: SuiteTable) -> bool:
    """Spaces are a text to test, and so is an empty text in quotes. Only a line of nothing but spaces is none,
    and the fence that ends a table which was copied from Markdown.
    """
    if any(cells):
        return len(cells) == 1 < width and lines[0].strip() in ("", _MARKDOWN_FENCE)
    return '"' not in lines[0] or bool(table.columns)


def _doubts_above_header(head: Sequence[str], layout: Layout, width: int, path: Path) -> Iterator[Doubt]:
    for number, line in enumerate(head[: layout.header - 1], 1):
        if len(layout.filled_cells(line)) >= width > 1 and not line.startswith("#"):
            remedy = f"Move it below the header. If it is no test, set header = {layout.header}."
            yield Doubt(f"{path}:{number}", "this row is above the header, and is not read", remedy)
            return


class Csv(Reader):
    has_only_text = True

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document | Doubt]:
        csv.field_size_limit(MAX_TEST_BYTES)
        layout, head = layout_of(path, table)
        rows = rows_of(path, table, layout)
        if not has_header(table):
            given = _column_names(table.header, table, path, layout.header) if isinstance(table.header, list) else []
            yield from self._records(rows, given, layout, path, table)
            return
        line, header, _ = next(rows, (1, [], []))
        if not (header or header_line(table)):
            return
        names = _column_names(header, table, path, line)
        if not header_line(table):
            yield from _doubts_above_header(head, layout, len(list(filter(None, names))), path)
        yield from self._records(rows, names, layout, path, table)

    def _records(
        self,
        rows: Iterator[tuple[int, list[str], list[str]]],
        names: list[str],
        layout: Layout,
        path: Path,
        table: SuiteTable,
    ) -> Iterator[Document | Doubt]:
        """Without `names`, a row's fields are its positions, and it may have any number of them."""
        width = len(names)
        # Without `input` every column is sent, and one without a name cannot be.
        unnamed = [] if table.inputs else [position for position, name in enumerate(names) if not name]
        has_plain_rows = width > 1 and all(names) and not table.trim
        for line, cells, lines in rows:
            # None of the checks below concerns a full row on one line.
            if has_plain_rows and len(cells) == width and len(lines) == 1 and any(cells):
                yield line, dict(zip(names, cells))  # noqa: B905 (`strict` would cost a tenth of the reading)
                continue
            if table.trim:
                cells = [cell.strip(" \t") for cell in cells]
            if _is_blank(cells, lines, width or 2, table):
                continue
            if not names:
                yield line, {str(position): cell for position, cell in enumerate(cells)}
                continue
            if len(cells) != width:
                if "".join(cells[width:]).strip():
                    hint = "Put quotes around a cell that holds the separator."
                    raise DataError(path, f"the row has {len(cells)} cells, and the header {width}", line, hint)
                # Spreadsheets may leave out a row's last cells if they are empty.
                cells = cells[:width] + [""] * (width - len(cells))
            if len(lines) > 2 and table.quotes is None and look_like_rows(lines, layout.separator, width):
                remedy = "If they are one cell, set quotes = true. If each is a test, set quotes = false."
                yield Doubt(f"{path}:{line}", f"a quote joins {len(lines)} lines that look like rows", remedy)
            if unnamed and any(cells[position] for position in unnamed):
                remedy = "Give it a name in the header, or name the columns to send in `input`."
                yield Doubt(f"{path}:{line}", "a column without a name is not read", remedy)
                unnamed = []
            row: dict[str, Any] = dict(zip(names, cells, strict=True))
            row.pop("", None)
            yield line, row
