"""Guesses where the records are in a document."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

from testdriver.suites.declared.fields import KEY, row_as_record
from testdriver.suites.declared.usual_names import EXPECTATION_NAMES
from testdriver.suites.guessing.names import ACCEPTED, called, has_word, names_refused_inputs
from testdriver.suites.readers.json_documents import LongList

# Suites tend to have their invalid inputs last, so the sample is the whole of nearly any suite.
SAMPLED_RECORDS = 20_000
_DEEPEST_LIST = 4


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value)


def _by_verdict(document: dict[str, Any]) -> list[Any]:
    """Its lists of records, if they are called `valid` and `invalid` or the like. Each record gets that as `key`."""
    lists = {name: part for name, part in document.items() if _holds_records(part)}
    if not (any(map(names_refused_inputs, lists)) and any(has_word(name, ACCEPTED) for name in lists)):
        return []
    return [[{KEY: name} | item for item in part if isinstance(item, dict)] for name, part in lists.items()]


def _keyed_parts(document: dict[str, Any]) -> list[Any]:
    """Its values, if its keys only name records or groups, or name several lists of like records."""
    if by_verdict := _by_verdict(document):
        return by_verdict
    values = list(document.values())
    if all(isinstance(value, dict) for value in values) or (all(map(_holds_records, values)) and len(values) > 2):
        return values
    lists = list(filter(_holds_records, values))
    fields = [{name for item in each if isinstance(item, dict) for name in item} for each in lists]
    return lists if len(lists) > 1 and len(set.intersection(*fields)) > 1 else []


def _holds_keyed_records(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and all(isinstance(item, dict) for item in value.values())


def as_pairs(document: Any) -> list[list[Any]]:
    """The rows of a flat list in which each text is followed by its result, as in `["odd", [2, 1], "n", [1, 0]]`."""
    items = list(islice(document, 2 * SAMPLED_RECORDS)) if isinstance(document, list | LongList) else []
    texts, results = items[::2], items[1::2]
    # Objects between texts are more often records between comments.
    has_results = any(not isinstance(each, str | dict) for each in results)
    if len(texts) == len(results) > 1 and has_results and all(isinstance(each, str) for each in texts):
        return [list(pair) for pair in zip(texts, results, strict=True)]
    return []


def objects_in_header(documents: Iterable[Any], steps: list[str]) -> list[str]:
    """The names of the objects beside a file's list of tests. They may hold defaults for the tests."""
    headers = (document for document in documents if isinstance(document, dict) and steps[:1] not in ([], ["*"]))
    return [name for header in headers for name, part in header.items() if isinstance(part, dict) and name != steps[0]]


def _has_expectation(records: list[dict[str, Any]]) -> bool:
    return bool(called(EXPECTATION_NAMES, {name for record in records for name in record}))


def find_records(values: list[Any], depth: int = 0, may_descend: bool = True) -> tuple[list[str], list[dict[str, Any]]]:
    """The path to the objects or rows that are most likely the tests, and some of them."""
    items = (item for value in values for item in (value if isinstance(value, list | LongList) else [value]))
    sample = list(islice((item for item in items if isinstance(item, dict | list)), SAMPLED_RECORDS))
    objects = [item for item in sample if isinstance(item, dict)]
    if not objects:
        return [], [row_as_record(row) for row in sample if isinstance(row, list) and row]
    if depth >= _DEEPEST_LIST or not may_descend:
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
        says_tests = re.search("test|case|example|vector", name, re.IGNORECASE)
        if is_header or says_tests:
            steps, records = find_records([each[name] for each in objects if name in each], depth + 1)
            if not (says_tests or has_word(name, ACCEPTED) or _has_expectation(records)) and _has_expectation(objects):
                # The file is one test, and the list is its data.
                continue
            # What a group gives its tests, such as a schema, is input too. A file's own header is not.
            group = {} if is_header and not depth else {key: part for key, part in objects[0].items() if key != name}
            return [name, *steps], [group | record for record in records]
    return [], objects
