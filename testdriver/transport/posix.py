"""What is particular to Linux and macOS. windows.py has the same names, and system.py picks one of the two.

Each child has a process group of its own, so that nothing it starts outlives it.
"""

import contextlib
import fcntl
import gc
import os
import select
import shlex
import shutil
import signal
import struct
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from testdriver.transport.link import Ended, Event, Output, Stderr

assert sys.platform != "win32"

# What a known issue calls this system.
NAME = "macos" if sys.platform == "darwin" else sys.platform
PROGRAM_SUFFIX = ""
# What a build needs on PATH besides its own tool.
LINKER, CPP_TOOLS = ("cc",), ("make", "c++")
LIBRARY_PATH_VARIABLE = "DYLD_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"
HAS_POSIX_SHELL = True
HANGUP_SIGNAL = signal.SIGHUP
# The value of SO_LINGER with which closing a socket resets the connection.
NO_LINGER = struct.pack("ii", 1, 0)
# macOS keeps browsers off PATH.
BROWSER_PLACES = tuple(
    f"{folder}/{name}.app/Contents/MacOS/{name}"
    for name in ("Google Chrome", "Chromium", "Microsoft Edge")
    for folder in ("/Applications", os.path.expanduser("~/Applications"))  # noqa: PTH111
)

_PIPE_BYTES = 1 << 20
# A descendant can keep the pipes open, so the exit of the process itself is polled as well.
_EXIT_POLL_SECONDS = 0.05
_STRAGGLER_POLL_SECONDS = 0.005
_QUICK_EXIT_SECONDS = 0.005

# Reads "+group" and "-group" until our end of its pipe closes, which happens even if we get SIGKILL.
_REAPER_SCRIPT = """
trap '' INT TERM HUP
groups=' '
while read -r line; do
  group=${line#?}
  case $line in
    +*) groups="$groups$group " ;;
    -*) groups="${groups%% $group *} ${groups#* $group }" ;;
  esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
"""
_reaper: subprocess.Popen[bytes] | None = None
_reaper_lock = threading.Lock()


def _tell_reaper(message: str) -> None:
    global _reaper
    with _reaper_lock, contextlib.suppress(BrokenPipeError):
        if _reaper is None:
            _reaper = subprocess.Popen(
                ["/bin/sh", "-c", _REAPER_SCRIPT],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                bufsize=0,
                start_new_session=True,
            )
        assert _reaper.stdin
        _reaper.stdin.write(message.encode())


def is_root() -> bool:
    return os.geteuid() == 0


