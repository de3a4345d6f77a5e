"""Locks that keep two runs apart. Dying releases one.

A lock is an empty file of its own, since on Windows nobody else can read a file that is locked.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import locket
import xxhash

from testdriver.files.locations import cache_folder


class Locked(Exception):
    """Somebody else has the lock."""


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    """Holds the lock whose file is `path`. Without `wait`, raises Locked if it is taken."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = locket.lock_file(str(path.resolve()), timeout=None if wait else 0)
    try:
        lock.acquire()
    except locket.LockError:
        raise Locked from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def editing(path: Path) -> Iterator[None]:
    """Waits until nobody else edits the file. The lock is in the cache if it can be, to leave the project tidy."""
    file = path.resolve()
    with ExitStack() as turn:
        try:
            turn.enter_context(locked(cache_folder() / "locks" / xxhash.xxh3_64_hexdigest(os.fsencode(file))))
        except OSError:
            turn.enter_context(locked(file.with_name(f".{file.name}.testdriver-lock")))
        yield
