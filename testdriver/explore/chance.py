"""The source of chance for making inputs."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

from testdriver.explore import edges

T = TypeVar("T")


class Chance(Random):
    """Random, with quicker draws: most of the time of making an input goes into them."""

    def below(self, limit: int) -> int:
        return int(self.random() * limit)

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self.random() * len(items))]

    def pick_early(self, items: Sequence[T]) -> T:
        """Half of the picks are among the first eighth."""
        return items[int(self.random() ** 3 * len(items))]

    def stretch(self, length: int, longest: int) -> tuple[int, int]:
        start = self.below(length)
        return start, min(length, start + 1 + self.below(longest))

    def length(self) -> int:
        draw = self.random()
        return self.pick(edges.LENGTHS[:12] if draw < 0.6 else edges.LENGTHS if draw < 0.985 else edges.LONG)
