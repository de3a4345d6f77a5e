"""Tags, and Chorus's expressions that select by them: a space is AND, `|` is OR, and `!@tag` is NOT."""

from collections.abc import Collection
from pathlib import Path

from testdriver.core.errors import DataError, UserError
from testdriver.core.text import shorten


def read_tags(text: str, path: Path, line: int) -> tuple[str, ...]:
    """Return the tags in a line or a cell, where spaces or commas separate them."""
    tags = tuple(text.replace(",", " ").split())
    for tag in tags:
        if not tag.startswith("@"):
            raise DataError(path, f"the tag '{shorten(tag, 80)}' does not start with @", line)
    return tags


class TagExpression:
    """One value of `--tags`. `wanted` are the tags that it names without a `!`."""

    def __init__(self, text: str) -> None:
        self._alternatives = [alternative.split() for alternative in text.split("|")]
        for terms in self._alternatives:
            if not terms or not all(term.removeprefix("!").startswith("@") for term in terms):
                hint = "Write '@a @b' for both tags, '@a | @b' for either, and '!@a' for its absence."
                raise UserError(f"'{text}' is not a tag expression", hint)
        self.wanted = [term for terms in self._alternatives for term in terms if not term.startswith("!")]

    def accepts(self, tags: Collection[str]) -> bool:
        return any(
            all((term.removeprefix("!") in tags) != term.startswith("!") for term in terms)
            for terms in self._alternatives
        )
