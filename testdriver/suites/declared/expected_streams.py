"""What the golden tests of a declared suite expect: reads that from a record, and checks that it proves something."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from testdriver.core.results import MISSING
from testdriver.core.streams import IF_ABSENT, STATUS, status_in
from testdriver.suites.declared.entries import Entry, Remarks
from testdriver.suites.declared.fields import Record, field_of


def expected_streams(record: Record, fields: Mapping[str, str]) -> dict[str, Any]:
    expected = {}
    for stream, field in fields.items():
        value = field_of(record.fields, field)
        if value is MISSING or value is None:
            value = IF_ABSENT[stream]
        expected[stream] = status_in(value) if stream == STATUS and isinstance(value, str) else value
    return expected | {STATUS: expected.get(STATUS, 0)}


def _only_asks_for_failure(expected: Any) -> bool:
    if not (isinstance(expected, dict) and expected.get(STATUS)):
        return False
    return all(part in ("", {}) for name, part in expected.items() if name != STATUS)


def doubting_bare_failures(entries: Iterable[Entry], place: object, remarks: Remarks) -> Iterator[Entry]:
    """Passes the entries on. A script that dies on import would pass a suite that only expects a failure's status."""
    is_empty, has_evidence = True, False
    for entry in entries:
        is_empty = False
        has_evidence = has_evidence or not _only_asks_for_failure(entry.expectation.get("verify"))
        yield entry
    if not (is_empty or has_evidence):
        cause = "every test only expects the command to fail, so one that cannot work at all would pass too"
        remarks.doubt(place, cause, "Expect the message with `stderr`, or add a test that succeeds.")
