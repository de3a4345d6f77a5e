"""Makes text from tests and executors safe to read: nothing invisible, and no terminal control."""

import re
from collections.abc import Callable
from itertools import islice
from typing import Any

from testdriver.core.exactjson import readable_json, with_numbers_of
from testdriver.core.results import MISSING, Result

# Letters, symbols and marks by category, which nevertheless draw nothing: fillers, and the variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u2800\u3164\uffa0\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_BEYOND_PLAIN_ASCII = re.compile("[^ -~]")
_MOST_DOCUMENTS, _MOST_DOCUMENT_LINES = 3, 20


def has_invisible(text: str) -> bool:
    """Whether it has a control, a separator other than the space, or another character that draws nothing."""
    return not text.isprintable() or not (text.isascii() or _BLANK.search(text) is None)


def spelling_invisible(text: str, spell: Callable[[str], str]) -> str:
    """The text with what `spell` gives for each invisible character."""
    if not has_invisible(text):
        return text
    return _BEYOND_PLAIN_ASCII.sub(lambda found: spell(found[0]) if has_invisible(found[0]) else found[0], text)


def _code_point(character: str) -> str:
    return f"<U+{ord(character):04X}>"


def visible(text: str) -> str:
    """One line, with each invisible character shown as its code point: `<U+202F>`."""
    return text if text.isascii() and text.isprintable() else spelling_invisible(text, _code_point)


def visible_lines(text: str) -> str:
    return "\n".join(visible(line.removesuffix("\r").expandtabs(4)) for line in text.split("\n"))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text) - limit:,} more characters)"


def show_value(value: Any, limit: int = 400) -> str:
    """A JSON value on one line, for people."""
    if value is MISSING:
        return "(none)"
    return visible(shorten(readable_json(value), limit))


def input_text(result: Result) -> str:
    """A test's input as JSON for people, with its numbers as they were sent."""
    return with_numbers_of(result.request, readable_json(result.input))


def show_input(result: Result, limit: int = 400) -> str:
    return visible(shorten(input_text(result), limit))


def is_document(value: Any) -> bool:
    """Whether it is a text of several lines."""
    return isinstance(value, str) and value.find("\n", 0, -1) >= 0


def document_lines(text: str, limit: int) -> list[str]:
    """Each line behind a bar, which shows blank lines and indentation."""
    lines = text[:limit].removesuffix("\n").split("\n")[:_MOST_DOCUMENT_LINES]
    left_out = len(text) - sum(len(line) + 1 for line in lines)
    shown = [f"| {visible(line)}" if line else "|" for line in lines]
    if left_out > 0:
        return [*shown, f"… ({plural(left_out, 'more character')})"]
    return shown if text.endswith("\n") else [*shown, "(no newline at the end)"]


def input_in_lines(given: dict[str, Any], request: bytes = b"", limit: int = 400) -> str:
    """Each field that is a document comes after the others, line by line. Numbers are written as in `request`."""
    documents = {name: value for name, value in given.items() if is_document(value)}
    others = {name: value for name, value in given.items() if name not in documents}
    on_one_line = visible(shorten(with_numbers_of(request, readable_json(others)), limit))
    lines = [on_one_line] if others or not documents else []
    for name, text in islice(documents.items(), _MOST_DOCUMENTS):
        lines += [f"{visible(shorten(name, limit))}:", *document_lines(text, limit)]
    if len(documents) > _MOST_DOCUMENTS:
        lines.append(f"… ({plural(len(documents) - _MOST_DOCUMENTS, 'more field')})")
    return "\n".join(lines)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def did_you_mean(word: str, choices: list[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word, choices, n=1)
    return f"Did you mean '{close[0]}'?" if close else ""


def percent(share: float, decimals: int = 1) -> str:
    """A share that is neither all nor nothing is never rounded to 100% or 0%."""
    step = 0.01 / 10**decimals
    kept_inside = min(max(share, step), 1 - step) if 0 < share < 1 else share
    return f"{kept_inside:.{decimals}%}".replace(".0%", "%")


def with_texts(value: Any, change: Callable[[str], str], also_keys: bool = False) -> Any:
    """A JSON value with each of its texts changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list | tuple):
        return [with_texts(item, change, also_keys) for item in value]
    if isinstance(value, dict):
        return {change(key) if also_keys else key: with_texts(item, change, also_keys) for key, item in value.items()}
    return value
