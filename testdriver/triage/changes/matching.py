"""Finds the same test in two suites, although labels were renumbered or bookkeeping fields have changed.

It keeps a few bytes for each test, and unpacks only a part of either suite at a time.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, count, islice
from operator import add, not_
from struct import Struct
from typing import NamedTuple

import xxhash

from testdriver.core.block import BLOCK_TESTS, unpack_case
from testdriver.core.exactjson import canonical
from testdriver.core.paths import flatten
from testdriver.core.results import Case
from testdriver.record.reader import StoredSuite
from testdriver.suites.spool import Spool
from testdriver.triage.bookkeeping import bookkeeping, without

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


UNMATCHED = -1
_SAMPLE = 2000
_FEWEST_WITNESSES = 3
_MOST_PARTS = 128

# What must be equal in two tests, from the lines of one. None for a test that it cannot identify.
_Key = Callable[[bytes, bytes], bytes | None]


class Revision(NamedTuple):
    """How a test differs from its earlier self. `ignored` fields changed, but were taken for bookkeeping."""

    renumbered: bool = False
    other_input: bool = False
    other_expectation: bool = False
    ignored: tuple[str, ...] = ()


@dataclass
class Matching:
    """By position in the new suite: `old_of` has the position in the old or UNMATCHED, and `kinds` a place in
    `revisions`. `taken` marks the old tests that were found again.
    """

    old_of: Sequence[int]
    taken: bytearray
    kinds: Sequence[int]
    revisions: list[Revision]

    def revision(self, index: int) -> Revision:
        return self.revisions[self.kinds[index]]

    def count(self, is_counted: Callable[[Revision], bool]) -> int:
        return sum(self.kinds.count(kind) for kind, revision in enumerate(self.revisions) if is_counted(revision))

    def pairs(self) -> Iterator[tuple[int, int]]:
        """The new and the old position of each test that both suites have."""
        return ((index, old) for index, old in enumerate(self.old_of) if old != UNMATCHED)


def no_matches(old_total: int, new_total: int) -> Matching:
    return Matching(array("i", [UNMATCHED]) * new_total, bytearray(old_total), bytes(new_total), [Revision()])


def _identical(old: StoredSuite, new: StoredSuite) -> bool:
    same_shape = old.starts == new.starts and old.total == new.total
    return same_shape and all(a.frames == b.frames for a, b in zip(old.blocks(), new.blocks(), strict=True))


def _regenerated(old: list[Case], new: list[Case]) -> set[str]:
    """Fields with a value of their own for each test, and other values in each suite: random ids."""
    found = set()
    for name in old[0].input.keys() & new[0].input.keys():
        before, after = ({canonical(case.input.get(name)) for case in cases} for cases in (old, new))
        if len(before) == len(old) > 2 and len(after) == len(new) > 2 and before.isdisjoint(after):
            found.add(name)
    return found


def _ignorable(old: StoredSuite, new: StoredSuite) -> set[str]:
    """Fields that are bookkeeping in each suite that has them."""
    samples = [[case for _, case in s.cases(range(0, s.total, max(1, s.total // _SAMPLE)))] for s in (old, new)]
    starts = [[case for _, case in s.cases(range(min(s.total, _SAMPLE)))] for s in (old, new)]
    suspects = _regenerated(*starts)
    found = [bookkeeping(sample, suspects) for sample in samples]
    needed = [
        {name for case in sample for name in case.input} - own for sample, own in zip(samples, found, strict=True)
    ]
    return (found[0] | found[1]) - needed[0] - needed[1]


def _are_alike(before: Case, after: Case, ignored: set[str]) -> bool:
    """Whether most of their fields are the same."""
    old, new = (flatten({k: v for k, v in case.input.items() if k not in ignored}) for case in (before, after))
    same = sum(canonical(old[path]) == canonical(new[path]) for path in old.keys() & new.keys())
    return 2 * same >= len(old.keys() | new.keys())


class _Matcher:
    """Tries one key after another on the tests that have no partner yet."""

    def __init__(self, old: StoredSuite, new: StoredSuite) -> None:
        self._old, self._new = old, new
        self._old_of = array("i", [UNMATCHED]) * new.total
        self._taken = bytearray(old.total)
        self._kinds = array("B", [0]) * new.total
        self._revisions = {Revision(): 0}
        self._ignored: set[str] = set()

    @property
    def has_candidates(self) -> bool:
        return 0 in self._taken and UNMATCHED in self._old_of

    def _propose(self, key_of: _Key) -> Iterator[int]:
        """Puts partners with equal keys into `_old_of`, and gives their new positions. They are not yet taken."""
        if not self.has_candidates:
            return iter(())
        old = self._old.lines(compress(count(), map(not_, self._taken)))
        new = self._new.lines(compress(count(), map(UNMATCHED.__eq__, self._old_of)))
        keys = (((index, key_of(request, reply)) for index, request, reply in lines) for lines in (old, new))
        for partner, index in equal_keys(*keys):
            self._old_of[index] = partner
        return (index for index, found in enumerate(self._old_of) if found != UNMATCHED and not self._taken[found])

    def match_lines(self) -> None:
        for index in self._propose(add):
            self._taken[self._old_of[index]] = True

    def _match(self, identity: Callable[[Case], bytes | None], is_same: Callable[[Case, Case], bool]) -> None:
        found = self._new.lines(self._propose(lambda request, reply: identity(unpack_case(request, reply))))
        while part := list(islice(found, max(BLOCK_TESTS, self._new.total // _MOST_PARTS))):
            part.sort(key=lambda line: self._old_of[line[0]])
            partners = self._old.cases([self._old_of[index] for index, _, _ in part])
            for (index, request, reply), (old, before) in zip(part, partners, strict=True):
                after = unpack_case(request, reply, self._new.info.compare)
                if is_same(before, after):
                    self._taken[old] = True
                    self._note(index, self._revision(before, after))
                else:
                    self._old_of[index] = UNMATCHED

    def _note(self, index: int, revision: Revision) -> None:
        kind = self._revisions.setdefault(revision, len(self._revisions))
        if kind > 255 and self._kinds.typecode == "B":
            self._kinds = array("I", self._kinds)
        self._kinds[index] = kind

    def _revision(self, before: Case, after: Case) -> Revision:
        other_input = without(before.input, self._ignored) != without(after.input, self._ignored)
        differing = (n for n in self._ignored if canonical(before.input.get(n)) != canonical(after.input.get(n)))
        return Revision(
            renumbered=before.label != after.label,
            other_input=other_input,
            other_expectation=canonical(before.expected) != canonical(after.expected)
            or before.compare != after.compare,
            ignored=() if other_input else tuple(sorted(differing)),
        )

    def match_inputs(self) -> None:
        ignored = self._ignored = _ignorable(self._old, self._new)
        self._match(lambda case: without(case.input, ignored) + canonical(case.label), lambda *_: True)
        # Producers without inputs, such as adapters, have only their labels to go by.
        self._match(lambda case: without(case.input, ignored) if case.input else None, lambda *_: True)

    def match_former_labels(self) -> None:
        """The first release labelled a monitor's verdict with what is now its note."""
        old = {case.label: index for index, case in self._old.cases(range(self._old.total)) if not case.note}
        for index, case in self._new.cases(range(self._new.total)) if old else ():
            found = old.get(case.note) if case.note and self._old_of[index] == UNMATCHED else None
            if found is not None and not self._taken[found]:
                self._old_of[index], self._taken[found] = found, True

    def match_labels(self) -> None:
        """A label that is a number only gives a place, so it needs other evidence."""
        is_renumbered = any(revision.renumbered for revision in self._revisions)

        def is_edited(before: Case, after: Case) -> bool:
            if not self._new.info.digest or not after.label[-1:].isdecimal():
                return True
            return not is_renumbered and (not after.label.isdecimal() or _are_alike(before, after, self._ignored))

        self._match(lambda case: canonical(case.label), is_edited)

    def result(self) -> Matching:
        return Matching(self._old_of, self._taken, self._kinds, _doubted(list(self._revisions), Counter(self._kinds)))


