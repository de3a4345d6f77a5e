"""Guesses whole tables: one for a file, and those for all the test data below a folder.

In a folder, each data file is first guessed by itself. Files that are alike then become one suite, which is guessed
again from the records of them all. So a file without any invalid input gets the `reject_if` of the others.
Files that say too little by themselves are guessed together from the start; see scattered.py.
"""

import glob
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from testdriver.core.errors import UserError
from testdriver.core.tables import convert_table
from testdriver.files.reading import read_bytes
from testdriver.suites import ddt
from testdriver.suites.archives import ARCHIVES, files_in
from testdriver.suites.declared.name_parts import says_expectation
from testdriver.suites.file_names import is_tool_file
from testdriver.suites.guessing.fields import guess_fields
from testdriver.suites.guessing.formats import how_to_read, type_of_named_files
from testdriver.suites.guessing.records import SAMPLED_RECORDS, as_pairs, find_records, objects_in_header
from testdriver.suites.guessing.scattered import Scattered, find_scattered
from testdriver.suites.guessing.topics import guess_topics
from testdriver.suites.guessing.trees import guess_cases, guess_tree, pairs_most, takes
from testdriver.suites.readers.formats import READERS, documents_of, format_of, reader_for
from testdriver.suites.table import SuiteTable

_DATA_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".toml", ".csv", ".tsv")
_NOT_THE_USERS = ("node_modules", "target", "build", "dist", "vendor", "venv", "__pycache__")
_NO_TEST_DATA = {"schema", "testdriver", "package", "package-lock", "tsconfig", "pyproject", "Cargo"}
_MOST_FILES, _MOST_BYTES = 20_000, 20 << 20
_SAMPLED_INPUTS = 5
_KEYS_OF_LAYOUT = ("row_length", "format", "separator", "header", "comment", "records")


@dataclass
class Guess:
    """A table for the tests in these `files`. It is evident if their names or those of their fields speak for it.

    `unclear` counts the fields that some records have in the place of an expectation. `header` names the objects
    beside the records, which the table does not use.
    """

    name: str
    table: dict[str, Any]
    files: list[Path]
    is_evident: bool = True
    records: list[dict[str, Any]] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    unclear: dict[str, int] = field(default_factory=dict)
    header: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.records) or len(self.files)

    @property
    def layout(self) -> dict[str, Any]:
        return {key: self.table[key] for key in _KEYS_OF_LAYOUT if key in self.table}


