"""A program that runs beside us, such as a server, with its output read line by line."""

import contextlib
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path

from testdriver.transport.process import signal_process, start_process, stop_process

GRACE_SECONDS = 3.0
_LINE_BYTES = 1 << 16
_LINES_KEPT = 20


class Service:
    """A running program. `on_line` hears its output, from another thread. Raises OSError if it cannot start."""

    _STDIN, _STDERR = subprocess.DEVNULL, subprocess.STDOUT

    def __init__(
        self, command: str, folder: Path | None, environment: Mapping[str, str], on_line: Callable[[str], None]
    ) -> None:
        self._process = start_process(
            command, folder, environment, stdin=self._STDIN, stdout=subprocess.PIPE, stderr=self._STDERR
        )
        self.pid = self._process.pid
        self._last_lines: deque[str] = deque(maxlen=_LINES_KEPT)
        self._stopping = threading.Lock()
        self._is_stopped = False
        self._reader = threading.Thread(target=self._read, args=(on_line,), daemon=True)
        self._reader.start()

    @property
    def status(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    @property
    def last_lines(self) -> list[str]:
        return list(self._last_lines.copy())

    def stop(self, signal_name: str = "SIGTERM") -> int:
        """Signals it and its children, kills what is left after a grace period, and returns the exit status."""
        with self._stopping:
            if not self._is_stopped:
                self._is_stopped, deadline = True, time.monotonic() + GRACE_SECONDS
                signal_process(self._process, signal_name)
                # A shell may die at once, while the program under it still cleans up and holds the pipe.
                self._reader.join(GRACE_SECONDS)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(max(0.0, deadline - time.monotonic()))
                stop_process(self._process, 0)
        return self._process.wait()

    def _read(self, on_line: Callable[[str], None]) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            while data := output.readline(_LINE_BYTES):
                line = data.decode(errors="replace").rstrip("\r\n")
                self._last_lines.append(line)
                # The program must not block on its pipe because ours was closed.
                with contextlib.suppress(OSError):
                    on_line(line)
