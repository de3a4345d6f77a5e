"""Parts a file's name into what names its test, and what says which of that test's files it is.

`a_test.hjson` and `a_result.json` have the *core* `a`, and the *shapes* `*_test.hjson` and `*_result.json`.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_GIVEN = "in|inputs?|given|sources?|src|tests?|before|original"
_EXPECTED = "expect(s|ed|ations?)?|exp|results?|out|outputs?|stdout|want(ed)?|ans|answers?|gold(en)?|after"
_ROLE = f"(?i:{_GIVEN}|{_EXPECTED})"
_CUTS = (
    re.compile(rf"(?P<core>.+?)([_. -]{_ROLE}|(?<=[a-z\d])(?=[A-Z]){_ROLE}|(?<=\d){_ROLE}|\.\w+)", re.DOTALL),
    re.compile(rf"{_ROLE}([_. -]|(?<=[a-z])(?=[A-Z\d]))(?P<core>.+)", re.DOTALL),
    re.compile(rf"(?P<core>)({_ROLE}|errors?|err)"),
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class Shape(NamedTuple):
    """What stands `before` and `after` the core. If the folder names the test, there is no core."""

    before: str
    after: str
    has_core: bool = True

    def __str__(self) -> str:
        return f"{self.before}{'*' * self.has_core}{self.after}"

    @property
    def suffix(self) -> str:
        return posixpath.splitext(str(self))[1]

    @property
    def mark(self) -> str:
        """The shape without its suffix, such as `*_test`. It is `*` for a file that only its suffix tells apart."""
        return str(self).removesuffix(self.suffix)


def partings(file: str) -> Iterator[tuple[str, Shape]]:
    """Each core and shape that the name may have, the plainest first. Only the other files tell which is meant."""
    stem, suffix = posixpath.splitext(file)
    yield stem, Shape("", suffix)
    for cut in _CUTS:
        if found := cut.fullmatch(stem):
            start, end = found.span("core")
            yield found["core"], Shape(file[:start], file[end:], has_core=start < end)


@lru_cache(maxsize=1024)
def _count(pattern: str, text: str) -> int:
    return sum(bool(re.fullmatch(pattern, word.lower())) for word in _WORD.findall(text))


def says_input(part: Shape | str) -> bool:
    return _count(_GIVEN, str(part)) > 0 and not says_expectation(part)


def says_expectation(part: Shape | str, rather_than: Shape | str = "") -> bool:
    """For a shape or the name of a folder. A word that `rather_than` has too belongs to the name of the test."""
    return _count(_EXPECTED, str(part)) > _count(_EXPECTED, str(rather_than))
