"""Finds the files of a folder that were meant as test data, and that no suite would read."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from testdriver.files.reading import read_bytes
from testdriver.suites import ddt
from testdriver.suites.formats import format_of
from testdriver.suites.suite import SuiteSource


class LeftOut(Struct, frozen=True):
    """Such a file, and why it is not read. `type` is what its name suggests."""

    path: Path
    type: str
    problem: str


def _problem(entry: Path, plain: Path) -> str | None:
    """`plain` is the entry's name in lower case."""
    is_verify_file = ddt.test_file_name(plain.name) is not None
    if not (format_of(plain) or is_verify_file) or entry.is_dir():
        return None
    if not entry.exists():
        return f"the link leads nowhere: {entry.readlink()}"
    if not entry.is_file():
        return "a suite must be an ordinary file"
    if format_of(plain):
        return f"a name in this case is not read as a suite; rename it to {plain.name}"
    if b'"verifications"' in read_bytes(entry):
        return f"no test file uses these expectations; they would go with {ddt.test_file_name(plain.name)}"
    return None


def left_out(entries: Sequence[Path], sources: Sequence[SuiteSource]) -> Iterator[LeftOut]:
    """Those of a folder's entries that are not among the files of its `sources`."""
    read = {file for source in sources for file in source.files}
    for entry in entries:
        plain = Path(entry.name.lower())
        if entry not in read and (problem := _problem(entry, plain)):
            yield LeftOut(entry, ddt.type_in_name(ddt.test_file_name(plain.name) or plain.name) or plain.stem, problem)
