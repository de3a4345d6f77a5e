"""How a test's fields reach a command: as its arguments, in files and on its stdin."""

import base64
import binascii
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from testdriver.core.exactjson import dumps_as_written

# {name}, {name:file} or {name:file.suffix}. Doubled braces make that plain text, and ${name} is a script's own.
_PLACEHOLDER = re.compile(r"(?<!\$)(\{)?\{(?P<name>[^\W\d][\w.-]*)(?::file(?P<suffix>[.\w-]*))?\}(?(1)\})")


class Unusable(Exception):
    """A test cannot be put to the program, or its answer cannot be read. Holds the reason."""


class Feed(Struct, frozen=True):
    """What one process gets. Its `files` are not written yet."""

    words: list[str]
    stdin: bytes
    files: dict[Path, bytes]

    def write_files(self) -> None:
        for path, content in self.files.items():
            path.write_bytes(content)


def as_bytes(value: Any) -> bytes:
    """Text as UTF-8, `{"base64": ...}` as its bytes, and any other value as JSON."""
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    if isinstance(value, dict) and list(value) == ["base64"]:
        try:
            return base64.b64decode(value["base64"], validate=True)
        except (binascii.Error, TypeError, ValueError):
            pass
    return dumps_as_written(value)


def _placeholders(words: Sequence[str]) -> list[re.Match[str]]:
    return [match for word in words for match in _PLACEHOLDER.finditer(word) if not match[1]]


def fields_in(words: Sequence[str]) -> list[str]:
    return [match["name"] for match in _placeholders(words)]


def uses_files(words: Sequence[str]) -> bool:
    return any(match["suffix"] is not None for match in _placeholders(words))


def _field(test: Mapping[str, Any], name: str) -> bytes:
    if name not in test:
        raise Unusable(f"the test has no field '{name}'; it has {', '.join(test)}")
    return as_bytes(test[name])


def _stdin(words: Sequence[str], stdin: str | None, test: Mapping[str, Any]) -> bytes:
    if stdin is not None:
        return _field(test, stdin)
    if fields_in(words):
        return b""
    if "input" in test:
        return _field(test, "input")
    own = {name: value for name, value in test.items() if name not in ("label", "test_type")}
    return as_bytes(*own.values()) if len(own) == 1 else dumps_as_written(own)


def feed_for(words: Sequence[str], stdin: str | None, test: Mapping[str, Any], folder: Path) -> Feed:
    """What the process for a test gets, with its files in `folder`. Raises Unusable."""
    files: dict[Path, bytes] = {}

    def fill(match: re.Match[str]) -> str:
        if match[1]:
            return match[0][1:-1]
        content = _field(test, match["name"])
        if match["suffix"] is not None:
            path = folder / (match["name"] + match["suffix"])
            files[path] = content
            return str(path)
        if b"\0" in content:
            raise Unusable(f"the field '{match['name']}' has a NUL, which no argument can hold; use stdin or a file")
        return os.fsdecode(content)

    return Feed([_PLACEHOLDER.sub(fill, word) for word in words], _stdin(words, stdin, test), files)
