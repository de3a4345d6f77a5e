"""Tells whether a process that has exited has left a child behind that is still passing its output on.

After `exec > >(tee log)`, a script's output goes through a `tee` that outlives it by a moment. After `server &`, a
child holds the same pipe for good. The first must be waited for and the second must not, and the clock cannot tell
them apart on a busy machine. Linux can: a filter reads from a pipe that has data left or has been closed. A child that
wants to run and has hardly done so yet may be about to become one. Other systems get a short wait instead.

A filter such as `sort` holds its output until its input ends, which a background child can put off for good. So once
nothing moves, the children that are no filters are ended, as they would be a moment later in any case.

If the wait is given up, the output may be cut, and the caller is told so.

This is a part of posix.py, and nothing else imports it.
"""

import os
import select
import signal
import stat
import sys
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

assert sys.platform != "win32"

_PROCESSES = Path("/proc")
_LONGEST_SECONDS = 5.0
_SECONDS_WITHOUT_PROC = 1.0
# In hundredths of a second of processor time.
_YOUNG_TICKS = 5


class Rest(Enum):
    """What is to be expected of the output that has not been read yet."""

    NONE = auto()
    COMING = auto()
    UNKNOWN = auto()


def _members(group: int) -> list[Path]:
    members = []
    for name in filter(str.isdecimal, os.listdir(_PROCESSES)):  # noqa: PTH208
        try:
            if os.getpgid(int(name)) == group:
                members.append(_PROCESSES / name)
        except OSError:
            continue
    return members


def _is_filter(process: Path, own_stdin: int) -> bool:
    about = (process / "fd" / "0").stat()
    return stat.S_ISFIFO(about.st_mode) and about.st_ino != own_stdin


def _has_input_to_finish(process: Path) -> bool:
    descriptor = os.open(process / "fd" / "0", os.O_RDONLY | os.O_NONBLOCK)
    try:
        poller = select.poll()
        poller.register(descriptor, select.POLLIN)
        return bool(poller.poll(0))
    finally:
        os.close(descriptor)


def _is_passing_on(process: Path, own_stdin: int) -> bool:
    try:
        # The fields after the program's name, which may hold spaces; see proc_pid_stat(5).
        fields = (process / "stat").read_bytes().rpartition(b")")[2].split()
        is_starting = fields[0] in (b"R", b"D") and int(fields[11]) + int(fields[12]) < _YOUNG_TICKS
        return is_starting or (_is_filter(process, own_stdin) and _has_input_to_finish(process))
    except OSError:
        return False


def _release_filters(group: int, own_stdin: int) -> bool:
    """Ends the members that may be holding a filter's input open. Returns whether there were any."""
    filters: list[Path] = []
    others: list[Path] = []
    for member in _members(group):
        # One that has ended has no stdin.
        with suppress(OSError):
            (filters if _is_filter(member, own_stdin) else others).append(member)
    for member in others if filters else ():
        with suppress(OSError):
            os.kill(int(member.name), signal.SIGKILL)
    return bool(filters and others)


def rest_of_output(group: int, own_stdin: int, seconds_since_exit: float) -> Rest:
    """For the process that led `group`, whose pipes are still open. `own_stdin` is the inode of its stdin."""
    if not (_PROCESSES / "self" / "stat").exists():
        return Rest.COMING if seconds_since_exit < _SECONDS_WITHOUT_PROC else Rest.UNKNOWN
    # Twice, since work can pass from one member to another while they are looked at.
    is_moving = any(_is_passing_on(member, own_stdin) for _ in range(2) for member in _members(group))
    if not (is_moving or _release_filters(group, own_stdin)):
        return Rest.NONE
    return Rest.COMING if seconds_since_exit < _LONGEST_SECONDS else Rest.UNKNOWN
