"""Reads from a record what a golden test of a declared suite expects."""

from collections.abc import Mapping
from typing import Any

from testdriver.core.results import MISSING
from testdriver.core.streams import IF_ABSENT, STATUS, status_in
from testdriver.suites.declared.fields import Record, field_of


def expected_streams(record: Record, fields: Mapping[str, str]) -> dict[str, Any]:
    expected = {}
    for stream, field in fields.items():
        value = field_of(record.fields, field)
        if value is MISSING or value is None:
            value = IF_ABSENT[stream]
        expected[stream] = status_in(value) if stream == STATUS and isinstance(value, str) else value
    return expected | {STATUS: expected.get(STATUS, 0)}
