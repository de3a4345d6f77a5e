"""Two texts or numbers on a line each, with the changed characters marked."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from testdriver.core.alignment import Hunk, hunks_between
from testdriver.core.exactjson import readable_json
from testdriver.core.text import has_invisible, plural
from testdriver.reports.difference.spans import (
    AROUND,
    LONGEST_CHANGE,
    LONGEST_WHOLE,
    Role,
    Span,
    Spans,
    cut_short,
    gap,
    whole_value,
    words,
)
from testdriver.triage.groups.wording import edit_in_words

_MOST_CHANGES = 4


def one_side(hunks: list[Hunk], role: Role) -> Spans:
    """One of the two texts. Both are cut at the same places, so that they can be read against each other."""
    texts = [hunk.old if role is Role.OLD else hunk.new for hunk in hunks]
    is_long = sum(max(len(hunk.old), len(hunk.new)) for hunk in hunks) > LONGEST_WHOLE
    spans: Spans = []
    for place, (hunk, text) in enumerate(zip(hunks, texts, strict=True)):
        head = AROUND if place > 0 else 0
        tail = AROUND if place < len(hunks) - 1 else 0
        if is_long and place > 2 * _MOST_CHANGES:
            spans.append(gap(sum(map(len, texts[place:]))))
            break
        if hunk.is_changed:
            spans += cut_short(role, text, LONGEST_CHANGE if is_long else LONGEST_WHOLE)
        elif is_long and len(text) > head + tail + AROUND:
            spans += [Span(Role.SAME, text[:head]), gap(len(text) - head - tail)]
            spans.append(Span(Role.SAME, text[len(text) - tail :]))
        else:
            spans.append(Span(Role.SAME, text))
    return [span for span in spans if span.text]


def _quoted(spans: Spans) -> Spans:
    escaped = (Span(role, text if role is Role.WORDS else readable_json(text)[1:-1]) for role, text in spans)
    return [words('"'), *escaped, words('"')]


def _is_easily_missed(hunk: Hunk) -> bool:
    """Spaces, invisible characters, look-alikes and accents."""
    changed = hunk.old + hunk.new
    return len(changed) <= 3 and (not changed.isascii() or changed.isspace() or has_invisible(changed))


def named_changes(hunks: list[Hunk], is_long: bool) -> Iterator[Spans]:
    """In words, since plain text has no marks: what is easily missed, and where a long text changes."""
    named: dict[str, None] = {}
    place = 1
    # All changes or none, lest the named ones be taken for all.
    needs_words = is_long or any(hunk.is_changed and _is_easily_missed(hunk) for hunk in hunks)
    for hunk in hunks:
        if hunk.is_changed and needs_words:
            where = f"at character {place:,}, " if is_long else ""
            named[where + edit_in_words((hunk.old, hunk.new))] = None
        place += len(hunk.old)
    yield from ([words(text)] for text in islice(named, _MOST_CHANGES))
    if len(named) > _MOST_CHANGES:
        yield [words(f"…and {plural(len(named) - _MOST_CHANGES, 'more change')}")]


def marked_values(old: Any, new: Any) -> tuple[Spans, Spans, list[Spans]]:
    """Both values on a line each, and the changes that need words."""
    if isinstance(old, str) and isinstance(new, str):
        hunks = hunks_between(old, new)
        named = list(named_changes(hunks, max(len(old), len(new)) > LONGEST_WHOLE))
        return _quoted(one_side(hunks, Role.OLD)), _quoted(one_side(hunks, Role.NEW)), named
    if type(old) in (int, float) and type(new) in (int, float):
        hunks = hunks_between(readable_json(old), readable_json(new))
        return one_side(hunks, Role.OLD), one_side(hunks, Role.NEW), []
    return whole_value(old, Role.OLD, LONGEST_WHOLE), whole_value(new, Role.NEW, LONGEST_WHOLE), []