def allowed_cores() -> int:
    """Those of our CPU affinity, which macOS does not have."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def forked(write: Callable[[IO[bytes]], None]) -> Iterator[IO[bytes]]:
    """Calls `write` in a copy of this process, and gives the other end of its pipe. The copy ends with the block."""
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as source, os.fdopen(writing, "wb") as sink:
        if not (pid := os.fork()):
            try:
                # Garbage that the copy inherits may own files, which are not the copy's to remove.
                gc.freeze()
                for number in (signal.SIGINT, signal.SIGTERM, HANGUP_SIGNAL):
                    signal.signal(number, signal.SIG_DFL)
                source.close()
                write(sink)
            finally:
                os._exit(0)
        try:
            sink.close()
            yield source
        finally:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def is_crowded() -> bool:
    """Whether more processes want to run than the machine has cores."""
    return os.getloadavg()[0] > (os.cpu_count() or 1)


def split_line(line: str) -> list[str]:
    """The words of a command line. Raises ValueError."""
    return shlex.split(line)


def shell_line(words: Sequence[str], environment: Mapping[str, str] | None = None) -> str:
    """A line for the user to paste, which runs `words` with those variables."""
    return "".join(f"{name}={shlex.quote(value)} " for name, value in (environment or {}).items()) + shlex.join(words)


def in_folder(line: str, folder: Path | None) -> str:
    """A line for the user to paste, which runs `line` in `folder` and comes back."""
    return f"(cd -- {shlex.quote(str(folder))} && {line})" if folder else line


def find_program(word: str, folder: Path | None = None, environment: Mapping[str, str] | None = None) -> str | None:
    """The absolute path of the program that a child in `folder` would start for `word`."""
    folder = (folder or Path()).absolute()
    if Path(word).name != word:
        return shutil.which(str(folder / word))
    places = [str(folder / place) for place in os.get_exec_path({**os.environ, **(environment or {})})]
    return shutil.which(word, path=os.pathsep.join(places))


def _loader_exports(environment: Mapping[str, str] | None) -> str:
    """macOS drops the DYLD_ variables when it starts one of its own shells, so the script sets them again."""
    variables = {**os.environ, **(environment or {})}
    names = [name for name in variables if name.startswith("DYLD_") and name.isidentifier()]
    return "".join(f"export {name}={shlex.quote(variables[name])}; " for name in names)


def launch_options(
    command: str | Sequence[str], folder: Path | None, environment: Mapping[str, str] | None
) -> dict[str, Any]:
    """The arguments with which `subprocess` starts the command."""
    return {
        "args": _loader_exports(environment) + command if isinstance(command, str) else command,
        "shell": isinstance(command, str),
        "cwd": folder,
        "env": {**os.environ, **environment} if environment else None,
    }


def setup_command(
    script: str, last: Sequence[str], folder: Path | None, environment: Mapping[str, str], scratch: Path
) -> Sequence[str]:
    """A command that runs a set-up script, and then `last` with the variables that the script has exported."""
    return ["bash", "-c", f"{_loader_exports(environment)}trap {shlex.quote(shlex.join(last))} EXIT\n{script}"]


def setup_in_folder(script: str, folder: str) -> str:
    """Lines of a set-up script that run another one in `folder`."""
    return f"pushd {shlex.quote(folder)} >/dev/null && {{ {script}\n}} && popd >/dev/null || exit\n"


@contextlib.contextmanager
def lent_terminal() -> Iterator[tuple[int | str, dict[str, Any]]]:
    """What a child with another stdin can `open` to read ours, and the arguments that `subprocess` needs for that."""
    descriptor = os.dup(0)
    try:
        yield descriptor, {"pass_fds": [descriptor]}
    finally:
        os.close(descriptor)


def start_process(
    command: str | Sequence[str],
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    **streams: Any,
) -> subprocess.Popen[bytes]:
    """A string goes through the shell. `environment` adds to ours. Pair with `stop_process`."""
    if isinstance(command, str):
        # With a trap the shell outlasts its command, which would else be killed before it could act on SIGTERM.
        command = f"trap 'exit {128 + signal.SIGTERM}' TERM; {command}"
    options = launch_options(command, folder, environment)
    process: subprocess.Popen[bytes] = subprocess.Popen(**options, start_new_session=True, **streams)
    _tell_reaper(f"+{process.pid}\n")
    return process


def stop_process(process: subprocess.Popen[bytes], grace: float = 0.5) -> None:
    """Call once: SIGTERM to the group, a moment's grace, then SIGKILL."""
    if process.poll() is None:
        signal_process(process, "SIGTERM")
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(grace)
    signal_process(process, "SIGKILL")
    process.wait()
    _tell_reaper(f"-{process.pid}\n")


def signal_process(process: subprocess.Popen[bytes], name: str) -> None:
    """Sends SIGTERM, SIGINT or SIGKILL to the process and all that it started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.Signals[name])


def was_killed(status: int) -> bool:
    """Whether a process with this status died, rather than exited."""
    return status < 0


def describe_status(status: int) -> str:
    """Completes "the process ...". A shell reports its child's signal as 128+n."""
    number = -status if status < 0 else status - 128
    if number in signal.valid_signals() and number < 32:
        name = signal.Signals(number).name
        return f"was killed by {name}" if status < 0 else f"exited with status {status} ({name})"
    return f"exited with status {status}"


