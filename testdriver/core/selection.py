"""Which tests of a suite to run, and in what order. Labels stream by, so a test costs a few bytes at most."""

import fnmatch
import re
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count, filterfalse, groupby, islice, repeat
from operator import not_
from typing import Annotated

import xxhash
from msgspec import Struct

from testdriver.core.block import BLOCK_TESTS, Block, pack_lines, typical_bytes
from testdriver.core.sequences import spans_of, with_earlier_steps
from testdriver.core.tables import INTERNAL, Count, Positive

_MOST_TESTS = 2**31 - 1
_SHARD_SEED = 0x5AAD
_SORTING_BUCKETS = 256
# Tests that are put in another order are gathered in at most this many passes over the suite.
_MOST_PASSES = 64
_LEAST_BLOCKS_A_PASS = 4
_BLOCK_BYTES = 2 << 20

# A position in the suite, and the label there.
_Test = tuple[int, str]


class Selection(Struct, frozen=True):
    """A choice of tests, applied in the order of the fields.

    `labels` and `skip` are exact or globs; `only` is exact. `where` is a condition on the input.
    """

    labels: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    where: str | None = None
    skip: tuple[str, ...] = ()
    only: Annotated[frozenset[str] | None, INTERNAL] = None
    start: Count = 0
    sample: Positive | None = None
    limit: Positive | None = None
    shard: tuple[Positive, Positive] | None = None
    shuffle: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if self.shard and self.shard[0] > self.shard[1]:
            raise ValueError("a shard's number is at most the number of shards")

    @property
    def names_tests(self) -> bool:
        return bool(self.labels or self.tags or self.where)

    @property
    def takes_all(self) -> bool:
        return self == Selection(seed=self.seed)


def _label_hash(label: str, seed: int) -> int:
    # A hash, not the random module: the choice holds across Python versions and when tests are added.
    return xxhash.xxh3_64_intdigest(label.encode(errors="surrogatepass"), seed % 2**64)


def shard_of(label: str, shards: int) -> int:
    return _label_hash(label, _SHARD_SEED) % shards + 1


def places_in_shard(labels: Iterable[str], positions: Sequence[int], shard: tuple[int, int]) -> "array[int]":
    """The places in `positions` of the tests that belong to the shard."""
    number, shards = shard
    belongs = bytearray()
    unread = iter(labels)
    while some := list(islice(unread, BLOCK_TESTS)):
        try:
            # `shard_of`, without two calls for each test.
            hashes = map(xxhash.xxh3_64_intdigest, map(str.encode, some), repeat(_SHARD_SEED))
            remainder = number - 1
            belongs += bytes([value % shards == remainder for value in hashes])
        except UnicodeEncodeError:
            belongs += bytes(shard_of(label, shards) == number for label in some)
    is_whole_suite = positions == range(len(belongs))
    return array("I", compress(count(), belongs if is_whole_suite else map(belongs.__getitem__, positions)))


class _Patterns:
    """Labels and globs. A pattern that is some test's label is no glob. Those that match are added to `used`."""

    def __init__(self, patterns: Sequence[str], labels: Iterable[str], used: set[str]) -> None:
        globs = {pattern for pattern in patterns if set(pattern) & set("*?[")}
        globs -= globs.intersection(labels) if globs else set()
        self._exact = set(patterns) - globs
        self._globs = {glob: re.compile(fnmatch.translate(glob)).match for glob in globs}
        self._used = used

    def find(self, labels: Iterable[str]) -> bytearray:
        """A byte for each label: 1 if it matches."""
        found = bytearray()
        unread = iter(labels)
        while some := list(islice(unread, BLOCK_TESTS)):
            matching = self._exact.intersection(some)
            self._used.update(matching)
            for glob, matches in self._globs.items():
                if matched := list(filter(matches, some)):
                    matching.update(matched)
                    self._used.add(glob)
            found += bytes(map(matching.__contains__, some)) if matching else bytes(len(some))
        return found


def _by_hash(tests: Iterable[_Test], seed: int) -> "array[int]":
    """The positions, in the order of their labels' hashes. Sorted a bucket at a time, to spare memory."""
    buckets = [(array("Q"), array("I")) for _ in range(_SORTING_BUCKETS)]
    for position, label in tests:
        value = _label_hash(label, seed)
        hashes, positions = buckets[value * _SORTING_BUCKETS >> 64]
        hashes.append(value)
        positions.append(position)
    ordered = array("I")
    for hashes, positions in buckets:
        ordered.extend(position for _, position in sorted(zip(hashes, positions, strict=True)))
    return ordered


