"""Two lists or objects, as the paths at which they differ."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from testdriver.core.alignment import align
from testdriver.core.comparisons import Comparison
from testdriver.core.exactjson import equal, normal_form, readable_json
from testdriver.core.results import MISSING
from testdriver.core.text import plural, shorten
from testdriver.reports.difference.documents import are_documents, by_lines
from testdriver.reports.difference.spans import (
    LONGEST_CHANGE,
    LONGEST_WHOLE,
    MOST_PATHS,
    Role,
    Span,
    Spans,
    whole_value,
    words,
)
from testdriver.reports.difference.texts import marked_values

# The path to a part, and that part of each value. Either part may be MISSING.
_Place = tuple[str, Any, Any]


def as_key(value: Any) -> str:
    return readable_json(normal_form(value))


def _list_places(old: list[Any], new: list[Any], compare: Comparison, path: str) -> Iterator[_Place]:
    """Lists of unequal length are aligned first, so that one missing item does not shift all the others."""
    parts = [(slice(0, len(old)), slice(0, len(new)))]
    if len(old) != len(new):
        stretches = align(list(map(as_key, old)), list(map(as_key, new)))
        parts = [(stretch.old, stretch.new) for stretch in stretches if stretch.is_changed]
    for was, now in parts:
        paired = min(was.stop - was.start, now.stop - now.start)
        for step in range(paired):
            yield from differing_places(
                old[was.start + step], new[now.start + step], compare, f"{path}[{was.start + step}]"
            )
        yield from ((f"{path}[{at}]", old[at], MISSING) for at in range(was.start + paired, was.stop))
        yield from ((f"{path}[{at}]", MISSING, new[at]) for at in range(now.start + paired, now.stop))


def differing_places(old: Any, new: Any, compare: Comparison, path: str = "") -> Iterator[_Place]:
    """The smallest parts that differ by more than the comparison allows."""
    if equal(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            step = f".{key}" if key.replace("-", "_").isidentifier() else f"[{readable_json(key)}]"
            yield from differing_places(old.get(key, MISSING), new.get(key, MISSING), compare, path + step)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_places(old, new, compare, path)
    elif old is MISSING or new is MISSING or not compare.same_part(old, new):
        yield path, old, new


def unordered_places(old: list[Any], new: list[Any]) -> Iterator[_Place]:
    unmatched: dict[str, list[int]] = {}
    for at, item in enumerate(new):
        unmatched.setdefault(as_key(item), []).append(at)
    for at, item in enumerate(old):
        if alike := unmatched.get(as_key(item)):
            alike.pop()
        else:
            yield f"[{at}]", item, MISSING
    yield from ((f"[{at}]", MISSING, new[at]) for alike in unmatched.values() for at in alike)


def by_paths(places: Iterator[_Place]) -> Iterator[Spans]:
    for path, old, new in islice(places, MOST_PATHS):
        start = [Span(Role.SAME, shorten(path.removeprefix("."), LONGEST_WHOLE)), words(": ")]
        if new is MISSING:
            yield [*start, *whole_value(old, Role.OLD, LONGEST_CHANGE), words(" is missing")]
        elif old is MISSING:
            yield [*start, *whole_value(new, Role.NEW, LONGEST_CHANGE), words(" was added")]
        elif are_documents(old, new):
            yield start
            yield from by_lines(old, new)
        else:
            before, after, named = marked_values(old, new)
            yield [*start, *before, words(" became "), *after]
            yield from ([words("  "), *spans] for spans in named)
    if rest := sum(1 for _ in places):
        yield [words(f"…and {plural(rest, 'more place')}")]
