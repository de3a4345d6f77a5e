"""Reads tests as a proposed table would, and sums them up, so that a user can check the table."""

import posixpath
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from testdriver.core.comparisons import comparison_of
from testdriver.core.doubts import Doubt
from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps_as_written, loads, readable_json
from testdriver.core.tables import convert_table
from testdriver.core.text import plural, shorten, visible
from testdriver.suites.declared.archived_tree import ArchivedTree
from testdriver.suites.declared.entries import Entry, FilesOfTest, Remarks
from testdriver.suites.declared.name_parts import Shape, partings, says_expectation, says_input
from testdriver.suites.declared.records import Records
from testdriver.suites.declared.surroundings import Surroundings
from testdriver.suites.declared.tree import Tree
from testdriver.suites.file_names import is_project_file
from testdriver.suites.guessing.names import REFUSED, called
from testdriver.suites.guessing.records import SAMPLED_RECORDS
from testdriver.suites.guessing.tables import Guess
from testdriver.suites.recipes.catalog import recipe
from testdriver.suites.table import SuiteTable

_SHOWN_CHARACTERS, _SHOWN_KINDS, _SHOWN_DOUBTS = 80, 6, 2
SEE_THE_GUIDE = "The guide docs/guides/test-a-library.md shows how to write a table."
_UNJUDGED, _UNREADABLE = "without an expectation", "whose expectation cannot be read"


def _layout(table: SuiteTable) -> Tree | ArchivedTree | Records:
    tree = ArchivedTree if table.files else Tree
    layout = tree if table.cases else Records
    return layout(Path(table.root), table, Surroundings())


def entries_of(keys: dict[str, Any], doubts: list[Doubt] | None = None, is_judged: bool = False) -> Iterator[Entry]:
    """It adds to `doubts` as it reads."""
    table = convert_table(keys, SuiteTable)
    yield from _layout(table).entries(Remarks(table, is_judged, doubts=[] if doubts is None else doubts))


def tests_in(entry: Entry) -> int:
    return 1 + len(entry.followers.names if entry.followers else ())


def _shown(value: Any) -> str:
    # A reader keeps some numbers as they were written, which only `dumps_as_written` can print.
    text = readable_json(loads(dumps_as_written(value)))
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"


def _files_expected(entry: Entry, keys: dict[str, Any]) -> list[Path]:
    names = entry.origin.expectations.values() if isinstance(entry.origin, FilesOfTest) else ()
    return [Path(keys.get("root", ""), name) for name in names]


def _kind(entry: Entry, keys: dict[str, Any]) -> str:
    """What sort of test it is, in words that follow a count."""
    comparison = comparison_of(entry.expectation.get("compare", keys.get("compare")))
    if entry.annotation.skip:
        return "to skip"
    if comparison.expects_refusal:
        return "to refuse"
    if "verify" not in entry.expectation:
        return _UNREADABLE if any(map(Path.is_file, _files_expected(entry, keys))) else _UNJUDGED
    return "with several right answers" if comparison.choices(entry.expectation["verify"]) else "with one right answer"


