"""Decides which of the files that a suite does not read are doubts."""

import glob
import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from testdriver.core.text import plural
from testdriver.suites.archives import ARCHIVE_NEEDS_FILES, is_archive
from testdriver.suites.declared.entries import Remarks
from testdriver.suites.declared.globs import Search
from testdriver.suites.declared.lookalikes import Neighbours
from testdriver.suites.declared.surroundings import Surroundings
from testdriver.suites.file_names import is_code_or_prose

_FEWEST_FOR_A_GLOB = 4


def _leading_to_exclude(advice: str) -> str:
    return f"{advice} If it is no test," if advice else "If that is as you mean it,"


def doubt_file(root: Path, name: str, cause: str, remarks: Remarks, advice: str = "") -> None:
    remarks.doubt_unlisted(root / name, cause, _leading_to_exclude(advice), "exclude", [glob.escape(name)])


def _suffix(name: str) -> str:
    return posixpath.splitext(name)[1]


def _globs_for(name: str) -> list[str]:
    """For `t/a/b.lint.out`, the widest first: from `t/*/*.out` to `t/a/*.lint.out`."""
    folder, file = posixpath.split(name)
    folders = [posixpath.join(glob.escape(posixpath.dirname(folder)), "*")] if "/" in folder else []
    endings = [file[at:] for at in reversed(range(len(file))) if file[at] == "."] or [""]
    return [posixpath.join(each, f"*{glob.escape(end)}") for each in (*folders, glob.escape(folder)) for end in endings]


def _covering(root: Path, names: Sequence[str]) -> list[str]:
    """Patterns for just these files. A glob stands for many of them, if it matches nothing else."""
    counts, own = Counter(pattern for name in names for pattern in _globs_for(name)), set(names)

    @cache
    def fits(pattern: str) -> bool:
        if counts[pattern] < _FEWEST_FOR_A_GLOB or Path(pattern).anchor:
            return False
        return own.issuperset(path.relative_to(root).as_posix() for path in root.glob(pattern))

    return list(dict.fromkeys(next(filter(fits, _globs_for(name)), glob.escape(name)) for name in names))


class UnreadFiles:
    """Each method takes the names of files that the suite does not read, and passes over those that the
    `surroundings` explain.
    """

    def __init__(self, root: Path, search: Search, surroundings: Surroundings, remarks: Remarks) -> None:
        self._root, self._search, self._surroundings, self._remarks = root, search, surroundings, remarks

    def doubt(self, names: Iterable[str], cause: str) -> None:
        self._doubt_all(self._surroundings.unexplained(self._root, names), cause)

    def _doubt_all(self, names: Sequence[str], cause: str, advice: str = "") -> None:
        if names:
            cause += f". The same goes for {plural(len(names) - 1, 'more file')}" if len(names) > 1 else ""
            place, patterns = self._root / names[0], _covering(self._root, names)
            self._remarks.doubt_unlisted(place, cause, _leading_to_exclude(advice), "exclude", patterns)

    def doubt_orphans(
        self, names: Iterable[str], neighbours: Neighbours, unread_among: Callable[[Iterable[str]], list[str]]
    ) -> None:
        """For files that are named as the table's expectations are. If the input of one is there, that is the loss."""
        inputs_of = {
            name: list(neighbours.inputs_of(name)) for name in self._surroundings.unexplained(self._root, names)
        }
        lost = set(unread_among(file for own in inputs_of.values() for file in own))
        unexplained = self._surroundings.unexplained(self._root, sorted(lost))
        inputs = [name for name in unexplained if not self._search.is_excluded(name)]
        self._doubt_all(inputs, "it looks like an input, but no case takes it", "Let an `input` match it.")
        orphans = sorted(name for name, own in inputs_of.items() if lost.isdisjoint(own))
        self._doubt_all(orphans, "it looks like an expectation, but no input goes with it")

    def doubt_near_misses(self, names: Iterable[str]) -> None:
        for name in self._surroundings.unexplained(self._root, names):
            if is_archive(name) and not is_archive(self._search.near_misses[name]):
                cause = f"it is not read, though it holds files for {self._search.near_misses[name]}"
                advice = f"{ARCHIVE_NEEDS_FILES} If it has none,"
                self._remarks.doubt_unlisted(self._root / name, cause, advice, "exclude", [glob.escape(name)])
                continue
            is_there = os.path.exists(self._root / name)  # noqa: PTH110 (Path.exists raises for a name that is too long)
            cause = (
                "it is not read, though its name nearly matches" if is_there else "this link leads nowhere, and is in"
            )
            doubt_file(self._root, name, f"{cause} {self._search.near_misses[name]}", self._remarks)

    def doubt_odd_ones(self, names: Iterable[str], may_be_test: Callable[[str], bool]) -> None:
        """Doubts a file such as `invalid/a.old` among `invalid/*.toml`, which may be a test that lost its suffix.

        It must be the only one with its suffix, and the only one in its folder that `may_be_test`. Several are a kind
        of file of their own.
        """
        others = self._surroundings.unexplained(self._root, (name for name in names if not is_code_or_prose(name)))
        suffixes = Counter(map(_suffix, others))
        suspects = sorted(name for name in others if suffixes[_suffix(name)] == 1 and may_be_test(name))
        folders = Counter(map(posixpath.dirname, suspects))
        for name in suspects:
            if folders[posixpath.dirname(name)] == 1:
                doubt_file(self._root, name, "it lies among the tests, and is not read for its suffix", self._remarks)
