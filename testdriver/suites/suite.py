"""A suite on disk, and a suite ready to run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from testdriver.core.block import Block
from testdriver.core.declaration import Declaration
from testdriver.core.metadata import SuiteInfo
from testdriver.core.selection import extract
from testdriver.suites.spool import Spool
from testdriver.suites.types import current_name

SUITE_FORMAT = 1
MAX_TEST_BYTES = 16 << 20


@dataclass(frozen=True)
class SuiteSource:
    """The files of one suite. `name` is the type as the data spells it.

    `format` is a key of `formats.FORMATS`, unless a `declaration` says how the suite is read.
    `type_is_guessed` for a malformed file in which no type can be made out.
    """

    name: str
    tests: Path
    expectations: Path | None = None
    format: str = "native"
    declaration: Declaration | None = field(default=None, hash=False)
    type_is_guessed: bool = False

    @property
    def type(self) -> str:
        return current_name(self.name)

    @property
    def listed_as(self) -> str:
        """The type under which its results go."""
        return self.declaration.listed_as if self.declaration else self.type

    @property
    def names(self) -> set[str]:
        """The names by which `--type` and an executor's `types` find it."""
        return {self.type, self.listed_as, self.declaration.name if self.declaration else self.type}

    @property
    def files(self) -> list[Path]:
        return [self.tests, self.expectations] if self.expectations else [self.tests]


def sent_type(listed_as: str, info: SuiteInfo) -> str:
    """The `test_type` that executors get, which suites that are listed under their names share."""
    return current_name(info.declaration.table.get("type", listed_as)) if info.declaration else listed_as


# Where tests are: a file or folder that tells its own format, or a declared suite.
Data = Path | SuiteSource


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

    def with_tests(self, positions: Sequence[int]) -> "Suite":
        """A suite of the tests at these positions, in that order."""
        return replace(self, blocks=list(map(Spool().keep, extract(self.blocks, positions))))

    def labels(self) -> list[str]:
        return [label for block in self.blocks for label in block.labels()]