def _summary(guess: Guess) -> Iterator[str]:
    keys, counts, examples = guess.table, Counter[str](), dict[str, str]()
    obstacle, doubts = "", list[Doubt]()
    expected_of: dict[int, int] = {}
    contradictions = 0
    among_errors = Counter[str]()
    for entry in entries_of(keys, doubts):
        obstacle = obstacle or (entry.origin.obstacle if isinstance(entry.origin, FilesOfTest) else "")
        kind = _kind(entry, keys)
        counts[kind] += tests_in(entry)
        if entry.expectation and not entry.annotation.skip:
            expected = hash(dumps_as_written(entry.expectation))
            contradictions += expected_of.setdefault(hash(dumps_as_written(entry.input)), expected) != expected
        if kind.startswith("with "):
            among_errors.update(called(REFUSED, (file.parent.name for file in _files_expected(entry, keys))))
        if kind not in examples:
            answer = f" → {_shown(entry.expectation['verify'])}" if kind.startswith("with ") else ""
            examples[kind] = _shown(entry.input) + answer
        if counts.total() >= SAMPLED_RECORDS:
            break
    yield f"It reads {'at least ' if counts.total() >= SAMPLED_RECORDS else ''}{plural(counts.total(), 'test')}:"
    yield from (f"  {count:,} {kind}, such as {examples[kind]}" for kind, count in counts.items())
    if obstacle:
        yield f"For a test without an expectation, {obstacle}."
    elif _UNJUDGED in counts and guess.unclear:
        fields = shorten(", ".join(f"{name} ({count:,})" for name, count in guess.unclear.items()), 200)
        yield f"It cannot tell what those without an expectation expect. Only they have these fields: {fields}"
        yield 'A run skips them, with a doubt. To leave them out, add if_missing = "skip".'
    elif _UNJUDGED in counts:
        # It is never guessed: with an expectation that the guess has overlooked, every answer would pass.
        yield 'If a test without an expectation must only be accepted, add if_missing = "accept".'
        yield 'If it must be refused, add if_missing = "reject".'
    if not guess.is_evident and "expect" in keys:
        yield f"No field has a usual name for an answer, so it cannot tell whether {_shown(keys['expect'])} holds it."
        yield SEE_THE_GUIDE
    if contradictions:
        yield f"An input may be missing: in {plural(contradictions, 'test')}, an earlier input expects another answer."
    for folder, count in among_errors.items():
        tests = plural(count, "test")
        yield f"It cannot tell whether the files in `{folder}` hold results or describe errors ({tests})."
        yield "If those inputs must be refused, put a case with reject = true first."
    if _UNREADABLE in counts:
        # Only a reading for a run says what is wrong with them.
        doubts.clear()
        deque(islice(entries_of(keys, doubts, is_judged=True), SAMPLED_RECORDS), maxlen=0)
    for doubt in doubts[:_SHOWN_DOUBTS]:
        yield from f"A run would have this doubt: {doubt}".splitlines()


def _kind_of_file(name: str) -> Shape:
    plain, *others = (shape for _, shape in partings(posixpath.basename(name)))
    return next((shape for shape in others if says_expectation(shape) or says_input(shape)), plain)


def unread_files(keys: dict[str, Any], files: list[Path]) -> list[str]:
    """Lines that count, by their kinds, those of the files which the table of a tree does not read."""
    table = convert_table(keys, SuiteTable)
    if table.files or not table.cases:
        return []
    read = set(_layout(table).files())
    names = (path.relative_to(table.root).as_posix() for path in files)
    kinds = defaultdict(list)
    for name in (name for name in names if name not in read and not is_project_file(name)):
        kinds[_kind_of_file(name)].append(name)
    largest = sorted(kinds.items(), key=lambda kind: -len(kind[1]))
    shown = [f"  {len(own):,} named {shape}, such as {own[0]}" if own[1:] else f"  {own[0]}" for shape, own in largest]
    if len(shown) > _SHOWN_KINDS:
        shown[_SHOWN_KINDS:] = [f"  and {sum(len(own) for _, own in largest[_SHOWN_KINDS:]):,} more"]
    return [f"It leaves {plural(sum(map(len, kinds.values())), 'file')} unread:", *shown] if kinds else []


def _about_recipe(name: str) -> list[str]:
    found = recipe(name)
    inputs = [f"  Input `{field}`: {meaning}" for field, meaning in found.fields.items()]
    return [f"{found.about}: {plural(found.table['count'], 'test')}", *inputs, f"  Result: {found.result}"]


def what_it_reads(guess: Guess) -> list[str]:
    """How many tests of each kind the table would read, with an example of each."""
    try:
        if "use" in guess.table:
            lines = _about_recipe(guess.table["use"])
        else:
            lines = [*_summary(guess), *unread_files(guess.table, guess.files)]
    except UserError as error:
        lines = [f"It does not work as it is: {error.message}"]
    if unused := dict.fromkeys([*guess.left_out, *guess.header]):
        lines.append(f"Fields that it does not use: {shorten(', '.join(unused), 200)}")
    return list(map(visible, lines))
