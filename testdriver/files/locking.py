"""Locks that keep two runs apart. Closing the file, or dying, releases one."""

import fcntl
from typing import IO, Any


def lock(file: IO[Any], wait: bool = True) -> bool:
    """Takes the file's exclusive lock. False if another process has it and `wait` is off."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
