"""What a command printed and wrote, against what a golden test expects."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from testdriver.core.comparisons import Comparison
from testdriver.core.exactjson import equal
from testdriver.core.results import MISSING
from testdriver.core.streams import WRITTEN
from testdriver.core.text import plural, shorten
from testdriver.reports.difference.documents import unified_diff
from testdriver.reports.difference.spans import (
    LONGEST_WHOLE,
    MOST_PATHS,
    Line,
    Role,
    Span,
    Spans,
    under_name,
    whole_value,
    words,
)
from testdriver.reports.difference.structures import by_paths, differing_places


def _about_line_ends(old: str, new: str) -> Iterator[Spans]:
    if old.replace("\r\n", "\n") == new.replace("\r\n", "\n"):
        yield [words('Only the line ends differ. With line_ends = "any" in the table, CRLF and LF are the same.')]


def _of_stream(old: Any, new: Any, compare: Comparison) -> Iterator[Spans]:
    """`old` is None for the stdout of a new test, and either is MISSING for a file that was or was not written."""
    if old is None or old is MISSING:
        yield [words("the test is new; --update takes this answer" if old is None else "it was not expected")]
        old = ""
    if new is MISSING:
        yield [words("it was not written")]
    elif isinstance(old, str) and isinstance(new, str):
        yield from _about_line_ends(old, new) if old != new else ()
        yield from unified_diff(old, new)
    elif type(old) is type(new) and isinstance(old, list | dict) and "base64" not in old:
        yield from by_paths(differing_places(old, new, compare))
    else:
        before, after = whole_value(old, Role.OLD, LONGEST_WHOLE), whole_value(new, Role.NEW, LONGEST_WHOLE)
        yield [words("expected "), *before, words(", actual "), *after]


def by_streams(wanted: dict[str, Any], got: dict[str, Any], compare: Comparison) -> Iterator[Line]:
    """One difference for each stream of a command, and for each file that it wrote."""
    for name, old in wanted.items():
        new = got.get(name, MISSING)
        if name == WRITTEN and isinstance(new, dict):
            files = [file for file in old | new if old.get(file) != new.get(file)]
            for file in files[:MOST_PATHS]:
                lines = _of_stream(old.get(file, MISSING), new.get(file, MISSING), compare)
                yield from under_name(WRITTEN, chain([[Span(Role.SAME, shorten(file, LONGEST_WHOLE))]], lines))
            if len(files) > MOST_PATHS:
                yield Line("", [words(f"…and {plural(len(files) - MOST_PATHS, 'more file')}")])
        elif not equal(old, new):
            yield from under_name(name, _of_stream(old, new, compare))
