"""Takes the comments out of a table's lines.

A comment starts a line, or follows a blank that is no separator. So with the mark `#`, neither `C#` nor a cell `#fff`
starts one, and nor does anything in a quoted cell.
"""

import re
from collections.abc import Iterable, Iterator, Sequence


def without_comments(
    lines: Iterable[str], marks: Sequence[str], separators: Sequence[str], has_quotes: bool, has_long_cells: bool
) -> Iterator[str]:
    """A line of comment becomes an empty one, so that the lines keep their numbers.

    `has_long_cells` is set if a quoted cell may go on in the next line.
    """
    blanks = " " if "\t" in separators else " \t"
    token = rf"(?P<comment>(?:^[ \t]*|(?<![{blanks}])[{blanks}]+)(?:{'|'.join(map(re.escape, marks))}))"
    if has_quotes:
        cell_start = "|".join(["^", *(f"(?<={re.escape(separator)})" for separator in separators)])
        ending = r'(?:"|(?P<open>\Z))' if has_long_cells else '"'
        token += rf'|(?:{cell_start}) *"[^"]*(?:""[^"]*)*{ending}'
    tokens, opening = re.compile(token).finditer, ""
    for line in lines:
        text, start, opening = opening + line, len(opening), ""
        for found in tokens(text):
            if found.lastgroup == "comment":
                line = text[start : found.start()] + "\n"
                break
            if found.lastgroup == "open":
                opening = '"'
        yield line
