"""The planned tests of a record, which are unpacked block by block when they are asked for."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import zstandard

from testdriver.core.block import Block, unpack_case
from testdriver.core.errors import DataError
from testdriver.core.mask import Mask
from testdriver.core.metadata import SuiteInfo
from testdriver.core.ranges import positions_in
from testdriver.core.results import Case
from testdriver.core.sequences import read_annotation, sequence_names, spans_of
from testdriver.record.layout import JOURNAL
from testdriver.record.masking import hide_tests


@dataclass
class StoredSuite:
    """The planned tests of one type. With a `mask`, they were stored unmasked, and go through it as they are read."""

    path: Path
    id: int
    type: str
    info: SuiteInfo
    total: int = 0
    starts: list[int] = field(default_factory=list)
    extents: list[dict[str, Any]] = field(default_factory=list)
    places_extent: tuple[int, int] = (0, 0)
    mask: Mask | None = None
    # The number of the block that `test_at` unpacked last, with its requests and expected replies.
    _unpacked: tuple[int, list[bytes], list[bytes]] | None = field(default=None, repr=False, compare=False)

    def add_block(self, line: dict[str, Any]) -> None:
        """Takes a journal's line of the kind `tests`."""
        self.starts.append(self.total)
        self.extents.append(line)
        self.total += line["count"]

    def test_at(self, index: int) -> bytes:
        """A test's request and expected reply, to search in. Empty if the tests cannot be read."""
        number, unpacked = bisect_right(self.starts, index) - 1, self._unpacked
        try:
            if unpacked is None or unpacked[0] != number:
                block = self.block(number)
                unpacked = self._unpacked = number, block.requests(), block.expected()
            place = index - self.starts[number]
            return unpacked[1][place] + unpacked[2][place]
        except (OSError, IndexError, zstandard.ZstdError):
            return b""

    @cached_property
    def sequences(self) -> list[range]:
        """The positions of the steps of each sequence. Only for a suite that is whole."""
        if not any(extent.get("annotations") for extent in self.extents):
            return []
        return spans_of(sequence_names(self.blocks()))

    @cached_property
    def changing_steps(self) -> list[int]:
        """The positions of the steps that may change the state which later ones find."""
        lines = chain.from_iterable(block.annotations() for block in self.blocks()) if self.sequences else ()
        annotations = enumerate(map(read_annotation, lines))
        return [index for index, annotation in annotations if annotation.sequence and not annotation.only_reads]

    def sequence_at(self, index: int) -> range:
        """The positions of all steps of this test's sequence. Empty for an independent test."""
        number = bisect_right(self.sequences, index, key=lambda span: span.start) - 1
        is_step = number >= 0 and index in self.sequences[number]
        return self.sequences[number] if is_step else range(index, index)

    def earlier_steps(self, index: int) -> range:
        """The positions of the steps that run before this test in its process."""
        return range(self.sequence_at(index).start, index)

    def places(self) -> Iterator[int]:
        """For a shard, the position of each test in the unsharded run."""
        offset, size = self.places_extent
        with self.path.with_name(JOURNAL).open("rb") as file:
            file.seek(offset)
            return positions_in(file.read(size))

    def block(self, number: int) -> Block:
        extent = self.extents[number]
        with self.path.open("rb") as file:
            file.seek(extent["at"])
            block = Block(extent["count"], *map(file.read, [*extent["sizes"], extent.get("annotations", 0)]))
        return hide_tests(block, self.mask) if self.mask else block

    def blocks(self) -> Iterator[Block]:
        return map(self.block, range(len(self.extents)))

    def parts(self) -> "list[StoredSuite]":
        """Each block as a suite of its own."""
        return [replace(self, total=each["count"], starts=[0], extents=[each], _unpacked=None) for each in self.extents]

    def lines(self, indices: Iterable[int]) -> Iterator[tuple[int, bytes, bytes]]:
        """Each test's position, request and expected reply. Quickest in ascending order."""
        return (line[:3] for line in self.annotated_lines(indices))

    def cases(self, indices: Iterable[int]) -> Iterator[tuple[int, Case]]:
        """Each test with its position. Quickest in ascending order."""
        for index, request, expected_reply, annotation in self.annotated_lines(indices):
            yield index, unpack_case(request, expected_reply, self.info.compare, annotation)

    def annotated_lines(self, indices: Iterable[int]) -> Iterator[tuple[int, bytes, bytes, bytes]]:
        """As `lines`, with each test's annotation."""
        start = end = 0
        requests: list[bytes] = []
        expected_lines: list[bytes] = []
        annotations: list[bytes] = []
        for index in indices:
            if not start <= index < end:
                number = bisect_right(self.starts, index) - 1
                try:
                    block = self.block(number)
                    requests, expected_lines, annotations = block.requests(), block.expected(), block.annotations()
                except (OSError, zstandard.ZstdError) as error:
                    raise DataError(self.path, f"the record's tests are damaged ({error})") from None
                start, end = self.starts[number], self.starts[number] + block.count
            yield index, requests[index - start], expected_lines[index - start], annotations[index - start]
