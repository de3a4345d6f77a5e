"""A suite's tests as a site keeps them: once, however many executors and runs have them."""

from collections import defaultdict
from typing import Any

import xxhash
from msgspec import Struct

from testdriver.core.exactjson import dumps, readable_json
from testdriver.core.ranges import as_ranges
from testdriver.core.results import MISSING
from testdriver.core.tags import all_tags
from testdriver.core.text import shorten, visible, visible_lines
from testdriver.record.stored_suite import StoredSuite
from testdriver.site.folder import SiteFolder

LONGEST_TEXT = 4000
_MOST_FEATURES = 300


class ListedBlock(Struct, frozen=True):
    """Tests in the pack `LIST-NUMBER`. A page finds a label by the `lowest` and `highest` of each block."""

    start: int
    count: int
    lowest: str
    highest: str


class Contents(Struct, frozen=True):
    """A list's blocks, and for each tag the ranges of its tests."""

    blocks: list[ListedBlock]
    features: dict[str, list[list[int]]]


def json_text(value: Any) -> str | None:
    """Values travel as JSON text, since JavaScript would round big numbers."""
    if value is MISSING:
        return None
    text = readable_json(shorten(value, LONGEST_TEXT) if isinstance(value, str) else value)
    if len(text) > LONGEST_TEXT and not isinstance(value, str):
        text = readable_json(shorten(text, LONGEST_TEXT))
    # Inside a JSON string, Python's escape for a lone surrogate is JSON's too.
    return text.encode(errors="backslashreplace").decode()


def list_id(suite: StoredSuite) -> str:
    digest = xxhash.xxh3_64(dumps(suite.info.compare))
    for block in suite.blocks():
        digest.update(b"".join(block.frames))
    return digest.hexdigest()


def _as_javascript_sorts(label: str) -> bytes:
    return label.encode("utf-16-be")


def store_tests(suite: StoredSuite, pack: str, folder: SiteFolder) -> Contents:
    """Writes the list, unless the site has it."""
    if folder.has_pack(pack):
        return folder.read_pack(pack, Contents)
    blocks = []
    tagged: dict[str, list[int]] = defaultdict(list)
    for number, (start, end) in enumerate(zip(suite.starts, [*suite.starts[1:], suite.total], strict=True)):
        labels, rows = [], []
        for index, case in suite.cases(range(start, end)):
            for tag in all_tags(case.label, case.tags) if case.tags or "/" in case.label else ():
                tagged[visible(tag)].append(index)
            labels.append(visible(case.label))
            compare = None if case.compare is None else json_text(case.compare)
            rows.append(
                [labels[-1], json_text(case.input), json_text(case.expected), compare, visible_lines(case.note)]
            )
        folder.write_pack([rows], f"{pack}-{number}")
        labels.sort(key=_as_javascript_sorts)
        blocks.append(ListedBlock(start, end - start, labels[0], labels[-1]))
    largest = sorted(tagged, key=lambda tag: -len(tagged[tag]))[:_MOST_FEATURES]
    contents = Contents(blocks, {tag: as_ranges(tagged[tag]) for tag in sorted(largest)})
    folder.write_pack([contents], pack)
    return contents
