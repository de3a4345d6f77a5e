"""Finds a label that a suite has twice, without holding the labels."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import lt

from testdriver.core.block import Block, Labels

_HASH_RANGES = 64


class LabelOrder:
    """Whether the labels of each length have `ascended` so far. Numbered labels do, and then none can repeat."""

    def __init__(self) -> None:
        self.ascended = True
        self._latest: dict[int, str] = {}

    def add(self, labels: list[str]) -> None:
        for length, alike in groupby(labels, len):
            if not self.ascended:
                return
            run = [self._latest.get(length, ""), *alike]
            self.ascended = all(map(lt, run, run[1:]))
            self._latest[length] = run[-1]


def first_repeat(blocks: Sequence[Block]) -> tuple[str, int, int] | None:
    """The label, and the positions of its first and second use. It takes eight bytes a test."""
    # Floats sort twice as fast as long integers.
    sorted_hashes = [array("d", sorted(map(float, map(hash, block.labels())))) for block in blocks]
    suspects: set[float] = set()
    for low, high in pairwise([*map(float, range(-(2**63), 2**63, 2**64 // _HASH_RANGES)), math.inf]):
        part: list[float] = []
        for hashes in sorted_hashes:
            part += hashes[bisect_left(hashes, low) : bisect_left(hashes, high)]
        if len(set(part)) < len(part):
            suspects.update(a for a, b in pairwise(sorted(part)) if a == b)
    seen: dict[str, int] = {}
    for position, label in enumerate(Labels(blocks) if suspects else []):
        if float(hash(label)) in suspects and seen.setdefault(label, position) != position:
            return label, seen[label], position
    return None
