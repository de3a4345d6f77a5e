"""A few thousand tests, kept as compressed lines so that a passing test never becomes an object.

Each test is two lines of JSON:
- its *request*: the input with `label` and `test_type`, in ASCII, exactly as an executor receives it;
- its *expected reply*: `{"label":...,"result":...}`, the very bytes of a passing reply. Where an identical
  reply would not be a pass, the line starts with a space, may lack `result` and may add `compare`.

A test's tags and note are the `tags` and `note` of its request. Where they are not, because the executor is not
to get them, a third line holds them: its *annotation*. That also says which sequence the test is a step of. A block
without any annotation has no third frame.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec
import zstandard

from testdriver.core.exactjson import dumps, dumps_ascii, loads
from testdriver.core.results import MISSING, Case
from testdriver.core.tags import Annotation

BLOCK_TESTS = 4096
_SAMPLED_BLOCKS = 16


class _Labelled(msgspec.Struct, gc=False):
    label: str


_decode_labelled = msgspec.json.Decoder(_Labelled).decode_lines


class Block:
    """`count` tests. A subclass may keep its frames elsewhere than in memory."""

    def __init__(self, count: int, requests: bytes, expected: bytes, annotations: bytes = b"") -> None:
        self.count = count
        self._frames = (requests, expected, annotations)

    def _frame(self, number: int) -> bytes:
        return self._frames[number]

    @property
    def frames(self) -> tuple[bytes, bytes, bytes]:
        """The compressed requests, expected replies and annotations."""
        return self._frame(0), self._frame(1), self._frame(2)

    def size(self) -> int:
        """The bytes of its requests and expected replies, once unpacked."""
        return sum(zstandard.frame_content_size(self._frame(number)) for number in (0, 1))

    def requests(self) -> list[bytes]:
        return zstandard.decompress(self._frame(0)).split(b"\n")

    def may_have(self, field: str) -> bool:
        """Whether a request has a key of that name, at any depth. It is a search of the text, and so is quick."""
        return dumps_ascii(field) + b":" in zstandard.decompress(self._frame(0))

    def expected(self) -> list[bytes]:
        return zstandard.decompress(self._frame(1)).split(b"\n")

    def annotations(self) -> list[bytes]:
        """An empty line for each test that has none."""
        packed = self._frame(2)
        return zstandard.decompress(packed).split(b"\n") if packed else [b""] * self.count

    def has_annotated(self, field: str) -> bool:
        """Whether an annotation has that field. It is a search of the text, and so is quick."""
        packed = self._frame(2)
        return bool(packed) and b'"%b":' % field.encode() in zstandard.decompress(packed)

    def tags(self) -> list[tuple[str, ...]]:
        """Each test's own tags."""
        lines = zip(self.requests(), self.annotations(), strict=True)
        sources = (annotation or request for request, annotation in lines)
        return [Annotation.of(loads(line).get("tags")).tags if b'"tags"' in line else () for line in sources]

    def labels(self) -> list[str]:
        lines = zstandard.decompress(self._frame(1))
        try:
            return [expected_reply.label for expected_reply in _decode_labelled(lines)]
        except msgspec.DecodeError:  # a lone surrogate
            return [loads(line)["label"] for line in lines.split(b"\n")]


class Labels:
    """The labels of some blocks. They can be gone through many times, with one block unpacked at a time."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(block.labels() for block in self._blocks)


def typical_bytes(blocks: Sequence[Block]) -> int:
    """The size of one test, judged by a few of the blocks."""
    sizes = sorted(
        block.size() // block.count for block in blocks[:: len(blocks) // _SAMPLED_BLOCKS + 1] if block.count
    )
    return sizes[len(sizes) // 2] if sizes else 1


def pack(count: int, requests: bytes, expected_lines: bytes, annotations: Sequence[bytes] = ()) -> Block:
    """Takes the requests and the expected replies joined by newlines, without a final one."""
    compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
    frames = [requests, expected_lines, b"\n".join(annotations)] if any(annotations) else [requests, expected_lines]
    # Copied, because each result keeps a buffer as large as its input.
    return Block(count, *(bytes(memoryview(compress(frame))) for frame in frames))


def pack_lines(requests: Sequence[bytes], expected_lines: Sequence[bytes], annotations: Sequence[bytes] = ()) -> Block:
    return pack(len(requests), b"\n".join(requests), b"\n".join(expected_lines), annotations)


def pack_cases(cases: Iterable[Case], test_type: str) -> Block:
    listed = list(cases)
    return pack_lines(
        [request_line(case, test_type) for case in listed],
        [expected_line(case) for case in listed],
        [annotation_line(Annotation(case.tags, case.note)) if case.tags or case.note else b"" for case in listed],
    )


def request_line(case: Case, test_type: str) -> bytes:
    return dumps_ascii({"label": case.label, **case.input} | {"label": case.label, "test_type": test_type})


def expected_line(case: Case) -> bytes:
    expected_reply: dict[str, Any] = {"label": case.label}
    if case.expected is not MISSING:
        expected_reply["result"] = case.expected
    if case.compare is not None:
        expected_reply["compare"] = case.compare
    return (b" " if case.expected is MISSING or case.compare is not None else b"") + dumps(expected_reply)


def annotation_line(annotation: Annotation) -> bytes:
    return dumps({name: value for name, value in msgspec.structs.asdict(annotation).items() if value})


def unpack_case(request: bytes, expected_reply: bytes, suite_compare: Any = None, annotation: bytes = b"") -> Case:
    fields, wanted = loads(request), loads(expected_reply)
    del fields["label"], fields["test_type"]
    case = Case(wanted["label"], fields, wanted.get("result", MISSING), wanted.get("compare", suite_compare))
    source = loads(annotation) if annotation else fields
    if "tags" in source or "note" in source:
        found = Annotation.of(source.get("tags"), source.get("note"))
        case.tags, case.note = found.tags, found.note
    return case
