"""Guesses the `cases` of a tree, in which each test is a file, from the names of its files."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from glob import escape
from pathlib import PurePosixPath
from typing import Any

from testdriver.suites.declared.name_parts import says_expectation, says_input
from testdriver.suites.declared.usual_names import is_usual_for_expectation
from testdriver.suites.file_names import is_project_file
from testdriver.suites.guessing.names import ACCEPTED, REFUSED, called
from testdriver.suites.guessing.pairs import Pairs, find_pairs

Paths = Sequence[PurePosixPath]
Cases = list[dict[str, Any]]

_FEWEST_MARKED, _MOST_PARALLEL_FOLDERS = 2, 3
# A mark at the start or at the end of a file's name, as in `fail12`, `n_comma` and `comma_fail`.
_REFUSED_NAME = re.compile(rf"(?P<start>(n[_-]|({REFUSED})(?![a-z]))).+|.*(?P<end>[_.-]({REFUSED}))")
_ACCEPTED_NAME = re.compile(rf"(?P<start>(y[_-]|({ACCEPTED})(?![a-z]))).+|.*(?P<end>[_.-]({ACCEPTED}))")


def guess_case(names: Iterable[str]) -> dict[str, str] | None:
    """One of `cases` for a tree that has these files."""
    pairs = find_pairs(list(map(PurePosixPath, names)))
    return pairs.case("**/") if pairs else None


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
    if (pairs := find_pairs(valid)) and len(pairs.paired) > len(pairs.lone):
        accepting = pairs.case(f"{accepted[0]}/**/")
    with_inputs = (name for name in refused if any(path.suffix == suffix for path in _below(name, paths)))
    return [accepting, *({"input": f"{name}/**/*{suffix}", "reject": True} for name in with_inputs)]


def _by_parallel_folders(folders: Sequence[str], paths: Paths) -> Cases:
    """As in `input/a.kdl`, `expected/a.kdl` and `input/b_fail.kdl`."""
    expected = next((name for name in folders if is_usual_for_expectation(name) or says_expectation(name)), "")
    answers = _below(expected, paths)
    stems = {path.stem for path in answers}
    shared = Counter(path.parts[0] for path in paths if path.stem in stems and path.parts[0] != expected)
    # Any folder may hold the inputs, as `sql` does beside `expected`, but then most answers must be named after them.
    likely = [name for name in folders if shared[name] > (0 if says_input(name) else max(1, len(answers) // 2))]
    if not likely or find_pairs(answers):
        return []
    given = max(likely, key=shared.__getitem__)
    if len(likely) > _MOST_PARALLEL_FOLDERS and not any(map(says_input, likely)):
        # Folders for topics may all number their files alike, and one topic may well be `output`.
        return []
    inputs = _below(given, paths)
    suffix = _commonest_suffix(path for path in inputs if path.stem in stems) or ""
    other = _commonest_suffix(answers) or ""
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


def _refused_among(pairs: Pairs) -> str | None:
    """The glob for inputs such as `fail1_test.x`, if none that it matches has an expectation."""
    marks: Counter[str] = Counter()
    for core in pairs.lone.values():
        if found := _REFUSED_NAME.fullmatch(core):
            marks[pairs.input.replace("*", f"{found['start'] or ''}*{found['end'] or ''}", 1)] += 1
    return next((glob for glob, _ in marks.most_common() if not any(path.match(glob) for path in pairs.paired)), None)


def _by_pairs(paths: Paths) -> Cases:
    """As in `a.in` and `a.out`, `a_test.x` and `a_result.y`, or `a/input.txt` and `a/output.txt`."""
    for depth in (1, 2):
        own = [path for path in paths if len(path.parts) == depth]
        level = find_pairs(own)
        if level and ("*" in level.expect or "{" in level.expect) == (depth == 1) and len(level.paired) >= depth:
            # Subfolders may have inputs with another suffix, or some to refuse.
            whole = find_pairs(paths) if len(own) < len(paths) else None
            pairs = whole if whole and whole.expect == level.expect else level
            refused = _refused_among(pairs)
            return [*([{"input": f"**/{refused}", "reject": True}] if refused else []), pairs.case("**/")]
    return []


def _inputs_of(cases: Cases, paths: Paths) -> int:
    return sum(any(path.match(case["input"].removeprefix("**/")) for case in cases) for path in paths)


def pairs_most(keys: dict[str, Any], paths: Paths) -> bool:
    """Whether the inputs and expectations of a guessed tree are most of these files.

    Two folders side by side may be two topics, unless the name of one says that it holds inputs.
    """
    sure = (case for case in keys["cases"] if "{path}" not in case.get("expect", "{path}") or says_input(case["input"]))
    globs = [case["input"].rpartition("**/") for case in sure if "expect" in case]
    inputs = sum(any(str(path).startswith(folder) and path.match(name) for folder, _, name in globs) for path in paths)
    return 3 * inputs >= len(paths)


def guess_tree(paths: Paths) -> dict[str, Any] | None:
    """The keys for a tree that starts right at the folder which has these files, or None if there is none."""
    folders = sorted({path.parts[0] for path in paths if len(path.parts) > 1})
    cases = _by_verdict_folders(folders, paths) or _by_parallel_folders(folders, paths)
    if not cases:
        cases, marked = _by_pairs(paths), _by_marked_names(paths)
        # A pair or two may be chance. But `pass*` also matches `pass1_result`, so it must take far more files.
        if _inputs_of(marked, paths) > 2 * _inputs_of(cases, paths):
            cases = marked
    about = [path.as_posix() for path in paths if is_project_file(path.name) and _inputs_of(cases, [path])]
    return ({"exclude": list(map(escape, about))} if about else {}) | {"cases": cases} if cases else None