def _doubted(revisions: list[Revision], counts: Counter[int]) -> list[Revision]:
    """Counts a change to a field that only looks like bookkeeping as another input.

    A real input may rise through a suite as a line number does. So the suites must show that the field does not
    matter: it changed in several tests, and most of them, this one included, expect what they did before.
    """
    kept: Counter[str] = Counter()
    changed: Counter[str] = Counter()
    for kind, revision in enumerate(revisions):
        (changed if revision.other_expectation else kept).update(dict.fromkeys(revision.ignored, counts[kind]))

    def is_doubtful(revision: Revision) -> bool:
        is_shown = all(kept[name] >= _FEWEST_WITNESSES and kept[name] > changed[name] for name in revision.ignored)
        return bool(revision.ignored) and (revision.other_expectation or not is_shown)

    return [revision._replace(other_input=True) if is_doubtful(revision) else revision for revision in revisions]


def match_tests(old: StoredSuite, new: StoredSuite, by_label_too: bool = True) -> Matching:
    """By input, and among equal inputs by label. With `by_label_too`, a test whose input was edited is found."""
    same_compare = old.info.compare == new.info.compare
    if same_compare and _identical(old, new):
        return Matching(range(new.total), bytearray([True]) * old.total, bytes(new.total), [Revision()])
    matcher = _Matcher(old, new)
    if same_compare:
        matcher.match_lines()
    if new.info.property and matcher.has_candidates:
        matcher.match_former_labels()
    if matcher.has_candidates:
        matcher.match_inputs()
        if by_label_too:
            matcher.match_labels()
    return matcher.result()
