"""Makes out the layout of a table from its first lines, and cuts its lines into cells.

The header is the line that has most of the columns that the suite's table names, so a title above it does no harm. The
separator is the one that gives those columns. A file without a header takes its layout from its first row.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.text import show_value
from testdriver.files.reading import open_data, read_text
from testdriver.suites.readers.comments import without_comments
from testdriver.suites.table import SuiteTable

_LINES_SEARCHED = 100
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?\s*')


def _is_one_character(separator: str) -> bool:
    """Whether the `csv` module can split at it. A space stands for any run of blanks."""
    return len(separator) == 1 and separator not in ' "'


def has_header(table: SuiteTable) -> bool:
    return table.header is not False and not isinstance(table.header, list)


def _is_declared(table: SuiteTable) -> bool:
    """Whether the table describes the layout, which is then unlikely to be a spreadsheet's."""
    return bool(table.separator) or not has_header(table)


def header_line(table: SuiteTable) -> int | None:
    return table.header if type(table.header) is int else None


def _separators(path: Path, table: SuiteTable) -> list[str]:
    """Those that the file may have, with the likeliest first."""
    is_tsv = (table.format or path.suffix.lower()[1:]) == "tsv"
    return [table.separator] if table.separator else list("\t,;" if is_tsv else ",;\t")


def _uncommented(lines: Iterable[str], path: Path, table: SuiteTable) -> Iterator[str]:
    has_quotes = table.quotes is not False and _is_one_character(table.separator or ",")
    # In a table that is no spreadsheet's, a lone quote is plain text.
    has_long_cells = has_quotes and bool(table.quotes or not _is_declared(table))
    return without_comments(lines, table.comment, _separators(path, table), has_quotes, has_long_cells)


def _lines(path: Path, table: SuiteTable) -> Iterator[str]:
    try:
        with open_data(path, table.encoding) as file, TextIOWrapper(file, "utf-8", newline="") as text:
            yield from _uncommented(text, path, table) if table.comment else text
    except UnicodeDecodeError:
        # Only the whole file tells the line.
        read_text(path)
        raise


@dataclass(frozen=True)
class Layout:
    """`header` is the line of the header, or else of the first row.

    `is_spaced` is set if a space after a separator belongs to no cell.
    """

    header: int
    separator: str
    is_spaced: bool = False
    has_quotes: bool = True

    def reader(self, lines: Iterator[str] | Sequence[str], strict: bool = True) -> Iterator[list[str]]:
        if not _is_one_character(self.separator):
            separator = r"[ \t]+" if self.separator == " " else re.escape(self.separator)
            edges = " \t\r\n" if self.separator == " " else "\r\n"
            return (re.split(separator, line.strip(edges)) for line in lines)
        quoting: Any = csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=self.is_spaced, strict=strict, quoting=quoting
        )

    def filled_cells(self, line: str) -> list[str]:
        return [cell.strip() for cell in next(self.reader([line], strict=False), []) if cell.strip()]


def _layout_at(number: int, line: str, separator: str) -> Layout:
    # A separator at the end of the line has no space after it.
    line = line.rstrip().removesuffix(separator)
    return Layout(number, separator, is_spaced=line.count(f"{separator} ") == line.count(separator) > 0)


def _find_header(head: Sequence[str], separators: Sequence[str], table: SuiteTable) -> Layout:
    """`head` is the file's first lines."""
    lines = dict(enumerate(head, 1))
    if head and (named := _SEPARATOR_LINE.fullmatch(head[0])):
        separators = named[1]
        del lines[1]
    if given := header_line(table):
        lines = {given: lines.get(given, "")}
    wanted = {name.casefold() for name in table.named_fields}
    layouts = (_layout_at(number, line, separator) for number, line in lines.items() for separator in separators)
    filled = {layout: cells for layout in layouts if (cells := layout.filled_cells(lines[layout.header]))}

    def merit(layout: Layout) -> tuple[int, ...]:
        cells = filled[layout]
        named_columns = len(wanted.intersection(map(str.casefold, cells)))
        return named_columns, len(cells) > 1, -layout.header, len(cells)

    return max(filled, key=merit, default=Layout(len(head) + 1, separators[0]))


def _find_first_row(head: Sequence[str], separators: Sequence[str], path: Path) -> Layout:
    """For a file without a header. A row of data may hold any character, so it must leave no choice."""
    number, line = next(((number, line) for number, line in enumerate(head, 1) if line.strip()), (1, ""))
    unquoted = re.sub(r'"[^"]*"', "", line)
    present = [separator for separator in separators if separator in unquoted] or separators[:1]
    if len(present) > 1:
        problem = f"the first row has {' and '.join(map(show_value, present))}, and either may separate its cells"
        raise DataError(path, problem, number, "Set `separator` in the suite's table.")
    return _layout_at(number, line, present[0])


def rows_of(path: Path, table: SuiteTable, layout: Layout) -> Iterator[tuple[int, list[str], list[str]]]:
    """From the header on: the line on which each row starts, its cells, and the lines that it was made of."""
    taken: list[str] = []

    def taking() -> Iterator[str]:
        for line in islice(_lines(path, table), layout.header - 1, None):
            taken.append(line)
            yield line

    number = layout.header
    try:
        for cells in layout.reader(taking()):
            yield number, cells, taken
            number += len(taken)
            taken.clear()
    except csv.Error as error:
        hint = "Check the quotes of the row that starts here. If they are part of its text, set quotes = false."
        raise DataError(path, f"invalid CSV: {error}", number, hint) from None


def look_like_rows(lines: Sequence[str], separator: str, width: int) -> bool:
    """Whether the lines of one row would each be a row, if its quotes were plain text."""
    counts = [line.count(separator) + 1 for line in lines if line.strip()]
    return len(counts) > 1 and counts[0] == counts[-1] == width and all(1 < count <= width for count in counts)


def _uses_quotes(path: Path, table: SuiteTable, layout: Layout) -> bool:
    """Whether all the quotes in a file are where a spreadsheet puts them. Other programs quote nothing."""
    if not any('"' in line for line in _lines(path, table)):
        return False
    quoted_cell = re.compile(rf'(?:^|(?<={re.escape(layout.separator)})) *"[^"]*(?:""[^"]*)*"')
    width = 0
    try:
        for _, cells, lines in rows_of(path, table, layout):
            width = width or len(cells)
            if '"' in quoted_cell.sub("", "".join(lines)) or look_like_rows(lines, layout.separator, width):
                return False
    except DataError:
        return False
    return True


def layout_of(path: Path, table: SuiteTable) -> tuple[Layout, list[str]]:
    """The layout, and the first lines that it was made out from."""
    # Comments and empty lines before the table may be many.
    start = next((at for at, line in enumerate(_lines(path, table)) if line.strip()), 0)
    head = list(islice(_lines(path, table), header_line(table) or start + _LINES_SEARCHED))
    separators = _separators(path, table)
    layout = _find_header(head, separators, table) if has_header(table) else _find_first_row(head, separators, path)
    if table.trim is False:
        layout = replace(layout, is_spaced=False)
    if table.quotes is not None:
        layout = replace(layout, has_quotes=table.quotes)
    elif layout.separator == "\t" or _is_declared(table):
        layout = replace(layout, has_quotes=_uses_quotes(path, table, layout))
    return layout, head
