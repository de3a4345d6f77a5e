"""The formats that a suite can be in. A new one is a module and a row of FORMATS."""

from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from testdriver.suites import ddt, native
from testdriver.suites.suite import Suite, SuiteSource


class SuiteFormat(Struct, frozen=True):
    """One way to store tests.

    `claims` says whether a file that was found in a folder is such a suite, and `source` makes a source of it.
    `read` yields the suite each time that it has grown, and last when it is whole.
    `places` names each test's place in the file, for messages.
    """

    claims: Callable[[Path], bool]
    source: Callable[[Path], SuiteSource]
    read: Callable[[SuiteSource], Iterator[Suite]]
    places: Callable[[SuiteSource], Iterator[str]]


FORMATS = {
    "native": SuiteFormat(native.claims, native.source_of, native.read_native, native.places),
    "ddt": SuiteFormat(ddt.claims, ddt.source_of, ddt.read_ddt_blocks, ddt.places),
}


def format_of(path: Path) -> SuiteFormat | None:
    return next((each for each in FORMATS.values() if each.claims(path)), None)
