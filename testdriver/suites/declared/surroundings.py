"""What else a project holds, which may explain a file or a list that one suite does not read.

Take a file with the lists `valid` and `invalid`, and a suite for each. Neither suite has lost the other's tests. In the
same way a file is accounted for if another suite reads it, or if it is the config, a report or a README.

Nothing here is looked up until a suite has something to explain.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from testdriver.core.errors import UserError
from testdriver.core.paths import parse_path
from testdriver.suites.file_names import is_project_file


class OtherSuite(NamedTuple):
    """`files` lists all that it reads, and `records` is that key of its table."""

    files: Callable[[], Iterable[Path]]
    records: str


def _real_files(suite: OtherSuite) -> Iterator[str]:
    # A suite that cannot be listed explains nothing, and tells its own error if it is run.
    with suppress(UserError):
        yield from map(os.path.realpath, suite.files())


class Surroundings:
    """The other suites of a config, and the other files that it names."""

    def __init__(self, suites: Sequence[OtherSuite] = (), files: Sequence[Path] = ()) -> None:
        self._suites, self._files = suites, files
        self._read_by: dict[OtherSuite, set[str]] = {}

    def unexplained(self, root: Path, names: Iterable[str]) -> list[str]:
        """Those of some unread files that nothing else accounts for."""
        left = {os.path.realpath(root / name): name for name in names if not is_project_file(name)}
        for file in self._files:
            left.pop(os.path.realpath(file), None)
        for suite in self._suites:
            for read in _real_files(suite) if left else ():
                left.pop(read, None)
        return list(left.values())

    def has_suite_for(self, file: Path, field: str) -> bool:
        """Whether another suite takes its records from that field of the file."""
        for suite in self._suites:
            if suite.records and field in parse_path(suite.records):
                if suite not in self._read_by:
                    self._read_by[suite] = set(_real_files(suite))
                if os.path.realpath(file) in self._read_by[suite]:
                    return True
        return False
