"""Guesses the `[suites.NAME]` table of a file of unknown shape. The guess is only shown; it never runs."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

from testdriver.suites.declared.fields import has_content, row_as_record
from testdriver.suites.readers.json_documents import LongList
from testdriver.suites.table import RESERVED_FIELDS

SAMPLED_RECORDS = 1000
_DEEPEST_LIST = 4
# For each key, the names that its field tends to have. The keys choose in this order.
_USUAL_NAMES = {
    "label": "label name @id id tc_?id title example description desc comment",
    "reject_if": "invalid.* reject.* (must|should)_?fail (expect(ed)?_?)?(fail(s|ure)?|error.*|throws|raises)",
    "skip_if": "skip(ped)? disabled? ignored?",
    "tags": "tags? flags section category",
    "note": "note desc description comment purpose",
    "expect": "expect(ed)? expect.* verify result output out want(ed)? answer .*_(expected|result) html valid",
    "expect_one_of": "results outputs alternatives",
}
# A name with one of these words is likely to be that of an answer, or of something about the test.
_NOT_INPUT = re.compile(
    r"expect|result|output|answer|canonical|(^|_)(out|want(ed)?|valid|errors?|fails?)(_|$)"
    r"|(^|_)(line|desc|description|comment)$|^@",
    re.IGNORECASE,
)
_INPUT = re.compile(r"in|inputs?|given|args|arguments|source|src", re.IGNORECASE)


def is_usual_for_expectation(name: str) -> bool:
    return bool(re.fullmatch(_USUAL_NAMES["expect"].replace(" ", "|"), name, re.IGNORECASE))


def is_usual_for_input(name: str) -> bool:
    return bool(_INPUT.fullmatch(name))


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value)


def _keyed_parts(document: dict[str, Any]) -> list[Any]:
    """Its values, if its keys only name records or groups, or name several lists of like records."""
    values = list(document.values())
    if all(isinstance(value, dict) for value in values) or (all(map(_holds_records, values)) and len(values) > 2):
        return values
    lists = list(filter(_holds_records, values))
    fields = [{name for item in each if isinstance(item, dict) for name in item} for each in lists]
    return lists if len(lists) > 1 and len(set.intersection(*fields)) > 1 else []


def _holds_keyed_records(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and all(isinstance(item, dict) for item in value.values())


def find_records(values: list[Any], depth: int = 0) -> tuple[list[str], list[dict[str, Any]]]:
    """The path to the objects or rows that are most likely the tests, and some of them."""
    items = (item for value in values for item in (value if isinstance(value, list | LongList) else [value]))
    sample = list(islice((item for item in items if isinstance(item, dict | list)), SAMPLED_RECORDS))
    objects = [item for item in sample if isinstance(item, dict)]
    if not objects:
        return [], [row_as_record(row) for row in sample if isinstance(row, list) and row]
    if depth >= _DEEPEST_LIST:
        return [], objects
    if all(isinstance(value, dict) for value in values) and all(map(_keyed_parts, objects)):
        steps, records = find_records([part for each in objects for part in _keyed_parts(each)], depth + 1)
        if any(len(record) > 1 for record in records):
            return ["*", *steps], records
    sizes: Counter[str] = Counter()
    for each in objects:
        sizes.update({n: len(part) for n, part in each.items() if _holds_records(part) or _holds_keyed_records(part)})
    is_header = len(objects) == 1 and isinstance(values[0], dict)
    for name, _ in sizes.most_common():
        if is_header or re.search("test|case|example|vector", name, re.IGNORECASE):
            steps, records = find_records([each[name] for each in objects if name in each], depth + 1)
            # What a group gives its tests, such as a schema, is input too. A file's own header is not.
            group = {} if is_header and not depth else {key: part for key, part in objects[0].items() if key != name}
            return [name, *steps], [group | record for record in records]
    return [], objects


def _only_in_valid(records: Sequence[dict[str, Any]], fields: Sequence[str], reject_if: str | None) -> list[str]:
    """The fields that no record of invalid input has. They are likely to be the result."""
    in_invalid = {name for record in records if reject_if and record.get(reject_if) for name in record}
    return [name for name in fields if name not in in_invalid] if in_invalid else []


def _fits(key: str, name: str, records: Sequence[dict[str, Any]]) -> bool:
    values = [record[name] for record in records if name in record]
    if key == "expect_one_of":
        return all(isinstance(value, list) for value in values)
    # A field that would mark every record is no mark.
    return key not in ("reject_if", "skip_if") or sum(map(has_content, values)) < len(records) or len(records) == 1


def _likeness_to_result(name: str, records: Sequence[dict[str, Any]]) -> tuple[bool, bool, int]:
    is_ever_filled = any(record.get(name, "") != "" for record in records)
    return not _INPUT.fullmatch(name), is_ever_filled, sum(name in record for record in records)


def _surely_input(fields: Sequence[str], records: Sequence[dict[str, Any]]) -> list[str]:
    """The fields that are named as inputs are, and those up to the first that is not the same in all records."""
    candidates = [name for name in fields if not _NOT_INPUT.search(name)] or list(fields)
    is_varied = [len({repr(record.get(name)) for record in records}) > 1 for name in candidates]
    first = is_varied.index(True) if any(is_varied) else 0
    return [name for place, name in enumerate(candidates) if place <= first or _INPUT.fullmatch(name)]


def guess_fields(records: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The keys of the table that name fields. `input` is always there, so that no other field is sent."""
    fields = list(dict.fromkeys(name for record in records for name in record))
    found: dict[str, Any] = {}
    for key, usual in _USUAL_NAMES.items():
        matches = (name for word in usual.split() for name in fields if re.fullmatch(word, name, re.IGNORECASE))
        name = next((name for name in matches if _fits(key, name, records)), None)
        is_about_test = key in ("label", "tags", "note")
        # A test needs an input and an expectation more than a name.
        if name and len(fields) > (2 if is_about_test and "reject_if" not in found else 1):
            found[key] = name
            fields.remove(name)
    if "expect" not in found and len(fields) > 1:
        results = _only_in_valid(records, fields, found.get("reject_if"))
        if not 1 < len(results) < len(fields):
            results = [max(reversed(fields), key=lambda name: _likeness_to_result(name, records))]
            # Nothing says which field is the answer, so several may be.
            fields = _surely_input([name for name in fields if name not in results], records)
        found["expect"] = results if len(results) > 1 else results[0]
        fields = [name for name in fields if name not in results]
    inputs = [name for name in fields if not _NOT_INPUT.search(name)] or fields[:1]
    sent_as = {f"my_{name}" if name in RESERVED_FIELDS else name: name for name in inputs}
    label = {"label": f"{{{found.pop('label')}}}"} if "label" in found else {}
    return label | {"input": inputs if list(sent_as) == inputs else sent_as} | found
