"""Reads a file with the user's own function, which `reader` names. It is given a path, and yields records.

A suite is cached by its files and by the source of that function. A function that looks at anything else, such as a
file beside the one that it was given, could leave a stale copy there. So Python's audit events are watched while it
runs, and such a suite is read anew each time.
"""

import math
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.exactjson import number_as_written
from testdriver.files.functions import code_files, load_function
from testdriver.suites.readers.base import Bytes, Document, Reader
from testdriver.suites.table import SuiteTable

_LOOKS_ELSEWHERE = frozenset(
    {"open", "os.listdir", "os.scandir", "os.system", "subprocess.Popen", "socket.connect", "sqlite3.connect"}
)
_END = object()
# Its `notice` is set while a reader runs in this thread.
_watching = threading.local()


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _LOOKS_ELSEWHERE and (notice := getattr(_watching, "notice", None)):
        # What an import opens is code, which has its own digest.
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
        if not any(frame.f_code.co_filename.startswith("<frozen importlib") for frame in frames):
            notice(arguments[0] if event == "open" else None)


@cache
def _start_watching() -> None:
    sys.addaudithook(_on_audit_event)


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
        _start_watching()

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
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
        def notice(opened: Any) -> None:
            if not (isinstance(opened, str | os.PathLike) and Path(opened).absolute() == path.absolute()):
                self.rests_on_more = True

        _watching.notice = notice
        try:
            return step()
        except (Exception, SystemExit) as error:
            _watching.notice = None
            own = [
                frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) in self.code_files
            ]
            place = f" at {own[-1].filename}:{own[-1].lineno}" if own else ""
            raise DataError(path, f"the `reader` raised {type(error).__name__}{place}: {error}") from None
        finally:
            _watching.notice = None
