"""What passed when a run was accepted, so that losing it fails a later run.

A `[[passed]]` table has one entry of 64 bits for each test that passed:

    48 bits   a hash of its identity, so that renumbering loses nothing
     1 bit    whether it had an expectation
    15 bits   which test with that identity it is: the only one, every one, or the one whose label has this hash

The label matters when tests share an input, and one of them passes while another is skipped for its tags.

To hold a table against a run, its entries are paired with the run's tests. A pass is lost if its test now verifies
nothing, if it passes only because it no longer expects anything, or if the whole suite ran and it found no test.
A test that now fails is no loss: it fails the run by itself, or is a known issue.
"""

import struct
from array import array
from base64 import b64decode, b64encode
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, compress, count, pairwise
from typing import Annotated

import xxhash
from msgspec import Struct
from msgspec.structs import replace

from testdriver.core.errors import KeyProblem
from testdriver.core.results import UNVERIFIED, Outcome
from testdriver.core.tables import INTERNAL
from testdriver.record.layout import CODES
from testdriver.record.reader import Record, Section
from testdriver.triage.identity import (
    Mask,
    Tests,
    by_blocks,
    declared_bookkeeping,
    has_expectation,
    identities,
    is_numbered,
    labels,
    mask_of,
)
from testdriver.triage.known.issues import Text, executor_names, storable
from testdriver.triage.pairing import Keyed, Pairing

_ENTRY = struct.Struct(">Q")
_IDENTITY, _EXPECTS, _WHICH = ~0xFFFF, 0x8000, 0x7FFF
_EVERY_ONE, _ONLY_ONE = 0, 1
_ENTRIES_ON_A_LINE = 9


def _ascending(entries: Iterable[int]) -> Iterator[int]:
    """Sorting makes an object of each entry, so they are sorted in parts, by their first byte."""
    parts = [array("Q") for _ in range(256)]
    for entry in entries:
        parts[entry >> 56].append(entry)
    return chain.from_iterable(map(sorted, parts))


