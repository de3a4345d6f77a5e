"""Tells whether a process that has exited has left a child behind that is still passing its output on.

After `exec > >(tee log)`, a script's output goes through a `tee` that outlives it by a moment. After `server &`, a
child holds the same pipe for good. The first must be waited for and the second must not, and the clock cannot tell
them apart on a busy machine. Linux can: a filter reads from a pipe that has data left or has been closed. A child that
wants to run and has hardly done so yet may be about to become one. Other systems get a short wait instead.

This is a part of posix.py, and nothing else imports it.
"""

import os
import select
import stat
import sys
from pathlib import Path

assert sys.platform != "win32"

_PROCESSES = Path("/proc")
_LONGEST_SECONDS = 2.0
_SECONDS_WITHOUT_PROC = 0.2
# In hundredths of a second of processor time.
_YOUNG_TICKS = 5


def _members(group: int) -> list[Path]:
    members = []
    for name in filter(str.isdecimal, os.listdir(_PROCESSES)):  # noqa: PTH208
        try:
            if os.getpgid(int(name)) == group:
                members.append(_PROCESSES / name)
        except OSError:
            continue
    return members


def _has_input_to_finish(process: Path, own_stdin: int) -> bool:
    about = (process / "fd" / "0").stat()
    if not stat.S_ISFIFO(about.st_mode) or about.st_ino == own_stdin:
        return False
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
        return is_starting or _has_input_to_finish(process, own_stdin)
    except OSError:
        return False


def output_may_follow(group: int, own_stdin: int, seconds_since_exit: float) -> bool:
    """Whether to go on reading from the process that led `group`. `own_stdin` is the inode of its stdin."""
    if not (_PROCESSES / "self" / "stat").exists():
        return seconds_since_exit < _SECONDS_WITHOUT_PROC
    if seconds_since_exit > _LONGEST_SECONDS:
        return False
    # Twice, since work can pass from one member to another while they are looked at.
    return any(_is_passing_on(member, own_stdin) for _ in range(2) for member in _members(group))
