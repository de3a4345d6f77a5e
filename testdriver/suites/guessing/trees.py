"""Guesses the `cases` of a tree, in which each test is a file, from the names of its files."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Any

from testdriver.suites.declared.usual_names import is_usual_for_expectation, is_usual_for_input
from testdriver.suites.guessing.names import ACCEPTED, REFUSED, called

Paths = Sequence[PurePosixPath]
Cases = list[dict[str, Any]]

_FEWEST_MARKED = 2
# A mark at the start or at the end of a file's name, as in `fail12`, `n_comma` and `comma_fail`.
_REFUSED_NAME = re.compile(rf"(?P<start>(n[_-]|({REFUSED})(?![a-z]))).+|.*(?P<end>[_.-]({REFUSED}))")
_ACCEPTED_NAME = re.compile(rf"(?P<start>(y[_-]|({ACCEPTED})(?![a-z]))).+|.*(?P<end>[_.-]({ACCEPTED}))")


def guess_case(names: Iterable[str]) -> dict[str, str] | None:
    """One of `cases` for a tree that has these files. Tests are folders, or else files that differ in their suffix."""
    paths = list(map(PurePosixPath, names))
    for parts, glob, beside in (
        (Counter(path.name for path in paths), "**/", ""),
        (Counter(path.suffix for path in paths if path.suffix), "**/*", "{stem}"),
    ):
        words = {part: PurePosixPath(part.lstrip(".")).stem for part, _ in parts.most_common()}
        expect = next((part for part, word in words.items() if is_usual_for_expectation(word)), None)
        reject = next((part for part, word in words.items() if word in ("error", "err")), None)
        others = [part for part in words if part not in (expect, reject)]
        if expect and others:
            given = next((part for part in others if is_usual_for_input(words[part])), others[0])
            return {"input": glob + given, "expect": beside + expect} | ({"reject": beside + reject} if reject else {})
    return None


def _commonest_suffix(paths: Iterable[PurePosixPath]) -> str | None:
    counts = Counter(path.suffix for path in paths if path.suffix)
    return max(counts, key=counts.__getitem__, default=None)


def _below(folder: str, paths: Paths) -> list[PurePosixPath]:
    return [path for path in paths if path.parts[0] == folder and len(path.parts) > 1]


def _expecting_beside(glob: str, inputs: Paths, paths: Paths) -> dict[str, Any]:
    """The case for these inputs. It expects the file with another suffix that most of them have beside them."""
    stems = {path.with_suffix("") for path in inputs}
    beside = [path for path in set(paths).difference(inputs) if path.with_suffix("") in stems]
    suffix = _commonest_suffix(sorted(beside))
    return {"input": glob} | ({"expect": f"{{stem}}{suffix}"} if suffix and 2 * len(beside) > len(inputs) else {})


def _marked(pattern: re.Pattern[str], paths: Paths) -> tuple[str, list[PurePosixPath]] | None:
    """The glob for the commonest mark in the names of these files of one folder, and the files that have it."""
    by_glob: dict[str, list[PurePosixPath]] = {}
    for path in paths:
        if found := pattern.fullmatch(path.stem):
            glob = path.with_name(f"{found['start'] or ''}*{found['end'] or ''}{path.suffix}")
            by_glob.setdefault(glob.as_posix(), []).append(path)
    return max(by_glob.items(), key=lambda pair: len(pair[1]), default=None)


def _by_verdict_folders(folders: Sequence[str], paths: Paths) -> Cases:
    """As in `valid/a.toml`, `valid/a.json` and `invalid/b.toml`."""
    refused, accepted = called(REFUSED, folders), called(ACCEPTED, folders)
    if not (refused and accepted):
        return []
    valid = _below(accepted[0], paths)
    suffixes = {path.suffix for path in valid}
    if not (suffix := _commonest_suffix(path for path in _below(refused[0], paths) if path.suffix in suffixes)):
        return []
    inputs = [path for path in valid if path.suffix == suffix]
    accepting = _expecting_beside(f"{accepted[0]}/**/*{suffix}", inputs, valid)
    with_inputs = (name for name in refused if any(path.suffix == suffix for path in _below(name, paths)))
    return [accepting, *({"input": f"{name}/**/*{suffix}", "reject": True} for name in with_inputs)]


def _by_parallel_folders(folders: Sequence[str], paths: Paths) -> Cases:
    """As in `input/a.kdl`, `expected/a.kdl` and `input/b_fail.kdl`."""
    given, expected = next(filter(is_usual_for_input, folders), ""), next(filter(is_usual_for_expectation, folders), "")
    inputs, answers = _below(given, paths), _below(expected, paths)
    if {path.stem for path in inputs}.isdisjoint(path.stem for path in answers):
        return []
    suffix, other = _commonest_suffix(inputs) or "", _commonest_suffix(answers) or ""
    refused = _marked(_REFUSED_NAME, [path for path in inputs if len(path.parts) == 2])
    case = {"input": f"{given}/**/*{suffix}", "expect": f"{expected}/{{path}}{other}"}
    return [{"input": refused[0], "reject": True}, case] if refused else [case]


def _by_marked_names(paths: Paths) -> Cases:
    """As in `y_empty.json` and `n_comma.json`, or `pass1.json` and `fail1.json`."""
    own = [path for path in paths if len(path.parts) == 1]
    if not (refused := _marked(_REFUSED_NAME, own)) or len(refused[1]) < _FEWEST_MARKED:
        return []
    accepted = _marked(_ACCEPTED_NAME, [path for path in own if path.suffix == refused[1][0].suffix])
    return [_expecting_beside(*accepted, own), {"input": refused[0], "reject": True}] if accepted else []


def _by_pairs(paths: Paths) -> Cases:
    """As in `a.in` and `a.out`, or `a/input.txt` and `a/output.txt`."""
    for depth in (1, 2):
        level = [path for path in paths if len(path.parts) == depth]
        if case := guess_case(path.as_posix() for path in level):
            is_by_suffix = case["expect"].startswith("{stem}")
            inputs = sum(path.match(case["input"].removeprefix("**/")) for path in level)
            if is_by_suffix == (depth == 1) and (is_by_suffix or inputs >= _FEWEST_MARKED):
                return [case]
    return []


def guess_tree(paths: Paths) -> dict[str, Any] | None:
    """The keys for a tree that starts right at the folder which has these files, or None if there is none."""
    folders = sorted({path.parts[0] for path in paths if len(path.parts) > 1})
    cases = (
        _by_verdict_folders(folders, paths)
        or _by_parallel_folders(folders, paths)
        or _by_marked_names(paths)
        or _by_pairs(paths)
    )
    return {"cases": cases} if cases else None
