"""Reads a file with the user's own function, which `reader` names. It is given a path, and yields records.

A function may depend on anything: another file, a variable of the environment, the version of a library. So it is
called once in each run, and a digest of its records names the suite in the cache and in the record. The records are
kept, pickled in batches, for the readings that follow in that run.
"""

import math
import pickle
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from testdriver.core.errors import DataError
from testdriver.core.exactjson import dumps_as_written, number_as_written
from testdriver.files.functions import code_files, load_function
from testdriver.suites.readers.base import Bytes, Document, Reader
from testdriver.suites.table import SuiteTable

_RECORDS_AT_ONCE = 1024
_END = object()


class _Reading(NamedTuple):
    digest: bytes
    batches: list[bytes]


def _as_json(value: Any) -> Any:
    """Raises ValueError for what has no JSON form."""
    if value is None or type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, Mapping):
        for key in (key for key in value if not isinstance(key, str)):
            raise ValueError(f"the key {key!r} is no text")
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, bytes | bytearray):
        return Bytes(bytes(value))
    if isinstance(value, Decimal) and value.is_finite():
        return number_as_written(str(value))
    raise ValueError(f"{value!r:.60} has no JSON form")


class Function(Reader):
    has_record_in_each_document = True
    has_bytes = True

    def __init__(self, reference: str, folder: Path) -> None:
        self._reference = reference
        self._function = load_function(reference, folder, "the suite's `reader`")
        self.code_files = code_files(self._function)
        self._readings: dict[Path, _Reading] = {}

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        for batch in self._reading_of(path).batches:
            yield from pickle.loads(batch)

    def digest_of_records(self, path: Path) -> bytes:
        return self._reading_of(path).digest

    def _reading_of(self, path: Path) -> _Reading:
        if path not in self._readings:
            documents, digest, batches = self._documents_of(path), xxhash.xxh3_128(), []
            while batch := list(islice(documents, _RECORDS_AT_ONCE)):
                digest.update(dumps_as_written(batch))
                batches.append(pickle.dumps(batch))
            self._readings[path] = _Reading(digest.digest(), batches)
        return self._readings[path]

    def _documents_of(self, path: Path) -> Iterator[Document]:
        records = self._call(path, lambda: self._function(path))
        if isinstance(records, str | bytes | Mapping) or not isinstance(records, Iterable):
            problem = f"the `reader` {self._reference} returns {type(records).__name__}"
            raise DataError(path, problem, hint="It must yield records, or return a list of them.")
        remaining, number = iter(records), 0
        while (found := self._call(path, lambda: next(remaining, _END))) is not _END:
            number += 1
            has_line = isinstance(found, tuple) and len(found) == 2 and type(found[0]) is int
            line, record = found if has_line and isinstance(found[1], Mapping) else (None, found)
            try:
                if not isinstance(record, Mapping | list | tuple):
                    raise ValueError(f"{record!r:.60} is no dict")
                document = _as_json(record)
            except ValueError as error:
                raise DataError(path, f"record {number} of the `reader` {self._reference}: {error}", line) from None
            yield line, document

    def _call(self, path: Path, step: Callable[[], Any]) -> Any:
        try:
            return step()
        except (Exception, SystemExit) as error:
            own = [
                frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) in self.code_files
            ]
            place = f" at {own[-1].filename}:{own[-1].lineno}" if own else ""
            raise DataError(path, f"the `reader` raised {type(error).__name__}{place}: {error}") from None
