"""Lists of test positions, written as `[start, end)` ranges."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, starmap
from operator import lt

import msgspec

_SOME_RANGES = re.compile(rb"\[\d+,\d+\](?:,\[\d+,\d+\]){0,4095}")
_decode_ranges = msgspec.json.Decoder(list[tuple[int, int]]).decode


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


def positions_in(ranges: bytes) -> Iterator[int]:
    """The positions in ranges that are compact JSON. Few are decoded at a time, since a range takes 150 bytes."""
    parts = (_decode_ranges(b"[%b]" % found[0]) for found in _SOME_RANGES.finditer(ranges))
    return chain.from_iterable(starmap(range, chain.from_iterable(parts)))
