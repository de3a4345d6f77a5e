"""Tests on their way to an executor, as parallel lists of the lines that core/block.py describes."""

from collections.abc import Iterable

from msgspec import Struct

from testdriver.core.exactjson import loads

# Position in the suite, request, expected reply.
Test = tuple[int, bytes, bytes]


def label_of(expected_reply: bytes) -> str:
    label: str = loads(expected_reply)["label"]
    return label


class Batch(Struct):
    indices: list[int] = []
    requests: list[bytes] = []
    expected: list[bytes] = []

    @classmethod
    def of(cls, tests: Iterable[Test]) -> "Batch":
        return cls(*map(list, zip(*tests, strict=True)))

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, part: slice) -> "Batch":
        return Batch(self.indices[part], self.requests[part], self.expected[part])

    def test(self, position: int) -> Test:
        return self.indices[position], self.requests[position], self.expected[position]

    def tests(self) -> Iterable[Test]:
        return zip(self.indices, self.requests, self.expected, strict=True)

    def extend(self, other: "Batch") -> None:
        self.indices += other.indices
        self.requests += other.requests
        self.expected += other.expected

    def split(self, parts: int) -> list["Batch"]:
        size = max(1, -(-len(self) // parts))
        return [self[start : start + size] for start in range(0, len(self), size)]
