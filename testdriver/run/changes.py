"""Waits for the user to change a file, and tells that from what runs write."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import watchfiles

from testdriver.driver.sources import SCRIPT_SUFFIXES, file_digest
from testdriver.files.locations import is_own_stream, relative
from testdriver.files.stderr import say

_QUIET_MILLISECONDS = 200
_MOST_RUNS_FOR_CODE = 10
_CODE_SUFFIXES = (*SCRIPT_SUFFIXES, ".c", ".cc", ".cpp", ".cs", ".h", ".hpp", ".jsx", ".kt", ".rs", ".swift", ".tsx")


class Changes:
    """The changes to files under `paths`, apart from those under `outputs`.

    A set-up command or an executor may write there too, and must not cause runs without end. So a file that appears
    during a run, or changes during two in a row, counts as their output until it changes between runs. The suites are
    never left out so: `wait` is told if their content is no longer what the run began with.

    Nor is source code, which people save while a run goes on. It calls for a run whenever its content is new, so code
    that a build writes settles after one more run. Only code that is new after each of many runs counts as output.
    """

    def __init__(self, paths: Sequence[Path], outputs: Sequence[Path]) -> None:
        self._paths = [path.resolve() for path in paths]
        self._outputs = [path.resolve() for path in outputs]
        self._filter = watchfiles.DefaultFilter(ignore_dirs=(*watchfiles.DefaultFilter.ignore_dirs, ".testdriver"))
        # An editor may save by replacing the file, which would end a watch on the file itself.
        folders = {path if path.is_dir() else path.parent for path in self._paths}
        self._events = watchfiles.watch(
            *folders,
            watch_filter=None,
            recursive=any(path.is_dir() for path in self._paths),
            rust_timeout=_QUIET_MILLISECONDS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        # The watch starts with the first request.
        self._next()
        self._sources = {file for path in self._paths for file in self._files(path)}
        self._edited: set[Path] = set()
        self._changed_in_last_run: set[Path] = set()
        self._digests: dict[Path, str] = {}
        # For each file of code, the number of runs in a row during which it got new content.
        self._streaks: dict[Path, int] = {}

    def wait(self, announcement: str, changed_suites: Callable[[], set[Path]]) -> set[Path]:
        """Call it after each run. Returns the files that call for another, once there are any."""
        during_run = self._until_quiet()
        code = set(filter(_is_code, during_run))
        changed = self._new_code(code) | ((during_run - code) & self._sources)
        changed = changed or (changed_suites() if during_run else set())
        # Only now, so that an edit which follows it is never taken for the run's output.
        say(announcement)
        # Such a file still gets its run this time, since it may be the user who saved it twice.
        written = (changed & self._changed_in_last_run & self._sources) - self._edited - code
        written |= {path for path in code if self._streaks.get(path) == _MOST_RUNS_FOR_CODE}
        if written:
            say(f"note: not watching what every run writes: {', '.join(map(relative, sorted(written)))}")
            self._sources -= written
        self._changed_in_last_run = during_run
        if changed:
            return changed
        while not (changed := self._next()):
            pass
        changed |= self._until_quiet()
        self._sources |= changed
        self._edited |= changed
        self._digests |= {path: _digest(path) for path in changed if _is_code(path)}
        return changed

    def _new_code(self, touched: set[Path]) -> set[Path]:
        """Those of the files that have new content, unless every run gives them that."""
        digests = {path: _digest(path) for path in touched}
        new = {path for path in touched if digests[path] != self._digests.get(path)}
        self._digests |= digests
        self._streaks = {path: self._streaks.get(path, 0) + 1 for path in new - self._edited}
        return {path for path in new if self._streaks.get(path, 0) <= _MOST_RUNS_FOR_CODE}

    def _until_quiet(self) -> set[Path]:
        changed: set[Path] = set()
        while more := self._next():
            changed |= more
        return changed

    def _next(self) -> set[Path]:
        # On the main thread, watchfiles would turn the exit that SIGTERM asks for into a KeyboardInterrupt.
        with ThreadPoolExecutor(1) as pool:
            events = pool.submit(lambda: next(self._events)).result()
        paths = {Path(name) for _, name in events}
        return {path for path in paths if self._matters(path) and not path.is_dir()}

    def _matters(self, path: Path) -> bool:
        if any(map(path.is_relative_to, self._outputs)) or is_own_stream(path):
            return False
        below = [path.relative_to(watched) for watched in self._paths if path.is_relative_to(watched)]
        return any(self._filter(watchfiles.Change.modified, str(part)) for part in below)

    def _files(self, path: Path) -> list[Path]:
        files = [path]
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = [name for name in subfolders if self._matters(Path(folder, name))]
            files += (Path(folder, name) for name in names)
        return files


def _is_code(path: Path) -> bool:
    return path.suffix in _CODE_SUFFIXES


def _digest(path: Path) -> str:
    """Empty for a file that is gone."""
    with suppress(OSError):
        return file_digest(path)
    return ""
