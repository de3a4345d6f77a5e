"""Finds the files that look like the expectations of tests for which the table finds none.

Such a test is not new, and it does not take any result: the table has the wrong name for its expectation. So neither
`--update` nor `if_missing` may settle it.
"""

# The tests of os.path say no where those of Path raise, as for a name that is too long.
# ruff: noqa: PTH113

import glob
import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from testdriver.core.exactjson import readable_json
from testdriver.suites.case_table import CaseTable
from testdriver.suites.declared.globs import name_beside, placeholders_of
from testdriver.suites.declared.name_parts import Shape, partings, says_expectation, says_input
from testdriver.suites.file_names import is_code_or_prose, is_leftover, is_tool_file

_TRIED = 20


class Lookalike(NamedTuple):
    """A `file` that may be the expectation of an input. `kind` is the same for files that are named in the same way."""

    file: str
    kind: tuple[Shape, Shape]
    is_named_so: bool


class Misnamed(NamedTuple):
    """The `file` that a test seems to expect, and what to write in the table."""

    file: str
    remedy: str


class Neighbours:
    """The files under `root` that are named after an input. Each folder is listed once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._by_core = cache(self._list_by_core)
        self._for_expectations = cache(self._list_for_expectations)
        self._places = cache(self._list_places)

    def _entries(self, folder: str) -> Iterator[os.DirEntry[str]]:
        with suppress(OSError), os.scandir(self._root / folder) as entries:
            yield from (entry for entry in entries if not (is_tool_file(entry.name) or is_leftover(entry.name)))

    def _list_by_core(self, folder: str, takes_any: bool) -> dict[str, list[tuple[str, Shape]]]:
        files = defaultdict(list)
        for entry in self._entries(folder):
            for core, shape in partings(entry.name):
                if (takes_any or says_expectation(shape)) and os.path.isfile(entry):
                    files[core].append((posixpath.join(folder, entry.name), shape))
        return files

    def _list_for_expectations(self, folder: str) -> list[str]:
        """`expected_kdl` is such a subfolder, but `nested_output` may well be a test."""
        names = (entry.name for entry in self._entries(folder) if os.path.isdir(entry))  # noqa: PTH112
        return [name for name in names if says_expectation(name.replace("-", "_").partition("_")[0])]

    def _list_places(self, folder: str) -> list[str]:
        """For `in/a`, folders such as `expected/a`, `in/expected/a` and `in/a/expected`."""
        parts = folder.split("/") if folder else []
        places = {
            "/".join([*parts[:at], name, *parts[rest:]])
            for at in range(len(parts) + 1)
            for name in self._for_expectations("/".join(parts[:at]))
            for rest in (at, at + 1)
        }
        return sorted(places - {folder})

    def inputs_of(self, name: str) -> Iterator[str]:
        """The files whose names say that they are the input of its test: `a_test.x` for `a_result.y`, or itself."""
        folder, file = posixpath.split(name)
        for core, _ in partings(file):
            files = self._by_core(folder, True).get(core, ())
            for other, given in files:
                if says_input(given) and any(says_expectation(shape) for _, shape in files):
                    yield other

    def of(self, name: str, by_suffix_too: bool = False) -> Iterator[Lookalike]:
        """With `by_suffix_too`, a file counts although no word of its name says that it is an expectation."""
        folder, file = posixpath.split(name)
        for core, own in partings(file):
            for other, shape in self._by_core(folder, by_suffix_too).get(core, ()):
                is_named_so = says_expectation(shape, rather_than=own)
                if other != name and (is_named_so or (shape.mark == own.mark and not is_code_or_prose(other))):
                    yield Lookalike(other, (own, shape), is_named_so)
            for place in self._places(folder) if core else ():
                for other, shape in self._by_core(place, True).get(core, ()):
                    # `a/input.txt` and `output/input.txt` are two tests.
                    if not (says_input(core) or says_input(shape)) or shape.mark == own.mark != "*":
                        yield Lookalike(other, (own, shape), True)


def _templates_for(name: str, other: str, case: CaseTable) -> Iterator[str]:
    """Those that may lead from the input to the other file, the plainest first."""
    folder, file = posixpath.split(posixpath.relpath(other, posixpath.dirname(name) or "."))
    for placeholder, text in placeholders_of(name, case).items():
        if placeholder == "{path}":
            yield from [placeholder.join(other.rsplit(text, 1))] if folder and text in other else []
        elif text and text in file:
            yield posixpath.join(folder, file.replace(text, placeholder, 1))


def _remedy(found: dict[str, Lookalike], case: CaseTable, key: str) -> str:
    """The line that gives most of these inputs their files."""
    name, (other, (own, shape), _) = next(iter(found.items()))
    sample = list(found.items())[:: len(found) // _TRIED + 1]
    templates = [each for given, like in sample for each in _templates_for(given, like.file, case)]
    whole = posixpath.join(posixpath.dirname(posixpath.relpath(other, posixpath.dirname(name) or ".")), str(shape))
    hits = Counter(
        template
        for template in dict.fromkeys(templates if shape.has_core else [whole])
        for given, like in sample
        if name_beside(given, template, case) == like.file
    )
    if hits and 2 * max(hits.values()) > len(sample):
        line = f"set {key} = {readable_json(max(hits, key=hits.__getitem__))} in its case"
    else:
        given = posixpath.join(posixpath.dirname(case.input), str(own))
        line = f"its case needs input = {readable_json(given)} and {key} = {readable_json(whole)}"
    unwanted = posixpath.join(glob.escape(posixpath.dirname(other)), str(shape))
    if len({posixpath.dirname(like.file) for like in found.values()}) > 1:
        unwanted = f"**/{shape}"
    return f"If so, {line}. If not, add {readable_json(unwanted)} to `exclude`."


def misnamed_in_case(
    case: CaseTable,
    lacking: Iterable[str],
    having: Callable[[], Iterable[str]],
    neighbours: Neighbours,
    unclaimed: Callable[[list[Lookalike]], set[str]],
) -> dict[str, Misnamed]:
    """For those of a case's inputs that lack their expectation, and have one under another name.

    `having` gives the case's other inputs, and `unclaimed` those of some files that nothing else accounts for.
    """
    # An `expect` that finds no file at all is suspect, so then less evidence will do.
    by_suffix_too = bool(case.expect) and not any(having())
    near: list[tuple[str, Lookalike]] = []
    total = 0
    for name in lacking:
        near += ((name, like) for like in neighbours.of(name, by_suffix_too))
        total += 1
    free = unclaimed([like for _, like in near]) if near else set()
    near = [(name, like) for name, like in near if like.file in free]
    counts = Counter(like.kind for _, like in near)
    # What the complete tests have too is another kind of file, as `out.yaml` is beside `in.yaml` and `in.json`.
    counts.subtract(like.kind for name in (having() if near else ()) for like in neighbours.of(name))
    by_shape = Counter(like.kind[1] for _, like in near)
    found: dict[str, Lookalike] = {}
    for name, like in sorted(near, key=lambda pair: _rank(pair[1], by_shape, case)):
        if counts[like.kind] > (0 if like.is_named_so else total // 2):
            found.setdefault(name, like)
    groups: dict[Shape, dict[str, Lookalike]] = defaultdict(dict)
    for name, like in found.items():
        groups[like.kind[1]][name] = like
    remedies = {shape: _remedy(own, case, "stdout" if case.stdout else "expect") for shape, own in groups.items()}
    return {name: Misnamed(like.file, remedies[like.kind[1]]) for name, like in found.items()}


def _rank(like: Lookalike, counts: Counter[Shape], case: CaseTable) -> tuple[bool, int, bool, str]:
    """Of `a_result.json` and `a_result.hjson`, that with the table's own suffix is meant."""
    shape, wanted = like.kind[1], posixpath.splitext(case.expect or case.stdout or "a.json")[1]
    return not like.is_named_so, -counts[shape], shape.suffix != wanted, like.file
