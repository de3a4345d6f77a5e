"""What makes a test the same test in another run. Pins, passes, `diff` and `--rerun-failed` all ask here.

A test of a data suite is known by its input, because labels are often numbers that shift when a test is inserted.
A test without input is known by its label. So are scenarios and a framework's tests, whose inputs only hold places
in files.

A step is known by its input, the name of its sequence, and its number among the steps there with the same input.

Every field of the input counts, unless the suite declares it to be *bookkeeping*, such as a line number. The values
cannot show that: lines 10, 20, 30 that become 1, 10, 20 look exactly like amounts that do.

Each function here reads one column of a suite, a block at a time. A `mask` has a byte for each test, and selects
those whose byte is not zero.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, compress, repeat
from typing import Any, Protocol, TypeVar

import zstandard

from testdriver.core.block import Block
from testdriver.core.comparisons import comparison_to_show
from testdriver.core.errors import UserError
from testdriver.core.exactjson import canonical, loads, readable_json
from testdriver.core.metadata import SuiteInfo
from testdriver.core.results import MISSING, Outcome
from testdriver.core.sequences import has_sequences, sequence_names
from testdriver.record.layout import CODES
from testdriver.record.reader import Section
from testdriver.record.stored_suite import StoredSuite
from testdriver.transport.cores import on_all_cores

T = TypeVar("T")
Mask = bytes | bytearray | None

# DDT's generator gives each test a digest, and some tests the line of the file from which they were made.
_DDT_BOOKKEEPING = ("hexhash", "line")


class Tests(Protocol):
    """The tests of one suite, in a record or about to be run."""

    @property
    def info(self) -> SuiteInfo: ...

    @property
    def total(self) -> int: ...

    def blocks(self) -> Iterable[Block]: ...


def by_blocks(suite: Tests, work: Callable[[Tests, Mask], T], mask: Mask = None) -> Iterator[T]:
    """Calls `work` on each block of a recorded suite and its part of the mask, on all cores.

    A suite with sequences stays whole, because a step's identity depends on the steps before it.
    """
    with _reading():
        if not isinstance(suite, StoredSuite) or suite.sequences:
            return iter([work(suite, mask)])
    parts = [
        (part, mask and mask[start : start + part.total])
        for start, part in zip(suite.starts, suite.parts(), strict=True)
    ]
    return on_all_cores(lambda each: work(*each), parts)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (OSError, zstandard.ZstdError) as error:
        raise UserError(f"the record's tests are damaged ({error})") from None


def mask_of(section: Section, outcomes: Collection[Outcome]) -> bytearray:
    """One byte for each test: 1 if it has one of these outcomes."""
    codes = {CODES[outcome] for outcome in outcomes}
    return section.codes.translate(bytes(code in codes for code in range(256)))


def _in_blocks(suite: Tests, mask: Mask, column: Callable[[Block], Sequence[T]]) -> Iterator[Iterable[T]]:
    start = 0
    with _reading():
        for block in suite.blocks():
            if mask is None:
                yield column(block)
            elif any(chosen := mask[start : start + block.count]):
                yield compress(column(block), chosen)
            start += block.count


def _decoded(suite: Tests, mask: Mask, column: Callable[[Block], Sequence[bytes]]) -> Iterator[dict[str, Any]]:
    # One call for a whole block is several times as fast as one for each line.
    return chain.from_iterable(loads(b"[%b]" % b",".join(lines)) for lines in _in_blocks(suite, mask, column))


def declared_bookkeeping(suite: Tests) -> tuple[str, ...]:
    """The fields that the suite's header names, and DDT's own if these are DDT's tests."""
    first = next(_decoded(suite, b"\1", Block.requests), {})
    of_ddt = [name for name in _DDT_BOOKKEEPING if name in first] if "hexhash" in first else []
    return tuple(sorted({*suite.info.bookkeeping, *of_ddt}))


def how_to_declare(suite: Tests, fields: Sequence[str]) -> str:
    """Tell the user how to make these fields bookkeeping."""
    if suite.info.declaration:
        return f"If no answer depends on that, take {', '.join(fields)} out of the suite's `input`"
    header = readable_json({"suite": {"bookkeeping": list(fields)}})
    return f"If no answer depends on that, declare it in the suite's first line: {header}"


def identities(suite: Tests, ignore: Collection[str], mask: Mask = None) -> Iterator[bytes]:
    """The identity of each test, without the fields in `ignore`. Files of known issues hold hashes of these bytes."""
    if suite.info.digest and has_sequences(suite.blocks()):
        # A step's number among its equals depends on the steps that the mask leaves out too.
        every = _with_sequences(_inputs(suite, ignore, None), sequence_names(suite.blocks()))
        return every if mask is None else compress(every, mask)
    return map(canonical, _inputs(suite, ignore, mask))


def _inputs(suite: Tests, ignore: Collection[str], mask: Mask) -> Iterator[dict[str, Any] | str]:
    is_data = bool(suite.info.digest)
    for fields in _decoded(suite, mask, Block.requests):
        label = fields.pop("label")
        del fields["test_type"]
        for name in ignore:
            fields.pop(name, None)
        yield fields if is_data and fields else label


def _with_sequences(inputs: Iterable[dict[str, Any] | str], sequences: Iterable[str]) -> Iterator[bytes]:
    seen: Counter[tuple[str, int]] = Counter()
    for fields, sequence in zip(inputs, sequences, strict=True):
        identity = canonical(fields)
        if sequence and isinstance(fields, dict):
            key = sequence, hash(identity)
            seen[key] += 1
            # No input can have this name.
            identity = canonical(fields | {"label": [sequence, seen[key]]})
        yield identity


def labels(suite: Tests, mask: Mask = None) -> Iterator[str]:
    return chain.from_iterable(_in_blocks(suite, mask, Block.labels))


def annotations(suite: Tests) -> Iterator[bytes]:
    """The JSON of the tags and the note that the executor does not get. It is empty for a test without any."""
    return chain.from_iterable(_in_blocks(suite, None, Block.annotations))


def is_numbered(label: str) -> bool:
    """Whether the label may only give a place in the suite, so that it names another test after an insertion."""
    return label[-1:].isdecimal()


def _expectation(reply: dict[str, Any], suite_compare: Any) -> bytes:
    compare = reply.get("compare", suite_compare)
    if compare is None:
        return canonical(reply.get("result", MISSING))
    if "result" not in reply and comparison_to_show(compare).takes_any_result:
        return b""
    return b"%b %b" % (canonical(reply.get("result", MISSING)), canonical(compare))


def expectations(suite: Tests) -> Iterator[bytes]:
    """What each test expects, with its comparison. It is empty for a test that says nothing about the result."""
    return map(_expectation, _decoded(suite, None, Block.expected), repeat(suite.info.compare))


def has_expectation(suite: Tests, mask: Mask) -> Iterator[bool]:
    """Whether each of the `expectations` is not empty. Only a line that starts with a space can lack a result."""
    lines = chain.from_iterable(_in_blocks(suite, mask, Block.expected))
    return (not line.startswith(b" ") or bool(_expectation(loads(line), suite.info.compare)) for line in lines)
