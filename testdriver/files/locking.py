"""Locks that keep two runs apart. Dying releases one.

A lock is an empty file of its own, since on Windows nobody else can read a file that is locked.
"""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import locket

_TRIES_AS_ANOTHER_USER = 20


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


def _open_for_everyone(path: Path) -> int:
    """Another user's file is closed to us for a moment, until its maker has opened it to all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for _ in range(_TRIES_AS_ANOTHER_USER):
        with suppress(PermissionError):
            return _open_and_share(path)
        time.sleep(0.01)
    return _open_and_share(path)


def _open_and_share(path: Path) -> int:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)
    with suppress(OSError):
        path.chmod(0o666)
    return descriptor


def _is_still_at(descriptor: int, path: Path) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(descriptor), path.stat())
    return False


def _removed(path: Path) -> bool:
    with suppress(OSError):
        path.unlink()
        return True
    return False


@contextmanager
def locked_without_trace(path: Path) -> Iterator[None]:
    """Like `locked`, but any user may take the lock, and its file is gone afterwards.

    The holder removes the file before it lets go. Whoever was waiting then holds a lock on a file that is no longer
    there, sees that, and starts again. Windows removes no open file, so there the last one to leave removes it.
    """
    while True:
        with ExitStack() as held:
            descriptor = _open_for_everyone(path)
            held.callback(os.close, descriptor)
            # If the file was replaced meanwhile, the new one may not be open to us yet.
            with suppress(PermissionError):
                held.enter_context(locked(path))
                if _is_still_at(descriptor, path):
                    turn = held.pop_all()
                    break
    try:
        yield
    finally:
        is_removed = _removed(path)
        turn.close()
        if not is_removed:
            _removed(path)


@contextmanager
def editing(path: Path) -> Iterator[None]:
    """Waits until nobody else edits the file. The lock lies beside it, where other users and containers see it too."""
    file = path.resolve()
    with locked_without_trace(file.with_name(f".{file.name}.testdriver-lock")):
        yield
