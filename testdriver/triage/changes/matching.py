"""Finds each test of an old suite again in a new one, although tests were inserted, renumbered or edited.

Each suite is reduced to a few columns of hashes, and `pairing.py` pairs the rows in rounds:

1. By identity (see `identity.py`). Where several tests share one, the first rounds also ask for the same
   expectation, tags and label, and the later ones give these up step by step.
2. By label, which finds a test whose input was edited. If round 1 showed that the suite was renumbered, a label that
   ends in a number proves nothing. A label that is only a number also needs half of the fields to be the same.
3. For a monitor, by note. Its labels count the verdicts of each outcome, so they change with the outcome, but the
   note says where in the traffic a verdict began.

For example, `0: ant, 1: bee` becomes `0: yak, 1: ant, 2: Bee`. Round 1 finds `ant` under another label, so round 2
trusts no number: `bee` was removed, and `yak` and `Bee` were added.
"""

from array import array
from collections.abc import Collection, Iterator, Sequence
from itertools import compress, count
from operator import and_, ne, not_
from typing import NamedTuple

from testdriver.core.exactjson import canonical, loads
from testdriver.core.paths import flatten
from testdriver.triage.identity import (
    Mask,
    Tests,
    annotations,
    by_blocks,
    declared_bookkeeping,
    expectations,
    identities,
    is_numbered,
    labels,
)
from testdriver.triage.pairing import UNMATCHED, Keyed, Pairing

__all__ = ["UNMATCHED", "Matching", "match_tests"]


class Matching(Pairing):
    """The pairs of tests. The masks are by position in the new suite, and say how a test differs from its old self."""

    def __init__(self, old_total: int, new_total: int) -> None:
        super().__init__(old_total, new_total)
        self.renumbered = self.other_input = self.other_expectation = bytes(new_total)
        self.lost_expectation = self.gained_expectation = bytes(new_total)

    def differs(self, old: Sequence[int], new: Sequence[int]) -> bytes:
        """Marks the pairs whose values in two columns differ."""
        if not old:
            return bytes(len(new))
        return bytes(map(and_, map(ne, map(old.__getitem__, self.old_of), new), self.new_paired))


class _Columns(NamedTuple):
    """A hash for each test. An empty expectation has the hash 0."""

    identity: "array[int]"
    expectation: "array[int]"
    annotation: "array[int]"
    label: "array[int]"

    @classmethod
    def of(cls, suite: Tests, ignore: Collection[str]) -> "_Columns":
        def hashed(part: Tests, _: Mask) -> "list[array[int]]":
            columns = identities(part, ignore), expectations(part), annotations(part), labels(part)
            return [array("q", map(hash, column)) for column in columns]

        whole = cls(*(array("q") for _ in cls._fields))
        for columns in by_blocks(suite, hashed):
            for column, part in zip(whole, columns, strict=True):
                column.extend(part)
        return whole

    def keys(self, names: Sequence[str], is_paired: bytearray) -> Keyed:
        """Those of the tests that are not paired yet."""
        is_free = bytes(map(not_, is_paired))
        rows = zip(*(compress(getattr(self, name), is_free) for name in names), strict=True)
        yield from zip(compress(count(), is_free), map(hash, rows), strict=True)


_ROUNDS = (_Columns._fields, ("identity", "expectation", "annotation"), ("identity", "label"), ("identity",))


def _are_identical(old: Tests, new: Tests) -> bool:
    is_alike = (old.total, old.info.compare) == (new.total, new.info.compare)
    return is_alike and all(a.frames == b.frames for a, b in zip(old.blocks(), new.blocks(), strict=True))


def _fields(identity: bytes) -> "array[int]":
    fields = loads(identity)
    paths = flatten(fields) if isinstance(fields, dict) else {}
    return array("q", (hash((path, canonical(value))) for path, value in paths.items()))


def _pair_edited(matching: Matching, old: Tests, new: Tests, ignore: Collection[str], is_renumbered: bool) -> None:
    def by_label(suite: Tests) -> Keyed:
        return ((at, hash(text)) for at, text in enumerate(labels(suite)) if not (is_renumbered and is_numbered(text)))

    old_free, new_free = bytes(map(not_, matching.old_paired)), bytes(map(not_, matching.new_paired))
    matching.pair(by_label(old), by_label(new))
    if is_renumbered:
        return
    earlier = dict(zip(compress(count(), old_free), map(_fields, identities(old, ignore, old_free)), strict=True))
    later = zip(compress(count(), new_free), labels(new, new_free), identities(new, ignore, new_free), strict=True)
    for index, label, identity in later:
        if label.isdecimal() and matching.new_paired[index]:
            before, after = earlier[matching.old_of[index]], _fields(identity)
            if 2 * len(set(before).intersection(after)) < max(len(before), len(after)):
                matching.separate(index)


def _by_note(suite: Tests) -> Iterator[tuple[int, int]]:
    for index, (annotation, label) in enumerate(zip(annotations(suite), labels(suite), strict=True)):
        yield index, hash(loads(annotation or b"{}").get("note", label))


def match_tests(old: Tests, new: Tests, by_label_too: bool = True, ignore: Collection[str] = ()) -> Matching:
    """Pairs the tests. Without `by_label_too`, an edited test stays single. `ignore` adds to the bookkeeping."""
    matching = Matching(old.total, new.total)
    if _are_identical(old, new):
        matching.old_of = array("i", range(new.total))
        matching.old_paired = matching.new_paired = bytearray([True]) * new.total
        return matching
    ignore = {*ignore, *declared_bookkeeping(new)}
    # The new suite may have dropped a field that the old one declared.
    before, after = _Columns.of(old, ignore.union(declared_bookkeeping(old))), _Columns.of(new, ignore)
    matching.pair_unique(before.identity, after.identity)
    for names in _ROUNDS:
        matching.pair(before.keys(names, matching.old_paired), after.keys(names, matching.new_paired))
    matching.renumbered = matching.differs(before.label, after.label)
    if new.info.property:
        matching.pair(_by_note(old), _by_note(new))
    elif by_label_too and matching.has_candidates and new.info.digest:
        by_identity = bytes(matching.new_paired)
        _pair_edited(matching, old, new, ignore, any(matching.renumbered))
        matching.other_input = bytes(map(ne, by_identity, matching.new_paired))
    matching.other_expectation = matching.differs(before.expectation, after.expectation)
    if any(matching.other_expectation):
        changed = zip(matching.other_expectation, after.expectation, strict=True)
        matching.lost_expectation = bytes(differs and not expectation for differs, expectation in changed)
        earlier = zip(matching.other_expectation, matching.old_of, strict=True)
        matching.gained_expectation = bytes(differs and not before.expectation[at] for differs, at in earlier)
    return matching
