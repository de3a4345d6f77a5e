"""Finds the files that a glob names: hidden ones too, and each only once.

A link to a folder is followed, but a folder has only one name. If `name/empty` is a link to `229Q`, its files are
called `229Q/...` on both ways to them, and so are the same files. That also ends any circle of links.
"""

# The tests of os.path say no where those of Path raise, as for a name that is too long.
# ruff: noqa: PTH110, PTH112, PTH113

import fnmatch
import glob
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from testdriver.core.errors import DataError
from testdriver.suites.archives import ARCHIVE_NEEDS_FILES, has_file, is_archive
from testdriver.suites.case_table import CaseTable
from testdriver.suites.file_names import between_stars, is_tool_file, spellings_of
from testdriver.suites.table import SuiteTable


def is_glob(pattern: str) -> bool:
    return any(character in pattern for character in "*?[")


def split_glob(pattern: str) -> tuple[str, list[str]]:
    """The folders of a pattern up to its first wildcard, and its other parts. The last part matches files."""
    *folders, last = Path(pattern).parts or [""]
    fixed = list(takewhile(lambda part: not is_glob(part), folders))
    parts = [*folders[len(fixed) :], *(["**", "*"] if last == "**" else [last])]
    # A second `**` adds no file, and would walk every folder again for each folder above it.
    parts = [part for at, part in enumerate(parts) if parts[at : at + 2] != ["**", "**"]]
    return Path(*fixed).as_posix() if fixed else "", parts


@lru_cache(maxsize=256)
def _matcher(part: str, in_any_case: bool = False) -> Callable[[str], object]:
    ignores_case = in_any_case or os.path.normcase("A") == "a"
    return re.compile(fnmatch.translate(part), re.IGNORECASE if ignores_case else 0).match


def _is_within(names: Sequence[str], parts: Sequence[str]) -> bool:
    """Whether the parts of a glob match a path, or one of the folders that it is in."""
    if not parts or not names:
        return not parts
    if parts[0] == "**":
        return any(_is_within(names[skipped:], parts[1:]) for skipped in range(len(names)))
    return bool(_matcher(parts[0])(names[0])) and _is_within(names[1:], parts[1:])


def _is_near_miss(name: str, part: str, folder: Path) -> bool:
    """Whether a file that the last part of a glob does not match is likely to have been meant for it."""
    if _matcher(part, in_any_case=True)(name):
        return True
    if is_archive(name):
        return has_file(folder / name, _matcher(part))
    meant = spellings_of(name, posixpath.splitext(part)[1], "" if is_glob(part) else part)
    return any(_matcher(part)(other) and not os.path.exists(folder / other) for other in meant)


class _FolderNames:
    """Gives each folder that a search reaches its one name."""

    def __init__(self, base: str, real_base: Path) -> None:
        self._real_base = real_base
        self._of_real_path = {real_base: base}

    def of_folder(self, name: str, real: Path) -> str:
        return self._of_real_path.get(real, name)

    def of_link(self, name: str, real: Path) -> str | None:
        """None for a link to a folder above the search, which leads out of the suite."""
        for known in (real, *real.parents):
            if known in self._of_real_path:
                return posixpath.join(self._of_real_path[known], *real.relative_to(known).parts)
        if real in self._real_base.parents:
            return None
        self._of_real_path[real] = name
        return name


