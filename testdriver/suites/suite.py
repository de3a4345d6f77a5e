"""A suite on disk, and a suite ready to run."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from io import FileIO
from pathlib import Path

import xxhash

from testdriver.core.block import Block
from testdriver.core.declaration import Declaration
from testdriver.core.errors import DataError
from testdriver.core.metadata import SuiteInfo
from testdriver.core.selection import extract
from testdriver.suites.edits import OTHER_FORMAT, Edits, Wanted, cannot_update
from testdriver.suites.spool import Spool
from testdriver.suites.types import current_name

SUITE_FORMAT = 1
MAX_TEST_BYTES = 16 << 20
_READ_BYTES = 1 << 16


def add_content(digest: xxhash.xxh3_128, path: Path | str) -> None:
    try:
        with FileIO(path) as file:
            while data := file.read(_READ_BYTES):
                digest.update(data)
    except OSError as error:
        raise DataError(Path(path), error.strerror or str(error)) from None
    digest.update(b"\0")


def digest_of(files: Iterable[Path]) -> str:
    digest = xxhash.xxh3_128()
    for path in files:
        add_content(digest, path)
    return digest.hexdigest()


@dataclass(frozen=True)
class SuiteSource(ABC):
    """Where the tests of one suite come from. Each way to store tests is a subclass.

    `name` is the type as the data spells it, and `tests` the place to name in messages. `declaration` is the
    `[suites.NAME]` table, if one describes the suite. `type_is_guessed` is set if the file is too malformed to tell.
    `own_name` is set for a file whose results cannot go under its type, since a declared suite is called so.
    """

    name: str
    tests: Path
    declaration: Declaration | None = field(default=None, hash=False, kw_only=True)
    type_is_guessed: bool = field(default=False, kw_only=True)
    own_name: str = field(default="", kw_only=True)

    @property
    def type(self) -> str:
        return current_name(self.name)

    @property
    def listed_as(self) -> str:
        """The type under which its results go."""
        return self.declaration.listed_as if self.declaration else self.own_name or self.type

    @property
    def names(self) -> set[str]:
        """The names by which `--type` and an executor's `types` find it."""
        return {self.type, self.listed_as, self.declaration.name if self.declaration else self.type}

    def files(self) -> Iterable[Path]:
        """All the files that its tests rest on."""
        return [self.tests]

    def digest(self) -> str:
        """It changes whenever the tests could, and does not depend on where the files lie."""
        return digest_of(self.files())

    def context(self) -> str:
        """What its reading rests on besides its own files and table. The cache tells readings apart by it."""
        return ""

    def size(self) -> int | None:
        """The bytes to read, if that can be told quickly. A small suite is not cached, and a large one is streamed."""
        return sum(path.stat().st_size for path in self.files())

    @abstractmethod
    def read(self) -> Iterator["Suite"]:
        """Yields the same suite each time that it has grown, and last when it is whole."""

    def unjudged(self) -> "SuiteSource":
        """The source for a run that judges nothing, and so can do without expectations."""
        return self

    def describe(self, suite: "Suite") -> None:  # noqa: B027
        """Adds to a whole suite what the cache does not keep."""

    def check_editable(self) -> None:
        """Raises UserError unless `edits` can put new expectations into its files."""
        raise cannot_update(self.name, f"{self.tests} {OTHER_FORMAT}")

    def edits(self, wanted: Mapping[str, Wanted]) -> Edits:
        """How its files must change for these tests, by their labels. Labels that it lacks are passed over."""
        raise NotImplementedError

    @abstractmethod
    def places(self) -> Iterator[str]:
        """The place of each test, for messages."""


def sent_type(listed_as: str, info: SuiteInfo) -> str:
    """The `test_type` that executors get, which suites that are listed under their names share."""
    return (
        current_name(info.declaration.table.get("type", listed_as)) if info.declaration else info.sent_as or listed_as
    )


# Where tests are: a file or folder that tells its own format, or a declared suite.
Data = Path | SuiteSource


@dataclass
class Suite:
    """The checked tests of one type, in blocks. `info` goes into the record.

    `unverifiable` names the first test without an expectation, if there is one. `unread` is set while the suite
    is not whole: each of its steps reads and checks some more. `selected_from` has the blocks of the whole suite,
    if this is a selection.
    """

    type: str
    blocks: list[Block] = field(default_factory=list)
    info: SuiteInfo = field(default_factory=SuiteInfo)
    unverifiable: str = ""
    unread: Iterator[object] | None = None
    selected_from: list[Block] = field(default_factory=list)

    @property
    def all_blocks(self) -> list[Block]:
        return self.selected_from or self.blocks

    @property
    def total(self) -> int:
        return sum(block.count for block in self.blocks)

    def with_tests(self, positions: Sequence[int]) -> "Suite":
        """A suite of the tests at these positions, in that order."""
        return replace(
            self, blocks=list(map(Spool().keep, extract(self.blocks, positions))), selected_from=self.all_blocks
        )

    def labels(self) -> list[str]:
        return [label for block in self.blocks for label in block.labels()]
