"""A suite of records. A reader turns each file into documents, the finder takes the records from them, the shaper
edits those, and the mapping makes a test of each.
"""

import posixpath
import re
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from testdriver.core.errors import DataError
from testdriver.core.results import MISSING
from testdriver.files.locations import relative
from testdriver.files.reading import open_data, read_bytes
from testdriver.suites.declared.alike import RunMapping, Runs, allows_runs
from testdriver.suites.declared.columns import Types
from testdriver.suites.declared.entries import Entry, Remarks
from testdriver.suites.declared.field_check import FieldCheck
from testdriver.suites.declared.fields import Record, has_any
from testdriver.suites.declared.finding import Finder, RepeatedKey
from testdriver.suites.declared.globs import Search, split_glob
from testdriver.suites.declared.lacking import doubt_if_all_lack
from testdriver.suites.declared.mapping import FieldMapping, RecordFile
from testdriver.suites.declared.sequences import StepMapping, table_of_holders
from testdriver.suites.declared.shaping import Shaper
from testdriver.suites.declared.surroundings import Surroundings
from testdriver.suites.declared.unread import UnreadFiles, doubt_file
from testdriver.suites.declared.whole_tests import starts_with_a_test, whole_tests
from testdriver.suites.file_names import stems_of
from testdriver.suites.readers.base import Reader
from testdriver.suites.readers.formats import documents_of, explaining_errors, plugin_digest, reader_for
from testdriver.suites.repeated_keys import given_twice, repeats_in
from testdriver.suites.table import SuiteTable

if TYPE_CHECKING:
    from testdriver.suites.readers.function import Function

_PEEK_BYTES = 1 << 16


