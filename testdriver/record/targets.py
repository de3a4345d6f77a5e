"""The files of a record, as the guard knows them."""

from pathlib import Path

from testdriver.files.guard import FileKind, Target
from testdriver.record.layout import JOURNAL, KNOWN, LOCK, NEXT_RUN, TESTS

JOURNAL_KIND = FileKind("run record", rb'\{\s*"kind":\s*"run",\s*"format":')
_KNOWN_KIND = FileKind("run record", rb'\{"format":\d+,"issues":\[')
_NEXT_RUN_KIND = FileKind("run record", rb'\{"format":\d+,"replaces":')
_TESTS_KIND = FileKind("run record", rb"\x28\xb5\x2f\xfd")  # The start of any Zstandard frame.
_NO_FILE = FileKind("run record", rb"(?!)")


def record_targets(folder: Path) -> list[Target]:
    """Anyone may compress with Zstandard, so the tests count as ours only beside a journal of ours."""
    is_record = JOURNAL_KIND.describes(folder / JOURNAL)
    return [
        Target(folder / JOURNAL, JOURNAL_KIND),
        Target(folder / TESTS, _TESTS_KIND if is_record else _NO_FILE),
        Target(folder / KNOWN, _KNOWN_KIND),
        Target(folder / NEXT_RUN, _NEXT_RUN_KIND),
        Target(folder / LOCK, _NO_FILE),
    ]