class Search:
    """Searches the `root` of one suite. Names are paths from there, with slashes.

    It keeps what it did not take and may have to account for: the files that `exclude` names, and the `near_misses`
    of each glob, such as `a.JSON` or `a.json.txt` for `*.json`. A link that leads nowhere may be one too.
    """

    def __init__(self, root: Path, table: SuiteTable) -> None:
        self._root = root
        self._excluding = [Path(pattern).parts for pattern in table.exclude if Path(pattern).parts]
        self.excluded: set[str] = set()
        self.near_misses: dict[str, str] = {}

    def required(self, pattern: str, key: str) -> Iterator[str]:
        """Like `matches`, for a glob under that key. Finding none is an error, since tests would be lost."""
        name = None
        if os.path.isfile(self._root / pattern):
            yield (name := Path(pattern).as_posix())
        elif is_glob(pattern):
            for name in self.matches(pattern, keeps_near_misses=True):
                yield name
        if name is None:
            problem = f"no file matches this pattern in `{key}`" if is_glob(pattern) else f"`{key}` names no such file"
            hint = "A glob has *, **, ? and [...], but no {a,b}: write each pattern out." if "{" in pattern else ""
            hint = ARCHIVE_NEEDS_FILES if any(map(is_archive, [*self.near_misses, *Path(pattern).parts[:-1]])) else hint
            raise DataError(self._root / pattern, problem, hint=hint)

    def matches(self, pattern: str, keeps_near_misses: bool = False) -> Iterator[str]:
        """The files of a glob, in no order and perhaps repeated."""
        base, parts = split_glob(pattern)
        real_base = Path(os.path.realpath(self._root / base))
        names = _FolderNames(base, real_base)
        followed = set()
        # Each folder's name, its real path, and the position of the part that its entries must match.
        waiting = [(base, real_base, 0)] if os.path.isdir(real_base) else []
        while waiting:
            folder, real, at = waiting.pop()
            if at == len(parts) - 1:
                yield from self._files_in(folder, parts[at], pattern if keeps_near_misses else "")
                continue
            next_at = at if parts[at] == "**" else at + 1
            for entry in self._folders_in(folder, parts[at], pattern if keeps_near_misses else ""):
                name = posixpath.join(folder, entry.name)
                if not entry.is_symlink():
                    waiting.append((names.of_folder(name, real / entry.name), real / entry.name, next_at))
                    continue
                target = Path(entry.path).resolve()
                if (target, next_at) not in followed and (known_as := names.of_link(name, target)) is not None:
                    followed.add((target, next_at))
                    waiting.append((known_as, target, next_at))
            if parts[at] == "**":
                waiting.append((folder, real, at + 1))

    def with_other_suffix(self, pattern: str) -> Iterator[str]:
        """The files that a glob would match if they had its suffix. Near misses are not among them."""
        stem, suffix = posixpath.splitext(pattern)
        if is_glob(stem) and suffix and not is_glob(suffix):
            matches = _matcher(Path(stem).name)
            for name in self.matches(stem.removesuffix("*") + "*"):
                own_stem, own_suffix = posixpath.splitext(posixpath.basename(name))
                if own_suffix != suffix and matches(own_stem) and name not in self.near_misses:
                    yield name

    def is_excluded(self, name: str) -> bool:
        return any(_is_within(Path(name).parts, parts) for parts in self._excluding)

    def _entries(self, folder: str, part: str) -> Iterator[os.DirEntry[str]]:
        """What tools leave about is taken only by a part that starts with a dot."""
        try:
            with os.scandir(self._root / folder) as entries:
                yield from (entry for entry in entries if part.startswith(".") or not is_tool_file(entry.name))
        except OSError as error:
            raise DataError(self._root / folder, error.strerror or str(error)) from None

    def _folders_in(self, folder: str, part: str, misses_for: str) -> list[os.DirEntry[str]]:
        """Sorted, so that the name of a folder with two links does not depend on the file system."""
        found = []
        for entry in self._entries(folder, part):
            if entry.is_file(follow_symlinks=False) or self.is_excluded(name := posixpath.join(folder, entry.name)):
                continue
            if _matcher(part)(entry.name) and os.path.isdir(entry):
                found.append(entry)
            elif misses_for and _matcher(part, in_any_case=True)(entry.name) and not os.path.isfile(entry):
                self.near_misses[name] = misses_for
        return sorted(found, key=lambda entry: entry.name)

    def _files_in(self, folder: str, part: str, misses_for: str) -> Iterator[str]:
        matches, path, start = _matcher(part), self._root / folder, posixpath.join(folder, "")
        for entry in self._entries(folder, part):
            is_match = matches(entry.name)
            if not (is_match or (misses_for and _is_near_miss(entry.name, part, path))):
                continue
            name = start + entry.name
            if not entry.is_file(follow_symlinks=False) and os.path.isdir(entry):
                continue
            if self._excluding and self.is_excluded(name):
                self.excluded.add(name)
            elif not is_match:
                self.near_misses[name] = misses_for
            elif entry.is_file(follow_symlinks=False) or os.path.isfile(entry):
                yield name
            elif misses_for:
                raise DataError(self._root / name, "it is no ordinary file, or a link that leads nowhere")


@lru_cache(maxsize=256)
def _fixed_folder(pattern: str) -> str:
    return split_glob(pattern)[0]


@lru_cache(maxsize=256)
def _capturing(pattern: str) -> re.Pattern[str]:
    """Matches the files of a glob by their names, with a group for each `*`."""
    # `translate` ends each expression with an anchor of two characters.
    pieces = (fnmatch.translate(piece)[:-2] for piece in between_stars(pattern))
    return re.compile("(.*)".join(pieces), re.DOTALL | (re.IGNORECASE if os.path.normcase("A") == "a" else 0))


def _starred(file: str, case: CaseTable) -> Sequence[str]:
    found = _capturing(case.input).fullmatch(file)
    return found.groups() if found else ()


def _path_below(name: str, case: CaseTable) -> str:
    return posixpath.splitext(name.removeprefix(_fixed_folder(case.input)).removeprefix("/"))[0]


@lru_cache(maxsize=1)
def _stem(file: str) -> str:
    """It is asked for each of an input's templates in turn."""
    return posixpath.splitext(file)[0]


def placeholders_of(name: str, case: CaseTable) -> dict[str, str]:
    """What `{stem}`, the first `*` and `{path}` stand for with that input."""
    file = posixpath.basename(name)
    return {"{stem}": _stem(file), "*": next(iter(_starred(file, case)), ""), "{path}": _path_below(name, case)}


def _filled(name: str, pieces: Sequence[str], stars: Sequence[str], case: CaseTable) -> str:
    """`pieces` are those of a template around each `*`."""
    file = name.rpartition("/")[2]
    folder, other = name.removesuffix(file), ""
    for at, piece in enumerate(pieces):
        if at:
            other += stars[at - 1] if at <= len(stars) else "*"
        text = piece
        if "{path}" in piece:
            folder, text = "", piece.replace("{path}", _path_below(name, case))
        other += text.replace("{stem}", _stem(file)).replace("{name}", file)
    return posixpath.normpath(other if other.startswith("/") else folder + other)


def name_beside(name: str, template: str, case: CaseTable) -> str:
    """The name that a template such as `{stem}.out` gives for an input of that case.

    Each `*` is what the next `*` in the input's file name matched: for `*_in.a`, `*_out.b` leads from `x_in.a` to
    `x_out.b`. `{path}` is for a tree beside the inputs: for `in/**/*.a`, `out/{path}.b` leads from `in/x/y.a` to
    `out/x/y.b`.
    """
    stars = _starred(name.rpartition("/")[2], case) if "*" in template else ()
    return _filled(name, template.split("*"), stars, case)


def glob_beside(template: str, case: CaseTable) -> str:
    """The glob of the files beside a glob's inputs: `a/*.in` and `{stem}.out` give `a/*.out`."""
    folder, parts = split_glob(case.input)
    return _filled(posixpath.join(folder, *parts), list(map(glob.escape, template.split("*"))), (), case)