class Records:
    """The tests in the files that a table names. With a glob or several files, a label starts with its file."""

    def __init__(self, root: Path, table: SuiteTable, surroundings: Surroundings, config_folder: Path = Path()) -> None:
        self._config_folder = config_folder
        self._named_files: dict[Path, None] = {}
        self.root, self._table, self._surroundings = root, table, surroundings
        self._search = Search(root, table)
        found = (sorted(self._search.required(pattern, "files")) for pattern in table.files)
        self._names = dict.fromkeys(name for names in found for name in names)
        self._has_several = len(table.files) > 1 or list(self._names) != [Path(table.files[0]).as_posix()]
        folders = [(root / split_glob(pattern)[0]).resolve().as_posix() for pattern in table.files]
        self._common_folder = posixpath.commonpath(folders)

    def files(self) -> Iterator[str]:
        return iter(self._names)

    def doubt_other_files(self, remarks: Remarks) -> None:
        unread = UnreadFiles(self.root, self._search, self._surroundings, remarks)
        unread.doubt_near_misses(sorted(self._search.near_misses.keys() - self._names))
        for pattern in self._table.files:
            others = (name for name in self._search.with_other_suffix(pattern) if name not in self._names)
            unread.doubt_odd_ones(others, self._may_hold_other_records)

    def _may_hold_other_records(self, name: str) -> bool:
        """Whether a file names an input and an expectation of the table, and is no copy in another format."""
        if any(posixpath.splitext(read)[0] in stems_of(name) for read in self._names):
            return False
        if (reader := self.reader_of(next(iter(self._names)))).has_whole_tests:
            return starts_with_a_test(self.root / name, reader, self._table)
        with suppress(DataError), open_data(self.root / name) as file:
            words = set(re.split(r"[^\w-]+", file.read(_PEEK_BYTES).decode(errors="replace")))
            kinds = filter(None, (self._table.inputs.values(), self._table.outcome_fields))
            return all(any(re.split(r"[^\w-]", field)[0] in words for field in fields) for fields in kinds)
        return False

    @cached_property
    def _function(self) -> "Function | None":
        if not self._table.reader:
            return None
        from testdriver.suites.readers.function import Function

        return Function(self._table.reader, self._config_folder)

    def reader_of(self, name: str) -> Reader:
        return self._function or reader_for(self.root / name, self._table)

    def code_digest(self) -> bytes:
        """Stands for what its readers make of the files, and for the names of the files that fields name."""
        if self._function:
            digests = [self._function.digest_of_records(self.root / name) for name in self._names]
        else:
            digests = list(map(plugin_digest, {type(self.reader_of(name)): None for name in self._names}))
        names = "\0".join(relative(path, self.root) for path in self._all_named_files)
        return b"".join(digests) + names.encode(errors="surrogateescape")

    @cached_property
    def _all_named_files(self) -> list[Path]:
        if self._table.has_type("file", "json-file"):
            deque(self.entries(Remarks(self._table)), maxlen=0)
        return list(self._named_files)

    @property
    def other_files(self) -> list[Path]:
        """What else the tests rest on: the code of the `reader`, and the files that fields name."""
        return [*(self._function.code_files if self._function else ()), *self._all_named_files]

    def entries(
        self, remarks: Remarks, drafts: Mapping[str, Path] | None = None, in_runs: bool = False
    ) -> Iterator[Entry]:
        """With `drafts`, only the files of those names are read, each from the path given.

        With `in_runs`, the tests after an entry may come as its `followers`.
        """
        table = self._table
        runs = Runs() if in_runs and allows_runs(table) else None
        finder = Finder(table_of_holders(table) if table.steps else table, remarks, runs)
        check, mapping = FieldCheck(table, remarks), FieldMapping(table, remarks)
        run_mapping = RunMapping(table, mapping)
        sequences = StepMapping(table, remarks) if table.sequence or table.steps else None
        result_fields, has_shared_results = table.result_fields, bool(table.shared_results)
        for name in drafts or self._names:
            path = self.root / name
            stem = posixpath.splitext(relative(path.parent.resolve() / path.name, self._common_folder))[0]
            file = RecordFile(stem, self._has_several, self.reader_of(name))
            if file.reader.has_whole_tests:
                yield from whole_tests(name, drafts[name] if drafts else path, file, table, remarks)
                continue
            shaper = Shaper(table, Types(path, self.root), file.reader.has_only_text, remarks)
            passed_over = remarks.passed_over
            records = self._records_in(drafts[name] if drafts else path, file.reader, finder, shaper, remarks)
            for record in shaper.shaped(sequences.steps_in(records, file) if sequences and table.steps else records):
                check.look_at(record)
                if shaper.leaves_out and not shaper.takes(record):
                    continue
                entry = mapping.entry(record, file)
                entry.origin = name, record.document, record.where
                takes_shared = has_shared_results and not has_any(record.fields, result_fields)
                if takes_shared or (result_fields and not entry.expectation):
                    check.look_for_expectation(record)
                if sequences:
                    sequences.make_step(entry, record, file)
                if not entry.expectation:
                    mapping.settle_if_missing(entry)
                if record.followers and (followers := run_mapping.take_followers(record, entry, file, shaper.types)):
                    entry.followers = followers
                    shaper.count += len(followers.names)
                yield entry
            check.has_seen(shaper.typed)
            self._named_files |= shaper.types.named_files
            if not shaper.count and self._has_several and remarks.passed_over == passed_over:
                doubt_file(self.root, name, "the file is empty", remarks)
        place = self.root / table.files[0]
        if mapping.flawed_field and not mapping.has_read_result:
            doubt_if_all_lack(place, mapping.flawed_field, remarks)
        check.finish(place, mapping.skip.has_marked)
        for key, mark in mapping.rejections.marks.items():
            if mark.may_be_mistaken and check.has_seen_all_of(key):
                remarks.doubt(place, f"`{key}` marks no record: {getattr(table, key)}", "Correct it, or take it out.")

    def _records_in(
        self, path: Path, reader: Reader, finder: Finder, shaper: Shaper, remarks: Remarks
    ) -> Iterator[Record]:
        has_other_suite = partial(self._surroundings.has_suite_for, path)
        documents = documents_of(path, reader, self._table, remarks.doubts)
        with explaining_errors(path):
            numbered = finder.runs.numbered(documents, itemgetter(1)) if finder.runs else enumerate(documents)
            for number, (line, document) in numbered:
                if self._table.carry and (document := shaper.with_carried(document)) is MISSING:
                    continue
                place = str(path) if line is None else f"{path}:{line}"
                try:
                    for record in finder.records_in(
                        document, place, reader.has_record_in_each_document, has_other_suite
                    ):
                        record.document = number
                        yield record
                except RepeatedKey as repeated:
                    (key,) = repeated.args
                    raise given_twice(path, key, line or self._line_of_repeat(path, key)) from None

    def _line_of_repeat(self, path: Path, key: str) -> int | None:
        return next((line for line, own in repeats_in(read_bytes(path, self._table.encoding)) if own == key), None)
