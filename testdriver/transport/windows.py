"""What is particular to Windows. posix.py has the same names and says what each is for.

Each child is in a job object of its own. Windows ends a job when its last handle closes, so also if we are killed.
"""

import contextlib
import ctypes
import errno
import os
import shlex
import signal
import struct
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from testdriver.core.commands import words_of
from testdriver.transport.link import Ended, Event, Output, Stderr

assert sys.platform == "win32"

import _winapi  # noqa: E402
from ctypes import wintypes  # noqa: E402

from testdriver.transport.windows_pipe import Pipe  # noqa: E402

NAME = "windows"
PROGRAM_SUFFIX = ".exe"
# Cargo and CMake find Visual Studio by themselves.
LINKER: tuple[str, ...] = ()
CPP_TOOLS: tuple[str, ...] = ()
LIBRARY_PATH_VARIABLE = "PATH"
HAS_POSIX_SHELL = False
HANGUP_SIGNAL = signal.SIGBREAK
NO_LINGER = struct.pack("HH", 1, 0)
BROWSER_PLACES = tuple(
    str(Path(os.environ[variable], program))
    for program in ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")
    for variable in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
    if variable in os.environ
)

# Python handles Ctrl-C only between two waits.
_LONGEST_WAIT_SECONDS = 0.05
_BATCH_SUFFIXES = (".bat", ".cmd")
_SUFFIXES = (".com", ".exe", *_BATCH_SUFFIXES)
_CMD_BUILTINS = ("call", "cd", "copy", "del", "dir", "echo", "exit", "md", "mkdir", "move", "set", "start", "type")
_LEAVE_ON_FAILURE = "if %errorlevel% neq 0 exit /b %errorlevel%"
_FIRST_CRASH_STATUS = 0xC0000000
_CRASHES = {
    0xC0000005: "access violation",
    0xC000001D: "illegal instruction",
    0xC0000094: "division by zero",
    0xC00000FD: "stack overflow",
    0xC0000135: "a DLL was not found",
    0xC000013A: "Ctrl-C",
    0xC0000374: "heap corruption",
    0xC0000409: "abort",
}

_CREATE_SUSPENDED = 0x4
_JOB_ACCOUNTING, _JOB_EXTENDED_LIMITS = 1, 9
# The second keeps a crash from waiting in a dialog.
_KILL_ON_JOB_CLOSE, _DIE_ON_UNHANDLED_EXCEPTION = 0x2000, 0x400
_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = wintypes.HANDLE


def is_root() -> bool:
    return False


def allowed_cores() -> int:
    return os.cpu_count() or 1


def forked(write: Callable[[IO[bytes]], None]) -> contextlib.AbstractContextManager[IO[bytes]]:
    raise OSError("Windows cannot copy a process")


def is_crowded() -> bool:
    """Windows keeps no load average."""
    return False


