"""Finds one suite whose records are scattered: a file for each record, or files in a folder for each topic.

One record, or one small file, says too little about its fields. In `{"expr": "1 +", "code": "S0207"}` nothing shows
that `code` stands in the place of the `result` which the other files have. So such files are guessed as one.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from testdriver.core.errors import UserError
from testdriver.core.tables import convert_table
from testdriver.suites.guessing.fields import guess_fields
from testdriver.suites.guessing.names import names_refused_inputs
from testdriver.suites.guessing.records import find_records, objects_in_header
from testdriver.suites.guessing.verdicts import Records
from testdriver.suites.readers.formats import documents_of, reader_for
from testdriver.suites.table import SuiteTable

_SUFFIXES = (".json", ".yaml", ".yml", ".toml")
# Two folders are as likely to need two calls, as `encode` and `decode` do.
_FEWEST_TOPICS = 3
_SAMPLED_FILES, _MOST_BYTES = 60, 20 << 20


class Scattered(NamedTuple):
    """`files` have the suite's `records` at the path `steps`. `others` have the same suffix, and are not its."""

    files: list[Path]
    others: list[Path]
    steps: list[str]
    records: list[dict[str, Any]]
    header: list[str]


def _documents_by_file(paths: Sequence[Path]) -> dict[Path, list[Any]]:
    """Without the files that cannot be read."""
    found = {}
    for path in paths:
        with suppress(UserError, RecursionError):
            table = convert_table({"files": path.as_posix()}, SuiteTable)
            found[path] = [value for _, value in documents_of(path, reader_for(path, table), table, [])]
    return found


def _records_at(steps: list[str], documents: list[Any]) -> list[dict[str, Any]]:
    """At the top level any object will do, although by itself its data might be taken for a list of tests."""
    own, records = find_records(documents, may_descend=bool(steps))
    return records if own == steps else []


def _has_any(records: Records, fields: Sequence[str]) -> int:
    return sum(any(name in record for name in fields) for record in records)


def _among(paths: Sequence[Path], folder: Path, has_topics: bool) -> Scattered | None:
    if sum(path.stat().st_size for path in paths) > _MOST_BYTES:
        return None
    documents = _documents_by_file(paths)
    layouts = Counter(tuple(find_records(each)[0]) for each in documents.values())
    steps = list(max(layouts, key=layouts.__getitem__, default=()))
    by_file = {path: _records_at(steps, each) for path, each in documents.items()}
    if not (has_topics or 2 * sum(len(own) == 1 for own in by_file.values()) > len(paths)):
        return None
    records = [record for own in by_file.values() for record in own]
    if not any(records) or not (guess := guess_fields(records, folder.name)).is_evident:
        return None
    inputs = [name for name in guess.inputs if 2 * _has_any(records, [name]) > len(records)]
    alike = {path: own for path, own in by_file.items() if _has_any(own, inputs)}
    if 2 * len(alike) <= len(paths):
        return None
    if guess.outcome_fields:
        # Where only the name of a file or a folder says what is expected, it takes a table of its own.
        named = (path for path in by_file if any(map(names_refused_inputs, path.relative_to(folder).parts)))
        for path in (path for path in named if not _has_any(by_file[path], [*guess.outcome_fields, *guess.unclear])):
            alike.pop(path, None)
    records = [record for own in alike.values() for record in own]
    if guess.outcome_fields and 3 * _has_any(records, guess.outcome_fields) < 2 * len(records):
        return None
    # A broken file may hold tests, so it is not among the others.
    others = [path for path in by_file if path not in alike]
    header = objects_in_header((document for path in alike for document in documents[path]), steps)
    return Scattered(list(alike), others, steps, records, header) if alike else None


def find_scattered(folder: Path, files: Sequence[Path]) -> Scattered | None:
    """The suite that most of the files below the folder belong to, if there is one."""
    suffix, count = next(iter(Counter(path.suffix for path in files).most_common(1)), ("", 0))
    if suffix not in _SUFFIXES or count < 2 or 2 * count <= len(files):
        return None
    paths = [path for path in files if path.suffix == suffix]
    has_topics = len({path.parent for path in paths}) >= _FEWEST_TOPICS
    # Most large folders have no such suite, which a few of their files show.
    if count > 2 * _SAMPLED_FILES and not _among(paths[:: count // _SAMPLED_FILES], folder, has_topics):
        return None
    return _among(paths, folder, has_topics)
