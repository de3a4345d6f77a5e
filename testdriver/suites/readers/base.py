"""What a reader is. It is part of the public API, as `testdriver.plugins.Reader`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from testdriver.core.doubts import Doubt
from testdriver.suites.table import SuiteTable

# A JSON value, after the line on which it starts. The line is None if the value is the whole file.
Document = tuple[int | None, Any]


class Reader:
    """Turns a data file into documents. The suite's table then says where in them the records are, and what each holds.

    A reader is chosen by the `format` of the table, or else by the suffix of the file.
    """

    # Whether each document is one record, so that a list is a row, and not a list of records.
    has_record_in_each_document: ClassVar[bool] = False

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document | Doubt]:
        """Yields the file's documents, and a doubt for any part of it that might hold a test and was not read.

        Raises ValueError, or DataError to name a line, if the file cannot be read at all.
        """
        raise NotImplementedError

    def repeated_keys(self, path: Path) -> Iterator[str]:
        """A sentence for each key that an object has twice, if the format lets that through."""
        return iter(())
