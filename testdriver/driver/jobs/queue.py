"""The tests of one section that no job holds. Jobs take from it as they finish."""

import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, compress, count, groupby

from testdriver.core.block import Block
from testdriver.core.sequences import sequences_in
from testdriver.driver.replies.batch import Batch


class TestQueue:
    """The tests that wait for a job. `wanted` has one byte per test of the suite, zero for those to leave out.

    While it is `growing`, someone appends to `blocks` and calls `grow`. A suite with `sequences` never grows.
    Their steps come only from `take_sequences`, and all other tests only from `take`. `size` counts both.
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
        self.sequences = sequences_in(blocks)
        self._sequence_starts = [span.start for span in self.sequences]
        self._waiting_sequences = deque(self.sequences)
        self._waiting_steps = sum(len(self._wanted_in(span)) for span in self.sequences)
        # Neighbouring sequences mostly lie in one block.
        self._unpacked: tuple[int, Batch, list[bytes]] = (-1, Batch(), [])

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
        self._waiting_steps -= sum(self.sequence_of(index) is not None for index in waiting)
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
            while len(taken) < min(most, self.size - self._waiting_steps):
                batch = self._ready.popleft() if self._ready else self._unpack_next()
                room = most - len(taken)
                if len(batch) > room:
                    self._ready.appendleft(batch[room:])
                    batch = batch[:room]
                taken.extend(batch)
            self.size -= len(taken)
        return taken

    def take_sequences(self, least: int) -> Batch:
        """Whole sequences, until there are so many steps or none is left."""
        taken = Batch()
        with self._lock:
            while len(taken) < least and self._waiting_sequences:
                for batch, _, offsets in self._by_block(self._wanted_in(self._waiting_sequences.popleft())):
                    taken.extend(Batch.of(map(batch.test, offsets)))
            self.size -= len(taken)
            self._waiting_steps -= len(taken)
        return taken

    def annotations_of(self, batch: Batch) -> list[bytes]:
        with self._lock:
            return [lines[offset] for _, lines, offsets in self._by_block(batch.indices) for offset in offsets]

    def sequence_of(self, index: int) -> range | None:
        number = bisect_right(self._sequence_starts, index) - 1
        return self.sequences[number] if number >= 0 and index in self.sequences[number] else None

    def give_back(self, batch: Batch) -> None:
        """Takes either independent tests, or steps. A step brings all of its sequence back."""
        if not batch:
            return
        with self._lock:
            if self.sequence_of(batch.indices[0]) is None:
                self._ready.appendleft(batch)
                self.size += len(batch)
                return
            for span in filter(None, dict.fromkeys(map(self.sequence_of, batch.indices))):
                self._waiting_sequences.append(span)
                self.size += len(self._wanted_in(span))
                self._waiting_steps += len(self._wanted_in(span))

    def peek(self, fraction: float) -> Batch:
        """One test of the suite, from 0 (the first) to 1 (the last). It stays in the queue.

        It can run alone: in place of a step comes the first of its sequence.
        """
        index = round(fraction * (self._starts[-1] - 1))
        span = self.sequence_of(index)
        return self.test_at(span.start if span else index)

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

    def _wanted_in(self, span: range) -> Sequence[int]:
        return span if self._wanted is None else list(compress(span, self._wanted[span.start : span.stop]))

    def _by_block(self, indices: Iterable[int]) -> Iterator[tuple[Batch, list[bytes], list[int]]]:
        """For each run of these tests in one block: the block's tests, its annotations, and their offsets in it."""
        for following, some in groupby(indices, partial(bisect_right, self._starts)):
            number = following - 1
            if self._unpacked[0] != number:
                self._unpacked = number, self._unpack(number), self.blocks[number].annotations()
            yield *self._unpacked[1:], [index - self._starts[number] for index in some]

    def _unpack(self, number: int) -> Batch:
        block = self.blocks[number]
        return Batch(list(range(*self._starts[number : number + 2])), block.requests(), block.expected())

    def _unpack_next(self) -> Batch:
        number = self._next_block
        self._next_block += 1
        if self._wanted is None and not self.sequences:
            return self._unpack(number)
        indices = range(*self._starts[number : number + 2])
        mask = self._wanted[indices.start : indices.stop] if self._wanted else b"\1" * len(indices)
        if self.sequences:
            mask = bytes(wanted and not self.sequence_of(index) for index, wanted in zip(indices, mask, strict=True))
        return Batch.of(compress(self._unpack(number).tests(), mask)) if any(mask) else Batch()
