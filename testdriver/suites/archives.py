"""Reads the archives that are plain text: HRX, which sass-spec uses, and Go's txtar.

    <===> a/input.scss              -- a/input.scss --
    a {b: c}                        a {b: c}
    <===> a/output.css              -- a/output.css --
    ...                             ...

In HRX, the line end before the next header belongs to no file. In txtar it is the end of the file's last line.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from testdriver.core.errors import DataError
from testdriver.core.text import show_value
from testdriver.files.reading import read_bytes

ARCHIVE_NEEDS_CASES = 'Say which of its files are tests, as in cases = [{ input = "**/in.txt", expect = "out.txt" }].'
ARCHIVE_NEEDS_FILES = 'To read the tests in archives, name those beside `cases`, as in files = "**/*.hrx".'
_TXTAR_HEADER = re.compile(rb"^-- (.*\S.*) --\r?(?:\n|\Z)", re.MULTILINE)
_HRX_BOUNDARY = re.compile(rb"<=+>")


class Member(NamedTuple):
    """A file in an archive. Its header is on `line`, and its content is `data[start:end]`.

    A name that ends in a slash is that of a folder. An empty one marks a comment.
    """

    name: str
    line: int
    start: int
    end: int


def _members(data: bytes, headers: list[re.Match[bytes]]) -> Iterator[Member]:
    line, counted_to = 1, 0
    for header, end in zip(headers, [*(header.start() for header in headers[1:]), len(data)], strict=False):
        line += data.count(b"\n", counted_to, header.start())
        counted_to = header.start()
        yield Member(header[1].decode(errors="replace").strip(), line, header.end(), end)


def txtar_members(data: bytes) -> list[Member]:
    """The first is the archive's comment, which may be empty."""
    headers = list(_TXTAR_HEADER.finditer(data))
    return [Member("", 1, 0, headers[0].start() if headers else len(data)), *_members(data, headers)]


def hrx_members(data: bytes) -> list[Member]:
    """The first boundary says how many `=` they all have. Raises ValueError."""
    if not (boundary := _HRX_BOUNDARY.match(data)):
        if data.strip():
            raise ValueError("an HRX archive starts with a boundary such as <===>")
        return []
    headers = list(re.finditer(rb"(?m)^%b(.*)\n?" % boundary[0], data))
    *members, last = _members(data, headers)
    line_end = len(b"\r\n" if headers[0][0].endswith(b"\r\n") else b"\n")
    return [*(member._replace(end=max(member.start, member.end - line_end)) for member in members), last]


ARCHIVES: dict[str, Callable[[bytes], list[Member]]] = {"hrx": hrx_members, "txtar": txtar_members}


def files_in(data: bytes, archive_format: str, path: Path) -> dict[str, Member]:
    """The files of the archive `path` by name, without its comments and folders. No name leads out of the archive."""
    try:
        members = ARCHIVES[archive_format](data)
    except ValueError as error:
        raise DataError(path, str(error), 1) from None
    files: dict[str, Member] = {}
    for member in members:
        if not member.name or member.name.endswith("/"):
            continue
        # Windows has the most ways to spell a path, and an archive must be safe on every system.
        spelt = PureWindowsPath(member.name)
        if spelt.anchor or ".." in spelt.parts or not spelt.parts or "\0" in member.name:
            raise DataError(path, f"the name {show_value(member.name)} is no path within the archive", member.line)
        if spelt.as_posix() in files:
            raise DataError(path, f"the archive has {show_value(member.name)} twice", member.line)
        files[spelt.as_posix()] = member
    return files


def is_archive(name: str) -> bool:
    return name.rpartition(".")[2] in ARCHIVES


def has_file(archive: Path, is_wanted: Callable[[str], object]) -> bool:
    """Whether one of the archive's files has a wanted name, without its folder."""
    with suppress(DataError):
        names = files_in(read_bytes(archive), archive.name.rpartition(".")[2], archive)
        return any(is_wanted(name.rpartition("/")[2]) for name in names)
    return False
