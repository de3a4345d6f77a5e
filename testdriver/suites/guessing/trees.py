"""Guesses the `cases` of a tree, in which each test is a file, from the names of its files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from glob import escape
from itertools import islice, permutations
from pathlib import PurePosixPath
from typing import Any

from testdriver.suites.declared.name_parts import says_expectation, says_input
from testdriver.suites.declared.usual_names import is_usual_for_expectation
from testdriver.suites.file_names import is_project_file
from testdriver.suites.guessing.names import ACCEPTED, REFUSED, called
from testdriver.suites.guessing.pairs import Pairs, find_pairs, may_be_of_test, suggests_result

Paths = Sequence[PurePosixPath]
Cases = list[dict[str, Any]]

_FEWEST_MARKED, _MOST_PARALLEL_FOLDERS = 2, 3
_FORMATS_OF_VALUES = {".yaml": "yaml", ".yml": "yaml", ".geojson": "json", ".jsonld": "json"}
# A mark at the start or at the end of a file's name, as in `fail12`, `n_comma` and `comma_fail`.
_REFUSED_NAME = re.compile(rf"(?P<start>(n[_-]|({REFUSED})(?![a-z]))).+|.*(?P<end>[_.-]({REFUSED}))")
_ACCEPTED_NAME = re.compile(rf"(?P<start>(y[_-]|({ACCEPTED})(?![a-z]))).+|.*(?P<end>[_.-]({ACCEPTED}))")


def guess_cases(names: Iterable[str]) -> Cases:
    """The `cases` for the pairs among these files."""
    pairs = find_pairs(list(map(PurePosixPath, names)))
    return pairs.cases("**/") if pairs else []


def _commonest_suffix(paths: Iterable[PurePosixPath]) -> str | None:
    counts = Counter(path.suffix for path in paths if path.suffix)
    return max(counts, key=counts.__getitem__, default=None)


def folders_of(paths: Paths) -> list[str]:
    return sorted({path.parts[0] for path in paths if len(path.parts) > 1})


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
    accepting = [_expecting_beside(f"{accepted[0]}/**/*{suffix}", inputs, valid)]
    if (pairs := find_pairs(valid)) and len(pairs.paired) > len(pairs.lone):
        accepting = pairs.cases(f"{accepted[0]}/**/")
    with_inputs = (name for name in refused if any(path.suffix == suffix for path in _below(name, paths)))
    return [*accepting, *({"input": f"{name}/**/*{suffix}", "reject": True} for name in with_inputs)]


def _folders_by_words(folders: Sequence[str], paths: Paths) -> tuple[str, str] | None:
    """The folders of the inputs and of the expectations, if the name of the second says what it holds."""
    expected = next((name for name in folders if is_usual_for_expectation(name) or says_expectation(name)), "")
    answers = _below(expected, paths)
    stems = {path.stem for path in answers}
    shared = Counter(path.parts[0] for path in paths if path.stem in stems and path.parts[0] != expected)
    # Any folder may hold the inputs, as `sql` does beside `expected`, but then most answers must be named after them.
    likely = [name for name in folders if shared[name] > (0 if says_input(name) else max(1, len(answers) // 2))]
    # Folders for topics may all number their files alike, and one topic may well be `output`.
    if not likely or (len(likely) > _MOST_PARALLEL_FOLDERS and not any(map(says_input, likely))):
        return None
    ranks = {name: (shared[name], says_input(name)) for name in likely}
    best = [name for name in likely if ranks[name] == max(ranks.values())]
    return (best[0], expected) if len(best) == 1 or says_input(best[0]) else None


def _folders_by_stems(paths: Paths) -> tuple[str, str] | None:
    """The same for folders of any name, in which most files share their stems. There must be only one such way."""
    kinds: dict[tuple[str, str], set[tuple[str, ...]]] = defaultdict(set)
    for path in (path for path in paths if len(path.parts) > 1 and may_be_of_test(path)):
        kinds[path.parts[0], path.suffix].add((*path.parts[1:-1], path.stem))
    sizes = Counter(path.parts[0] for path in paths)
    main = {kind: stems for kind, stems in kinds.items() if len(stems) > max(1, sizes[kind[0]] / 2)}
    ways = (
        (given, expected)
        for ((given, suffix), inputs), ((expected, other), answers) in permutations(main.items(), 2)
        if not says_input(expected)
        and (suggests_result(suffix, other) or (called("in inputs?", [given]) and suffix != other))
        and len(inputs & answers) > max(1, len(answers) / 2, len(inputs) / 3)
    )
    found = list(islice(ways, 2))
    return found[0] if len(found) == 1 else None


def by_parallel_folders(folders: Sequence[str], paths: Paths) -> Cases:
    """As in `input/a.kdl`, `expected/a.kdl` and `input/b_fail.kdl`, or `csvs/a.csv` and `json/a.json`."""
    if not (found := _folders_by_words(folders, paths) or _folders_by_stems(paths)):
        return []
    inputs, answers = _below(found[0], paths), _below(found[1], paths)
    if find_pairs(answers):
        return []
    stems = {path.stem for path in answers}
    suffix = _commonest_suffix(path for path in inputs if path.stem in stems) or ""
    other = _commonest_suffix(answers) or ""
    refused = _marked(_REFUSED_NAME, [path for path in inputs if len(path.parts) == 2])
    given, expected = escape(found[0]), found[1]
    if all(len(path.parts) == 2 for path in inputs):
        case = {
            "input": f"{given}/*{suffix}",
            "expect": f"../{expected}/*{other}" if suffix else f"../{expected}/{{stem}}{other}",
        }
    else:
        case = {"input": f"{given}/**/*{suffix}", "expect": f"{expected}/{{path}}{other}"}
    # `bad_quotes.csv` is an ordinary test if it has a result.
    is_refused = refused and not all(path.stem in stems for path in refused[1])
    return [{"input": refused[0], "reject": True}, case] if refused and is_refused else [case]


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
            marks[pairs.inputs[0].replace("*", f"{found['start'] or ''}*{found['end'] or ''}", 1)] += 1
    return next((glob for glob, _ in marks.most_common() if not any(path.match(glob) for path in pairs.paired)), None)


def cases_of_pairs(pairs: Pairs) -> Cases:
    refused = _refused_among(pairs)
    return [*([{"input": f"**/{refused}", "reject": True}] if refused else []), *pairs.cases("**/")]


def names_tests(pairs: Pairs) -> bool:
    """Whether the files are named after their tests, as `a.in` is and `a/input.txt` is not."""
    return "*" in pairs.expect or "{" in pairs.expect


def _by_pairs(paths: Paths) -> Cases:
    """As in `a.in` and `a.out`, `a_test.x` and `a_result.y`, or `a/input.txt` and `a/output.txt`."""
    for depth in (1, 2):
        own = [path for path in paths if len(path.parts) == depth]
        level = find_pairs(own)
        if level and names_tests(level) == (depth == 1) and len(level.paired) >= depth:
            # Subfolders may have inputs with another suffix, or some to refuse.
            whole = find_pairs(paths) if len(own) < len(paths) else None
            pairs = whole if whole and whole.expect == level.expect else level
            return cases_of_pairs(pairs)
    return []


def takes(case: dict[str, Any], path: PurePosixPath) -> bool:
    folder, _, name = case["input"].rpartition("**/")
    return str(path).startswith(folder) and path.match(name)


def _inputs_of(cases: Cases, paths: Paths) -> int:
    return sum(any(takes(case, path) for case in cases) for path in paths)


def _may_be_topics(case: dict[str, Any]) -> bool:
    """Two folders with one kind of file may be two topics, unless the name of one says that it holds inputs."""
    is_same_kind = PurePosixPath(case["input"]).suffix == PurePosixPath(case["expect"]).suffix
    return "/" in case["expect"] and is_same_kind and not says_input(case["input"])


def pairs_most(keys: dict[str, Any], paths: Paths) -> bool:
    """Whether the inputs and expectations of a guessed tree are most of these files."""
    sure = [case for case in keys["cases"] if "expect" in case and not _may_be_topics(case)]
    inputs = sum(any(takes(case, path) for case in sure) for path in paths)
    return 3 * inputs >= len(paths)


def tree_keys(cases: Cases, paths: Paths) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    if about := [path.as_posix() for path in paths if is_project_file(path.name) and _inputs_of(cases, [path])]:
        keys["exclude"] = list(map(escape, about))
    # Only `.json` is read as a value unasked. As text, a result would have to match in its very layout.
    suffixes = {PurePosixPath(case["expect"]).suffix for case in cases if "expect" in case}
    is_conversion = any(case["input"].endswith((".json", *_FORMATS_OF_VALUES)) for case in cases)
    if len(suffixes) == 1 and not is_conversion and (name := _FORMATS_OF_VALUES.get(suffixes.pop())):
        keys["format"] = name
    return keys | {"cases": cases}


def guess_tree(paths: Paths) -> dict[str, Any] | None:
    """The keys for a tree that starts right at the folder which has these files, or None if there is none."""
    folders = folders_of(paths)
    cases = _by_verdict_folders(folders, paths) or by_parallel_folders(folders, paths)
    if not cases:
        cases, marked = _by_pairs(paths), _by_marked_names(paths)
        # A pair or two may be chance. But `pass*` also matches `pass1_result`, so it must take far more files.
        if _inputs_of(marked, paths) > 2 * _inputs_of(cases, paths):
            cases = marked
    return tree_keys(cases, paths) if cases else None
