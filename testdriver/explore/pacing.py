"""Cuts work into rounds that end by a deadline, which is a time of the monotonic clock or infinite."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

LARGEST_ROUND = 1024


def part_way(deadline: float, share: float) -> float:
    """The time at which this share of the time that is left has gone."""
    now = time.monotonic()
    return now + share * (deadline - now)


def round_sizes(deadline: float, first_if_untimed: int) -> Iterator[int]:
    """Rounds grow, but hold no more than can be done by the deadline, at the pace of the one that just ended.

    With a deadline they start at one, since nothing is known of the pace, and catch up quickly.
    """
    size = first_if_untimed if deadline == math.inf else 1
    while (began := time.monotonic()) < deadline:
        yield size
        now = time.monotonic()
        in_time = size * (deadline - now) / (now - began) if now > began else math.inf
        size = int(max(1, min((8 if size < first_if_untimed else 2) * size, LARGEST_ROUND, in_time)))


def in_rounds(items: Sequence[T], deadline: float) -> Iterator[Sequence[T]]:
    """As many of the items as there is time for."""
    start = 0
    for size in round_sizes(deadline, LARGEST_ROUND):
        if start >= len(items):
            return
        yield items[start : start + size]
        start += size
