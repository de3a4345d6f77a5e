"""Finds structure in texts of any language: what stands between brackets or quotes, and how lines begin. No I/O."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

LETTERS = re.compile(r"[A-Za-z]+")
_DELIMITER = re.compile(r"""</\w+>|<\w+[^<>/]*>|\(|\)|\[|\]|\{|\}|<|>|(["'`*_~|/$%])\1*""")
_CLOSERS = {")": "(", "]": "[", "}": "{", ">": "<"}
_LINE_START = re.compile(r"^(?:[^\w\n]|[0-9]){0,8}[ \t]", re.MULTILINE)
_LONGEST_READ, _LONGEST_KEPT = 2000, 80


class Construct(NamedTuple):
    """Where a delimited part of a text starts, where its content starts and ends, and where it ends."""

    start: int
    inside: int
    closer: int
    end: int


def _opener_for(delimiter: str) -> str:
    return f"<{delimiter[2:-1]}" if delimiter.startswith("</") else _CLOSERS.get(delimiter, delimiter)


@lru_cache(maxsize=4096)
def constructs_in(text: str) -> list[Construct]:
    """In `f("a")` those are the quotes and the brackets. A delimiter without a partner is passed over."""
    found: list[Construct] = []
    unclosed: dict[str, list[re.Match[str]]] = defaultdict(list)
    for delimiter in _DELIMITER.finditer(text, 0, _LONGEST_READ):
        sign = delimiter[0]
        may_close = delimiter[1] or sign in _CLOSERS or sign.startswith("</")
        if may_close and (openers := unclosed[_opener_for(sign)]):
            found.append(Construct(*openers.pop().span(), *delimiter.span()))
        elif delimiter[1] or not may_close:
            unclosed[sign.split()[0].removesuffix(">")].append(delimiter)
            if len(sign) > 1 and sign.startswith("<"):
                found.append(Construct(delimiter.start(), delimiter.start() + 1, delimiter.end() - 1, delimiter.end()))
    return found


class Grammar:
    """The pieces that some texts are made of.

    `delimited` has each construct as its opener, its content and its closer, and `contents` has those by opener.
    `after` has, for each token, the texts in which it occurs and the place behind it.
    """

    def __init__(self, texts: Sequence[Sequence[str]]) -> None:
        whole = ["".join(tokens) for tokens in texts] or ["a"]
        parts = (
            (text[each.start : each.inside], text[each.inside : each.closer], text[each.closer : each.end])
            for text in whole
            for each in constructs_in(text)
            if each.end - each.start <= _LONGEST_KEPT
        )
        self.delimited = list(dict.fromkeys(parts)) or [("(", "a", ")")]
        self.contents: dict[str, list[str]] = defaultdict(list)
        for opener, content, _ in self.delimited:
            self.contents[opener].append(content)
        self.lines = list(dict.fromkeys(line for text in whole for line in text.split("\n")))
        self.line_starts = [start for line in self.lines for start in _LINE_START.findall(line)] or [" "]
        self.has_lines = any("\n" in text for text in whole)
        self.signs = list(dict.fromkeys(token for tokens in texts for token in tokens if not token.isalnum())) or [" "]
        self.after: dict[str, list[tuple[Sequence[str], int]]] = defaultdict(list)
        for tokens in texts:
            for place, token in enumerate(tokens[:_LONGEST_READ], 1):
                self.after[token].append((tokens, place))
