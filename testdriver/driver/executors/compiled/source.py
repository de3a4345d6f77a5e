"""The source of a generated program, and the little that we must know of the user's code to place it there."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from testdriver.core.errors import UserError

LINE_BREAK = re.compile(r"\r\n|\r|\n")
# What Go and Java may hide a bracket or a semicolon in, and then those signs themselves.
_TOKEN = re.compile(
    r'''(?P<comment>//[^\n]*|/\*.*?\*/)
      | """(?:\\.|[^\\])*?""" | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | `[^`]*`
      | (?P<sign>[()\[\]{};=\n])''',
    re.VERBOSE | re.DOTALL,
)
# After these, Go takes the end of a line for a semicolon.
_COMPLETE_IN_GO = re.compile(r"""(?:[\w)\]}"'`]|\+\+|--)\Z""")


@dataclass(frozen=True)
class Piece:
    """A part of the text of a table's `key`, which begins on that `line` of the text."""

    key: str
    text: str
    line: int = 1

    def starts_with(self, pattern: str) -> bool:
        return re.match(pattern, self.text) is not None

    def with_text(self, text: str) -> "Piece":
        return Piece(self.key, text, self.line)


def _without_comments(text: str) -> str:
    return _TOKEN.sub(lambda token: re.sub(r"[^\n]", " ", token[0]) if token["comment"] else token[0], text)


def _ends(text: str, at_lines: bool, at_blocks: bool) -> Iterator[int]:
    depth, start, is_assignment = 0, 0, False
    for token in _TOKEN.finditer(text):
        sign = token["sign"] or " "
        depth += (sign in "([{") - (sign in ")]}")
        if depth:
            continue
        is_assignment |= sign == "="
        ends_line = at_lines and sign == "\n" and _COMPLETE_IN_GO.search(text[start : token.start()].rstrip())
        if sign == ";" or ends_line or (at_blocks and sign == "}" and not is_assignment):
            start, is_assignment = token.end(), False
            yield start
    yield len(text)


def statements(key: str, text: str, at_lines: bool = False, at_blocks: bool = False) -> list[Piece]:
    """Split Go or Java at the semicolons outside all brackets, and drop its comments.

    With `at_lines` a complete line ends a statement too, as in Go. With `at_blocks` so does a closing brace, as that
    of a Java method.
    """
    text, start, pieces = _without_comments(text), 0, []
    for end in _ends(text, at_lines, at_blocks):
        if (statement := text[start:end].strip()).strip(";"):
            pieces.append(Piece(key, statement, 1 + text.count("\n", 0, text.index(statement, start))))
        start = end
    return pieces


@dataclass(frozen=True)
class Complaint:
    """An error of the compiler, and the line of the user's text that it is about. `code` is the compiler's for it."""

    about: Piece
    message: str
    code: str = ""


class DoesNotCompile(UserError):
    def __init__(self, complaints: Sequence[Complaint]) -> None:
        super().__init__(complaints[0].message)
        self.complaints = complaints


class Source:
    """A program's text, made of our own lines and of the user's pieces. It knows where each line came from."""

    def __init__(self, *parts: str | Piece) -> None:
        self._lines: list[str] = []
        self._origins: list[Piece | None] = []
        for part in parts:
            lines = LINE_BREAK.split(part if isinstance(part, str) else part.text)
            self._lines += lines
            for number, line in enumerate(lines):
                self._origins.append(None if isinstance(part, str) else Piece(part.key, line, part.line + number))

    def encoded(self) -> bytes:
        return "\n".join([*self._lines, ""]).encode()

    def numbered(self, line_of: Callable[[Piece], int]) -> str:
        """The line of the config for each line of the program, as in `0,0,7,8,0`. Our own lines have none."""
        return ",".join(str(line_of(piece) if piece else 0) for piece in self._origins)

    def origin(self, line: int) -> Piece:
        """The user's line at this line of the program. For one of ours it is the nearest before it, or else after."""
        before, after = self._origins[:line], self._origins[line:]
        return next(piece for piece in [*reversed(before), *after] if piece)
