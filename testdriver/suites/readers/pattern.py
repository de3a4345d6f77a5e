"""Reads tests out of any text with the regular expression in `pattern`.

Each match is a record, and its named groups are the fields. A group that takes no part in the match is no field. The
text between two matches may be a test that the pattern missed, so it is a doubt unless `between` accounts for it.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.core.exactjson import readable_json
from testdriver.core.patterns import compile_pattern
from testdriver.core.results import MISSING
from testdriver.core.text import plural, show_value
from testdriver.files.reading import read_text
from testdriver.suites.edits import Change
from testdriver.suites.readers.base import Document, Reader
from testdriver.suites.table import IGNORE, SuiteTable

if TYPE_CHECKING:
    from regex import Match

SEARCH_SECONDS = 10


class PatternText:
    """The text of a file as a pattern sees it. If all its lines end in CRLF, the pattern sees LF."""

    def __init__(self, path: Path, table: SuiteTable) -> None:
        self.path = path
        # As it is in the file, after any BOM.
        self.stored = read_text(path, newline="", encoding=table.encoding)
        self.newline = "\r\n" if self.stored.count("\r\n") == self.stored.count("\n") > 0 else "\n"
        self.text = self.stored.replace(self.newline, "\n")
        self._counted_to, self._line = 0, 1

    def line_at(self, position: int) -> int:
        """Counts on from the last position that was asked for, so going through a file takes linear time."""
        if position >= self._counted_to:
            self._line += self.text.count("\n", self._counted_to, position)
        else:
            self._line -= self.text.count("\n", position, self._counted_to)
        self._counted_to = position
        return self._line

    def stored_position(self, position: int) -> int:
        """Where a position of `text` is in `stored`."""
        return position + (self.line_at(position) - 1) * (len(self.newline) - 1)

    def matches(self, key: str, pattern: str, start: int, end: int) -> Iterator["Match[str]"]:
        """The matches of the pattern under that key of the table, without the empty ones."""
        search = compile_pattern(pattern).search
        try:
            while start < end and (found := search(self.text, start, end, timeout=SEARCH_SECONDS)):
                if found[0]:
                    yield found
                start = max(found.end(), found.start() + 1)
        except (TimeoutError, MemoryError):
            problem = f"`{key}` takes too long or too much memory from here on"
            hint = "A repeat within a repeat, as in (.*\\n?)*, is the usual cause."
            raise DataError(self.path, problem, self.line_at(start), hint) from None


class Matched(dict[str, Any]):
    """The fields of one match, which remembers where they stand in the file."""

    def __init__(self, found: "Match[str]", source: PatternText) -> None:
        super().__init__((name, text) for name, text in found.groupdict().items() if text is not None)
        self._found, self.source = found, source

    def span(self, name: str) -> tuple[int, int] | None:
        """The start and end of a field in `source.stored`. None if its group took no part in the match."""
        start, end = self._found.span(name)
        return None if start < 0 else (self.source.stored_position(start), self.source.stored_position(end))


def _first_uncovered(source: PatternText, between: str | None, start: int, end: int) -> int | None:
    """The position of the first character in a gap that is neither blank nor part of a match of `between`."""
    if between == IGNORE or not source.text[start:end].strip():
        return None
    covered = [found.span() for found in source.matches("between", between, start, end)] if between else []
    for covered_start, covered_end in [*covered, (end, end)]:
        if rest := source.text[start:covered_start].lstrip():
            return covered_start - len(rest)
        start = covered_end
    return None


def _doubt_of_gaps(source: PatternText, first: int, count: int) -> Doubt:
    shown = show_value(source.text[first : first + 200].partition("\n")[0])
    more = f", nor is the text in {plural(count - 1, 'more place')}" if count > 1 else ""
    remedy = (
        "If it is a test, correct it or `pattern`. If not, cover it with a pattern in `between`, "
        f'or set between = "{IGNORE}".'
    )
    return Doubt(f"{source.path}:{source.line_at(first)}", f"{shown} is in no match of `pattern`{more}", remedy)


class Pattern(Reader):
    has_record_in_each_document = True
    has_only_text = True

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document | Doubt]:
        assert table.pattern
        source, position = PatternText(path, table), 0
        gaps = []
        for found in source.matches("pattern", table.pattern, 0, len(source.text)):
            gaps.append(_first_uncovered(source, table.between, position, found.start()))
            position = found.end()
            yield source.line_at(found.start()), Matched(found, source)
        gaps.append(_first_uncovered(source, table.between, position, len(source.text)))
        if uncovered := [gap for gap in gaps if gap is not None]:
            yield _doubt_of_gaps(source, uncovered[0], len(uncovered))

    def rewritten(self, path: Path, table: SuiteTable, changes: Sequence[Change]) -> str:
        records = [found[1] for found in self.read(path, table) if not isinstance(found, Doubt)]
        source: PatternText = records[0].source
        edits = []
        for change in changes:
            if (span := records[change.document].span(change.field)) is None or change.value is MISSING:
                raise ValueError(f"the match has no group '{change.field}' to change")
            is_text = isinstance(change.value, str) and table.columns.get(change.field) != "json"
            text = change.value if is_text else readable_json(change.value)
            edits.append((span, text.replace("\n", source.newline)))
        pieces, done = [], 0
        for (start, end), text in sorted(edits):
            pieces += [source.stored[done:start], text]
            done = end
        return "".join([*pieces, source.stored[done:]])
