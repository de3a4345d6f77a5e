"""Tests that a Python program hands over as they are, each like a line of a native suite."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Self

import xxhash

from testdriver.core.block import BLOCK_TESTS
from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps_ascii, loads_as_written
from testdriver.suites.packing.prepare import SuiteBuilder
from testdriver.suites.suite import Suite, SuiteSource


@dataclass(frozen=True)
class MemorySource(SuiteSource):
    lines: tuple[bytes, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, test_type: str, tests: Iterable[Mapping[str, Any]]) -> Self:
        """Takes a copy of the tests. One without a label is called by its number, from 1."""
        lines = []
        for number, test in enumerate(tests, 1):
            try:
                lines.append(dumps_ascii({"label": str(number), **test}))
                # The standard library writes NaN, which is no JSON.
                loads_as_written(lines[-1])
            except (TypeError, ValueError, RecursionError) as error:
                raise UserError(f"test {number} of '{test_type}' is no JSON object: {error}") from None
        return cls(test_type, Path(f"<{test_type}>"), tuple(lines))

    def files(self) -> list[Path]:
        return []

    def digest(self) -> str:
        return xxhash.xxh3_128_hexdigest(b"\n".join(self.lines))

    def read(self) -> Iterator[Suite]:
        builder = SuiteBuilder(self, {}, lambda position: f"test {position + 1} of '{self.name}'")
        for start in range(0, len(self.lines), BLOCK_TESTS):
            builder.add(list(map(loads_as_written, self.lines[start : start + BLOCK_TESTS])))
        yield builder.finish()

    def places(self) -> Iterator[str]:
        return (f"test {number} of '{self.name}'" for number in count(1))
