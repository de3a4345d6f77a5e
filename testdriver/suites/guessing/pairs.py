"""Finds the pairs of an input and its expectation in a tree, by the part of their names that differs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import permutations
from pathlib import PurePosixPath
from typing import NamedTuple

from testdriver.suites.declared.name_parts import Shape, partings, says_expectation, says_input
from testdriver.suites.file_names import is_code_or_prose, is_leftover, is_project_file

_REFUSAL_WORDS = ("error", "err")
# The suffixes that results tend to have, where no word marks them, each with the pairs that it takes to believe it.
_SUFFIXES_OF_RESULTS = {".html": 1, ".json": 3}
_MOST_FILES_OF_TEST, _FEWEST_PAIRS_OF_CODE = 12, 2


class Pairs(NamedTuple):
    """`input` is a glob for file names, and `expect` and `reject` are templates.

    `paired` are the inputs that have their expectation. `lone` are the others, each with the core of its name.
    """

    input: str
    expect: str
    reject: str | None
    paired: list[PurePosixPath]
    lone: dict[PurePosixPath, str]

    def case(self, folders: str) -> dict[str, str]:
        return {"input": folders + self.input, "expect": self.expect} | ({"reject": self.reject} if self.reject else {})


def _is_refusal(shape: Shape) -> bool:
    return any(word in _REFUSAL_WORDS for word in str(shape).split("."))


def _may_pair(given: Shape, expected: Shape, count: int) -> bool:
    if _is_refusal(given) or (says_expectation(given) and not says_expectation(given.mark)):
        return False
    if says_expectation(expected, rather_than=given):
        # `test_input.py` and `test_output.py` are no pair.
        return count >= _FEWEST_PAIRS_OF_CODE or not is_code_or_prose(str(expected))
    is_data = given.suffix in (".md", ".rst") or not is_code_or_prose(str(given))
    is_same_mark = given.mark == expected.mark and not says_expectation(given)
    return is_data and is_same_mark and count >= _SUFFIXES_OF_RESULTS.get(expected.suffix, count + 1)


def _rank(pair: tuple[Shape, Shape], count: int) -> tuple[int, bool, bool, bool, int]:
    """A word that marks the expectation counts most, unless few files have it. JSON needs no `format` to be read."""
    given, expected = pair
    is_named = says_expectation(expected, rather_than=given)
    is_plain = given.mark == expected.mark == "*"
    weight = count * (4 if is_named else 2 if expected.suffix == ".html" else 1)
    # `a.golden` goes before `a.lint.golden`, though a few inputs lack it.
    weight *= 5 if is_plain else 4
    return weight, is_plain, says_input(given), expected.suffix == ".json", -len(str(expected))


def find_pairs(paths: Sequence[PurePosixPath]) -> Pairs | None:
    """The way of naming that makes the most pairs."""
    tests: dict[tuple[PurePosixPath, str], dict[Shape, PurePosixPath]] = defaultdict(dict)
    for path in paths:
        for core, shape in () if is_leftover(path.name) or is_project_file(path.name) else partings(path.name):
            tests[path.parent, core][shape] = path
    votes = Counter(
        pair for files in tests.values() if len(files) <= _MOST_FILES_OF_TEST for pair in permutations(files, 2)
    )
    likely = [pair for pair, count in votes.items() if _may_pair(*pair, count)]
    if not likely:
        return None
    given, expected = max(likely, key=lambda pair: _rank(pair, votes[pair]))
    shapes, glob = {given}, str(given)
    # If a word marks the inputs, their suffixes may differ. Two files of one test with that word are not both inputs.
    alike = {shape for files in tests.values() for shape in files if shape.mark == given.mark and shape.suffix}
    if says_input(given.mark) and len(alike) > 1 and not any(votes[pair] for pair in permutations(alike, 2)):
        shapes, glob = alike, f"{given.mark}.*"
    refusals = (other for one, other in votes if one == given and _is_refusal(other))
    inputs = [
        (files[shape], core, expected in files) for (_, core), files in tests.items() for shape in shapes & files.keys()
    ]
    return Pairs(
        glob,
        _template(expected, given),
        next((_template(shape, given) for shape in refusals), None),
        [path for path, _, is_paired in inputs if is_paired],
        {path: core for path, core, is_paired in inputs if not is_paired},
    )


def _template(shape: Shape, given: Shape) -> str:
    return str(shape).replace("*", "{stem}") if given.mark == "*" else str(shape)
