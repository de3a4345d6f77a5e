"""Differences for tests that come in great numbers. Each distinct one is worked out once, and only so many at all.

The page marks the others by itself, in a simpler way: it marks what lies between the values' common start and end.
"""

from typing import Any

from testdriver.core.block import unpack_case
from testdriver.core.exactjson import dumps
from testdriver.reports.difference import difference
from testdriver.reports.html.rows import packed_lines

_MOST = 3000

PackedLines = tuple[tuple[str, ...], ...]


def encodable(text: str) -> str:
    """Inside a JSON string, Python's escape for a lone surrogate is JSON's too."""
    return text.encode(errors="backslashreplace").decode()


class Differences:
    """Those of one suite, whose comparison is `compare`."""

    def __init__(self, compare: Any) -> None:
        self._compare = compare
        self._known: dict[tuple[bytes, bytes], PackedLines] = {}

    def lines(self, request: bytes, expected: bytes, actual: Any) -> PackedLines | None:
        """Takes a failed test's lines and its answer. Returns None if there is no room for another difference."""
        # Past its label, the expected line is the same for all tests that expect the same.
        key = expected.partition(b'","')[2], dumps(actual)
        if key not in self._known and len(self._known) < _MOST:
            case = unpack_case(request, expected, self._compare)
            lines = packed_lines(difference(case.expected, actual, case.compare))
            self._known[key] = tuple(tuple(map(encodable, line)) for line in lines)
        return self._known.get(key)
