"""The log file of a process that a feature has started."""

import io
from typing import IO, Any

from testdriver.core.mask import Mask
from testdriver.files.guard import FileKind

LOG_KIND = FileKind("process log", rb"# testdriver process log")
_LONGEST_HELD = 1 << 20


class ProcessLog(io.BytesIO):
    """Writes to `file` with the run's secrets hidden. An unfinished line waits, as it may end in half of one."""

    def __init__(self, file: IO[bytes], mask: Mask) -> None:
        super().__init__()
        self._file, self._mask = file, mask
        self._held = b""
        file.write(LOG_KIND.start + b"\n")

    def write(self, data: Any) -> int:
        self._held += data
        self._pass_on(len(self._held) if len(self._held) > _LONGEST_HELD else self._held.rfind(b"\n") + 1)
        return len(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            with self._file:
                self._pass_on(len(self._held))

    def _pass_on(self, size: int) -> None:
        text, self._held = self._held[:size].decode(), self._held[size:]
        self._file.write(self._mask.hide_text(text).encode())
        self._file.flush()
