"""Finds the pairs of an input and its expectation in a tree, by the part of their names that differs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations, permutations
from pathlib import PurePosixPath
from typing import NamedTuple

from testdriver.suites.declared.name_parts import Shape, partings, says_expectation, says_input
from testdriver.suites.file_names import is_code_or_prose, is_leftover, is_project_file
from testdriver.suites.guessing.names import has_word

Tests = dict[tuple[PurePosixPath, str], dict[Shape, PurePosixPath]]

_REFUSAL_WORDS = ("error", "err")
# The suffixes that results tend to have, where no word marks them. Of two such files, the earlier is the result.
_SUFFIXES_OF_RESULTS = (".html", ".json", ".yaml", ".yml", ".xml")
# What tools derive from a file, and name after it.
_BY_PRODUCTS = (".map", ".gz", ".br", ".zst", ".xz", ".bz2", ".zip", ".sig", ".asc", ".md5", ".sha256", ".meta")
_FEWEST_UNMARKED_PAIRS = 3
_MOST_FILES_OF_TEST, _FEWEST_PAIRS_OF_CODE = 12, 2


class Pairs(NamedTuple):
    """`inputs` are globs for file names, and `expect` and `reject` are templates.

    `paired` are the inputs that have their expectation. `lone` are the others, each with the core of its name.
    """

    inputs: list[str]
    expect: str
    reject: str | None
    paired: list[PurePosixPath]
    lone: dict[PurePosixPath, str]

    def cases(self, folders: str) -> list[dict[str, str]]:
        refusal = {"reject": self.reject} if self.reject else {}
        return [{"input": folders + glob, "expect": self.expect} | refusal for glob in self.inputs]


def suggests_result(given: str, expected: str) -> bool:
    """Whether these suffixes alone say that the second file is what the first gives."""
    if (
        expected not in _SUFFIXES_OF_RESULTS
        or given in _SUFFIXES_OF_RESULTS[: _SUFFIXES_OF_RESULTS.index(expected) + 1]
    ):
        return False
    if given in (".md", ".rst"):
        # YAML beside a document is more often its metadata.
        return expected not in (".yaml", ".yml")
    if is_code_or_prose(f"*{given}"):
        # Code is parsed into a value. A page beside it only loads it.
        return expected == ".json" or (given in (".ini", ".cfg") and expected != ".html")
    return expected in (".html", ".json") or given not in _SUFFIXES_OF_RESULTS


def may_be_of_test(path: PurePosixPath) -> bool:
    """`test_dates.py` is a program that runs tests, and `test_dates.json` beside it is not its result."""
    is_runner = is_code_or_prose(path.name) and path.suffix not in (".md", ".rst") and has_word(path.stem, "test|spec")
    return not (is_runner or is_leftover(path.name) or is_project_file(path.name))


def _is_derived(given: Shape, expected: Shape) -> bool:
    """As `a.kml.geojson` is from `a.kml`."""
    return bool(given.suffix) and expected.mark == str(given) and expected.suffix not in _BY_PRODUCTS


def _is_refusal(shape: Shape) -> bool:
    return any(word in _REFUSAL_WORDS for word in str(shape).split("."))


def _may_pair(given: Shape, expected: Shape, count: int) -> bool:
    if _is_refusal(given) or (says_expectation(given) and not says_expectation(given.mark)):
        return False
    if says_expectation(expected, rather_than=given):
        # `test_input.py` and `test_output.py` are no pair.
        return count >= _FEWEST_PAIRS_OF_CODE or not is_code_or_prose(str(expected))
    if says_expectation(given) or count < (1 if expected.suffix == ".html" else _FEWEST_UNMARKED_PAIRS):
        return False
    return _is_derived(given, expected) or (
        given.mark == expected.mark and suggests_result(given.suffix, expected.suffix)
    )


def _rank(pair: tuple[Shape, Shape], count: int) -> tuple[int, bool, bool, bool, int]:
    """A word that marks the expectation counts most, unless few files have it. JSON needs no `format` to be read."""
    given, expected = pair
    is_named = says_expectation(expected, rather_than=given)
    is_plain = given.mark == expected.mark == "*"
    weight = count * (4 if is_named else 2 if expected.suffix == ".html" else 1)
    # `a.golden` goes before `a.lint.golden`, though a few inputs lack it.
    weight *= 5 if is_plain else 4
    return weight, is_plain, says_input(given), expected.suffix == ".json", -len(str(expected))


def _template(shape: Shape, given: Shape) -> str:
    if given.mark != "*":
        return str(shape)
    return f"{{name}}{shape.suffix}" if _is_derived(given, shape) else str(shape).replace("*", "{stem}")


def _by_test(paths: Sequence[PurePosixPath]) -> Tests:
    tests: Tests = defaultdict(dict)
    for path in paths:
        for core, shape in () if is_leftover(path.name) or is_project_file(path.name) else partings(path.name):
            tests[path.parent, core][shape] = path
    return tests


def _ways_to_pair(tests: Tests) -> dict[tuple[Shape, Shape], set[PurePosixPath]]:
    """For each shape of an input and of an expectation, the files that would be expected."""
    ways = defaultdict(set)
    for files in (files for files in tests.values() if len(files) <= _MOST_FILES_OF_TEST):
        for given, expected in permutations(files, 2):
            if says_expectation(expected, rather_than=given) or may_be_of_test(files[given]):
                ways[given, expected].add(files[expected])
    return ways


def find_pairs(paths: Sequence[PurePosixPath]) -> Pairs | None:
    """The way of naming that makes the most pairs."""
    tests = _by_test(paths)
    ways = _ways_to_pair(tests)
    ranked = sorted(ways, key=lambda pair: _rank(pair, len(ways[pair])), reverse=True)
    if not (best := next((pair for pair in ranked if _may_pair(*pair, len(ways[pair]))), None)):
        return None
    given, expected = best
    template, claimed = _template(expected, given), set(ways[best])
    expected_of = {given: expected}
    # Inputs may have several suffixes, as long as no two of them expect the same file.
    for other, its in ranked:
        is_alike = other.mark == given.mark and other.suffix and _template(its, other) == template
        if is_alike and _may_pair(other, its, len(claimed)) and claimed.isdisjoint(ways[other, its]):
            expected_of[other] = its
            claimed |= ways[other, its]
    globs = list(map(str, expected_of))
    # If a word marks the inputs, one glob takes them all. Two files of one test with that word are not both inputs.
    alike = {shape for files in tests.values() for shape in files if shape.mark == given.mark and shape.suffix}
    if says_input(given.mark) and len(alike) > 1 and not any(pair in ways for pair in permutations(alike, 2)):
        expected_of, globs = dict.fromkeys(alike, expected), [f"{given.mark}.*"]
    refusals = (other for one, other in ways if one == given and _is_refusal(other))
    inputs = [
        (files[shape], core, expected_of[shape] in files)
        for (_, core), files in tests.items()
        for shape in expected_of.keys() & files.keys()
    ]
    return Pairs(
        globs,
        template,
        next((_template(shape, given) for shape in refusals), None),
        [path for path, _, is_paired in inputs if is_paired],
        {path: core for path, core, is_paired in inputs if not is_paired},
    )


def namesakes(paths: Sequence[PurePosixPath]) -> tuple[PurePosixPath, PurePosixPath, int] | None:
    """The two globs, in one folder or in two side by side, whose files most often share a stem, and how often."""
    kinds = defaultdict(list)
    for path in filter(may_be_of_test, paths):
        kinds[path.parent.parent, path.stem].append(path.with_name(f"*{path.suffix}"))
    votes = Counter(pair for own in kinds.values() if len(own) <= _MOST_FILES_OF_TEST for pair in combinations(own, 2))
    return next(((*pair, count) for pair, count in votes.most_common(1) if count > 1), None)
