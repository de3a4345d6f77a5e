"""A command that was given as a list of words, spelt as one line. Records and messages hold it in that form."""

import re
import shlex
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

# Marks a key of testdriver.toml that takes a list of words as well as a line.
TAKES_WORDS = "takes_words"
Command = Annotated[str, Meta(min_length=1, extra={TAKES_WORDS: True})]
OptionalCommand = Annotated[str, Meta(extra={TAKES_WORDS: True})]

# A shell would take these for its own if they came first without quotes.
_SHELL_SYNTAX = re.compile(r"\w+=.*|case|do|done|elif|else|esac|fi|for|if|in|then|time|until|while")


def join_words(words: Sequence[str]) -> str:
    """The line that stands for exactly these words, on every system. A POSIX shell reads it as that."""

    def quoted(word: str, is_first: bool) -> str:
        # Without quotes, %NAME% is left to the shell of Windows.
        needs_quotes = "%" in word or (is_first and _SHELL_SYNTAX.fullmatch(word))
        return f"'{word}'" if needs_quotes and shlex.quote(word) == word else shlex.quote(word)

    return " ".join(quoted(word, not place) for place, word in enumerate(words))


def words_of(line: str) -> list[str] | None:
    """The words, if `join_words` would give this very line. Any other line is for the system's own shell."""
    try:
        words = shlex.split(line)
    except ValueError:
        return None
    return words if words and join_words(words) == line else None