def suite_name(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", path.stem)


def _is_ours(path: Path, steps: list[str], records: list[dict[str, Any]]) -> bool:
    """Whether the records are native or DDT tests, whose own error says more than a proposal would."""
    if path.suffix == ".jsonl":
        return any({"verify", "suite"} & record.keys() for record in records)
    is_ddt = format_of(path) not in READERS.own.keys() - {"json"} and steps in (["tests"], ["verifications"])
    return is_ddt and (ddt.claims(path) or any("verify" in record for record in records))


def _of_records(
    named_after: Path, files: list[Path], start: dict[str, Any], records: list[dict[str, Any]], header: list[str]
) -> Guess:
    """`start` has the keys that lead to the records."""
    fields = guess_fields(records, named_after.stem)
    keys, folders = fields.keys, {path.parent for path in files}
    if start.get("header") is False:
        # Nothing tells the columns apart, and any but the first may hold an answer.
        keys["input"] = {"text": "0"}
    named = [*keys["input"], *([keys["expect"]] if isinstance(keys.get("expect"), str) else [])]
    columns = {name: kind for name in named if (kind := type_of_named_files(name, records, folders))}
    table = start | keys | ({"columns": columns} if columns else {})
    return Guess(
        suite_name(named_after), table, files, fields.is_evident, records, fields.left_out, fields.unclear, header
    )


def guess_file(path: Path, keys: dict[str, Any]) -> Guess | None:
    """`keys` say how to read the file. None if it holds no tests."""
    table = {"files": path.as_posix(), **keys}
    if (name := keys.get("format", format_of(path))) in ARCHIVES:
        cases = guess_cases(files_in(read_bytes(path), name, path))
        return Guess(suite_name(path), table | {"cases": cases}, [path]) if cases else None
    bare = convert_table(table, SuiteTable)
    reader = reader_for(path, bare)
    documents = [value for _, value in islice(documents_of(path, reader, bare, []), SAMPLED_RECORDS)]
    if len(documents) == 1 and (pairs := as_pairs(documents[0])):
        documents, table = [pairs], table | {"row_length": 2}
    steps, records = find_records(
        [documents] if reader.has_record_in_each_document or len(documents) > 1 else documents
    )
    if not any(records) or _is_ours(path, steps, records):
        return None
    table |= {"records": ".".join(steps)} if steps else {}
    return _of_records(path, [path], table, records, objects_in_header(documents, steps))


def _may_be_data(path: Path) -> bool:
    return _NO_TEST_DATA.isdisjoint(path.name.split("."))


def _guess_in_folder(path: Path) -> Guess | None:
    """None for a file that is a schema or a config, or whose records expect nothing."""
    if path.suffix not in _DATA_SUFFIXES or not _may_be_data(path):
        return None
    guess = None if (keys := how_to_read(path)) is None else guess_file(path, keys)
    if guess and guess.size == 1 and not guess.is_evident:
        return None
    return guess if guess and guess.table.keys() & {"expect", "expect_one_of", "reject_if", "compare"} else None


def _are_alike(one: Guess, other: Guess) -> bool:
    if one.files[0].suffix != other.files[0].suffix or one.layout != other.layout:
        return False
    results = [guess.table["expect"] for guess in (one, other) if "expect" in guess.table]
    return (
        one.table.get("compare") == other.table.get("compare")
        and not set(one.table["input"]).isdisjoint(other.table["input"])
        and all(result == results[0] for result in results)
    )


def _joined(alike: Sequence[Guess], neighbours: Sequence[Path]) -> Guess:
    """One table for files of one folder. It has a glob if they are most of the `neighbours` with their suffix."""
    if len(alike) == 1:
        return alike[0]
    files = [guess.files[0] for guess in alike]
    others = sorted({path for path in neighbours if path.suffix == files[0].suffix}.difference(files))
    start: dict[str, Any] = {"files": [glob.escape(path.as_posix()) for path in files]}
    if len(others) < len(files):
        start["files"] = Path(glob.escape(str(files[0].parent)), f"*{files[0].suffix}").as_posix()
        start |= {"exclude": [glob.escape(path.as_posix()) for path in others]} if others else {}
    records = [record for guess in alike for record in guess.records]
    named_after = files[0] if "compare" in alike[0].table else files[0].absolute().parent
    return _of_records(
        named_after, files, start | alike[0].layout, records, [name for guess in alike for name in guess.header]
    )


def _of_data_files(files: Sequence[Path], taken: Collection[Path]) -> list[Guess]:
    """The suites among the files of one folder. Those that are `taken` belong to a suite already."""
    groups: list[list[Guess]] = []
    # A suite may come in two formats, as `valid.json` and `valid.yml`.
    guesses: dict[tuple[str, int], Guess] = {}
    # A broken file may hold tests, so no table excludes it.
    readable = []
    for path in files:
        with suppress(UserError, RecursionError):
            if path not in taken and (guess := _guess_in_folder(path)):
                guesses[path.stem, guess.size] = guess
            readable.append(path)
    # Files that expect results come first, so that the first of a group says which field those are in.
    for guess in sorted(guesses.values(), key=lambda guess: "expect" not in guess.table):
        if group := next((group for group in groups if _are_alike(guess, group[0])), None):
            group.append(guess)
        else:
            groups.append([guess])
    return [_joined(group, readable) for group in groups]


def _of_scattered(found: Scattered, below: Sequence[Path]) -> Guess:
    """`below` are all the files of the folder in which the suite was found."""
    top, suffix = Path(os.path.commonpath([path.parent for path in found.files])), found.files[0].suffix
    homes = {folder for path in found.files for folder in path.parents}
    is_flat = all(path.parent == top for path in found.files)
    start: dict[str, Any] = {"files": Path(glob.escape(str(top)), "" if is_flat else "**", f"*{suffix}").as_posix()}
    others = [*found.others, *(path for path in below if path.suffix == suffix and not _may_be_data(path))]
    matched = (path for path in others if path.parent == top or (top in path.parents and not is_flat))
    # A folder without any of the suite's files is left out as a whole.
    places = {next(place for place in [*reversed(path.parents), path] if place not in homes) for path in matched}
    start |= {"exclude": [glob.escape(place.as_posix()) for place in sorted(places)]} if places else {}
    start |= {"records": ".".join(found.steps)} if found.steps else {}
    return _of_records(top.absolute(), found.files, start, found.records, found.header)


def _from(folder: Path, files: list[Path]) -> list[PurePosixPath]:
    depth = len(folder.parts)
    return [PurePosixPath(*path.parts[depth:]) for path in files]


def _lists_tests(path: Path) -> bool:
    with suppress(UserError, RecursionError):
        guess = _guess_in_folder(path) if path.stat().st_size <= _MOST_BYTES else None
        return bool(guess and guess.is_evident and guess.size > 1)
    return False


def _of_tree(folder: Path, keys: dict[str, Any], files: list[Path]) -> Guess | None:
    """None if the inputs themselves list tests with their answers, as in a suite that comes as both YAML and JSON."""
    paired = [case for case in keys["cases"] if "expect" in case and not says_expectation(case["expect"])]
    inputs = (path for path in _from(folder, files) if any(takes(case, path) for case in paired))
    if (sample := list(islice(inputs, _SAMPLED_INPUTS))) and all(_lists_tests(folder / path) for path in sample):
        return None
    root = {} if folder == Path() else {"root": folder.as_posix()}
    return Guess(suite_name(folder.absolute()), root | keys, files)


def _of_topics(folder: Path, files: list[Path]) -> Guess | None:
    """One tree for the subfolders that are alike. It excludes any other subfolder in which its globs would match."""
    if not (found := guess_topics(_from(folder, files))):
        return None
    keys, topics = found
    suffixes = {Path(case[key]).suffix for case in keys["cases"] for key in ("input", "expect") if key in case}
    others = (
        path
        for path in sorted(folder.iterdir())
        if path.is_dir() and not (path.name in topics or is_tool_file(path.name))
    )
    matching = [glob.escape(path.name) for path in others if any(any(path.rglob(f"*{each}")) for each in suffixes)]
    if matching:
        keys = keys | {"exclude": [*keys.get("exclude", ()), *matching]}
    return _of_tree(folder, keys, [path for path in files if path.parts[len(folder.parts)] in topics])


def files_below(folder: Path, is_wanted: Callable[[Path], bool] = lambda _: True) -> list[Path]:
    """Without hidden files, and without what a build or a package manager has left."""

    def walk() -> Iterator[Path]:
        for parent, subfolders, names in os.walk(folder):
            subfolders[:] = sorted(name for name in subfolders if name not in _NOT_THE_USERS and name[0] != ".")
            yield from (Path(parent, name) for name in sorted(names) if name[0] != ".")

    return list(islice((path for path in walk() if is_wanted(path) and path.is_file()), _MOST_FILES))


def _guesses_by_folder(top: Path, files: list[Path]) -> Iterator[list[Guess]]:
    waiting, bytes_left = [(top, files)], _MOST_BYTES
    taken: set[Path] = set()
    for folder, below in waiting:
        if taken.issuperset(below):
            continue
        keys = guess_tree(_from(folder, below)) if taken.isdisjoint(below) else None
        tree = _of_tree(folder, keys, below) if keys else None
        if not tree and taken.isdisjoint(below) and (topics := _of_topics(folder, below)):
            yield [topics]
            taken.update(topics.files)
        # The expected files of a tree may look like records too.
        if taken.isdisjoint(below) and not (tree and pairs_most(tree.table, _from(folder, below))):
            found = find_scattered(folder, list(filter(_may_be_data, below)))
            if found and not _is_ours(found.files[0], found.steps, found.records):
                yield [_of_scattered(found, below)]
                taken.update(found.files)
                tree = None
        by_subfolder: dict[str, list[Path]] = {}
        for path in below:
            by_subfolder.setdefault("" if path.parent == folder else path.parts[len(folder.parts)], []).append(path)
        own, guesses = by_subfolder.pop("", []), []
        if (size := sum(path.stat().st_size for path in own if path.suffix in _DATA_SUFFIXES)) <= bytes_left:
            bytes_left -= size
            guesses = _of_data_files(own, taken)
        # A tree's own files may be JSON too, but few of them will look like lists of tests.
        with_tests = sum(len(guess.files) for guess in guesses if guess.is_evident and guess.size > len(guess.files))
        if 2 * with_tests <= len(own) and tree:
            yield [tree]
        else:
            yield guesses
            waiting += [(folder / name, paths) for name, paths in by_subfolder.items()]


def _is_believable(guess: Guess) -> bool:
    """Any list of objects can be read as tests. So some name must say that it is, and leave no choice of an answer."""
    names = f"{guess.files[0].stem} {guess.table.get('records', '')}"
    return guess.is_evident or (not guess.left_out and bool(re.search("tests|cases|vectors", names, re.IGNORECASE)))


def guess_folder(folder: Path, files: list[Path]) -> list[Guess]:
    """The suites among these files below the folder, largest first, and each with a name of its own.

    If some folders have evident suites, the others are left out.
    """
    by_folder = list(_guesses_by_folder(folder, files))
    evident = [guess for guesses in by_folder if any(guess.is_evident for guess in guesses) for guess in guesses]
    found = evident or [guess for guesses in by_folder for guess in guesses if _is_believable(guess)]
    found.sort(key=lambda guess: -guess.size)
    names = [guess.name for guess in found]
    for guess in found:
        if names.count(guess.name) > 1:
            place = Path(guess.table.get("root", guess.files[0])).as_posix()
            guess.name = suite_name(Path(re.sub(r"[./]+", "_", place).strip("_")))
    return found
