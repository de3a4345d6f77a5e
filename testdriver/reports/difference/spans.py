"""What a difference is made of: lines of spans, and the limits that keep them short."""

from collections.abc import Iterable
from enum import StrEnum
from itertools import islice
from typing import Any, NamedTuple

from testdriver.core.exactjson import readable_json
from testdriver.core.text import plural, visible

# A value up to this length is shown whole. Of a longer one, each change is shown with some text around it.
LONGEST_WHOLE = 200
AROUND = 24
LONGEST_CHANGE = 120
MOST_PATHS = 8
MOST_LINES = 40


class Role(StrEnum):
    """What a span is. `WORDS` are ours; the others quote a value."""

    WORDS = "words"
    SAME = "same"
    OLD = "old"
    NEW = "new"


class Span(NamedTuple):
    """`text` may hold any character. Whoever draws it makes the invisible ones visible."""

    role: Role
    text: str


class Line(NamedTuple):
    """`name` is empty on a line that continues the one before it."""

    name: str
    spans: list[Span]

    @property
    def text(self) -> str:
        return visible("".join(span.text for span in self.spans))


Spans = list[Span]


def words(text: str) -> Span:
    return Span(Role.WORDS, text)


def gap(characters: int) -> Span:
    return words(f"…({plural(characters, 'character')})…")


def cut_short(role: Role, text: str, limit: int) -> Spans:
    return [Span(role, text[:limit]), gap(len(text) - limit)] if len(text) > limit + AROUND else [Span(role, text)]


def whole_value(value: Any, role: Role = Role.SAME, limit: int = 2 * LONGEST_WHOLE) -> Spans:
    return cut_short(role, readable_json(value), limit)


def under_name(name: str, lines: Iterable[Spans]) -> list[Line]:
    kept = list(islice(lines, MOST_LINES + 1))
    if len(kept) > MOST_LINES:
        kept[-1] = [words("…and more")]
    return [Line("" if place else name, spans) for place, spans in enumerate(kept)]