def split_line(line: str) -> list[str]:
    """A backslash is part of a path here, and no escape."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    return list(lexer)


def _escaped(text: str) -> str:
    return "".join(f"^{character}" if character in '^&|<>()%"' else character for character in text)


def _for_cmd(word: str) -> str:
    """The word as cmd.exe passes it on, and a program then reads it, unchanged."""
    if word and all(character.isalnum() or character in "-_./\\:@+" for character in word):
        return word
    doubled_backslashes = subprocess.list2cmdline([f" {word}"])[2:-1].replace('\\"', '""')
    # No escape works between quotes, so they are closed around each percent sign.
    pieces = doubled_backslashes.split("%")
    pieces[:-1] = [piece + "\\" * (len(piece) - len(piece.rstrip("\\"))) for piece in pieces[:-1]]
    return '"' + '"^%"'.join(pieces) + '"'


def shell_line(words: Sequence[str], environment: Mapping[str, str] | None = None) -> str:
    settings = [f"set {name}={_escaped(value)}&& " for name, value in (environment or {}).items()]
    return "".join(settings) + " ".join(map(_for_cmd, words))


def in_folder(line: str, folder: Path | None) -> str:
    return f"pushd {_for_cmd(str(folder))} && ({line} & popd)" if folder else line


def _variables(environment: Mapping[str, str] | None) -> dict[str, str]:
    """Names have no case here, and os.environ has them in capitals."""
    return {**os.environ, **{name.upper(): value for name, value in (environment or {}).items()}}


def find_program(word: str, folder: Path | None = None, environment: Mapping[str, str] | None = None) -> str | None:
    """So that one project serves all systems, `bin/NAME` also finds `Scripts/NAME`, and `python3` finds `python`."""
    folder, path = (folder or Path()).absolute(), Path(word)
    if path.name == word:
        places = [folder / place.strip('"') for place in _variables(environment).get("PATH", "").split(";") if place]
    else:
        places = [folder / path.parent]
        places += [places[0].with_name("Scripts")] if places[0].name == "bin" else []
    names = [path.name, "python"] if path.name == "python3" else [path.name]
    suffixes = [""] if path.suffix.lower() in _SUFFIXES else _SUFFIXES
    files = (place / f"{name}{suffix}" for place in places for name in names for suffix in suffixes)
    # The alias of a Store app can be started, but not followed.
    return next((str(file) for file in files if os.path.lexists(file)), None)


def _through_cmd(line: str) -> str:
    shell = os.environ.get("COMSPEC") or str(Path(os.environ["SYSTEMROOT"], "System32", "cmd.exe"))
    return f'"{shell}" /d /v:off /s /c "{line}"'


def _check_batch_arguments(words: Sequence[str]) -> None:
    """A batch file parses its arguments once more, where these characters could start a command.

    A quote is safe, because `_for_cmd` doubles it, so what follows it stays between quotes.
    """
    if any(character in word for word in words[1:] for character in "%\r\n"):
        problem = "a batch file cannot be given an argument with % or a line break; use stdin or a file"
        raise OSError(errno.EINVAL, problem, words[0])


def _command_line(command: str | Sequence[str], folder: Path | None, environment: Mapping[str, str] | None) -> str:
    words = words_of(command) if isinstance(command, str) else command
    if words is None or (isinstance(command, str) and words[0].lower() in _CMD_BUILTINS):
        return _through_cmd(str(command))
    if not (program := find_program(words[0], folder, environment)):
        raise FileNotFoundError(errno.ENOENT, "Program not found", words[0])
    if program.lower().endswith(_BATCH_SUFFIXES):
        _check_batch_arguments(words)
        return _through_cmd(shell_line([program, *words[1:]]))
    return subprocess.list2cmdline([program, *words[1:]])


def launch_options(
    command: str | Sequence[str], folder: Path | None, environment: Mapping[str, str] | None
) -> dict[str, Any]:
    return {"args": _command_line(command, folder, environment), "cwd": folder, "env": _variables(environment)}


def _batch_line(line: str, folder: Path | None, environment: Mapping[str, str]) -> str:
    """A line of a set-up script for its batch file. It differs only if it is a list of words."""
    if not (words := words_of(line)) or words[0].lower() in _CMD_BUILTINS:
        return line
    program = find_program(words[0], folder, environment) or str(Path(words[0]))
    spelt = shell_line([program, *words[1:]]).replace('"^%"', "%%")
    if not program.lower().endswith(_BATCH_SUFFIXES):
        return spelt
    _check_batch_arguments(words)
    return f"call {spelt}"


def setup_command(
    script: str, last: Sequence[str], folder: Path | None, environment: Mapping[str, str], scratch: Path
) -> str | Sequence[str]:
    """Only cmd.exe and batch files can export variables, so any other program is started by itself."""
    words = words_of(script)
    program = words and words[0].lower() not in _CMD_BUILTINS and find_program(words[0], folder, environment)
    if program and not program.lower().endswith(_BATCH_SUFFIXES):
        return script
    batch = scratch / "setup.cmd"
    lines = [_batch_line(line, folder, environment) for line in script.splitlines()]
    try:
        batch.write_text("\n".join(["@echo off", *lines, "exit /b %errorlevel%", ""]), "oem")
    except UnicodeEncodeError as error:
        raise OSError(f"a batch file cannot hold {error.object[error.start]!r} in this code page") from None
    # A script may leave with `exit /b`, so what comes last is in a file of its own.
    outer = scratch / "outer.cmd"
    outer.write_text(f'@echo off\ncall "%~dp0{batch.name}"\n{_LEAVE_ON_FAILURE}\n%*\n', "ascii")
    return [str(outer), *last]


def setup_in_folder(script: str, folder: str) -> str:
    place = folder.replace("%", "%%")
    return f'pushd "{place}"\n{_LEAVE_ON_FAILURE}\n{script}\n{_LEAVE_ON_FAILURE}\npopd\n'


@contextlib.contextmanager
def lent_terminal() -> Iterator[tuple[int | str, dict[str, Any]]]:
    yield "CONIN$", {}


def _checked(result: int) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


class _JobProcess(subprocess.Popen[bytes]):
    """A process that is in its job before its first instruction, so that none of its children can escape."""

    _handle: int

    def __init__(self, **options: Any) -> None:
        # In a group of its own it does not get the console's Ctrl-C, which would look like a crash.
        super().__init__(creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP, **options)
        self.handle = int(self._handle)
        self.job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        try:
            # JOBOBJECT_EXTENDED_LIMIT_INFORMATION: two times, the flags, other limits, I/O counts and memory limits.
            flags = _KILL_ON_JOB_CLOSE | _DIE_ON_UNHANDLED_EXCEPTION
            limits = struct.pack("qqLNNLNLL6Q4N", 0, 0, flags, *[0] * 16)
            _checked(_kernel.SetInformationJobObject(self.job, _JOB_EXTENDED_LIMITS, limits, len(limits)))
            _checked(_kernel.AssignProcessToJobObject(self.job, wintypes.HANDLE(self.handle)))
            ctypes.WinDLL("ntdll").NtResumeProcess(wintypes.HANDLE(self.handle))
        except BaseException:
            self.kill()
            _kernel.CloseHandle(self.job)
            raise

    def processes_left(self) -> int:
        # JOBOBJECT_BASIC_ACCOUNTING_INFORMATION: four times, then page faults and three counts of processes.
        layout = struct.Struct("4q4L")
        found = ctypes.create_string_buffer(layout.size)
        _kernel.QueryInformationJobObject(self.job, _JOB_ACCOUNTING, found, layout.size, None)
        return int(layout.unpack(found.raw)[6])


def start_process(
    command: str | Sequence[str],
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    **streams: Any,
) -> subprocess.Popen[bytes]:
    return _JobProcess(**launch_options(command, folder, environment), **streams)


def stop_process(process: subprocess.Popen[bytes], grace: float = 0.5) -> None:
    """Call once: Ctrl-Break, a moment's grace, then the end of the job."""
    assert isinstance(process, _JobProcess)
    if process.poll() is None:
        signal_process(process, "SIGTERM")
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(grace)
    signal_process(process, "SIGKILL")
    process.wait()
    # Until they are gone they hold their files, which nobody could remove.
    deadline = time.monotonic() + 2
    while process.processes_left() and time.monotonic() < deadline:
        time.sleep(0.002)
    _kernel.CloseHandle(process.job)
    process.job = wintypes.HANDLE()


