"""The error for a file of unknown shape: a guess at its table, and its first tests as that would read them."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError, UserError
from testdriver.core.exactjson import dumps_as_written, readable_json
from testdriver.core.tables import convert_table
from testdriver.core.text import shorten, visible
from testdriver.suites import ddt
from testdriver.suites.declared.entries import Remarks
from testdriver.suites.declared.guessing import SAMPLED_RECORDS, find_records, guess_fields
from testdriver.suites.declared.labels import Labeller
from testdriver.suites.declared.records import Records
from testdriver.suites.declared.surroundings import Surroundings
from testdriver.suites.readers.formats import (
    READERS,
    documents_of,
    explaining_errors,
    format_of,
    reader_for,
    refuse_workbook,
)
from testdriver.suites.table import SuiteTable
from testdriver.transport.system import system

_SHOWN_TESTS = 3


def _first_tests(table: dict[str, Any]) -> Iterator[str]:
    try:
        proposed = convert_table(table, SuiteTable)
        entries = Records(Path(), proposed, Surroundings()).entries(Remarks(proposed))
        for entry in islice(entries, _SHOWN_TESTS):
            test = {"label": Labeller().label(entry.name, entry.identity), **entry.input, **entry.expectation}
            yield shorten(dumps_as_written(test).decode(), 200)
    except UserError as error:
        yield f"error: {error.message}"


def _as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{readable_json(key)} = {readable_json(item)}" for key, item in value.items()) + " }"
    return readable_json(value)


def _as_flags(path: Path, table: dict[str, Any]) -> str:
    words = ["--data", str(path)]
    for key in ("records", "input", "expect", "expect_one_of", "reject_if"):
        if value := table.get(key):
            words += [f"--{key.replace('_', '-')}", *([value] if isinstance(value, str) else value)]
    return system.shell_line(words)


def _is_ours(path: Path, steps: list[str], records: list[dict[str, Any]]) -> bool:
    """Whether the records are native or DDT tests, whose own error says more than a proposal would."""
    if path.suffix == ".jsonl":
        return any({"verify", "suite"} & record.keys() for record in records)
    is_ddt = path.suffix == ".json" and steps in (["tests"], ["verifications"])
    return is_ddt and (ddt.claims(path) or any("verify" in record for record in records))


def _proposal(path: Path) -> str | None:
    """None if the file holds no records."""
    bare = SuiteTable(files=(path.name,))
    reader = reader_for(path, bare)
    documents = [value for _, value in islice(documents_of(path, reader, bare, []), SAMPLED_RECORDS)]
    steps, records = find_records(
        [documents] if reader.has_record_in_each_document or len(documents) > 1 else documents
    )
    if not any(records) or _is_ours(path, steps, records):
        return None
    table = {"files": path.as_posix(), **({"records": ".".join(steps)} if steps else {}), **guess_fields(records)}
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", path.stem)
    lines = [
        "Say how to read it in testdriver.toml. This is a guess, so check it:",
        "",
        f"[suites.{name}]",
        *(f"{key} = {_as_toml(value)}" for key, value in table.items()),
        "",
        "Its first tests would be:",
        *(f"  {test}" for test in _first_tests(table)),
    ]
    if isinstance(table["input"], list):
        lines += ["", f"For one run, flags do: {_as_flags(path, table)}"]
    return "\n".join(map(visible, lines))


def proposal_for(path: Path) -> str:
    """A proposed table as a hint, or nothing if the file holds no records or only tests in one of our own formats."""
    try:
        return _proposal(path) or ""
    except (UserError, RecursionError):
        return ""


def with_proposal(path: Path, error: UserError) -> UserError:
    """The error to show for a file that is no native or DDT suite. If it has records, it proposes a table."""
    if not path.is_file():
        return error
    refuse_workbook(path)
    # `error` comes from reading the file as JSON.
    is_other_format = format_of(path) in READERS and not format_of(path).startswith("json")
    try:
        with explaining_errors(path):
            proposal = _proposal(path) if format_of(path) in READERS else None
    except RecursionError:
        return error
    except UserError as unreadable:
        return unreadable if is_other_format else error
    if not proposal:
        return DataError(path, "the file holds no records") if is_other_format else error
    return DataError(path, "testdriver does not know the shape of this file", hint=proposal)
