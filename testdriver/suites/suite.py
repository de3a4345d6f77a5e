"""A suite on disk, and a suite ready to run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from testdriver.core.block import Block
from testdriver.core.metadata import SuiteInfo
from testdriver.suites.types import current_name

SUITE_FORMAT = 1
MAX_TEST_BYTES = 16 << 20


@dataclass(frozen=True)
class SuiteSource:
    """The files of one suite. `name` is the type as the data spells it, and `format` a key of `formats.FORMATS`."""

    name: str
    tests: Path
    expectations: Path | None = None
    format: str = "native"

    @property
    def type(self) -> str:
        return current_name(self.name)

    @property
    def files(self) -> list[Path]:
        return [self.tests, self.expectations] if self.expectations else [self.tests]


@dataclass
class Suite:
    """The checked tests of one type, in blocks. `info` goes into the record.

    `unverifiable` names the first test without an expectation, if there is one. `unread` is set while the suite
    is not whole: each of its steps reads and checks some more.
    """

    type: str
    blocks: list[Block] = field(default_factory=list)
    info: SuiteInfo = field(default_factory=SuiteInfo)
    unverifiable: str = ""
    unread: Iterator[object] | None = None

    @property
    def total(self) -> int:
        return sum(block.count for block in self.blocks)

    def labels(self) -> list[str]:
        return [label for block in self.blocks for label in block.labels()]