class Passed(Struct, frozen=True, kw_only=True):
    """One `[[passed]]` table. `data` is the digest of a suite with all these tests, and `scope` that of its run."""

    executor: Text
    type: Text
    data: str = ""
    scope: str = ""
    ignore: tuple[str, ...] = ()
    count: int
    tests: str
    place: Annotated[str, INTERNAL] = ""

    def entries(self) -> "array[int]":
        """Raises ValueError or struct.error if a line is damaged."""
        lines = (_ENTRY.iter_unpack(b64decode(line, validate=True)) for line in self.tests.split())
        return array("Q", chain.from_iterable(chain.from_iterable(lines)))

    def checked(self) -> "Passed":
        with suppress(ValueError, struct.error):
            if len(self.entries()) == self.count:
                return self
        hint = "Remove this table, and let `testdriver accept --passed` write it again."
        raise KeyProblem(["count"], f"'tests' is damaged: it does not hold the {self.count:,} tests of 'count'", hint)

    def holding(self, entries: Iterable[int]) -> "Passed":
        """The table with these entries. Where a line ends depends on its last entry, so a new test changes one line."""
        packed, line_ends = bytearray(), []
        for entry in _ascending(entries):
            packed += _ENTRY.pack(entry)
            if entry % _ENTRIES_ON_A_LINE == 0:
                line_ends.append(len(packed))
        edges = pairwise(dict.fromkeys([0, *line_ends, len(packed)]))
        tests = "".join(f"{b64encode(packed[start:end]).decode()}\n" for start, end in edges)
        return replace(self, count=len(packed) // _ENTRY.size, tests=tests)

    def is_about(self, section: Section) -> bool:
        return self.type == storable(section.type) and self.executor in executor_names(section)

    def has_vanished_from(self, record: Record) -> bool:
        """Whether a run that was asked for the same suites has this table's executor, but not its suite."""
        types = [storable(section.type) for section in record.sections if self.executor in executor_names(section)]
        is_missing = bool(types) and self.type not in types
        return is_missing and self.scope == record.settings.scope and not own_problems(record)


def own_problems(record: Record) -> list[str]:
    """Why the run may lack tests. What known issues or a baseline said of it does not count."""
    notes = [note for note in record.notes() if note["topic"] in ("doubt", "error", "failure")]
    own = [note for note in notes if note not in record.known_report.get("notes", [])]
    problems = [note.get("message") or f"{note['place']}: {note['cause']}" for note in own]
    return problems if record.status == "complete" else [*problems, "the run did not finish"]


def is_whole(record: Record, section: Section) -> bool:
    """Whether every test of the suite has a result, so that a test which the section lacks is gone."""
    return not section.is_partial and CODES[Outcome.NOT_RUN] not in section.codes and not own_problems(record)


def _entries_of(section: Section, ignore: Collection[str], mask: Mask) -> "array[int]":
    """The first 49 bits of each test's entry. They are 0 for the tests that the mask leaves out."""

    def of_part(part: Tests, own: Mask) -> "array[int]":
        entries = array("Q", [0]) * part.total
        hashes = map(xxhash.xxh3_64_intdigest, identities(part, ignore, own))
        positions = count() if own is None else compress(count(), own)
        for index, identity, expects in zip(positions, hashes, has_expectation(part, own), strict=False):
            entries[index] = identity & _IDENTITY | (_EXPECTS if expects else 0)
        return entries

    return array("Q", b"".join(by_blocks(section.suite, of_part, mask)))


def _which(label: str) -> int:
    return max(_ONLY_ONE + 1, xxhash.xxh3_64_intdigest(label.encode(errors="surrogatepass")) & _WHICH)


def _paired(old: Sequence[int], new: Sequence[int], section: Section, has_moved: bool) -> Pairing:
    """Pairs a table's entries with tests. `has_moved` says that these are all the tests of a suite that has changed.

    Then a numbered label proves nothing, and the passes of one identity are counted: the entries go to the tests that
    pass first, and any that are left to those that verify nothing.
    """

    def tests(outcomes: Collection[Outcome], bits: int) -> Keyed:
        return ((at, new[at] & bits) for at in section.indices(outcomes) if new[at])

    def entries(bits: int) -> Keyed:
        return ((at, entry & bits) for at, entry in enumerate(old) if has_moved or entry & _WHICH <= _ONLY_ONE)

    pairing = Pairing(len(old), section.total)
    if labelled := [(at, entry & ~_EXPECTS) for at, entry in enumerate(old) if entry & _WHICH > _ONLY_ONE]:
        named = (
            (at, label) for at, label in enumerate(labels(section.suite)) if not (has_moved and is_numbered(label))
        )
        pairing.pair(labelled, ((at, new[at] & _IDENTITY | _which(label)) for at, label in named if new[at]))
    pairing.pair(entries(~_WHICH), tests([Outcome.PASS], ~_WHICH))
    in_order = [Outcome.PASS], UNVERIFIED, set(Outcome) - UNVERIFIED - {Outcome.PASS}
    pairing.pair(entries(_IDENTITY), chain.from_iterable(tests(outcomes, _IDENTITY) for outcomes in in_order))
    return pairing


@dataclass
class Loss:
    """The positions of tests that now verify nothing, of those that expect nothing, and the number that are gone."""

    unverified: list[int] = field(default_factory=list)
    unexpecting: list[int] = field(default_factory=list)
    gone: int = 0

    @property
    def total(self) -> int:
        return len(self.unverified) + len(self.unexpecting) + self.gone


def loss_of(passed: Passed, section: Section, excused: Collection[int], is_whole: bool) -> Loss:
    """What the section has lost of the table's passes. Known issues have `excused` some positions."""
    suspects = mask_of(section, UNVERIFIED)
    for index in excused:
        suspects[index] = False
    # With the same data no test can be gone, and no expectation.
    is_same_data = bool(passed.data) and passed.data == section.suite.info.digest
    if is_same_data and not any(suspects):
        return Loss()
    mask, has_moved = suspects if is_same_data else None, is_whole and not is_same_data
    old, new = passed.entries(), _entries_of(section, passed.ignore, mask)
    pairing = _paired(old, new, section, has_moved)
    for_every_one = {entry & _IDENTITY for entry in compress(new, suspects)}.intersection(old)
    loss = Loss(gone=pairing.old_paired.count(0) if has_moved else 0)
    for index in compress(count(), suspects):
        if pairing.new_paired[index] or new[index] & _IDENTITY | _EVERY_ONE in for_every_one:
            loss.unverified.append(index)
    for index, at in pairing.pairs():
        if old[at] & ~new[index] & _EXPECTS and section.codes[index] == CODES[Outcome.PASS]:
            loss.unexpecting.append(index)
    return loss


def passed_in(record: Record, section: Section, earlier: Passed | None) -> Passed:
    """The table of what passes now. If only some tests ran, the others stay as they were `earlier`."""
    data, ignore = section.suite.info.digest, declared_bookkeeping(section.suite)
    scope = record.settings.scope or (earlier.scope if earlier else "")
    executor, test_type = storable(section.executor), storable(section.type)
    table = Passed(executor=executor, type=test_type, data=data, scope=scope, ignore=ignore, count=0, tests="")
    is_partial = not is_whole(record, section)
    if is_partial and earlier:
        table = replace(table, data=data if data == earlier.data else "", ignore=earlier.ignore, tests=earlier.tests)
    old, new = table.entries(), _entries_of(section, table.ignore, mask_of(section, set(Outcome) - {Outcome.NOT_RUN}))
    pairing, passing = _paired(old, new, section, has_moved=False), mask_of(section, [Outcome.PASS])
    shared = {one for one, other in pairwise(_ascending(entry & _IDENTITY for entry in new)) if one == other}
    for index, label in zip(compress(count(), passing), labels(section.suite, passing), strict=True):
        if pairing.new_paired[index]:
            # The entry stays as it is, so that the file does not change.
            new[index] |= old[pairing.old_of[index]] & _WHICH
        else:
            # A test that was left out may share the input too.
            new[index] |= _which(label) if is_partial or new[index] & _IDENTITY in shared else _ONLY_ONE
    kept = (entry for entry, is_paired in zip(old, pairing.old_paired, strict=True) if not is_paired)
    return table.holding(chain(kept, compress(new, passing)))
