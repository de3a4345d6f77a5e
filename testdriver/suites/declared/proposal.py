"""For a file of unknown shape: a guess at its `[suites.NAME]` table, and its first tests as that would read them.

The guess is only shown. It never runs.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.errors import DataError, UserError
from testdriver.core.exactjson import dumps_as_written, readable_json
from testdriver.core.text import shorten, visible
from testdriver.suites.declared.entries import Remarks
from testdriver.suites.declared.fields import row_as_record
from testdriver.suites.declared.labels import Labeller
from testdriver.suites.declared.records import Records
from testdriver.suites.readers.formats import READERS, LongList, documents_of, format_of, reader_for
from testdriver.suites.table import RESERVED_FIELDS, SuiteTable
from testdriver.transport.system import system

_SAMPLED_RECORDS = 1000
_SHOWN_TESTS = 3
_DEEPEST_LIST = 4
# For each key, the names that its field tends to have. The keys choose in this order.
_USUAL_NAMES = {
    "label": "label name id tc_?id title example description desc comment",
    "reject_if": "invalid.* reject.* (must|should)_?fail fail(s|ure)? error throws",
    "skip_if": "skip(ped)? disabled? ignored?",
    "tags": "tags? flags section category",
    "note": "note desc description comment",
    "expect": "expect.* verify result output out want(ed)? answer html valid",
    "expect_one_of": "results outputs alternatives",
}
_NOT_INPUT = re.compile(r"(expect|result).*|.*_line|line|desc|description|comment", re.IGNORECASE)


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value)


def _keyed_parts(document: dict[str, Any]) -> list[Any]:
    """Its values, if its keys only name groups, or name several lists of like records."""
    values = list(document.values())
    if all(isinstance(value, dict) and any(map(_holds_records, value.values())) for value in values):
        return values
    lists = list(filter(_holds_records, values))
    fields = [{name for item in each if isinstance(item, dict) for name in item} for each in lists]
    return lists if len(lists) > 1 and len(set.intersection(*fields)) > 1 else []


def _find_records(values: list[Any], depth: int = 0) -> tuple[list[str], list[dict[str, Any]]]:
    """The path to the objects or rows that are most likely the tests, and some of them."""
    items = (item for value in values for item in (value if isinstance(value, list | LongList) else [value]))
    sample = list(islice((item for item in items if isinstance(item, dict | list)), _SAMPLED_RECORDS))
    objects = [item for item in sample if isinstance(item, dict)]
    if not objects:
        return [], [row_as_record(row) for row in sample if isinstance(row, list) and row]
    is_document = depth == 0 and len(values) == 1 and isinstance(values[0], dict)
    if is_document and (parts := _keyed_parts(objects[0])):
        steps, records = _find_records(parts, depth + 1)
        return ["*", *steps], records
    lists: Counter[str] = Counter()
    for each in objects:
        lists.update({name: len(value) for name, value in each.items() if _holds_records(value)})
    for name, _ in lists.most_common(1) if depth < _DEEPEST_LIST else ():
        if len(objects) == 1 or re.search("test|case|example|vector", name, re.IGNORECASE):
            steps, records = _find_records([each[name] for each in objects if name in each], depth + 1)
            # What a group gives its tests, such as a schema, is input too. A file's own header is not.
            is_header = len(objects) == 1 and depth == 0
            group = {} if is_header else {key: value for key, value in objects[0].items() if key != name}
            return [name, *steps], [group | record for record in records]
    return [], objects


def _only_in_valid(records: Sequence[dict[str, Any]], fields: Sequence[str], reject_if: str | None) -> list[str]:
    """The fields that no record of invalid input has. They are likely to be the result."""
    in_invalid = {name for record in records if reject_if and record.get(reject_if) for name in record}
    return [name for name in fields if name not in in_invalid] if in_invalid else []


def _guess(path: Path, steps: Sequence[str], records: Sequence[dict[str, Any]]) -> dict[str, Any]:
    fields = list(dict.fromkeys(name for record in records for name in record))
    found: dict[str, Any] = {}
    for key, usual in _USUAL_NAMES.items():
        matches = (name for word in usual.split() for name in fields if re.fullmatch(word, name, re.IGNORECASE))
        if (name := next(matches, None)) and len(fields) > 1:
            found[key] = name
            fields.remove(name)
    if "expect" not in found and 1 < len(parts := _only_in_valid(records, fields, found.get("reject_if"))) < len(
        fields
    ):
        found["expect"] = parts
        fields = [name for name in fields if name not in parts]
    if "expect" not in found and len(fields) > 1:
        found["expect"] = fields.pop()
    usable = [name for name in fields if name not in RESERVED_FIELDS]
    table: dict[str, Any] = {"files": path.as_posix(), "records": ".".join(steps)}
    table["label"] = f"{{{found.pop('label')}}}" if "label" in found else ""
    table["input"] = [name for name in usable if not _NOT_INPUT.fullmatch(name)] or usable
    return {key: value for key, value in (table | found).items() if value}


def _first_tests(table: dict[str, Any]) -> Iterator[str]:
    listed = {key: [table[key]] for key in ("files", "tags") if key in table}
    entries = Records(Path(), msgspec.convert(table | listed, SuiteTable)).entries(Remarks())
    for entry in islice(entries, _SHOWN_TESTS):
        test = {"label": Labeller().label(entry.name, entry.identity), **entry.input, **entry.expectation}
        yield shorten(dumps_as_written(test).decode(), 200)


def _as_flags(path: Path, table: dict[str, Any]) -> str:
    words = ["--data", str(path)]
    for key in ("records", "input", "expect", "expect_one_of", "reject_if"):
        if value := table.get(key):
            words += [f"--{key.replace('_', '-')}", *(value if isinstance(value, list) else [value])]
    return system.shell_line(words)


def _proposal(path: Path) -> str | None:
    """None if the file holds no records, or if they are native or DDT tests, whose own error says more."""
    bare = SuiteTable(files=(path.name,))
    documents = [value for _, value in islice(documents_of(path, bare, []), _SAMPLED_RECORDS)]
    steps, records = _find_records([documents] if reader_for(path, bare).has_record_in_each_document else documents)
    is_ours = path.suffix == ".jsonl" or (steps in (["tests"], ["verifications"]) and path.suffix == ".json")
    if not records or (is_ours and any({"label", "verify", "suite"} & record.keys() for record in records)):
        return None
    table = _guess(path, steps, records)
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", path.stem)
    lines = [
        "Say how to read it in testdriver.toml. This is a guess, so check it:",
        "",
        f"[suites.{name}]",
        *(f"{key} = {readable_json(value)}" for key, value in table.items()),
        "",
        "Its first tests would be:",
        *(f"  {test}" for test in _first_tests(table)),
        "",
        f"For one run, flags do: {_as_flags(path, table)}",
    ]
    return "\n".join(map(visible, lines))


def with_proposal(path: Path, error: UserError) -> UserError:
    """The error to show for a file that is no native or DDT suite. If it has records, it proposes a table."""
    suffix = path.suffix.lower()
    try:
        proposal = _proposal(path) if format_of(path) in READERS else None
    except RecursionError:
        return error
    except UserError as unreadable:
        # `error` took the file for JSON.
        return error if suffix.startswith(".json") else unreadable
    return DataError(path, "testdriver does not know the shape of this file", hint=proposal) if proposal else error
