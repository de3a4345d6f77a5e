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
from testdriver.files.reading import read_bytes
from testdriver.suites import ddt
from testdriver.suites.archives import ARCHIVE_NEEDS_CASES, ARCHIVES, files_in
from testdriver.suites.declared.archived_tree import ArchivedTree
from testdriver.suites.declared.entries import Remarks
from testdriver.suites.declared.guessing import SAMPLED_RECORDS, find_records, guess_fields
from testdriver.suites.declared.labels import Labeller
from testdriver.suites.declared.records import Records
from testdriver.suites.declared.sniffing import format_by_content, guess_case, table_layout, type_of_named_files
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
_KEYS_WITH_FLAGS = ("records", "input", "expect", "expect_one_of", "reject_if")
_FOR_OTHER_TEXT = r"""Say how to read it in testdriver.toml. A regular expression finds tests in any text, as in:

[suites.{name}]
files = {files}
pattern = '(?m)^(?P<given>.*) => (?P<result>.*)$'
input = "given"
expect = "result"

A table takes `separator` and `header` instead, and a function of your own can be the `reader`."""


def _first_tests(table: dict[str, Any]) -> Iterator[str]:
    try:
        proposed = convert_table(table, SuiteTable)
        layout = ArchivedTree if proposed.cases else Records
        entries = layout(Path(), proposed, Surroundings()).entries(Remarks(proposed))
        for entry in islice(entries, _SHOWN_TESTS):
            test = {"label": Labeller().label(entry.name, entry.identity), **entry.input, **entry.expectation}
            yield shorten(dumps_as_written(test).decode(), 200)
    except UserError as error:
        yield f"error: {error.message}"


def _as_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][\w-]*", name, re.ASCII) else readable_json(name)


def _as_toml(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_toml, value))}]"
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_as_key(key)} = {readable_json(item)}" for key, item in value.items()) + " }"
    return readable_json(value)


def _as_flags(path: Path, table: dict[str, Any]) -> str:
    words = ["--data", str(path)]
    for key in _KEYS_WITH_FLAGS:
        if value := table.get(key):
            words += [f"--{key.replace('_', '-')}", *([value] if isinstance(value, str) else value)]
    return system.shell_line(words)


def _is_ours(path: Path, steps: list[str], records: list[dict[str, Any]]) -> bool:
    """Whether the records are native or DDT tests, whose own error says more than a proposal would."""
    if path.suffix == ".jsonl":
        return any({"verify", "suite"} & record.keys() for record in records)
    is_ddt = format_of(path) not in READERS.own.keys() - {"json"} and steps in (["tests"], ["verifications"])
    return is_ddt and (ddt.claims(path) or any("verify" in record for record in records))


def _how_to_read(path: Path) -> dict[str, Any] | None:
    """The keys that make a reader take the file. None if it is in no format that can be told."""
    if (suffix := format_of(path)) in ("csv", "tsv"):
        return table_layout(path, is_known_table=True)
    if suffix in READERS or suffix in ARCHIVES:
        return {}
    return {"format": name} if (name := format_by_content(path)) else table_layout(path, is_known_table=False)


def _guessed_table(path: Path, keys: dict[str, Any]) -> dict[str, Any] | None:
    """None if the file holds no tests."""
    table = {"files": path.as_posix(), **keys}
    if (name := keys.get("format", format_of(path))) in ARCHIVES:
        case = guess_case(files_in(read_bytes(path), name, path))
        return case and table | {"cases": [case]}
    bare = convert_table(table, SuiteTable)
    reader = reader_for(path, bare)
    documents = [value for _, value in islice(documents_of(path, reader, bare, []), SAMPLED_RECORDS)]
    steps, records = find_records(
        [documents] if reader.has_record_in_each_document or len(documents) > 1 else documents
    )
    if not any(records) or _is_ours(path, steps, records):
        return None
    fields = guess_fields(records)
    if keys.get("header") is False:
        # Nothing tells the columns apart, and any but the first may hold an answer.
        fields["input"] = {"text": "0"}
    named = [*fields["input"], *([fields["expect"]] if isinstance(fields.get("expect"), str) else [])]
    columns = {name: kind for name in named if (kind := type_of_named_files(name, records, path.parent))}
    return table | ({"records": ".".join(steps)} if steps else {}) | fields | ({"columns": columns} if columns else {})


def suite_name(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", path.stem)


def table_text(name: str, table: dict[str, Any]) -> str:
    return "\n".join([f"[suites.{name}]", *(f"{key} = {_as_toml(value)}" for key, value in table.items())])


def guessed_table(path: Path) -> dict[str, Any] | None:
    """None if the file cannot be read, or holds no records."""
    try:
        keys = _how_to_read(path)
        return None if keys is None else _guessed_table(path, keys)
    except (UserError, RecursionError):
        return None


def _proposal(path: Path, keys: dict[str, Any]) -> str | None:
    if not (table := _guessed_table(path, keys)):
        return None
    lines = [
        "Say how to read it in testdriver.toml. This is a guess, so check it:",
        "",
        *table_text(suite_name(path), table).split("\n"),
        "",
        "Its first tests would be:",
        *(f"  {test}" for test in _first_tests(table)),
    ]
    if isinstance(table.get("input"), list) and table.keys() <= {
        "files",
        "label",
        "tags",
        "note",
        "skip_if",
        *_KEYS_WITH_FLAGS,
    }:
        lines += ["", f"For one run, flags do: {_as_flags(path, table)}"]
    return "\n".join(map(visible, lines))


def proposal_for(path: Path) -> str:
    """A proposed table as a hint, or nothing if the file holds no records or only tests in one of our own formats."""
    try:
        return _proposal(path, {}) or ""
    except (UserError, RecursionError):
        return ""


def with_proposal(path: Path, error: UserError) -> UserError:
    """The error to show for a file that is no native or DDT suite. If it has tests, it proposes a table."""
    if not path.is_file():
        return error
    refuse_workbook(path)
    unknown = "testdriver does not know the shape of this file"
    if (keys := _how_to_read(path)) is None:
        hint = _FOR_OTHER_TEXT.format(name=suite_name(path), files=visible(readable_json(path.as_posix())))
        return DataError(path, unknown, hint=hint)
    # `error` comes from reading the file as JSON.
    is_other_format = not keys.get("format", format_of(path)).startswith("json")
    try:
        with explaining_errors(path):
            proposal = _proposal(path, keys)
    except RecursionError:
        return error
    except UserError as unreadable:
        return unreadable if is_other_format else error
    if proposal:
        return DataError(path, unknown, hint=proposal)
    if keys.get("format", format_of(path)) in ARCHIVES:
        return DataError(path, unknown, hint=f"Name it in `files` of a [suites.NAME] table. {ARCHIVE_NEEDS_CASES}")
    return DataError(path, "the file holds no records") if is_other_format else error
