"""Runs the tools of installs and builds: several builds side by side, under one display of their progress."""

import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Self, TypeVar

from testdriver.core.errors import UserError
from testdriver.core.text import visible
from testdriver.files.stderr import say
from testdriver.transport.process import describe_status, find_program, start_process, stop_process
from testdriver.transport.system import system

if TYPE_CHECKING:
    from rich.live import Live
    from rich.text import Text

T = TypeVar("T")

_LOG_LINES_SHOWN = 15
_SECONDS_BETWEEN_LINES = 10
_POLL_SECONDS = 0.02
_TAIL_BYTES = 4000
_ADDRESS = re.compile(r"(?P<scheme>(?:https?|ssh)://)(?:[^\s/]*@)?(?P<host>[^\s/?#\"')]*)(?P<rest>[^\s\"')]*)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")

# Ctrl-C reaches only the main thread. Each thread that builds side by side has an event that passes it on.
_worker = threading.local()


class ToolFailed(UserError):
    """A tool of a build failed. `output` is all that it printed."""

    def __init__(self, message: str, hint: str, output: str) -> None:
        super().__init__(message, hint)
        self.output = output


def pause() -> None:
    """Wait a moment. Raises KeyboardInterrupt if the builds are to stop."""
    if getattr(_worker, "stop", threading.Event()).wait(_POLL_SECONDS):
        raise KeyboardInterrupt


def side_by_side(jobs: Sequence[Callable[[], T]], at_once: int = 0) -> list[T]:
    """Return the result of each job. If one fails, the others finish first, so that the next run finds them built."""
    if len(jobs) < 2:
        return [job() for job in jobs]
    from concurrent.futures import ThreadPoolExecutor, wait

    at_once = at_once or max(2, system.allowed_cores())
    stop = threading.Event()
    with ThreadPoolExecutor(at_once, initializer=lambda: setattr(_worker, "stop", stop)) as pool:
        futures = [pool.submit(job) for job in jobs]
        try:
            # On Windows a wait without a limit does not hear Ctrl-C.
            while wait(futures, _POLL_SECONDS).not_done:
                pass
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


class _Display:
    """Shows a line for each build under way. It draws only on a terminal."""

    def __init__(self) -> None:
        self._lines: list[Callable[[], str]] = []
        self._lock = threading.Lock()
        self._live: Live | None = None

    def _text(self) -> "Text":
        from rich.text import Text

        return Text("\n".join(line() for line in list(self._lines)), no_wrap=True, overflow="ellipsis")

    @contextmanager
    def showing(self, line: Callable[[], str]) -> Iterator[bool]:
        """Yield whether the line can be seen."""
        from rich.console import Console
        from rich.live import Live

        with self._lock:
            self._lines.append(line)
            if self._live is None and (console := Console(stderr=True)).is_terminal:
                self._live = Live(console=console, get_renderable=self._text, transient=True, redirect_stdout=False)
                self._live.start()
        try:
            yield self._live is not None
        finally:
            with self._lock:
                self._lines.remove(line)
                if self._live and not self._lines:
                    self._live.stop()
                    self._live = None


_DISPLAY = _Display()


def _text_from(file: IO[bytes], offset: int) -> str:
    file.seek(offset)
    return file.read().decode(errors="replace")


def _without_credentials(text: str) -> str:
    """Cut each address down to its host.

    Tools print the address of the user's registry, from settings that we never see. Its token may be the user, the
    password, a part of the path or the query.
    """
    return _ADDRESS.sub(lambda found: found["scheme"] + found["host"] + ("/..." if found["rest"] else ""), text)


def _last_lines(text: str, count: int) -> list[str]:
    lines = [line for line in _COLOUR.sub("", text).splitlines() if line.strip()]
    return [_without_credentials(line) for line in lines[-count:]]


class Tools(ExitStack):
    """Runs the tools of one build, and keeps what they print in its log."""

    def __init__(self, title: str, log: Path) -> None:
        super().__init__()
        self._title = title
        self._log = log
        self._started = self._last_said = time.monotonic()

    def __enter__(self) -> Self:
        self._log.write_bytes(b"")
        self.callback(self._clean_log)
        self._is_displayed = self.enter_context(_DISPLAY.showing(self._progress))
        return self

    def _clean_log(self) -> None:
        self._log.write_bytes(_without_credentials(self._logged_since(0)).encode())

    def _logged_since(self, offset: int) -> str:
        with self._log.open("rb") as log:
            return _text_from(log, offset)

    def _progress(self) -> str:
        start = max(0, self._log.stat().st_size - _TAIL_BYTES)
        tail = self._logged_since(start)
        # A line without its start could show the end of an address.
        latest = "".join(_last_lines(tail.partition("\n")[2] if start else tail, 1))
        return visible(f"{self._title}  {time.monotonic() - self._started:3.0f} s  {latest.strip()}")

    def _wait(self, process: subprocess.Popen[bytes]) -> int:
        try:
            while (status := process.poll()) is None:
                pause()
                if not self._is_displayed and time.monotonic() - self._last_said >= _SECONDS_BETWEEN_LINES:
                    say(self._progress())
                    self._last_said = time.monotonic()
        finally:
            stop_process(process)
        return status

    def run(
        self, command: str | Sequence[str], folder: Path, environment: Mapping[str, str], stdout_alone: bool
    ) -> str:
        if not isinstance(command, str):
            if not (program := find_program(command[0], folder, environment)):
                raise UserError(f"cannot build {self._title}: there is no program '{command[0]}' on PATH")
            command = [program, *command[1:]]
        offset = self._log.stat().st_size
        with self._log.open("ab") as log, tempfile.TemporaryFile() as answer:
            streams = {"stdin": subprocess.DEVNULL, "stdout": answer if stdout_alone else log, "stderr": log}
            status = self._wait(start_process(command, folder, environment, **streams))
            stdout, logged = _text_from(answer, 0), self._logged_since(offset)
        if status:
            ending = "".join(f"\n  {line}" for line in _last_lines(logged or stdout, _LOG_LINES_SHOWN))
            message = f"the build of {self._title} {describe_status(status)}{ending}"
            raise ToolFailed(message, f"The whole log is {self._log}", stdout + logged)
        return stdout if stdout_alone else logged
