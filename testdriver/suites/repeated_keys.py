"""Finds keys that a JSON object has twice.

A decoder keeps the last of them, so a second `"tests"`, or a lost `},{` between two records, makes tests vanish.
Looking at every key would triple the time that a suite takes to read. So colons are counted first: each key has one,
and a value that is written again with as many colons as its text had has lost none.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from testdriver.core.errors import DataError
from testdriver.core.exactjson import decoder_as_written, dumps_as_written
from testdriver.core.text import show_value

_ESCAPED_COLON = re.compile(rb"\\u003[aA]")
_BRACE_OR_STRING = re.compile(rb'[{}]|("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?')


def has_colons(text: bytes, count: int) -> bool:
    """Whether a JSON text is sure to have that many colons, within strings or not."""
    return text.count(b":") == count and not _ESCAPED_COLON.search(text)


def may_repeat_keys(text: bytes, decoded: Any) -> bool:
    return not has_colons(text, dumps_as_written(decoded).count(b":"))


def members_of(text: bytes) -> dict[str, msgspec.Raw]:
    """The members of an object, not yet decoded. Raises ValueError if it is none, or if it may have a key twice."""
    members = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    if not has_colons(text, sum(1 + key.count(":") + bytes(member).count(b":") for key, member in members.items())):
        raise ValueError("a key may be repeated")
    return members


def repeats_in(text: bytes) -> Iterator[tuple[int, str]]:
    """The line, from 1, and the key of each repeat in a text of valid JSON values."""
    open_objects: list[set[str]] = []
    line, counted_to = 1, 0
    for token in _BRACE_OR_STRING.finditer(text):
        if token[0] == b"{":
            open_objects.append(set())
        elif token[0] == b"}":
            open_objects.pop()
        elif token[2]:
            key = json.loads(token[1])
            if key in open_objects[-1]:
                line += text.count(b"\n", counted_to, token.start())
                counted_to = token.start()
                yield line, key
            open_objects[-1].add(key)


def given_twice(place: object, key: str, line: int | None = None) -> DataError:
    hint = "Only one can count. If two tests have run together, part them again."
    return DataError(place, f"the key {show_value(key)} is given twice", line, hint)


def refuse_repeats(text: bytes, path: Path, first_line: int = 1) -> None:
    for line, key in repeats_in(text):
        raise given_twice(path, key, first_line + line - 1)


class WithRepeat(dict[str, Any]):
    """An object that had `key` twice: among its own keys if `is_own`, else somewhere in its values."""

    key: str
    is_own: bool


def repeated_key(value: Any) -> str | None:
    """A key that was given twice at any depth in a value from `DECODER_NOTING_REPEATS`."""
    if isinstance(value, list):
        return next((key for key in map(repeated_key, value) if key is not None), None)
    return value.key if isinstance(value, WithRepeat) else None


def _noting_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    is_own = len(fields) < len(pairs)
    key = Counter(key for key, _ in pairs).most_common(1)[0][0] if is_own else repeated_key(list(fields.values()))
    if key is None:
        return fields
    noted = WithRepeat(fields)
    noted.key, noted.is_own = key, is_own
    return noted


# Like `loads_as_written`, but slower, and each object with a repeated key in it is a `WithRepeat`.
DECODER_NOTING_REPEATS = decoder_as_written(_noting_repeats)
