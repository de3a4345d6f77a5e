"""Keeps `.testdriver/runs` from growing without end, if the project asks for that.

A run needs its record after it has finished writing it, for its reports, and it needs its baseline all along. So it
holds a *claim* on each: a lock file of its own in that folder. A record with a claim that is still locked is spared.
"""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.files.guard import check_targets
from testdriver.files.locking import Locked, locked, locked_without_trace
from testdriver.record.layout import JOURNAL, LOCK, RUNS
from testdriver.record.targets import JOURNAL_KIND, record_targets

LARGE_BYTES = 500_000_000
_OWN_NAME = re.compile(r"\d{8}-\d{6}(-\d+)?")
_CLAIM = ".testdriver-claim-"


@contextmanager
def claiming(folder: Path) -> Iterator[None]:
    """Keeps any run from removing the record meanwhile."""
    with ExitStack() as claim:
        if folder.resolve().parent == RUNS.resolve() and folder.is_dir():
            # A folder that we cannot write to is not ours to keep.
            with suppress(OSError):
                claim.enter_context(locked_without_trace(folder / f"{_CLAIM}{os.urandom(6).hex()}"))
        yield


def _remove_claims_of_the_dead(folder: Path) -> None:
    """Raises Locked if a claim is still held."""
    for claim in folder.glob(f"{_CLAIM}*"):
        with locked(claim, wait=False):
            pass
        claim.unlink()


def _named_by_us() -> list[Path]:
    with suppress(OSError):
        return [folder for folder in RUNS.iterdir() if _OWN_NAME.fullmatch(folder.name) and not folder.is_symlink()]
    return []


def size_of_runs() -> int:
    """The bytes in the records that we named."""
    size = 0
    for folder in _named_by_us():
        with suppress(OSError), os.scandir(folder) as files:
            size += sum(file.stat().st_size for file in files)
    return size


def _remove(folder: Path) -> None:
    """Leaves a record alone if a run is writing it or has a claim on it, or if the user has put something in it."""
    targets = record_targets(folder)
    with suppress(OSError, UserError, Locked):
        with locked(folder / LOCK, wait=False):
            _remove_claims_of_the_dead(folder)
            if not set(folder.iterdir()) <= {target.path for target in targets}:
                return
            check_targets(targets)
            # The journal goes last, since it is what shows the rest to be ours.
            for target in reversed(targets):
                if target.path.name != LOCK:
                    target.path.unlink(missing_ok=True)
        (folder / LOCK).unlink(missing_ok=True)
        folder.rmdir()


def _had_error(journal: Path) -> bool:
    """Whether the run's last attempt has an error, such as an executor that cannot start. A search is enough."""
    with journal.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as lines:
        return lines.rfind(b'\n{"kind":"note","topic":"error"') > lines.rfind(b'\n{"kind":"resume"')


def keep_latest_runs(most: int) -> None:
    """Removes the records that we named, but for the `most` latest and those that are claimed.

    Runs with an error are counted apart, so that tries at starting an executor push out no results.
    """
    written: dict[bool, dict[Path, tuple[int, str]]] = {False: {}, True: {}}
    for folder in _named_by_us():
        # An empty file, which a run has only just made, cannot be mapped.
        with suppress(OSError, ValueError):
            if JOURNAL_KIND.describes(journal := folder / JOURNAL):
                written[_had_error(journal)][folder] = (journal.stat().st_mtime_ns, folder.name)
    for alike in written.values():
        for folder in sorted(alike, key=alike.__getitem__, reverse=True)[most:]:
            _remove(folder)
