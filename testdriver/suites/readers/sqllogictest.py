"""SQLite's sqllogictest scripts, with the expected errors and the row layout of sqllogictest-rs.

A script is one sequence. Blank lines divide it into records, and each statement or query is a step:

    skipif mysql
    query II rowsort label-1
    SELECT a, b FROM t
    ----
    1
    2

Nothing is left for the driver to know. `skipif`, `onlyif` and `halt` become the names of the executors that a step is
for, and the words after `query` become the settings of its comparison. Queries with one label must give one result.
Each is held to the result written under it, so it is enough to check here that those agree.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from testdriver.core.comparisons.sql import SORT_MODES, has_row_layout, hash_line, is_hashed
from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError
from testdriver.core.tags import Annotation
from testdriver.core.text import did_you_mean, show_value
from testdriver.files.reading import read_text
from testdriver.suites.edits import Change
from testdriver.suites.misspelling import is_slip_of
from testdriver.suites.packing.steps import ANY_RESULT
from testdriver.suites.readers.base import Document, Reader, WholeTest
from testdriver.suites.table import SuiteTable

_DIRECTIVES = ["statement", "query", "skipif", "onlyif", "halt", "hash-threshold"]
_BEFORE_RESULTS = "----"
_RECORD = re.compile(r"^[^\S\n]*\S.*(?:\n[^\S\n]*\S.*)*", re.MULTILINE)
# Its users have types of their own, such as `B` and `?`.
_RS_TYPES = re.compile(r"[A-Z?]+")
_SECOND_RECORD = re.compile(r"^(?:statement (?:ok|error|count)|query (?:error|[A-Z?]+))(?!\S)", re.MULTILINE)
# A message below `----` may have blank lines, and so ends only at two of them.
_END_OF_MESSAGE = re.compile(r"\n[^\S\n]*\n[^\S\n]*\n|\Z")


class _Engines(NamedTuple):
    """The engines with these `names`, or with `is_rest` all the others."""

    is_rest: bool = True
    names: frozenset[str] = frozenset()

    def others(self) -> "_Engines":
        return _Engines(not self.is_rest, self.names)

    def among(self, other: "_Engines") -> "_Engines":
        if self.is_rest and other.is_rest:
            return _Engines(True, self.names | other.names)
        if self.is_rest:
            return other.among(self)
        return _Engines(False, self.names - other.names if other.is_rest else self.names & other.names)


_ALL, _NONE = _Engines(), _Engines(is_rest=False)


@lru_cache(maxsize=256)
def _narrowed(engines: _Engines, directive: str, name: str) -> _Engines:
    return engines.among(_Engines(directive == "skipif", frozenset([name.casefold()])))


@lru_cache(maxsize=256)
def _annotation(engines: _Engines, only_reads: bool) -> Annotation:
    names = tuple(sorted(engines.names))
    if engines.is_rest:
        return Annotation(only_reads=only_reads, not_for=names)
    return Annotation(only_reads=only_reads, only_for=names, skip="" if names else "the script leaves it out for all")


class _Record(Struct, frozen=True):
    """`lines` are without comments. `first` and `last` are the numbers of its lines in the file, with comments."""

    first: int
    last: int
    numbers: Sequence[int]
    lines: list[str]


def _is_for_rs(path: Path) -> bool:
    return path.suffix.lower() == ".slt"


def _without_comments(text: str, first: int, is_for_rs: bool) -> _Record:
    """For sqllogictest-rs, a result may start with `#`."""
    lines = text.split("\n")
    last = first + len(lines) - 1
    if not (text.startswith("#") or "\n#" in text):
        return _Record(first, last, range(first, last + 1), lines)
    marks = [line.rstrip() for line in lines]
    results = first + marks.index(_BEFORE_RESULTS) if is_for_rs and _BEFORE_RESULTS in marks else last
    kept = {number: line for number, line in enumerate(lines, first) if number > results or not line.startswith("#")}
    return _Record(first, last, list(kept), list(kept.values()))


class _Script:
    """One reading of a file. `record` is the one that is being read, and `line` the number of its directive."""

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._text = text.replace("\r\n", "\n")
        self._offset = 0
        self._is_for_rs = _is_for_rs(path)
        self._settings: dict[str, Any] = {"dialect": "rs"} if self._is_for_rs else {}
        self._running = _ALL
        self._labelled: dict[str, tuple[int, list[str], int]] = {}
        self._doubts: list[Doubt] = []
        self.record = _Record(1, 1, [], [])
        self.line = 1

    def tests(self) -> Iterator[Document | Doubt]:
        text, number, counted = self._text, 1, 0
        while found := _RECORD.search(text, self._offset):
            number += text.count("\n", counted, found.start())
            counted, self._offset = found.span()
            self.record = _without_comments(found[0], number, self._is_for_rs)
            try:
                test = self._take(self.record)
            except DataError:
                # What follows a `halt` need not be a script any more.
                if self._running != _NONE:
                    raise
            else:
                if test:
                    yield self.line, test
        yield from self._doubts[:1]

    def _refuse(self, problem: str, hint: str = "") -> DataError:
        return DataError(self._path, problem, self.line, hint)

    def _take(self, record: _Record) -> WholeTest | None:
        engines = self._running
        for at, line in enumerate(record.lines):
            self.line = record.numbers[at]
            directive, *words = line.split()
            if directive == "query":
                return self._query(words, record.lines[at + 1 :], engines)
            if directive == "statement":
                return self._statement(words, record.lines[at + 1 :], engines)
            if directive in ("skipif", "onlyif"):
                if not words or at + 1 == len(record.lines):
                    raise self._refuse(f"`{directive}` takes an engine's name, and has its record on the next line")
                engines = _narrowed(engines, directive, words[0])
            else:
                self._control(directive, words, engines)
                engines = self._running
        return None

    def _control(self, directive: str, words: list[str], engines: _Engines) -> None:
        if directive == "halt":
            self._running = self._running.among(engines.others())
        elif directive == "hash-threshold":
            if not (words and words[0].isdecimal() and len(words[0]) < 10):
                raise self._refuse("`hash-threshold` takes a number")
            self._settings["hash_threshold"] = int(words[0])
        else:
            hint = did_you_mean(directive, _DIRECTIVES) or f"The directives are {', '.join(_DIRECTIVES)}."
            raise self._refuse(f"the directive {show_value(directive)} is not supported", hint)

    def _parts(self, lines: list[str]) -> tuple[dict[str, str], list[str] | None]:
        """The input, and the lines after `----` if there is one."""
        marks = [line.rstrip() for line in lines] if _BEFORE_RESULTS not in lines else lines
        end = marks.index(_BEFORE_RESULTS) if _BEFORE_RESULTS in marks else None
        if not lines[:end]:
            raise self._refuse("the record has no SQL")
        return {"sql": "\n".join(lines[:end])}, None if end is None else lines[end + 1 :]

    def _statement(self, words: list[str], lines: list[str], engines: _Engines) -> WholeTest:
        if words[:1] == ["error"]:
            return self._error(words[1:], lines, engines)
        if words[:1] != ["ok"] or (words[1:] and not words[1].startswith("#")):
            raise self._refuse(
                f"{show_value(' '.join(['statement', *words]))} is not supported",
                "Write `statement ok` or `statement error`.",
            )
        sql, results = self._parts(lines)
        if results is not None:
            raise self._refuse("a statement has no results", "To check them, make it a `query`.")
        return WholeTest(sql, ANY_RESULT, _annotation(engines, only_reads=False))

    def _error(self, words: list[str], lines: list[str], engines: _Engines) -> WholeTest:
        sql, message = self._parts(lines)
        # The engine would refuse the two records as one, and this test would pass.
        if _SECOND_RECORD.search(sql["sql"]):
            raise self._refuse("its SQL runs on into another record", "Put a blank line between them.")
        if words[:1] == ["retry"] and words[2:3] == ["backoff"]:
            raise self._refuse("`retry` is not supported", "--retries runs a script again.")
        if words and message:
            raise self._refuse("the expected error is given twice")
        expectation: dict[str, Any] = {"compare": "sqllogictest_error", "verify": " ".join(words) or True}
        if message:
            end = _END_OF_MESSAGE.search(self._text, self._offset)
            assert end
            whole = "\n".join(message) + self._text[self._offset : end.start()]
            expectation = {"compare": {"kind": "sqllogictest_error", "whole": True}, "verify": whole.strip()}
            self._offset = end.start()
        return WholeTest(sql, expectation, _annotation(engines, only_reads=False))

    def _query(self, words: list[str], lines: list[str], engines: _Engines) -> WholeTest:
        if words[:1] == ["error"]:
            return self._error(words[1:], lines, engines)
        # sqllogictest-rs needs no types.
        types, *rest = words or ["?" if self._is_for_rs else ""]
        if not types or (types.strip("TIR") and not (self._is_for_rs and _RS_TYPES.fullmatch(types))):
            raise self._refuse(f"`query` takes one of T, I and R for each column, not {show_value(types)}")
        sort = rest.pop(0) if rest and rest[0] in SORT_MODES else None
        label = rest.pop(0) if rest and not rest[0].startswith("#") else None
        if (rest and not rest[0].startswith("#")) or (label and not sort and _is_like_a_sort_mode(label)):
            hint = f"After the types may come one of {', '.join(SORT_MODES)}, and then a label."
            raise self._refuse(f"{show_value(' '.join(words[1:]))} is not supported after `query {types}`", hint)
        sql, results = self._parts(lines)
        if label and engines != _NONE and (results or engines == _ALL):
            self._check_label(label, results or [], len(types))
        compare = {"kind": "sqllogictest", "types": types, "sort": sort or "nosort", **self._settings}
        return WholeTest(sql, {"compare": compare, "verify": results or []}, _annotation(engines, only_reads=True))

    def _check_label(self, label: str, results: list[str], columns: int) -> None:
        line, first, its_columns = self._labelled.setdefault(label, (self.line, results, columns))
        if first != results and _hashed(first, its_columns) != _hashed(results, columns):
            cause = f"its results are not those of line {line}, which has the label {show_value(label)} too"
            self._doubts.append(Doubt(f"{self._path}:{self.line}", cause, "Correct the results, or change the label."))


def _is_like_a_sort_mode(word: str) -> bool:
    return word.lower().endswith("sort") or any(is_slip_of(word, mode) for mode in SORT_MODES)


def _hashed(results: list[str], columns: int) -> str:
    if is_hashed(results):
        return results[0]
    return hash_line(" ".join(results).split() if has_row_layout(results, columns) else results)


def _with_results(lines: list[str], results: list[str], line_end: str, is_for_rs: bool) -> list[str]:
    """Takes the lines of a query's record, each with its end. Comments among its old results stay."""
    ends_file = not lines[-1].endswith("\n")
    lines = [*lines[:-1], lines[-1] + line_end] if ends_file else lines
    marks = [line.rstrip() for line in lines]
    if _BEFORE_RESULTS in marks:
        end = marks.index(_BEFORE_RESULTS) + 1
        kept = lines[:end] + [line for line in lines[end:] if line.startswith("#") and not is_for_rs]
    else:
        kept = [*lines, _BEFORE_RESULTS + line_end]
    kept += [result + line_end for result in results]
    return [*kept[:-1], kept[-1].removesuffix(line_end)] if ends_file else kept


class SqlLogicTest(Reader):
    has_whole_tests = True

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document | Doubt]:
        return _Script(path, read_text(path, newline="", encoding=table.encoding)).tests()

    def rewritten(self, path: Path, table: SuiteTable, changes: Sequence[Change]) -> str:
        text = read_text(path, newline="", encoding=table.encoding)
        script = _Script(path, text)
        records = [script.record for found in script.tests() if not isinstance(found, Doubt)]
        lines = re.split(r"(?<=\n)", text)
        line_end = "\r\n" if lines[0].endswith("\r\n") else "\n"
        for change in sorted(changes, key=lambda change: -change.document):
            record = records[change.document]
            own = slice(record.first - 1, record.last)
            lines[own] = _with_results(lines[own], change.value, line_end, _is_for_rs(path))
        return "".join(lines)
