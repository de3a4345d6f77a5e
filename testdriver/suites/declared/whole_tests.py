"""The tests of a format that says itself what their inputs and expectations are. Each file is one sequence."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from testdriver.core.conditions import EXPECTED, TAGS
from testdriver.core.errors import DataError
from testdriver.core.results import MISSING
from testdriver.core.tags import Annotation, all_tags
from testdriver.suites.declared.entries import Entry, Remarks
from testdriver.suites.declared.mapping import RecordFile
from testdriver.suites.declared.marks import Mark
from testdriver.suites.readers.base import Reader
from testdriver.suites.readers.formats import documents_of, explaining_errors
from testdriver.suites.table import SuiteTable

_SHAPING_KEYS = ("records", "columns", "replace", "compare")


def starts_with_a_test(path: Path, reader: Reader, table: SuiteTable) -> bool:
    """Whether a file that the table does not name has this format too."""
    try:
        return next(documents_of(path, reader, table, []), None) is not None
    except (DataError, ValueError):
        return False


def whole_tests(name: str, path: Path, file: RecordFile, table: SuiteTable, remarks: Remarks) -> Iterator[Entry]:
    """A test is labelled by its file and its line. Of the keys that name fields, only `skip_if` applies."""
    for key in (key for key in (*table.fields_by_key, *_SHAPING_KEYS) if key != "skip_if" and getattr(table, key)):
        raise DataError(path, f"`{key}` does not go with this format, which says itself what its tests are")
    skip, stem, number = Mark("skip_if", table, remarks), file.stem, -1
    place, sequence = str(path), stem + path.suffix
    # A file has few distinct annotations, which pack faster if they stay shared. Each is kept, so that its id holds.
    in_sequence: dict[int, tuple[Annotation, Annotation]] = {}
    with explaining_errors(path):
        for number, (line, test) in enumerate(documents_of(path, file.reader, table, remarks.doubts)):
            if id(test.annotation) not in in_sequence:
                in_sequence[id(test.annotation)] = test.annotation, replace(test.annotation, sequence=sequence)
            annotation = in_sequence[id(test.annotation)][1]
            entry = Entry(f"{place}:{line}", f"{stem}/{line}", test.input, test.expectation, annotation)
            entry.origin = name, number, ()
            if skip.condition:
                facts = {TAGS: list(all_tags(entry.name, ())), EXPECTED: test.expectation.get("verify", MISSING)}
                if skip.holds(facts | test.input, entry.place, has_only_text=False, any_word_marks=False):
                    entry.annotation = replace(annotation, skip=skip.reason(facts | test.input))
            yield entry
    if number < 0:
        remarks.doubt(path, "the file has no tests", "Add one, or leave the file out with `exclude`.")
