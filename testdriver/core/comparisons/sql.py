"""The comparisons of sqllogictest: an engine's rows against the lines that a script has for them, and its errors.

Each value is written as the type of its column says, the rows or the values are sorted as texts, and the result is
brought into the layout of the expected lines. With the types `IR`, the rows `[[2, 0.5], [10, null]]` have these three
layouts after `rowsort`:

    10                  10 NULL             4 values hashing to 5ce4...
    NULL                2 0.500
    2
    0.500

sqllogictest-rs ignores the types, and its scripts often have wrong ones. They hold each row as the engine wrote it,
such as `2 0.5`. So in its dialect a result that does not fit by the types is compared once more, as *plain* rows.
"""

import base64
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from hashlib import md5
from itertools import chain, cycle
from operator import call
from typing import Any

from testdriver.core.comparisons.base import Comparison
from testdriver.core.comparisons.refusals import Rejected
from testdriver.core.exactjson import dumps

SORT_MODES = ("nosort", "rowsort", "valuesort")
HASH_LINE = re.compile(r"\d+ values hashing to [0-9a-f]{32}")
_TEXT, _LIST = frozenset([str]), frozenset([list])
_NUMBER = re.compile(r"[-+]?(?:\d{1,400}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?", re.ASCII)
_UNPRINTABLE_BYTE = re.compile(rb"[^ -~]")
_CONTROL_BYTE = re.compile(rb"[\x00-\x1f\x7f]")


def hash_line(values: list[str]) -> str:
    text = "\n".join([*values, ""])
    return f"{len(values)} values hashing to {md5(text.encode(errors='replace'), usedforsecurity=False).hexdigest()}"


def is_hashed(lines: list[str]) -> bool:
    return len(lines) == 1 and HASH_LINE.fullmatch(lines[0]) is not None


def has_row_layout(lines: list[str], columns: int) -> bool:
    return columns > 1 and bool(lines) and min(map(len, map(str.split, lines))) >= columns


def _untagged(value: Any) -> Any:
    """What JSON lacks comes as an object with one key, such as `{"decimal": "1.50"}` or `{"base64": "/w=="}`."""
    if not (isinstance(value, dict) and len(value) == 1):
        return value
    ((tag, content),) = value.items()
    with suppress(ValueError, TypeError):
        return base64.b64decode(content) if tag == "base64" else content
    return value


def _as_text(value: Any, unprintable: re.Pattern[bytes] = _UNPRINTABLE_BYTE) -> str:
    if value is None:
        return "NULL"
    value = _untagged(value)
    if isinstance(value, float):
        # SQLite gives a real 15 digits, and always a point.
        value = repr(float(f"{value or 0:.15g}"))
    if isinstance(value, str):
        value = value.encode(errors="replace")
    written = value if isinstance(value, bytes) else dumps(value)
    return unprintable.sub(b"@", written).decode(errors="replace") or "(empty)"


def _as_unicode(value: Any) -> str:
    return _as_text(value, _CONTROL_BYTE)


def _number_in(value: Any) -> float | Decimal | None:
    value = _untagged(value)
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        return Decimal(value)
    return value if isinstance(value, int | float) else None


def _as_integer(value: Any) -> str:
    number = _number_in(value)
    return _as_text(value) if number is None else str(int(number))


def _as_real(value: Any) -> str:
    number = _number_in(value)
    return _as_text(value) if number is None else f"{Decimal(number or 0):.3f}"


def _as_uncut_integer(value: Any) -> str:
    number = _number_in(value)
    return _as_text(value) if number is None or number != int(number) else str(int(number))


