"""A suite's tests as a site keeps them: once, however many executors and runs have them.

The pack `ID` has a list's contents, and `ID-NUMBER` has one block's lines just as the record had them. So storing a
list takes no work for each test, the page shows exactly what was sent, and `diff`'s own code can match two lists.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count
from typing import Any

import xxhash
from msgspec import Struct

from testdriver.core.block import BLOCK_TESTS, Block, pack, pack_lines
from testdriver.core.exactjson import dumps, loads
from testdriver.core.metadata import SuiteInfo
from testdriver.core.ranges import as_ranges
from testdriver.core.tags import all_tags
from testdriver.core.text import visible
from testdriver.site.folder import SiteFolder, id_of
from testdriver.triage.changes.matching import match_tests

_MOST_FEATURES = 300

# A test's request, expected reply and annotation.
Lines = tuple[bytes, bytes, bytes]


class ListedBlock(Struct, frozen=True):
    """The place of one block. A page finds a label by the `lowest` and `highest` of each."""

    start: int
    count: int
    lowest: str
    highest: str


class Contents(Struct, frozen=True):
    """A list's blocks, the ranges of each feature's tests, and from the suite's header what its tests rest on."""

    blocks: list[ListedBlock]
    features: dict[str, list[list[int]]]
    compare: str
    bookkeeping: list[str]


class Matches(Struct, frozen=True):
    """The tests that two lists share.

    Each of `spans` has a position in the first list, one in the second, and the number of tests that follow in both.
    The other fields have positions in the first list. `only_first_expects` and `only_second_expects` are the tests that
    have no expectation in one of the two lists.
    """

    spans: list[list[int]]
    other_input: list[int]
    other_expectation: list[int]
    only_first_expects: list[int] = []
    only_second_expects: list[int] = []


class StoredList:
    """A list of tests in a site. Its blocks are read when they are first needed."""

    def __init__(self, folder: SiteFolder, pack_id: str) -> None:
        self._folder, self.id = folder, pack_id
        self.contents = folder.read_part(pack_id, Contents)
        self.total = sum(block.count for block in self.contents.blocks)
        compare, bookkeeping = loads(self.contents.compare.encode()), self.contents.bookkeeping
        self.info = SuiteInfo(digest=pack_id, compare=compare, bookkeeping=bookkeeping)

    def _block(self, number: int) -> Block:
        requests, expected, annotations = self._folder.read_bytes(f"{self.id}-{number}")
        return pack(self.contents.blocks[number].count, requests, expected, annotations.split(b"\n"))

    @cached_property
    def _blocks(self) -> list[Block]:
        return list(map(self._block, range(len(self.contents.blocks))))

    def blocks(self) -> list[Block]:
        return self._blocks

    def lines(self) -> Iterator[tuple[str, Lines]]:
        """Each test with its label."""
        for block in self.blocks():
            lines = zip(block.requests(), block.expected(), block.annotations(), strict=True)
            yield from zip(block.labels(), lines, strict=True)

    def labels_at(self, indices: Iterable[int]) -> dict[int, str]:
        """As they stand in an address."""
        starts = [block.start for block in self.contents.blocks]
        by_block: dict[int, list[int]] = defaultdict(list)
        for index in indices:
            by_block[bisect_right(starts, index) - 1].append(index)
        found = {}
        for number, own in by_block.items():
            labels = self._block(number).labels()
            found.update({index: visible(labels[index - starts[number]]) for index in own})
        return found


def list_id(blocks: Iterable[Block], info: SuiteInfo) -> str:
    digest = xxhash.xxh3_64(dumps([info.compare, info.bookkeeping]))
    for block in blocks:
        digest.update(b"".join(block.frames))
    return digest.hexdigest()


def _as_javascript_sorts(label: str) -> bytes:
    return label.encode("utf-16-be")


def _label_range(labels: Sequence[str]) -> tuple[str, str]:
    joined = "".join(labels)
    if joined.isascii() and joined.isprintable():
        return min(labels), max(labels)
    shown = sorted(map(visible, labels), key=_as_javascript_sorts)
    return shown[0], shown[-1]


class _Features:
    """Collects a list's features: its tags, and the topics of labels such as `filter, equals null`."""

    def __init__(self) -> None:
        self._tagged: dict[str, list[int]] = defaultdict(list)
        self._topics: dict[str, list[int]] = defaultdict(list)

    def add(self, start: int, labels: Sequence[str], tags: Sequence[tuple[str, ...]]) -> None:
        for index, label, own in zip(count(start), labels, tags, strict=False):
            for tag in all_tags(label, own) if "/" in label else own:
                self._tagged[tag].append(index)
            if ", " in label and "/" not in (topic := label.partition(", ")[0]):
                self._topics[topic].append(index)

    def largest(self) -> dict[str, list[list[int]]]:
        found = dict(self._tagged)
        for topic, indices in self._topics.items():
            if len(indices) > 1:
                found[topic] = sorted({*indices, *found.get(topic, ())})
        names = sorted(found, key=lambda name: -len(found[name]))[:_MOST_FEATURES]
        return {visible(name): as_ranges(found[name]) for name in sorted(names)}


def store_list(folder: SiteFolder, pack_id: str, blocks: Iterable[Block], info: SuiteInfo) -> None:
    """Writes the list, unless the site has it."""
    if folder.has_pack(pack_id):
        return
    listed: list[ListedBlock] = []
    features, start = _Features(), 0
    for block in (block for block in blocks if block.count):
        columns = block.requests(), block.expected(), block.annotations()
        folder.write_pack(f"{pack_id}-{len(listed)}", map(b"\n".join, columns))
        labels = block.labels()
        features.add(start, labels, block.tags())
        listed.append(ListedBlock(start, block.count, *_label_range(labels)))
        start += block.count
    folder.write_pack(pack_id, [Contents(listed, features.largest(), dumps(info.compare).decode(), info.bookkeeping)])


def store_lines(folder: SiteFolder, tests: Sequence[Lines], info: SuiteInfo) -> str:
    """Writes a list that no record had, and returns its id."""
    parts = (tests[start : start + BLOCK_TESTS] for start in range(0, len(tests), BLOCK_TESTS))
    blocks = [pack_lines(*zip(*part, strict=True)) for part in parts]
    store_list(folder, pack_id := list_id(blocks, info), blocks, info)
    return pack_id


def with_compare(lines: Lines, suite_compare: Any) -> Lines:
    """The test as it must be written in a list whose suite has another comparison."""
    request, expected, annotation = lines
    return request, b" " + dumps({"compare": suite_compare} | loads(expected)), annotation


def matches_id(first: str, second: str) -> str:
    return id_of("matches", first, second)


def match_lists(first: StoredList, second: StoredList) -> Matches:
    # Either list may be the newer one, so a field is bookkeeping if either says so.
    matching = match_tests(second, first, ignore=second.info.bookkeeping)
    spans: list[list[int]] = []
    for own, other in matching.pairs():
        if spans and own - spans[-1][0] == other - spans[-1][1] == spans[-1][2]:
            spans[-1][2] += 1
        else:
            spans.append([own, other, 1])
    masks = matching.other_input, matching.other_expectation, matching.gained_expectation, matching.lost_expectation
    return Matches(spans, *(list(compress(count(), mask)) for mask in masks))
