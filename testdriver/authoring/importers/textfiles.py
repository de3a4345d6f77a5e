"""Reading Unicode's line-based test files."""

import re
from collections.abc import Iterator
from pathlib import Path

from testdriver.core.errors import DataError
from testdriver.files.reading import read_text

_CODE_POINT = re.compile(r"(?:10|0?[0-9A-F])?[0-9A-F]{4}", re.IGNORECASE)


def read_source(path: Path) -> str:
    """The file's text with its line ends as they are: a lone carriage return may be part of a test."""
    return read_text(path, newline="")


def content_lines(text: str, trailing_comments: bool = True) -> Iterator[tuple[int, str]]:
    """Numbered lines without blanks and comments. Only ASCII space is trimmed: any other may be the test."""
    for number, raw in enumerate(text.split("\n"), 1):
        line = (raw.partition("#")[0] if trailing_comments else raw).strip(" \t\r")
        if line and not line.startswith("#"):
            yield number, line


def stated_version(text: str, pattern: str, name: str) -> str:
    found = re.search(pattern, text[:2000])
    return f"{name} {found[1]}" if found else ""


def characters(code_points: list[str], path: Path, number: int) -> str:
    for code_point in code_points:
        if not _CODE_POINT.fullmatch(code_point):
            raise DataError(path, f"'{code_point}' is not a code point in hexadecimal", number)
    return "".join(chr(int(code_point, 16)) for code_point in code_points)
