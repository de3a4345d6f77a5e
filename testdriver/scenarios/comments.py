"""Separates the text of a line in a feature file from its comment and its directives.

To Chorus every `#` starts a comment, so steps that set "#111" and check "#222" are both cut short, and agree. Here
the characters around a `#` say what it is:

    Given the colour "#111"         text: it is quoted
    Given I open page.html#top      text: it is inside a word
    Given I open order #111         text: a digit or a sign follows it
    Given I pay  # by card          a comment
    Given I pay  #! Timers start    a directive
    Given I join #general           a remark: this may be text, or a comment without its space

A remark is kept beside the step. The patterns that are known when the step runs decide what it is.
"""

import re
from typing import NamedTuple

from testdriver.core.possessive import any_number_of

REMARK_HINT = "For a comment, put a space and a word after the #. For text, quote it or take it from a variable."

_IN_DOUBLE_QUOTES = any_number_of(r'[^"\\]|\\.')
# An apostrophe inside a word neither opens nor closes a quoted text.
_IN_SINGLE_QUOTES = any_number_of(r"[^']|(?<=\w)'(?=\w)")
_TOKEN = re.compile(
    rf"""(?<![\\\d])"{_IN_DOUBLE_QUOTES}" | (?<!\w)'{_IN_SINGLE_QUOTES}' | `[^`]*+` | “[^“”]*+”
      | (?P<directive> \#! )
      | (?<!\S) (?: (?P<remark> \#(?=[^\W\d_] | [ ]\d++$ | $) ) | (?P<comment> \#[\s\#] ) )""",
    re.VERBOSE,
)


class Piece(NamedTuple):
    """The line's own text, or that of one directive. `remark` starts with the space before its `#`."""

    text: str
    remark: str = ""


def split_line(line: str) -> list[Piece]:
    """Return the line's own text, followed by each of its directives."""
    line = line.strip()
    if line.startswith("#") and not line.startswith("#!"):
        return [Piece("")]
    pieces = []
    start, end = 0, len(line)
    remark_start = None
    for token in _TOKEN.finditer(line, _end_of_cells(line)):
        if token.lastgroup == "comment":
            end = token.start()
            break
        if token.lastgroup == "directive":
            pieces.append(_piece(line, start, remark_start, token.start()))
            start, remark_start = token.end(), None
        elif token.lastgroup == "remark" and remark_start is None:
            remark_start = token.start()
    return [*pieces, _piece(line, start, remark_start, end)]


def _end_of_cells(line: str) -> int:
    """Return where a comment can start at the earliest. In a table's row, every `#` before the last bar is text."""
    cells, bar, rest = line.rpartition("|")
    is_row = line.startswith("|") and (not rest or rest.lstrip().startswith("#"))
    return len(cells + bar) if is_row else 0


def _piece(line: str, start: int, remark_start: int | None, end: int) -> Piece:
    whole = line[start:end].strip()
    text = whole if remark_start is None else line[start:remark_start].strip()
    return Piece(text, whole.removeprefix(text))
