"""What a reader is. It is part of the public API, as `testdriver.plugins.Reader`."""

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from testdriver.core.doubts import Doubt
from testdriver.core.tags import Annotation
from testdriver.suites.edits import Change
from testdriver.suites.table import SuiteTable

# A JSON value, after the line on which it starts. The line is None if the value is the whole file.
Document = tuple[int | None, Any]


class WholeTest(Struct, frozen=True, gc=False):
    """A document that is a test already. Its `expectation` has `verify` and `compare`, as a native test has."""

    input: dict[str, Any]
    expectation: dict[str, Any]
    annotation: Annotation


class Bytes(dict[str, str]):
    """Bytes in a document, as the object `{"base64": ...}` in which they travel."""

    def __init__(self, data: bytes) -> None:
        super().__init__(base64=base64.b64encode(data).decode())
        self.data = data


def as_text_if_possible(data: bytes) -> str | Bytes:
    """The form that bytes have in a program's result: their text, if they are UTF-8."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return Bytes(data)


def as_result(expected: Any) -> Any:
    """An expectation with its bytes in that form."""
    if isinstance(expected, Bytes):
        return as_text_if_possible(expected.data)
    if isinstance(expected, dict):
        return {key: as_result(item) for key, item in expected.items()}
    return list(map(as_result, expected)) if isinstance(expected, list) else expected


class Reader:
    """Turns a data file into documents. The suite's table then says where in them the records are, and what each holds.

    A reader is chosen by the `format` of the table, or else by the suffix of the file.
    """

    # Whether each document is one record, so that a list is a row, and not a list of records.
    has_record_in_each_document: ClassVar[bool] = False
    # Whether the format has no types, so that a condition must read `false` or `12` from a text.
    has_only_text: ClassVar[bool] = False
    # Whether its documents may hold `Bytes`.
    has_bytes: ClassVar[bool] = False
    # Whether its documents are `WholeTest`s, which need no mapping. Those of a file are the steps of one sequence.
    has_whole_tests: ClassVar[bool] = False

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document | Doubt]:
        """Yields the file's documents, and a doubt for any part of it that might hold a test and was not read.

        Raises ValueError, or DataError to name a line, if the file cannot be read at all.
        """
        raise NotImplementedError

    def rewritten(self, path: Path, table: SuiteTable, changes: Sequence[Change]) -> str:
        """For `--update`: the file's text after any BOM, with these changes and no other. A reader need not have it.

        Raises ValueError if the format cannot hold a value. The caller reads the text back before it uses it.
        """
        raise NotImplementedError

    @property
    def can_rewrite(self) -> bool:
        return type(self).rewritten is not Reader.rewritten