class ProcessLink:
    """A Link over a child's stdin, stdout and stderr. Raises OSError if it cannot be started."""

    def __init__(
        self,
        command: str | Sequence[str],
        folder: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        pipe = subprocess.PIPE
        self._process = start_process(command, folder, environment, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._stdin = self._process.stdin
        self._pipes = (self._process.stdin, self._process.stdout, self._process.stderr)
        self._readers: dict[int, type[Output] | type[Stderr]] = {
            self._process.stderr.fileno(): Stderr,
            self._process.stdout.fileno(): Output,
        }
        for stream in self._pipes:
            os.set_blocking(stream.fileno(), False)
        for stream in self._pipes[:2]:
            # Larger pipes mean fewer wake-ups. Only Linux has the setting, and it may refuse.
            with contextlib.suppress(AttributeError, OSError):
                fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._unsent: deque[memoryview] = deque()
        self._exit_descriptor: int | None = None
        self._stdin_inode = os.fstat(self._stdin.fileno()).st_ino
        self._exited_at = 0.0
        self._ending = False
        self._closed = False

    def send(self, lines: bytes) -> None:
        if not self._stdin.closed:
            self._unsent.append(memoryview(lines))
            self._write()

    def end_input(self) -> None:
        self._ending = True
        self._write()

    def receive(self, seconds: float) -> list[Event]:
        deadline = time.monotonic() + seconds
        if self._stdin.closed and self._exit_descriptor is None and self._watch_exit(poller := select.poll()):
            # With its input ended, it will soon exit. That is one wake-up, where each write and close would be another.
            poller.poll(1000 * max(0.0, min(seconds, _QUICK_EXIT_SECONDS)))
        while True:
            status = self._process.poll()
            if status is not None and (last := self._last_events(status)):
                return last
            poller = select.poll()
            for descriptor in self._readers:
                poller.register(descriptor, select.POLLIN)
            if self._unsent:
                poller.register(self._stdin, select.POLLOUT)
            longest = _EXIT_POLL_SECONDS if self._readers or self._watch_exit(poller) else 0.001
            if status is not None:
                longest = _STRAGGLER_POLL_SECONDS
            poller.poll(1000 * max(0.0, min(deadline - time.monotonic(), longest)))
            self._write()
            events = self._read()
            if events or time.monotonic() >= deadline:
                return events

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            stop_process(self._process)
            for stream in self._pipes:
                stream.close()
            if self._exit_descriptor is not None:
                os.close(self._exit_descriptor)

    def _last_events(self, status: int) -> list[Event]:
        """What has come since the process exited. `Ended` follows once no child is passing output on."""
        self._exited_at = self._exited_at or time.monotonic()
        # What it wrote itself fits in the pipes, so one read of each gets it all, and the next finds their end.
        events = self._read() + self._read()
        if not self._readers:
            return [*events, Ended(status)]
        from testdriver.transport.stragglers import Rest, rest_of_output

        rest = rest_of_output(self._process.pid, self._stdin_inode, time.monotonic() - self._exited_at)
        if rest is Rest.COMING:
            return events
        events += self._read()
        return [*events, Ended(status, may_be_cut=rest is Rest.UNKNOWN and Output in self._readers.values())]

    def _watch_exit(self, poller: "select.poll") -> bool:
        """Whether the poller now wakes on the exit, which comes a moment after the pipes close. Only on Linux."""
        if self._exit_descriptor is None:
            try:
                self._exit_descriptor = os.pidfd_open(self._process.pid)
            except (AttributeError, OSError):
                return False
        poller.register(self._exit_descriptor, select.POLLIN)
        return True

    def _write(self) -> None:
        try:
            while self._unsent:
                written = os.write(self._stdin.fileno(), self._unsent[0])
                if rest := self._unsent.popleft()[written:]:
                    self._unsent.appendleft(rest)
                    return
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent.clear()
            self._ending = True
        if self._ending:
            self._stdin.close()

    def _read(self) -> list[Event]:
        events: list[Event] = []
        for descriptor, event in list(self._readers.items()):
            try:
                data = os.read(descriptor, _PIPE_BYTES)
            except BlockingIOError:
                continue
            if data:
                events.append(event(data))
            else:
                del self._readers[descriptor]
        return events
