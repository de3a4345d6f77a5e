"""Sequences: tests that share state, and so must run in order in one process.

A step is an ordinary test whose annotation names its sequence. So whatever copies tests, such as a selection, the
cache or `merge`, keeps their sequences without knowing of them. In a suite's files the steps of several sequences may
alternate. In a plan, and so in a record, the steps of each stand together, and a sequence is a range of positions.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, repeat

import msgspec

from testdriver.core.block import Block
from testdriver.core.exactjson import loads
from testdriver.core.tags import Annotation

# The detail of a verdict that holds the saved values which its step was given.
SAVED = "saved"
# The detail of a step that did not run. It holds the label of the earlier step that is the cause.
STOPPED_BY = "stopped_by"


@lru_cache(maxsize=1024)
def read_annotation(line: bytes) -> Annotation:
    """Most steps have the very line of the step before them."""
    return msgspec.convert(loads(line), Annotation) if line else Annotation()


def _names_in(block: Block) -> Iterable[str]:
    if not block.has_annotated("sequence"):
        return repeat("", block.count)
    return [annotation.sequence for annotation in map(read_annotation, block.annotations())]


def has_sequences(blocks: Iterable[Block]) -> bool:
    return any(block.has_annotated("sequence") for block in blocks)


def sequence_names(blocks: Iterable[Block]) -> Iterator[str]:
    """For each test, the name of its sequence. That of an independent test is empty."""
    return chain.from_iterable(map(_names_in, blocks))


def spans_of(names: Iterable[str]) -> list[range]:
    """The positions of each run of steps with one name."""
    spans, start = [], 0
    for name, run in groupby(names):
        end = start + len(list(run))
        if name:
            spans.append(range(start, end))
        start = end
    return spans


def sequences_in(blocks: Sequence[Block]) -> list[range]:
    """The positions of each sequence of a planned suite."""
    return spans_of(sequence_names(blocks)) if has_sequences(blocks) else []


def gathering_order(names: Sequence[str]) -> list[int] | None:
    """The order that moves each step up to the rest of its sequence. None if the steps stand together already."""
    spans = spans_of(names)
    starts = {names[span.start]: span.start for span in reversed(spans)}
    if len(starts) == len(spans):
        return None
    return sorted(range(len(names)), key=lambda position: starts.get(names[position], position))


def with_whole_sequences(mask: bytes | bytearray, spans: Iterable[range]) -> bytes:
    """Takes a byte for each test, and sets it for every step of a sequence in which one is set."""
    whole = bytearray(mask)
    for span in spans:
        if any(mask[span.start : span.stop]):
            whole[span.start : span.stop] = b"\1" * len(span)
    return bytes(whole)


def with_earlier_steps(positions: Iterable[int], spans: Iterable[range], total: int) -> bytearray:
    """A byte for each test, which is set at these positions and for the steps that come before them."""
    mask = bytearray(total)
    for position in positions:
        mask[position] = 1
    for span in spans:
        if (last := mask.rfind(1, span.start, span.stop)) >= 0:
            mask[span.start : last] = b"\1" * (last - span.start)
    return mask
