"""A program beside us that can be written to, and whose stdout and stderr are read apart."""

import codecs
import contextlib
import io
import os
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO

from testdriver.transport.service import Service

MOST_UNREAD_CHARACTERS = 16 << 20
_CHUNK_BYTES = 1 << 16


class UnreadOutput:
    """What a stream has given and nobody has read yet. Past the limit, its oldest lines are `dropped`."""

    def __init__(self) -> None:
        self.has_ended = False
        self.dropped = 0
        self._lines: deque[str] = deque()
        self._unfinished = ""
        self._characters = 0
        self._log: IO[bytes] | None = None
        self._lock = threading.Lock()

    def add(self, text: str) -> None:
        with self._lock:
            self._write_log(text)
            *lines, self._unfinished = (self._unfinished + text)[-MOST_UNREAD_CHARACTERS:].split("\n")
            self._lines += lines
            self._characters += sum(map(len, lines)) + len(lines)
            while self._characters > MOST_UNREAD_CHARACTERS:
                self._characters -= len(self._lines.popleft()) + 1
                self.dropped += 1

    def end(self) -> None:
        with self._lock:
            if self._unfinished:
                self._lines.append(self._unfinished)
            self._unfinished, self.has_ended = "", True
            self._close_log()

    def copy_to(self, log: IO[bytes]) -> None:
        """Writes what is unread and all that follows, then closes the file."""
        with self._lock:
            self._log = log
            self._write_log("\n".join([*self._lines, self._unfinished]))
            if self.has_ended:
                self._close_log()

    def take_line(self) -> str | None:
        with self._lock:
            if not self._lines:
                return None
            self._characters -= len(self._lines[0]) + 1
            return self._lines.popleft()

    def take_unfinished(self, is_wanted: Callable[[str], object]) -> str | None:
        """The line that has no end yet, such as a prompt, if it is next and wanted."""
        with self._lock:
            if self._lines or not self._unfinished or not is_wanted(self._unfinished):
                return None
            taken, self._unfinished = self._unfinished, ""
            return taken

    def _write_log(self, text: str) -> None:
        if self._log:
            # The program must not block on its pipe because a disk is full.
            with contextlib.suppress(OSError):
                self._log.write(text.encode())
                self._log.flush()

    def _close_log(self) -> None:
        if self._log:
            with contextlib.suppress(OSError):
                self._log.close()


class PipedService(Service):
    """A Service with an open stdin. `stdout` and `stderr` keep what it prints until that is read."""

    _STDIN = _STDERR = subprocess.PIPE

    def __init__(
        self, command: str, folder: Path | None, environment: Mapping[str, str], on_line: Callable[[str], None]
    ) -> None:
        self.stdout, self.stderr = UnreadOutput(), UnreadOutput()
        super().__init__(command, folder, environment, on_line)

    def write(self, text: str) -> None:
        """Blocks while the pipe is full. Raises OSError."""
        assert self._process.stdin
        data = text.encode(errors="replace")
        while data:
            data = data[os.write(self._process.stdin.fileno(), data) :]

    def stop(self, signal_name: str = "SIGTERM") -> int:
        status = super().stop(signal_name)
        assert self._process.stdin
        self._process.stdin.close()
        return status

    def _read(self, on_line: Callable[[str], None]) -> None:
        errors = threading.Thread(target=self._pump, args=(self._process.stderr, self.stderr, on_line), daemon=True)
        errors.start()
        self._pump(self._process.stdout, self.stdout, on_line)
        errors.join()

    def _pump(self, pipe: IO[bytes] | None, unread: UnreadOutput, on_line: Callable[[str], None]) -> None:
        assert pipe
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8")("replace"), translate=True)
        unfinished = ""
        with pipe:
            while True:
                data = os.read(pipe.fileno(), _CHUNK_BYTES)
                text = decoder.decode(data, final=not data)
                *lines, unfinished = (unfinished[-_CHUNK_BYTES:] + text).split("\n")
                for line in lines if data or not unfinished else [*lines, unfinished]:
                    self._last_lines.append(line)
                    on_line(line)
                unread.add(text)
                if not data:
                    unread.end()
                    return
