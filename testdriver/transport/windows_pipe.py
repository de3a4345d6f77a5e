"""Pipes that can be waited for together with a process. This is a part of windows.py, and nothing else imports it."""

import contextlib
import os
import sys
from collections import deque

assert sys.platform == "win32"

import _winapi  # noqa: E402
import msvcrt  # noqa: E402

_PIPE_BYTES = 1 << 20
_PIPE_ACCESS_OUTBOUND = 0x2
_FILE_READ_ATTRIBUTES = 0x80


class Pipe:
    """A pipe to or from a child. Our end is overlapped: a read or write is started, and an event tells its end."""

    def __init__(self, *, to_child: bool) -> None:
        name = rf"\\.\pipe\testdriver-{os.getpid()}-{os.urandom(8).hex()}"
        mode = _winapi.FILE_FLAG_OVERLAPPED | _winapi.FILE_FLAG_FIRST_PIPE_INSTANCE
        mode |= _PIPE_ACCESS_OUTBOUND if to_child else _winapi.PIPE_ACCESS_INBOUND
        self._handle = _winapi.CreateNamedPipe(name, mode, 0, 1, _PIPE_BYTES, _PIPE_BYTES, 0, _winapi.NULL)
        # As on the ends of an anonymous pipe, which runtimes ask about and set modes on.
        access = _winapi.FILE_GENERIC_READ | 0x100 if to_child else _winapi.FILE_GENERIC_WRITE | _FILE_READ_ATTRIBUTES
        other = _winapi.CreateFile(name, access, 0, _winapi.NULL, _winapi.OPEN_EXISTING, 0, _winapi.NULL)
        self.child_end = msvcrt.open_osfhandle(other, 0)
        self.pending: _winapi.Overlapped | None = None
        self.is_open = True

    def _is_done(self) -> bool:
        return not self.pending or _winapi.WaitForSingleObject(self.pending.event, 0) == _winapi.WAIT_OBJECT_0

    def read(self) -> bytes:
        """What has arrived, without waiting. The next read is then pending, unless the pipe has ended."""
        data = b""
        try:
            while self.is_open and len(data) <= _PIPE_BYTES and self._is_done():
                if self.pending:
                    self.pending.GetOverlappedResult(True)
                    data += self.pending.getbuffer() or b""
                self.pending = _winapi.ReadFile(self._handle, _PIPE_BYTES, True)[0]
        except BrokenPipeError:
            self.close()
        return data

    def write(self, unsent: deque[bytes]) -> None:
        """Starts to write what it can, without waiting. Closes the pipe if nobody reads it any more."""
        try:
            while self.is_open and self._is_done():
                if self.pending:
                    self.pending.GetOverlappedResult(True)
                    self.pending = None
                if not unsent:
                    return
                self.pending = _winapi.WriteFile(self._handle, unsent.popleft(), True)[0]
        except OSError:
            self.close()

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            if self.pending:
                # The system uses the buffer until the operation has ended.
                with contextlib.suppress(OSError):
                    self.pending.cancel()
                    self.pending.GetOverlappedResult(True)
                self.pending = None
            _winapi.CloseHandle(self._handle)
