"""Keeps a large suite's blocks in a temporary file, so that memory does not grow with the suite."""

import threading
import weakref
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import IO

from testdriver.core.block import Block

_IN_MEMORY_BYTES = 1 << 20


class Spool:
    """Takes the blocks of one suite, or other bytes. The file has no name, and goes when nothing in it is needed."""

    def __init__(self) -> None:
        self._in_memory = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def keep(self, block: Block) -> Block:
        """A block with the same tests."""
        frames = block.frames
        if (start := self._store(b"".join(frames))) is None:
            return block
        return _SpooledBlock(block.count, self, list(accumulate(map(len, frames), initial=start)))

    def keep_bytes(self, data: bytes) -> Callable[[], bytes]:
        """A function that gives them back."""
        start = self._store(data)
        return (lambda: data) if start is None else partial(self.read, start, start + len(data))

    def _store(self, data: bytes) -> int | None:
        """Their offset in the file. The first data stay in memory, as do those for which the disk has no room."""
        if self._in_memory < _IN_MEMORY_BYTES:
            self._in_memory += len(data)
            return None
        try:
            return self._append(data)
        except OSError:
            return None

    def read(self, start: int, end: int) -> bytes:
        assert self._file
        with self._lock:
            self._file.seek(start)
            return self._file.read(end - start)

    def _append(self, data: bytes) -> int:
        with self._lock:
            if self._file is None:
                import tempfile

                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            start = self._file.seek(0, 2)
            if self._file.write(data) != len(data):
                raise OSError("the disk is full")
            return start


class _SpooledBlock(Block):
    def __init__(self, count: int, spool: Spool, edges: list[int]) -> None:
        self.count = count
        self._spool = spool
        self._edges = edges

    def _frame(self, number: int) -> bytes:
        return self._spool.read(self._edges[number], self._edges[number + 1])
