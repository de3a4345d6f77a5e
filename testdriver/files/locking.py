"""Locks that keep two runs apart. Closing the file, or dying, releases one."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any


def lock(file: IO[Any], wait: bool = True) -> bool:
    """Takes the file's exclusive lock. False if another process has it and `wait` is off."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def editing(path: Path) -> Iterator[None]:
    """Waits until nobody else edits the file. The lock is on its folder, since an edit replaces the file itself."""
    folder = path.resolve().parent
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
