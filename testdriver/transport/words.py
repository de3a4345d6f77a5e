"""Splits a command line into the words of a process that is started without a shell."""

import re

from testdriver.core.errors import UserError
from testdriver.transport.system import system

_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""", re.DOTALL)
_OPERATOR = re.compile(r"[|<>;&]+")


def split_words(line: str) -> tuple[str, ...]:
    """Quotes work as in a POSIX shell. Raises UserError for a line that needs more of a shell than its quotes."""
    try:
        words = tuple(system.split_line(line))
    except ValueError as error:
        raise UserError(f"cannot split `{line}` into words: {str(error).lower()}") from None
    if operator := _OPERATOR.search(_QUOTED.sub("", line)):
        hint = "Put it in quotes if it is an argument. For a shell, write sh -c '...'."
        raise UserError(f"`{line}` runs without a shell, so `{operator[0]}` would not work", hint)
    return words
