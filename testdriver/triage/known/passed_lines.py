"""The lines of `[[passed]]` tables. With eight characters for every pass, they wait in a spool."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from testdriver.core.possessive import any_number_of
from testdriver.suites.spool import Spool

TEST_CHARACTERS = 8
_LINES_IN_A_PIECE = 1024
_LINE = re.compile(rb"'([A-Za-z0-9+/]++)'")
_TEST = f"[A-Za-z0-9+/]{{{TEST_CHARACTERS}}}"
_SETTINGS = any_number_of(r"(?!tests )\w+ = .*\n")
_LINES = any_number_of(rf"'{_TEST}{any_number_of(_TEST)}',\r?\n")
# A table just as `accept` writes it.
_TABLE = re.compile(rf"^\[\[passed\]\]\r?\n{_SETTINGS}tests = \[\r?\n(?P<lines>{_LINES})\]".encode(), re.MULTILINE)


class PassedLines:
    """The items of one table's `tests`, which hold `count` tests."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.count = 0
        self._pieces: list[Callable[[], bytes]] = []
        spool, unread = Spool(), iter(lines)
        while some := list(islice(unread, _LINES_IN_A_PIECE)):
            self.count += sum(map(len, some)) // TEST_CHARACTERS
            self._pieces.append(spool.keep_bytes(" ".join(some).encode()))

    def __iter__(self) -> Iterator[str]:
        return (line for read in self._pieces for line in read().decode().split())


def take_passed_lines(data: bytes) -> tuple[bytes, dict[int, PassedLines]]:
    """Takes out the lines that `accept` wrote, which the TOML library would be slow to read.

    Returns the file with empty lines in their place, and the lines by the number of their `[[passed]]` line.
    """
    # Inside a long string a line may look like anything, and a lone CR would put the lines' numbers out.
    if b'"""' in data or b"'''" in data or data.count(b"\r") != data.count(b"\r\n"):
        return data, {}
    rest, taken, line, end = [], {}, 1, 0
    for table in _TABLE.finditer(data):
        first, last = table.span("lines")
        line += data.count(b"\n", end, table.start())
        taken[line] = PassedLines(found[1].decode() for found in _LINE.finditer(data, first, last))
        line += data.count(b"\n", table.start(), last)
        rest += [data[end:first], b"\n" * data.count(b"\n", first, last)]
        end = last
    return b"".join([*rest, data[end:]]), taken
