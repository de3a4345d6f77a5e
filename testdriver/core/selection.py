"""Which tests of a suite to run, and in what order."""

import fnmatch
import re
from collections.abc import Iterator, Sequence

import xxhash
from msgspec import Struct

from testdriver.core.block import BLOCK_TESTS, Block, pack_lines


class Selection(Struct, frozen=True):
    """A choice of tests, applied in the order of the fields.

    `labels` and `skip` are exact or globs; `only` is exact. `where` is a condition on the input.
    """

    labels: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    where: str | None = None
    skip: tuple[str, ...] = ()
    only: frozenset[str] | None = None
    start: int = 0
    sample: int | None = None
    limit: int | None = None
    shard: tuple[int, int] | None = None
    shuffle: bool = False
    seed: int = 0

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
    return _label_hash(label, 0x5AAD) % shards + 1


def _matching(labels: list[str], patterns: Sequence[str], used: set[str]) -> list[int]:
    exact = set(patterns).intersection(labels)
    used.update(exact)
    wanted = set(exact)
    for pattern in set(patterns) - exact:
        if set(pattern) & set("*?["):
            found = list(filter(re.compile(fnmatch.translate(pattern)).match, labels))
            wanted.update(found)
            if found:
                used.add(pattern)
    return [position for position, label in enumerate(labels) if label in wanted]


def choose(
    labels: list[str], selection: Selection, used_patterns: set[str], eligible: Sequence[int] | None = None
) -> list[int]:
    """Positions in `labels`, in running order. Adds each pattern that matched to `used_patterns`.

    Labels alone cannot tell which tests meet `tags` and `where`, so the caller gives those as `eligible`.
    """
    chosen = list(range(len(labels)))
    if selection.labels:
        chosen = _matching(labels, selection.labels, used_patterns)
    if eligible is not None:
        chosen = sorted(set(chosen).intersection(eligible))
    if selection.skip:
        chosen = sorted(set(chosen).difference(_matching(labels, selection.skip, used_patterns)))
    if selection.only is not None:
        chosen = [p for p in chosen if labels[p] in selection.only]
    chosen = chosen[selection.start :]
    if selection.sample is not None:
        chosen.sort(key=lambda p: _label_hash(labels[p], selection.seed))
        chosen = sorted(chosen[: selection.sample])
    chosen = chosen[: selection.limit]
    if selection.shard:
        number, shards = selection.shard
        chosen = [p for p in chosen if shard_of(labels[p], shards) == number]
    if selection.shuffle:
        chosen.sort(key=lambda p: _label_hash(labels[p], selection.seed + 1))
    return chosen


def extract(blocks: Sequence[Block], positions: list[int]) -> Iterator[Block]:
    """New blocks that hold the tests at `positions`, in that order."""
    wanted = sorted(positions, reverse=True)
    lines: dict[int, tuple[bytes, bytes, bytes]] = {}
    start = 0
    for block in blocks:
        end = start + block.count
        if wanted and wanted[-1] < end:
            requests, expected_lines, annotations = block.requests(), block.expected(), block.annotations()
            while wanted and wanted[-1] < end:
                offset = wanted.pop() - start
                lines[start + offset] = requests[offset], expected_lines[offset], annotations[offset]
        start = end
    for first in range(0, len(positions), BLOCK_TESTS):
        tests = [lines.pop(position) for position in positions[first : first + BLOCK_TESTS]]
        yield pack_lines(*zip(*tests, strict=True))
