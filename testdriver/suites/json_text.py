"""Changes values in a JSON text, and leaves every other character as it is.

The text is walked beside the new value. A part that is equal keeps its spelling, an object or a list of the same length
is walked into, and only the rest is written anew, in the style of the text around it.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from testdriver.core.exactjson import STRICT_DECODER, equal
from testdriver.core.paths import parse_path, path_text, value_at
from testdriver.core.results import MISSING
from testdriver.suites.edits import Change

_SPACE = re.compile(r"[ \t\r\n\x1e]*")
_INDENT = re.compile(r"\n([ \t]+)")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class _Part(NamedTuple):
    """A member of an object or an item of a list. It begins at `start`, and its value at `value_start`."""

    key: str
    start: int
    value_start: int
    end: int
    value: Any


class _Text:
    def __init__(self, text: str) -> None:
        self.text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._indent = found[1] if (found := _INDENT.search(text)) else "  "
        self._is_in_ascii = text.isascii() and "\\u" in text
        self._is_spaced = '": ' in text or '":' not in text

    def _after_space(self, at: int) -> int:
        found = _SPACE.match(self.text, at)
        assert found
        return found.end()

    def documents(self) -> Iterator[_Part]:
        at = self._after_space(0)
        while at < len(self.text):
            value, end = STRICT_DECODER.raw_decode(self.text, at)
            yield _Part("", at, at, end, value)
            at = self._after_space(end)

    def _parts(self, whole: _Part) -> Iterator[_Part]:
        at = whole.value_start
        while self.text[at] in "{[," and self.text[start := self._after_space(at + 1)] not in "}]":
            key, at = "", start
            if isinstance(whole.value, dict):
                key, at = STRICT_DECODER.raw_decode(self.text, start)
                at = self._after_space(self._after_space(at) + 1)
            value, end = STRICT_DECODER.raw_decode(self.text, at)
            yield _Part(key, start, at, end, value)
            at = self._after_space(end)

    def _spelled(self, value: Any, like: _Part) -> str:
        """On several lines if the part `like` has several."""
        separators, indent, margin = (", ", ": ") if self._is_spaced else (",", ":"), None, ""
        if self.text.find("\n", like.value_start, like.end) >= 0:
            line = self.text[self.text.rfind("\n", 0, like.start) + 1 : like.start]
            separators, indent, margin = (",", separators[1]), self._indent, line[: len(line) - len(line.lstrip())]
        text = json.dumps(value, ensure_ascii=self._is_in_ascii, separators=separators, indent=indent)
        return _LONE_SURROGATE.sub(lambda found: f"\\u{ord(found[0]):x}", text).replace("\n", self._newline + margin)

    def with_value(self, part: _Part, new: Any) -> str:
        """The text of the part's value, changed to stand for `new`."""
        old = part.value
        if equal(old, new):
            return self.text[part.value_start : part.end]
        if isinstance(old, dict) and isinstance(new, dict) and old.keys() & new.keys():
            members = list(self._parts(part))
            added = {key: value for key, value in new.items() if key not in old}
            return self._with_parts(part, members, [new.get(member.key, MISSING) for member in members], added)
        if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            # The list has its items already. Keeping those just decoded would hold a large suite once more.
            items = [item._replace(value=value) for item, value in zip(self._parts(part), old, strict=True)]
            return self._with_parts(part, items, new, {})
        return self._spelled(new, part)

    def _with_parts(self, whole: _Part, parts: list[_Part], values: list[Any], added: dict[str, Any]) -> str:
        text, last = self.text, parts[-1]
        opening = text[whole.value_start : parts[0].start]
        gaps = [text[before.end : part.start] for before, part in pairwise(parts)]
        pieces: list[str] = []
        for gap, part, value in zip(["", *gaps], parts, values, strict=True):
            if value is not MISSING:
                pieces += [
                    gap if pieces else opening,
                    text[part.start : part.value_start],
                    self.with_value(part, value),
                ]
        space = " " if self._is_spaced else ""
        gap = gaps[-1] if gaps else "," + (opening[1:] or space)
        for key, value in added.items():
            pieces += [gap, self._spelled(key, last), ":", space, self._spelled(value, last)]
        return "".join([*pieces, text[last.end : whole.end]])


def with_value(text: str, value: Any) -> str:
    """A text that holds one JSON value, changed to hold this one."""
    source = _Text(text)
    document = next(source.documents())
    return text[: document.start] + source.with_value(document, value) + text[document.end :]


def _key_in(holder: Any, name: str | int) -> Any:
    """A table finds a field in any letter case, and a cell of a row by its number."""
    if isinstance(holder, list):
        return int(name)
    return name if name in holder else next((key for key in holder if key.lower() == str(name).lower()), name)


def _set_field(holder: Any, field: str, value: Any) -> None:
    """As `value_at` reads a path: the longest key that fits comes first."""
    steps = parse_path(field)
    for length in range(len(steps), 0, -1):
        name = path_text(steps[:length])
        if isinstance(holder, dict) and _key_in(holder, name) in holder:
            name = _key_in(holder, name)
        if value_at(holder, (name,)) is not MISSING:
            break
    key = _key_in(holder, name)
    if length < len(steps):
        inner = holder.setdefault(key, {}) if isinstance(holder, dict) else holder[key]
        _set_field(inner, path_text(steps[length:]), value)
    elif value is MISSING:
        del holder[key]
    else:
        holder[key] = value


def with_changes(text: str, changes: Sequence[Change]) -> str:
    """Each JSON value in the text is a document. Raises ValueError if a change has no place there."""
    by_document: dict[int, list[Change]] = {}
    for change in changes:
        by_document.setdefault(change.document, []).append(change)
    source, pieces, done = _Text(text), [], 0
    for number, document in enumerate(source.documents()):
        if number not in by_document:
            continue
        new, _ = STRICT_DECODER.raw_decode(text, document.start)
        try:
            for change in by_document[number]:
                record = new
                for step in change.steps:
                    record = record[_key_in(record, step)]
                _set_field(record, change.field, change.value)
        except (LookupError, TypeError):
            raise ValueError(f"there is no place for the field '{change.field}'") from None
        pieces += [text[done : document.start], source.with_value(document, new)]
        done = document.end
    return "".join([*pieces, text[done:]])
