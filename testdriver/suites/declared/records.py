"""A suite of records. A reader turns each file into documents, the finder takes the records from them, and the
mapping makes a test of each.
"""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from testdriver.files.locations import relative
from testdriver.files.reading import read_bytes
from testdriver.suites.declared.entries import Entry, Remarks
from testdriver.suites.declared.field_check import FieldCheck
from testdriver.suites.declared.fields import Record
from testdriver.suites.declared.finding import Finder, RepeatedKey
from testdriver.suites.declared.globs import Search, split_glob
from testdriver.suites.declared.mapping import FieldMapping, RecordFile
from testdriver.suites.readers.base import Reader
from testdriver.suites.readers.formats import documents_of, explaining_errors, plugin_digest, reader_for
from testdriver.suites.repeated_keys import given_twice, repeats_in
from testdriver.suites.table import SuiteTable


class Records:
    """The tests in the files that a table names. With a glob or several files, a label starts with its file."""

    def __init__(self, root: Path, table: SuiteTable) -> None:
        self._root, self._table = root, table
        self._search = Search(root, table)
        found = (sorted(self._search.required(pattern, "files")) for pattern in table.files)
        self._names = dict.fromkeys(name for names in found for name in names)
        self._has_several = len(table.files) > 1 or list(self._names) != [Path(table.files[0]).as_posix()]
        folders = [(root / split_glob(pattern)[0]).resolve().as_posix() for pattern in table.files]
        self._common_folder = posixpath.commonpath(folders)

    def files(self) -> Iterator[str]:
        return iter(self._names)

    def doubt_other_files(self, remarks: Remarks) -> None:
        for name in sorted(self._search.near_misses.keys() - self._names):
            self._search.doubt_near_miss(name, remarks)

    def code_digest(self) -> bytes:
        """Stands for the code of the plugins that read its files, so that a changed plugin finds no cached suite."""
        readers = {type(reader_for(self._root / name, self._table)): None for name in self._names}
        return b"".join(map(plugin_digest, readers))

    def entries(self, remarks: Remarks) -> Iterator[Entry]:
        table = self._table
        finder, check, mapping = Finder(table, remarks), FieldCheck(table, remarks), FieldMapping(table, remarks)
        for name in self._names:
            path = self._root / name
            stem = posixpath.splitext(relative(path.parent.resolve() / path.name, self._common_folder))[0]
            file = RecordFile(stem, self._has_several, reader_for(path, table))
            if file.reader.has_only_text:
                # The reader requires these columns, though every cell of one may be empty.
                check.has_seen(table.columns)
            is_empty, passed_over = True, remarks.passed_over
            for record in self._records_in(path, file.reader, finder, remarks):
                is_empty = False
                check.look_at(record)
                yield mapping.entry(record, file)
            if is_empty and self._has_several and remarks.passed_over == passed_over:
                self._search.doubt(name, "the file is empty", remarks)
        place = self._root / table.files[0]
        check.finish(place)
        asks_for_value = any(clause.test != "yes" for clause in mapping.reject.condition)
        if asks_for_value and not mapping.reject.has_marked and check.has_seen_all_of("reject_if"):
            remarks.doubt(place, f"`reject_if` marks no record: {table.reject_if}", "Correct it, or take it out.")

    def _records_in(self, path: Path, reader: Reader, finder: Finder, remarks: Remarks) -> Iterator[Record]:
        with explaining_errors(path):
            for line, document in documents_of(path, self._table, remarks.doubts):
                place = str(path) if line is None else f"{path}:{line}"
                try:
                    yield from finder.records_in(document, place, reader.has_record_in_each_document)
                except RepeatedKey as repeated:
                    (key,) = repeated.args
                    raise given_twice(path, key, line or self._line_of_repeat(path, key)) from None

    def _line_of_repeat(self, path: Path, key: str) -> int | None:
        return next((line for line, own in repeats_in(read_bytes(path, self._table.encoding)) if own == key), None)
