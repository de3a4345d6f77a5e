"""A few thousand tests, kept as compressed lines so that a passing test never becomes an object.

Each test is two lines of JSON:
- its *request*: the input with `label` and `test_type`, in ASCII, exactly as an executor receives it;
- its *expected reply*: `{"label":...,"result":...}`, the very bytes of a passing reply. Where an identical
  reply would not be a pass, the line starts with a space, may lack `result` and may add `compare`.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
import zstandard

from testdriver.core.exactjson import dumps, dumps_ascii, loads
from testdriver.core.results import MISSING, Case

BLOCK_TESTS = 4096


class Block(msgspec.Struct, frozen=True):
    count: int
    packed_requests: bytes
    packed_expected: bytes

    def requests(self) -> list[bytes]:
        return zstandard.decompress(self.packed_requests).split(b"\n")

    def expected(self) -> list[bytes]:
        return zstandard.decompress(self.packed_expected).split(b"\n")

    def labels(self) -> list[str]:
        joined = zstandard.decompress(self.packed_expected).replace(b"\n", b",")
        return [expected_reply["label"] for expected_reply in loads(b"[%b]" % joined)]


def pack(count: int, requests: bytes, expected_lines: bytes) -> Block:
    """Takes lines joined by newlines, without a final one."""
    compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
    # Copied, because each result keeps a buffer as large as its input.
    return Block(count, bytes(memoryview(compress(requests))), bytes(memoryview(compress(expected_lines))))


def pack_lines(requests: Sequence[bytes], expected_lines: Sequence[bytes]) -> Block:
    return pack(len(requests), b"\n".join(requests), b"\n".join(expected_lines))


def pack_cases(cases: Iterable[Case], test_type: str) -> Block:
    listed = list(cases)
    return pack_lines([request_line(case, test_type) for case in listed], [expected_line(c) for c in listed])


def request_line(case: Case, test_type: str) -> bytes:
    return dumps_ascii({"label": case.label, **case.input} | {"label": case.label, "test_type": test_type})


def expected_line(case: Case) -> bytes:
    expected_reply: dict[str, Any] = {"label": case.label}
    if case.expected is not MISSING:
        expected_reply["result"] = case.expected
    if case.compare is not None:
        expected_reply["compare"] = case.compare
    return (b" " if case.expected is MISSING or case.compare is not None else b"") + dumps(expected_reply)


def unpack_case(request: bytes, expected_reply: bytes, suite_compare: Any = None) -> Case:
    fields, wanted = loads(request), loads(expected_reply)
    del fields["label"], fields["test_type"]
    return Case(wanted["label"], fields, wanted.get("result", MISSING), wanted.get("compare", suite_compare))