def signal_process(process: subprocess.Popen[bytes], name: str) -> None:
    """SIGTERM and SIGINT are Ctrl-Break. Without a console to send that through, they end the job, as SIGKILL does."""
    assert isinstance(process, _JobProcess)
    # For a group whose first process is gone, the event would go to everybody at the console.
    can_ask = name != "SIGKILL" and process.poll() is None
    if process.job and not (can_ask and _kernel.GenerateConsoleCtrlEvent(signal.CTRL_BREAK_EVENT, process.pid)):
        _kernel.TerminateJobObject(process.job, 1)


def was_killed(status: int) -> bool:
    return not 0 <= status < _FIRST_CRASH_STATUS


def describe_status(status: int) -> str:
    if status < 0:
        return "was killed"
    if status in _CRASHES:
        return f"crashed with status 0x{status:08X} ({_CRASHES[status]})"
    return f"exited with status {f'0x{status:08X}' if was_killed(status) else status}"


class ProcessLink:
    """A Link over a child's stdin, stdout and stderr. Raises OSError if it cannot be started."""

    def __init__(
        self,
        command: str | Sequence[str],
        folder: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._pipes = {name: Pipe(to_child=name == "stdin") for name in ("stdin", "stdout", "stderr")}
        ends = {name: pipe.child_end for name, pipe in self._pipes.items()}
        try:
            self._process = _JobProcess(**launch_options(command, folder, environment), **ends)
        except BaseException:
            self._close_pipes()
            raise
        finally:
            for end in ends.values():
                os.close(end)
        self._stdin = self._pipes["stdin"]
        self._unsent: deque[bytes] = deque()
        self._ending = False
        self._closed = False

    def send(self, lines: bytes) -> None:
        # An empty write would look like the end of the input.
        if lines and self._stdin.is_open:
            self._unsent.append(lines)
            self._write()

    def end_input(self) -> None:
        self._ending = True
        self._write()

    def receive(self, seconds: float) -> list[Event]:
        deadline = time.monotonic() + seconds
        while True:
            status = self._process.poll()
            self._write()
            events = self._read()
            if status is not None:
                return [*events, *self._read(), Ended(status)]
            if events or (left := deadline - time.monotonic()) <= 0:
                return events
            awaited = [pipe.pending.event for pipe in self._pipes.values() if pipe.pending]
            milliseconds = 1 + int(1000 * min(left, _LONGEST_WAIT_SECONDS))
            # Ctrl-C interrupts this wait in the main thread. Its handler then runs.
            with contextlib.suppress(InterruptedError):
                _winapi.WaitForMultipleObjects([self._process.handle, *awaited], False, milliseconds)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            stop_process(self._process)
            self._close_pipes()

    def _close_pipes(self) -> None:
        for pipe in self._pipes.values():
            pipe.close()

    def _write(self) -> None:
        self._stdin.write(self._unsent)
        if self._ending and not self._stdin.pending:
            self._stdin.close()

    def _read(self) -> list[Event]:
        errors, output = self._pipes["stderr"].read(), self._pipes["stdout"].read()
        return [*([Stderr(errors)] if errors else []), *([Output(output)] if output else [])]
