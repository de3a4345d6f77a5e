"""Lists of test positions, written as `[start, end)` ranges."""

from collections.abc import Sequence
from itertools import islice
from operator import lt


def _ascend_by_one(indices: Sequence[int]) -> bool:
    return isinstance(indices, range) or all(map(lt, indices, islice(indices, 1, None)))


def as_ranges(indices: Sequence[int]) -> list[list[int]]:
    if indices and indices[-1] - indices[0] == len(indices) - 1 and _ascend_by_one(indices):
        return [[indices[0], indices[-1] + 1]]
    ranges: list[list[int]] = []
    for index in indices:
        if ranges and ranges[-1][1] == index:
            ranges[-1][1] += 1
        else:
            ranges.append([index, index + 1])
    return ranges
