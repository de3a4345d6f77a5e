"""Pairs the items of an old list with those of a new one, each at most once.

The caller pairs in rounds, from the surest key to the weakest. A round only sees the items that earlier rounds left
over. For example, tests are first paired by input and label together, and then by input alone.

Keys are 64-bit hashes. A dictionary of a million keys would take over 100 MB, so a round first sorts the keys into
arrays by their remainder, and then builds a dictionary for one array at a time.
"""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator

UNMATCHED = -1
# A prime, so that keys whose last bits are all the same still spread.
_PARTS = 61
_BITS = (1 << 64) - 1

# The positions of some items, each with its key.
Keyed = Iterable[tuple[int, int]]


def _in_parts(keyed: Keyed, is_paired: bytearray) -> "list[tuple[array[int], array[int]]]":
    parts = [(array("I"), array("Q")) for _ in range(_PARTS)]
    for position, key in keyed:
        if not is_paired[position]:
            positions, keys = parts[key % _PARTS]
            positions.append(position)
            keys.append(key & _BITS)
    return parts


def _unique(positions: "array[int]", keys: "array[int]") -> dict[int, int]:
    """The position of each key that occurs once."""
    found = dict(zip(keys, positions, strict=True))
    if len(found) == len(keys):
        return found
    return {key: found[key] for key, times in Counter(keys).items() if times == 1}


class Pairing:
    """`old_of` has the old position for each new one, or UNMATCHED. The two masks mark the items that are paired."""

    def __init__(self, old_total: int, new_total: int) -> None:
        self.old_of = array("i", [UNMATCHED]) * new_total
        self.old_paired = bytearray(old_total)
        self.new_paired = bytearray(new_total)

    @property
    def has_candidates(self) -> bool:
        return 0 in self.old_paired and 0 in self.new_paired

    def pair(self, old: Keyed, new: Keyed) -> None:
        """Runs one round. Items that share a key are paired in the order in which they are given."""
        if not self.has_candidates:
            return
        old_of, old_paired, new_paired = self.old_of, self.old_paired, self.new_paired
        for old_part, new_part in zip(_in_parts(old, old_paired), _in_parts(new, new_paired), strict=True):
            # The first item that waits under each key, and the next one after each item.
            first: dict[int, int] = {}
            following = {}
            for position, key in zip(*map(reversed, old_part), strict=True):
                following[position] = first.get(key, UNMATCHED)
                first[key] = position
            for position, key in zip(*new_part, strict=True):
                if (partner := first.get(key, UNMATCHED)) != UNMATCHED:
                    first[key], old_of[position] = following[partner], partner
                    old_paired[partner] = new_paired[position] = True

    def pair_unique(self, old_keys: Iterable[int], new_keys: Iterable[int]) -> None:
        """A quicker round, which only pairs items whose key no other item of either list has."""
        old_of, old_paired, new_paired = self.old_of, self.old_paired, self.new_paired
        parts = _in_parts(enumerate(old_keys), old_paired), _in_parts(enumerate(new_keys), new_paired)
        for old_part, new_part in zip(*parts, strict=True):
            old, new = _unique(*old_part), _unique(*new_part)
            for position, partner in zip(new.values(), map(old.get, new), strict=True):
                if partner is not None:
                    old_of[position] = partner
                    old_paired[partner] = new_paired[position] = True

    def separate(self, position: int) -> None:
        """Undoes the pair of a new item."""
        self.old_paired[self.old_of[position]] = self.new_paired[position] = False
        self.old_of[position] = UNMATCHED

    def pairs(self) -> Iterator[tuple[int, int]]:
        """The new and the old position of each pair, in the order of the new list."""
        return ((position, old) for position, old in enumerate(self.old_of) if old != UNMATCHED)
