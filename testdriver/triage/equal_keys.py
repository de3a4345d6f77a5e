"""Pairs the equal keys of two long lists, with only a small part of them in memory at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from struct import Struct

import xxhash

from testdriver.suites.spool import Spool

_PARTS, _PIECE_BYTES = 128, 8192
_ENTRY = Struct("16sI")

# Positions in ascending order, each with its key. None equals no key.
Keyed = Iterable[tuple[int, bytes | None]]


def _in_parts(keyed: Keyed, spool: Spool) -> Iterator[Iterator[tuple[bytes, int]]]:
    """The digest of each key with its position. The digest decides the part, so equal keys are in the same."""
    spooled: list[list[Callable[[], bytes]]] = [[] for _ in range(_PARTS)]
    latest = [bytearray() for _ in range(_PARTS)]
    for position, key in keyed:
        if key is not None:
            digest = xxhash.xxh3_128_digest(key)
            piece = latest[part := digest[0] % _PARTS]
            piece += _ENTRY.pack(digest, position)
            if len(piece) >= _PIECE_BYTES:
                spooled[part].append(spool.keep_bytes(bytes(piece)))
                piece.clear()
    for readers, piece in zip(spooled, latest, strict=True):
        yield _ENTRY.iter_unpack(b"".join(read() for read in readers) + piece)


def equal_keys(old: Keyed, new: Keyed) -> Iterator[tuple[int, int]]:
    """Pairs of an old and a new position, in no order. Of a repeated key, the first go together, then the second.

    Both lists are read before the first pair comes.
    """
    spool = Spool()
    for old_part, new_part in zip(_in_parts(old, spool), _in_parts(new, spool), strict=True):
        waiting: dict[bytes, list[int]] = defaultdict(list)
        for digest, position in reversed(list(old_part)):
            waiting[digest].append(position)
        for digest, position in new_part:
            if positions := waiting.get(digest):
                yield positions.pop(), position
