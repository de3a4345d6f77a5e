"""The tests of one section that no job holds. Jobs take from it as they finish."""

import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress, count

from testdriver.core.block import Block
from testdriver.driver.replies.batch import Batch


class TestQueue:
    """The tests that wait for a job. `wanted` has one byte per test of the suite, zero for those to leave out.

    While it is `growing`, someone appends to `blocks` and calls `grow`.
    """

    def __init__(self, blocks: Sequence[Block], wanted: bytes | None = None, growing: bool = False) -> None:
        self.blocks = blocks
        self.growing = growing
        self._starts = [0, *accumulate(block.count for block in blocks)]
        self._wanted = wanted
        self._next_block = 0
        self._ready: deque[Batch] = deque()
        self._lock = threading.Condition()
        self._index_of: dict[str, int] = {}
        self._blocks_indexed = 0
        self.total = self.size = self._starts[-1] if wanted is None else len(wanted) - wanted.count(0)

    def grow(self, is_last: bool = False) -> None:
        with self._lock:
            for block in self.blocks[len(self._starts) - 1 :]:
                self._starts.append(self._starts[-1] + block.count)
                self.size += block.count
                self.total += block.count
            self.growing = self.growing and not is_last
            self._lock.notify_all()

    def leave_out(self, indices: Iterable[int]) -> list[int]:
        """Only before the first `take`, and once it has stopped growing. Returns those that were waiting."""
        wanted = bytearray(self._wanted or b"\1" * self._starts[-1])
        waiting = [index for index in indices if wanted[index]]
        for index in waiting:
            wanted[index] = 0
        self._wanted = bytes(wanted)
        self.size -= len(waiting)
        return waiting

    def close(self) -> None:
        """No more will come."""
        with self._lock:
            self.growing = False
            self._lock.notify_all()

    def take(self, most: int) -> Batch:
        """Waits if none is here and more will come."""
        taken = Batch()
        with self._lock:
            self._lock.wait_for(lambda: self.size or not self.growing)
            while len(taken) < min(most, self.size):
                batch = self._ready.popleft() if self._ready else self._unpack_next()
                room = most - len(taken)
                if len(batch) > room:
                    self._ready.appendleft(batch[room:])
                    batch = batch[:room]
                taken.extend(batch)
            self.size -= len(taken)
        return taken

    def give_back(self, batch: Batch) -> None:
        if batch:
            with self._lock:
                self._ready.appendleft(batch)
                self.size += len(batch)

    def peek(self, fraction: float) -> Batch:
        """One test of the suite, from 0 (the first) to 1 (the last). It stays in the queue."""
        return self.test_at(round(fraction * (self._starts[-1] - 1)))

    def test_at(self, index: int) -> Batch:
        number = bisect_right(self._starts, index) - 1
        offset = index - self._starts[number]
        return self._unpack(number)[offset : offset + 1]

    def index_of(self, label: str) -> int | None:
        with self._lock:
            for number in range(self._blocks_indexed, len(self._starts) - 1):
                self._index_of.update(zip(self.blocks[number].labels(), count(self._starts[number])))
                self._blocks_indexed += 1
            return self._index_of.get(label)

    def _unpack(self, number: int) -> Batch:
        block = self.blocks[number]
        return Batch(list(range(*self._starts[number : number + 2])), block.requests(), block.expected())

    def _unpack_next(self) -> Batch:
        number = self._next_block
        self._next_block += 1
        if self._wanted is None:
            return self._unpack(number)
        mask = self._wanted[self._starts[number] : self._starts[number + 1]]
        return Batch.of(compress(self._unpack(number).tests(), mask)) if any(mask) else Batch()