def _as_plain(value: Any, after_whole_real: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0") + (after_whole_real if repr(value).endswith(".0") else "")
    return (value or "(empty)") if isinstance(value, str) else _as_unicode(value)


_Writer = Callable[[Any], str]
_WRITERS: dict[str, _Writer] = {"T": _as_text, "I": _as_integer, "R": _as_real}
_RS_WRITERS = _WRITERS | {"I": _as_uncut_integer}
# A script's tables have few distinct values, which come back in thousands of results.
_REMEMBERING = {
    write: lru_cache(maxsize=4096, typed=True)(write) for write in [*_WRITERS.values(), *_RS_WRITERS.values()]
}


def _are_lines(value: Any) -> bool:
    return type(value) is list and _TEXT.issuperset(map(type, value))


def _rows_in(result: Any) -> list[list[Any]] | None:
    if type(result) is not list:
        return None
    if _LIST.issuperset(map(type, result)):
        return result
    rows = [list(row.values()) if isinstance(row, dict) else row for row in result]
    return rows if _LIST.issuperset(map(type, rows)) else None


class Rows(Comparison):
    """The result of a query is a list of rows. A row is a list of values, or an object that has them in order.

    `types` has a letter for each column. `hash_threshold` only tells `--update` how to write a result.
    """

    settings_allowed = ("types", "sort", "hash_threshold", "dialect")
    passes_identical = True

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        types, self._sort = settings.get("types"), settings.get("sort", "nosort")
        if settings.get("dialect") not in (None, "rs"):
            raise ValueError("the only `dialect` of the comparison 'sqllogictest' is \"rs\"")
        self._is_rs = "dialect" in settings
        if not (types and isinstance(types, str) and (self._is_rs or _WRITERS.keys() >= set(types))):
            raise ValueError("the comparison 'sqllogictest' needs `types`: one of T, I and R for each column")
        if self._sort not in SORT_MODES:
            raise ValueError(f"the `sort` of the comparison 'sqllogictest' is one of {', '.join(SORT_MODES)}")
        self._threshold = settings.get("hash_threshold")
        if not isinstance(self._threshold, int | None):
            raise ValueError("the `hash_threshold` of the comparison 'sqllogictest' is a number")
        self._writers = [(_RS_WRITERS if self._is_rs else _WRITERS).get(letter, _as_text) for letter in types]
        self._quick_writers = [_REMEMBERING[write] for write in self._writers]
        self._unicode_writers = [_as_unicode if write is _as_text else write for write in self._writers]
        self._columns = {len(types)}
        # How many values stand on a line in the row layout.
        self._width = 1 if self._sort == "valuesort" else len(types)

    def _values(self, result: Any, keeps_unicode: bool = False) -> list[str] | None:
        """The texts of all values, after sorting. None if it is no list of rows with that many columns."""
        result = _rows_in(result)
        if result is None or not self._columns.issuperset(map(len, result)):
            return None
        try:
            writers: Sequence[_Writer] = self._unicode_writers if keeps_unicode else self._quick_writers
            values = list(map(call, cycle(writers), chain.from_iterable(result)))
        except TypeError:  # a value that cannot be hashed
            values = list(map(call, cycle(self._writers), chain.from_iterable(result)))
        if self._sort == "nosort" or len(values) <= self._width:
            return values
        return sorted(values) if self._width == 1 else list(chain.from_iterable(sorted(self._rows_of(values))))

    def _rows_of(self, values: list[str]) -> Iterator[tuple[str, ...]]:
        return zip(*[iter(values)] * self._width, strict=True)

    def _plain_lines(self, rows: list[list[Any]], is_to_hash: bool = False, after_whole_real: str = "") -> list[str]:
        texts = [[_as_plain(value, after_whole_real) for value in row] for row in rows]
        if self._sort == "valuesort":
            texts = [[text] for text in chain.from_iterable(texts)]
        if self._sort != "nosort":
            texts.sort()
        if is_to_hash:
            return [hash_line(list(chain.from_iterable(texts)))]
        return [_spaced(" ".join(row)) for row in texts]

    def normal_form(self, value: Any) -> Any:
        rows = _rows_in(value)
        values = self._plain_lines(rows) if self._is_rs and rows else self._values(value)
        return value if values is None else values

    def compared(self, expected: Any, actual: Any) -> tuple[Any, Any]:
        if not _are_lines(expected):
            # It is another executor's answer.
            return self.normal_form(expected), self.normal_form(actual)
        wanted, got = self._compared_by_types(expected, actual)
        if not self._is_rs or (wanted == got and got is not actual) or not (rows := _rows_in(actual)):
            return wanted, got
        wanted = list(map(_spaced, expected))
        # Some engines write the real 6 as `6`, and others as `6.0`.
        forms = [self._plain_lines(rows, is_hashed(expected), ending) for ending in ("", ".0")]
        return wanted, wanted if wanted in forms else forms[0]

    def _compared_by_types(self, expected: list[str], actual: Any) -> tuple[Any, Any]:
        # SQLite's scripts have `@` for each byte beyond ASCII. Other scripts have the character itself.
        values = self._values(actual, keeps_unicode=not "".join(expected).isascii())
        if values is None:
            return expected, actual
        if is_hashed(expected):
            return expected, [hash_line(values)]
        if has_row_layout(expected, self._width) and values != expected:
            return list(map(_spaced, expected)), [_spaced(" ".join(row)) for row in self._rows_of(values)]
        return expected, values

    def matches(self, expected: Any, actual: Any, test: Mapping[str, Any]) -> bool:
        wanted, got = self.compared(expected, actual)
        # Python takes true for 1, which matters only in what is not a list of rows.
        return self.same(wanted, got, test) if got is actual else bool(wanted == got)

    def can_expect(self, answer: Any) -> bool:
        return (_rows_in(answer) if self._is_rs else self._values(answer)) is not None

    def updated(self, expected: Any, actual: Any) -> Any:
        old, rows = expected if _are_lines(expected) else [], _rows_in(actual) or []
        is_to_hash = is_hashed(old) if self._threshold is None else 0 < self._threshold < sum(map(len, rows))
        if self._is_rs:
            return self._plain_lines(rows, is_to_hash)
        if is_to_hash:
            return [hash_line(self.normal_form(actual))]
        values = self._values(actual, keeps_unicode=not "".join(old).isascii()) or []
        if has_row_layout(old, self._width) and not is_hashed(old):
            return list(map(" ".join, self._rows_of(values)))
        return values


def _spaced(line: str) -> str:
    return " ".join(line.split())


class SqlError(Rejected):
    """The engine must refuse the statement, with a message in which the expected regular expression is found.

    A code in brackets, such as the SQLSTATE `(42P01)`, also fits a rejection with that code.
    With `whole`, the expected text is the message itself. Its client may put the name of an exception before that.
    """

    settings_allowed = ("whole",)
    words_after = " that says "
    _problem = "the comparison 'sqllogictest_error' takes true, or a pattern, in 'verify'"

    def check_expected(self, expected: Any) -> None:
        super().check_expected(expected)
        if isinstance(expected, str) and not self.settings.get("whole"):
            from testdriver.core.patterns import compile_pattern

            try:
                compile_pattern(expected)
            except ValueError as error:
                raise ValueError(f"the expected error is no regular expression: {error}") from None

    def is_expected_rejection(self, expected: Any, code: str, message: str) -> bool:
        if not isinstance(expected, str) or expected == f"({code})":
            return True
        if self.settings.get("whole"):
            return message.strip() == expected or message.strip().endswith(f": {expected}")
        from testdriver.core.patterns import MATCH_SECONDS, compile_pattern

        try:
            return compile_pattern(expected).search(message, timeout=MATCH_SECONDS) is not None
        except (TimeoutError, MemoryError):
            return False
