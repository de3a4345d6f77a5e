"""What passed when a run was accepted, so that losing it fails a later run.

A test is kept as 48 bits of a hash of its input, or of its label if it has no data. So renumbering loses nothing.
"""

from array import array
from base64 import b64decode, b64encode
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import xxhash

from testdriver.core.exactjson import canonical
from testdriver.core.results import Outcome
from testdriver.record.reader import Record, Section
from testdriver.triage.bookkeeping import without
from testdriver.triage.known.issues import storable
from testdriver.triage.known.passed_lines import TEST_CHARACTERS, PassedLines

_BYTES = TEST_CHARACTERS * 3 // 4
_LATER_BITS = 8 * (_BYTES - 1)
_TESTS_ON_A_LINE = 12
# These fail no run by themselves, although nothing was verified.
_UNVERIFIED = (Outcome.UNSUPPORTED, Outcome.SKIPPED, Outcome.INCONCLUSIVE)


class TestSet:
    """Hashes of tests in ascending order, at eight bytes each."""

    def __init__(self, hashes: Iterable[int]) -> None:
        # Sorting makes an object of each, so they are kept in parts, by their first byte.
        self._parts = [array("Q") for _ in range(256)]
        for number in hashes:
            self._parts[number >> _LATER_BITS].append(number)
        for part in self._parts:
            part[:] = array("Q", sorted(set(part)))

    @classmethod
    def read(cls, lines: Iterable[str]) -> "TestSet":
        packed = map(b64decode, lines)
        return cls(int.from_bytes(line[at : at + _BYTES]) for line in packed for at in range(0, len(line), _BYTES))

    def __contains__(self, number: int) -> bool:
        part = self._parts[number >> _LATER_BITS]
        place = bisect_left(part, number)
        return place < len(part) and part[place] == number

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self._parts)

    def lines(self) -> Iterator[str]:
        """Where a line ends depends on its last hash, so one more test changes one line."""
        line = b""
        for number in self:
            line += number.to_bytes(_BYTES)
            if number % _TESTS_ON_A_LINE == 0:
                yield b64encode(line).decode()
                line = b""
        if line:
            yield b64encode(line).decode()


@dataclass
class Passed:
    """One `[[passed]]` table. `data` is the digest of a suite that has all these tests, if one is known."""

    executor: str
    type: str
    data: str
    ignore: tuple[str, ...]
    lines: PassedLines
    place: str = ""

    @property
    def count(self) -> int:
        return self.lines.count

    @cached_property
    def tests(self) -> TestSet:
        return TestSet.read(self.lines)

    def is_about(self, section: Section) -> bool:
        return (self.executor, self.type) == (storable(section.executor), storable(section.type))


class Loss(NamedTuple):
    """The positions of tests that passed and now verify nothing, and the number of those that are gone."""

    unverified: list[int]
    gone: int

    @property
    def total(self) -> int:
        return len(self.unverified) + self.gone


def _hashes(section: Section, indices: Iterable[int], ignore: Collection[str]) -> Iterator[tuple[int, int]]:
    for index, case in section.suite.cases(indices):
        # Other producers' inputs hold places in files, which move.
        identity = without(case.input, ignore) if section.is_data and case.input else canonical(case.label)
        yield index, xxhash.xxh3_64_intdigest(identity) >> 8 * (8 - _BYTES)


def _test_set(section: Section, indices: Iterable[int], ignore: Collection[str]) -> TestSet:
    return TestSet(number for _, number in _hashes(section, indices, ignore))


def is_whole(record: Record, section: Section) -> bool:
    """Whether a test that the section lacks is missing from its suite."""
    return record.status == "complete" and not section.is_partial


def loss_of(passed: Passed, record: Record, section: Section, excused: Collection[int]) -> Loss:
    """A test that now fails is no loss: it fails the run by itself, or is a known issue."""
    suspects = (index for index in section.indices(_UNVERIFIED) if index not in excused)
    unverified = [index for index, number in _hashes(section, suspects, passed.ignore) if number in passed.tests]
    if not is_whole(record, section) or (passed.data and passed.data == section.suite.info.digest):
        return Loss(unverified, 0)
    present = _test_set(section, range(section.total), passed.ignore)
    return Loss(unverified, sum(number not in present for number in passed.tests))


def passed_in(record: Record, section: Section, earlier: Passed | None, ignore: tuple[str, ...]) -> Passed:
    """What passes now. If only some tests ran, the others stay as they were `earlier`."""
    data = section.suite.info.digest
    kept: Iterable[int] = ()
    if earlier and not is_whole(record, section):
        data, ignore = data if data == earlier.data else "", earlier.ignore
        ran = _test_set(section, section.indices(set(Outcome) - {Outcome.NOT_RUN}), ignore)
        kept = (number for number in earlier.tests if number not in ran)
    # Of two tests with one input, one may be declined. It would count as lost in every run.
    declined = _test_set(section, section.indices(_UNVERIFIED), ignore)
    passing = (n for _, n in _hashes(section, section.indices([Outcome.PASS]), ignore) if n not in declined)
    lines = PassedLines(TestSet(chain(kept, passing)).lines())
    return Passed(storable(section.executor), storable(section.type), data, ignore, lines)
