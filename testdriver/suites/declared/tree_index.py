"""The names of a tree's files. They wait in a temporary database, so that memory does not grow with the tree."""

import posixpath
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from testdriver.core.errors import UserError

# SQLite makes its file only when the cache is full. Names are blobs, since one may hold a lone surrogate.
_TABLES = """
PRAGMA cache_size = -128;
PRAGMA journal_mode = OFF;
CREATE TABLE inputs (name PRIMARY KEY, case_number, stem, expectation) WITHOUT ROWID;
CREATE INDEX in_order ON inputs (case_number, name, expectation, stem);
CREATE INDEX by_stem ON inputs (stem);
CREATE TABLE expectations (name, case_number, PRIMARY KEY (name, case_number)) WITHOUT ROWID;
CREATE TABLE listed (name PRIMARY KEY, is_read) WITHOUT ROWID;
CREATE TABLE strangers (name PRIMARY KEY) WITHOUT ROWID;
"""
# `*.json` with `{stem}.out.json` also matches the expectations.
_DROP_EXPECTATIONS = """
INSERT OR IGNORE INTO expectations SELECT expectation, case_number FROM inputs WHERE expectation != name;
DELETE FROM inputs WHERE EXISTS (
    SELECT 1 FROM expectations used
    WHERE used.name = inputs.name AND (used.case_number = inputs.case_number OR length(inputs.expectation) = 0)
);
"""
_ADD_IF_STRANGE = """
INSERT OR IGNORE INTO strangers SELECT :name
WHERE NOT EXISTS (SELECT 1 FROM inputs WHERE name = :name)
AND NOT EXISTS (SELECT 1 FROM expectations WHERE name = :name)
"""
_LABEL = """
CASE WHEN EXISTS (SELECT 1 FROM inputs other WHERE other.stem = inputs.stem AND other.name != inputs.name)
THEN name ELSE stem END
"""


def _blob(name: str) -> bytes:
    return name.encode(errors="surrogatepass")


def _text(blob: bytes) -> str:
    return blob.decode(errors="surrogatepass")


class TreeIndex:
    """Each input's name, the number of its case, and the name of its expectation, which may be empty.

    Of inputs with one name the first counts. One that is another's expectation is no input, unless another case gives
    it an expectation of its own, as in a suite that goes both ways.
    """

    def __init__(self, inputs: Iterable[tuple[str, int, str]]) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._condition = ""
        rows = ((_blob(name), case, _blob(posixpath.splitext(name)[0]), _blob(other)) for name, case, other in inputs)
        with self._opened() as database:
            database.executescript(_TABLES)
            database.executemany("INSERT OR IGNORE INTO inputs VALUES (?, ?, ?, ?)", rows)
            database.executescript(_DROP_EXPECTATIONS)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            yield self._database
        except sqlite3.OperationalError as error:
            raise UserError(f"cannot list a suite's files in the temporary folder: {error}") from None

    def keep_only(self, names: Iterable[str]) -> None:
        """Leaves out the other inputs."""
        self._condition = "WHERE name IN (SELECT name FROM listed)"
        with self._opened() as database:
            database.executemany("INSERT OR IGNORE INTO listed VALUES (?, 0)", zip(map(_blob, names)))
            database.executemany("UPDATE listed SET is_read = 1 WHERE name = ?", zip(map(_blob, self.files())))

    def listed_in_vain(self) -> Iterator[str]:
        """Those of the names for `keep_only` that are no file of a test."""
        return self._names("SELECT name FROM listed WHERE NOT is_read")

    def strangers(self, names: Iterable[str], known: Iterable[str]) -> Iterator[str]:
        """Those of the names that are no input, no expectation and not `known`, sorted."""
        with self._opened() as database:
            database.execute("DELETE FROM strangers")
            if database.executemany(_ADD_IF_STRANGE, ({"name": _blob(name)} for name in names)).rowcount > 0:
                database.executemany("DELETE FROM strangers WHERE name = ?", zip(map(_blob, known)))
        return self._names("SELECT name FROM strangers")

    def has_stem(self, stem: str) -> bool:
        """Whether an input has this name, but for its suffix."""
        with self._opened() as database:
            return bool(database.execute("SELECT 1 FROM inputs WHERE stem = ?", [_blob(stem)]).fetchone())

    def has_expectation(self, name: str) -> bool:
        with self._opened() as database:
            return bool(database.execute("SELECT 1 FROM expectations WHERE name = ?", [_blob(name)]).fetchone())

    def _names(self, query: str) -> Iterator[str]:
        with self._opened() as database:
            yield from (_text(name) for (name,) in database.execute(f"{query} ORDER BY name"))

    def _select(self, columns: str) -> Iterator[tuple[Any, ...]]:
        query = f"SELECT {columns} FROM inputs INDEXED BY in_order {self._condition} ORDER BY case_number, name"
        with self._opened() as database:
            yield from database.execute(query)

    def files(self) -> Iterator[str]:
        """Each input, followed by its expectation."""
        return map(_text, filter(None, chain.from_iterable(self._select("name, expectation"))))

    def __iter__(self) -> Iterator[tuple[str, int, str, str]]:
        """By case and then by name, each with its label: the name without its suffix, unless another has that too."""
        for name, case, expectation, label in self._select(f"name, case_number, expectation, {_LABEL}"):
            yield _text(name), case, _text(expectation), _text(label)
