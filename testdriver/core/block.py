"""A few thousand tests, kept as compressed lines so that a passing test never becomes an object.

Each test is two lines of JSON:
- its *request*: the input with `label` and `test_type`, in ASCII, exactly as an executor receives it;
- its *expected reply*: `{"label":...,"result":...}`, the very bytes of a passing reply. Where an identical
  reply would not be a pass, the line starts with a space, may lack `result` and may add `compare`.

A test's tags and note are the `tags` and `note` of its request. Where they are not, because the executor is not
to get them, a third line holds them: its *annotation*. A block without any has no third frame.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import zstandard

from testdriver.core.exactjson import dumps, dumps_ascii, loads
from testdriver.core.results import MISSING, Case
from testdriver.core.tags import Annotation

BLOCK_TESTS = 4096


class Block(msgspec.Struct, frozen=True):
    count: int
    packed_requests: bytes
    packed_expected: bytes
    packed_annotations: bytes = b""

    @property
    def frames(self) -> tuple[bytes, bytes, bytes]:
        return self.packed_requests, self.packed_expected, self.packed_annotations

    def requests(self) -> list[bytes]:
        return zstandard.decompress(self.packed_requests).split(b"\n")

    def expected(self) -> list[bytes]:
        return zstandard.decompress(self.packed_expected).split(b"\n")

    def annotations(self) -> list[bytes]:
        """An empty line for each test that has none."""
        if not self.packed_annotations:
            return [b""] * self.count
        return zstandard.decompress(self.packed_annotations).split(b"\n")

    def tags(self) -> list[tuple[str, ...]]:
        """Each test's own tags."""
        lines = zip(self.requests(), self.annotations(), strict=True)
        sources = (annotation or request for request, annotation in lines)
        return [Annotation.of(loads(line).get("tags")).tags if b'"tags"' in line else () for line in sources]

    def labels(self) -> list[str]:
        joined = zstandard.decompress(self.packed_expected).replace(b"\n", b",")
        return [expected_reply["label"] for expected_reply in loads(b"[%b]" % joined)]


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