def _tests_at(labels: Iterable[str], positions: Sequence[int]) -> Iterator[_Test]:
    """In the order of the suite."""
    wanted = bytearray(max(positions, default=-1) + 1)
    for position in positions:
        wanted[position] = 1
    return compress(enumerate(labels), wanted)


def units_of(labels: Iterable[str], sequences: Sequence[str]) -> Iterable[str]:
    """For each test, the name by which it is sampled, sharded and shuffled. The steps of a sequence share one."""
    return [sequence or label for sequence, label in zip(sequences, labels, strict=True)] if sequences else labels


def _sample(units: Iterable[str], positions: Sequence[int], size: int, seed: int) -> list[int]:
    """The positions of so many units."""
    ordered = _by_hash(_tests_at(units, positions), seed)
    if not isinstance(units, list):
        return sorted(ordered[:size])
    return sorted(position for _, unit in islice(groupby(ordered, units.__getitem__), size) for position in unit)


def choose(
    labels: Iterable[str],
    selection: Selection,
    used_patterns: set[str],
    eligible: Iterable[bool] | None = None,
    sequences: Sequence[str] = (),
) -> Sequence[int]:
    """Positions in `labels`, in running order. Adds each pattern that matched to `used_patterns`.

    `labels` may be gone through several times. They cannot tell which tests meet `tags` and `where`, so the caller
    says that of each in `eligible`. If some tests are steps, `sequences` has the name of each test's sequence. A step
    that is chosen then brings those before it, but for any that `skip` names.
    """
    conditions: list[Iterable[object]] = [] if eligible is None else [eligible]
    if selection.labels:
        conditions.append(_Patterns(selection.labels, labels, used_patterns).find(labels))
    skipped = _Patterns(selection.skip, labels, used_patterns).find(labels) if selection.skip else None
    if skipped:
        conditions.append(map(not_, skipped))
    if selection.only is not None:
        conditions.append(map(selection.only.__contains__, labels))
    meets_all = conditions[0] if len(conditions) == 1 else map(all, zip(*conditions, strict=True))
    positions = compress(count(), meets_all) if conditions else (position for position, _ in enumerate(labels))
    remaining: Iterable[int] = islice(positions, min(selection.start, _MOST_TESTS), None)
    if sequences:
        needed = compress(count(), with_earlier_steps(remaining, spans_of(sequences), len(sequences)))
        remaining = filterfalse(skipped.__getitem__, needed) if skipped else needed
    units = units_of(labels, sequences)
    if selection.sample is not None:
        remaining = _sample(units, array("I", remaining), selection.sample, selection.seed)
    chosen = array("I", islice(remaining, None if selection.limit is None else min(selection.limit, _MOST_TESTS)))
    if selection.shard:
        chosen = array("I", map(chosen.__getitem__, places_in_shard(units, chosen, selection.shard)))
    return _by_hash(_tests_at(units, chosen), selection.seed + 1) if selection.shuffle else chosen


def _lines_at(blocks: Sequence[Block], positions: Sequence[int]) -> dict[int, tuple[bytes, bytes, bytes]]:
    wanted = sorted(positions)
    lines = {}
    start = 0
    for block in blocks:
        if inside := wanted[bisect_left(wanted, start) : bisect_left(wanted, start + block.count)]:
            requests, expected_lines, annotations = block.requests(), block.expected(), block.annotations()
            for position in inside:
                offset = position - start
                lines[position] = requests[offset], expected_lines[offset], annotations[offset]
        start += block.count
    return lines


def extract(blocks: Sequence[Block], positions: Sequence[int]) -> Iterator[Block]:
    """New blocks that hold the tests at `positions`, in that order."""
    size = max(1, min(BLOCK_TESTS, _BLOCK_BYTES // typical_bytes(blocks)))
    step = size * max(_LEAST_BLOCKS_A_PASS, len(positions) // (size * _MOST_PASSES) + 1)
    for start in range(0, len(positions), step):
        part = positions[start : start + step]
        lines = _lines_at(blocks, part)
        for first in range(0, len(part), size):
            yield pack_lines(*zip(*map(lines.pop, part[first : first + size]), strict=True))
