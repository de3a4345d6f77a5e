"""A repeatable sample of a section's tests, which unpacks few blocks."""

from bisect import bisect_right
from collections.abc import Collection
from itertools import accumulate, compress
from random import Random

from testdriver.core.results import Outcome
from testdriver.record.layout import CODES
from testdriver.record.reader import Section


def mask_of(section: Section, outcomes: Collection[Outcome]) -> bytearray:
    """One byte for each test: 1 if it has one of these outcomes."""
    codes = {CODES[outcome] for outcome in outcomes}
    return section.codes.translate(bytes(code in codes for code in range(256)))


def positions(mask: bytearray, start: int = 0, end: int | None = None) -> list[int]:
    end = len(mask) if end is None else end
    return list(compress(range(start, end), mask[start:end]))


def sample(section: Section, mask: bytearray, size: int, most_blocks: int) -> list[int]:
    """Up to `size` positions that `mask` marks. A block's chance of being used is its share of them."""
    bounds = list(zip(section.suite.starts, [*section.suite.starts[1:], section.total], strict=False))
    counts = [mask.count(1, start, end) for start, end in bounds]
    total, random = sum(counts), Random(0)
    if sum(map(bool, counts)) <= most_blocks:
        ranks = range(total) if total <= size else set(random.sample(range(total), size))
        return [index for rank, index in enumerate(compress(range(len(mask)), mask)) if rank in ranks]
    running = list(accumulate(counts))
    picks = [bisect_right(running, (turn + 0.5) * total / most_blocks) for turn in range(most_blocks)]
    chosen = []
    for block in sorted(set(picks)):
        chosen += random.sample(
            positions(mask, *bounds[block]), min(counts[block], picks.count(block) * size // most_blocks)
        )
    return sorted(chosen)
