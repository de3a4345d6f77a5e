"""Maps runs of alike records a column at a time, which is several times as fast as a record at a time.

Most of what is asked about a record depends only on its keys: whether it is a record at all, whether a key is misspelt,
and which fields are its input. In a large file, nearly every record has the keys of the one before. So the first of a
run, its *leader*, goes the ordinary way, and raises any doubt. Its *followers* get the same test with their own values:

    {"text": "a", "loud": "A"}    the leader
    {"text": "b", "loud": "B"}    followers: the inputs are the column `text`, and the expectations the column `loud`
    {"text": "c", "loud": "C"}

Whenever a value could make a difference, the followers are left where they are, and go the ordinary way too.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, TypeVar

import msgspec

from testdriver.core.paths import parse_path
from testdriver.suites.declared.columns import Types
from testdriver.suites.declared.entries import Entry, Followers
from testdriver.suites.declared.fields import NUMBER, Record
from testdriver.suites.declared.mapping import FieldMapping, RecordFile
from testdriver.suites.table import SuiteTable

_Item = TypeVar("_Item")
_Columns = dict[str, list[Any]]

_LONGEST_RUN = 1024
_FEWEST_FOLLOWERS = 4
# The keys of a table that this module knows to ask nothing of a value. A table with any other is read the ordinary way.
_KNOWN_KEYS = frozenset(
    {
        *("use", "git", "rev", "root", "count", "exclude", "type", "source", "shared", "shared_as_written"),
        *("compare", "masks", "line_ends", "verifier", "if_missing", "if_broken"),
        *("files", "format", "pattern", "between", "encoding", "header", "separator", "comment", "quotes", "trim"),
        *("columns", "records", "unused", "label", "input", "expect", "tags", "note"),
    }
)


def allows_runs(table: SuiteTable) -> bool:
    """Whether the table maps all records with the same keys alike. A path into a field depends on its value."""
    has_only_own_fields = all(name != "*" and len(parse_path(name)) == 1 for name in table.named_fields)
    return has_only_own_fields and not table.has_bytes and _KNOWN_KEYS.issuperset(msgspec.to_builtins(table))


def _keys_of(value: Any) -> tuple[str, ...] | None:
    """None for all but a plain object. One that had a key twice, at any depth, is of another class."""
    return tuple(value) if type(value) is dict else None


class Runs:
    """Finds the runs in a list. While a `leader` is being read, whoever takes its `followers` empties that list."""

    def __init__(self) -> None:
        self.leader: Any = None
        self.followers: list[Any] = []

    def numbered(
        self, items: Iterable[_Item], value_of: Callable[[_Item], Any] | None = None
    ) -> Iterator[tuple[int, _Item]]:
        """Like `enumerate`, but it passes over the followers that were taken."""
        unread, first = iter(items), 0
        while chunk := list(islice(unread, _LONGEST_RUN)):
            values: list[Any] = list(map(value_of, chunk)) if value_of else chunk
            start = 0
            for keys, run in groupby(map(tuple if set(map(type, values)) == {dict} else _keys_of, values)):
                end = start + len(list(run))
                if keys and end - start > _FEWEST_FOLLOWERS:
                    self.leader = values[start]
                    self.followers = followers = values[start + 1 : end]
                    yield first + start, chunk[start]
                    self.leader = None
                    start = end - len(followers)
                yield from enumerate(chunk[start:end], first + start)
                start = end
            first += len(chunk)


class RunMapping:
    def __init__(self, table: SuiteTable, mapping: FieldMapping) -> None:
        self._table, self._mapping = table, mapping
        self._inputs, self._named_fields, self._column_types = table.inputs, table.named_fields, table.column_types
        self._result_fields, self._label_parts = table.result_fields, table.label_parts

    def take_followers(self, leader: Record, entry: Entry, file: RecordFile, types: Types) -> Followers | None:
        """`entry` is what has become of the leader."""
        keys = leader.followers[0].keys()
        # A blank cell may have cost the leader a field. An object without an expectation may be a group.
        if leader.flaws or leader.layers[0].keys() != keys or keys.isdisjoint(self._result_fields):
            return None
        if file.reader.has_bytes or not (columns := self._columns_of(leader.followers, types)):
            return None
        count = len(leader.followers)
        leader.followers.clear()

        def like(fields: Mapping[str, Any], sources: Mapping[str, str]) -> _Columns:
            """A field that is not the record's own comes from its group, and so is the same for all."""
            return {name: columns.get(sources.get(name, name)) or [value] * count for name, value in fields.items()}

        if isinstance(self._table.expect, str):
            expected = columns[self._table.expect]
        else:
            expected = list(as_objects(like(entry.expectation["verify"], {}), count))
        annotations = [entry.annotation] * count
        if any(name in columns for name in (*self._table.tags, self._table.note)):
            annotations = [self._mapping.annotation_of(each, file) for each in _records(leader, columns, count)]
        names = self._names(leader, columns, count, file) or [entry.name] * count
        return Followers(names, like(entry.input, self._inputs), expected, annotations)

    def _columns_of(self, followers: Sequence[dict[str, Any]], types: Types) -> _Columns | None:
        columns = {name: list(map(itemgetter(name), followers)) for name in followers[0]}
        for name in columns.keys() - self._named_fields:
            # Such a field may hold tests that are not read.
            if any(issubclass(kind, dict | list) for kind in set(map(type, columns[name]))):
                return None
        try:
            for name in columns.keys() & self._column_types.keys():
                columns[name] = types.convert_column(columns[name], self._column_types[name])
        except ValueError:
            return None
        return columns

    def _names(self, leader: Record, columns: _Columns, count: int, file: RecordFile) -> list[str] | None:
        """None if they all have the leader's name."""
        texts, fields = self._label_parts[::2], self._label_parts[1::2]
        if texts == ["", ""] and set(map(type, columns.get(fields[0], ()))) == {str}:
            return self._mapping.names_from(columns[fields[0]], file)
        if any(name in columns or name == NUMBER for name in fields):
            return [self._mapping.name_of(each, file) for each in _records(leader, columns, count)]
        return None


def as_objects(columns: Mapping[str, Iterable[Any]], count: int) -> Iterator[dict[str, Any]]:
    """An object for each of the `count` rows."""
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    # A column at a time is twice as fast as a `dict(zip(...))` for each row. Lazily, since some callers need no row.
    for name, column in columns.items():
        for row, value in zip(rows, column, strict=False):
            row[name] = value
    yield from rows


def _records(leader: Record, columns: _Columns, count: int) -> Iterator[Record]:
    """One record, which stands for each follower in turn."""
    record = copy.copy(leader)
    for record.number, fields in enumerate(as_objects(columns, count), leader.number + 1):
        record.set_layers([fields, *leader.layers[1:]])
        yield record
