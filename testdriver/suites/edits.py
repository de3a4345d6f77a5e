"""New expectations, and the changes of files that they come to. Each kind of suite makes those; none writes them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps_as_written, equal, loads
from testdriver.core.results import MISSING

OTHER_FORMAT = "is in a format that cannot be edited without changing its layout"
NOT_READ_BACK = "the file's format cannot hold this answer so that it is read back the same"
_ENCODINGS_WITH_BOM = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


class Wanted(NamedTuple):
    """A test's expectation as it is and as it shall be. `old` is MISSING for a test that has none.

    `compare` is set if the test needs a comparison of its own for the new one.
    """

    old: Any
    new: Any
    compare: Any = None


class Change(NamedTuple):
    """A new value for the `field` of one record, as the suite's table names it. MISSING removes the field.

    The record is in the file's `document` of that number, from 0. `steps` are the keys and positions that lead to it.
    """

    document: int
    steps: tuple[str | int, ...]
    field: str
    value: Any


class Edits(Struct):
    """The new `contents` of files, where None removes one.

    `files_of` has, for each test that they update, the files that it is read from. `refused` says why another is not.
    """

    contents: dict[Path, bytes | None] = {}
    files_of: dict[str, list[Path]] = {}
    refused: dict[str, str] = {}

    def refuse(self, labels: Iterable[str], reason: str) -> None:
        self.refused |= dict.fromkeys(labels, reason)


def is_same(left: Any, right: Any) -> bool:
    """For expectations, or parts of them. A number that was kept as it is written counts by its value."""
    if left is MISSING or right is MISSING:
        return left is right
    return equal(loads(dumps_as_written(left)), loads(dumps_as_written(right)))


def cannot_update(suite: str, why: str) -> UserError:
    return UserError(f"--update cannot write the suite '{suite}': {why}", "Name the suites to update with --type.")


def stored_like(path: Path, text: str, encoding: str | None = None) -> bytes:
    """A file's new text as bytes, with the BOM that the file has now. Raises UnicodeError."""
    with path.open("rb") as file:
        start = file.read(4)
    for name in _ENCODINGS_WITH_BOM:
        if start.startswith("\ufeff".encode(name)):
            return f"\ufeff{text}".encode(name)
    return text.encode(encoding or "utf-8").removeprefix("".encode(encoding or "utf-8"))
