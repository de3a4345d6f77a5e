"""Keeps `.testdriver/runs` from growing without end, if the project asks for that."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.files.guard import check_targets
from testdriver.files.locking import Locked, locked
from testdriver.record.layout import JOURNAL, LOCK, RUNS
from testdriver.record.targets import JOURNAL_KIND, record_targets

LARGE_BYTES = 500_000_000
_OWN_NAME = re.compile(r"\d{8}-\d{6}(-\d+)?")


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
    """Leaves a record alone if a run is writing it, or if the user has put something in it."""
    targets = record_targets(folder)
    with suppress(OSError, UserError, Locked):
        if set(folder.iterdir()) <= {target.path for target in targets}:
            check_targets(targets)
            with locked(folder / LOCK, wait=False):
                # The journal goes last, since it is what shows the rest to be ours.
                for target in reversed(targets):
                    if target.path.name != LOCK:
                        target.path.unlink(missing_ok=True)
            (folder / LOCK).unlink(missing_ok=True)
            folder.rmdir()


def keep_latest_runs(most: int, in_use: Collection[Path]) -> None:
    """Removes the records that we named, but for the `most` latest and those `in_use`."""
    written = {}
    for folder in _named_by_us():
        with suppress(OSError):
            if JOURNAL_KIND.describes(folder / JOURNAL):
                written[folder] = ((folder / JOURNAL).stat().st_mtime_ns, folder.name)
    spared = {folder.resolve() for folder in in_use}
    for folder in sorted(written, key=written.__getitem__, reverse=True)[most:]:
        if folder.resolve() not in spared:
            _remove(folder)
