"""How a test's fields reach a command: as its arguments, in files and on its stdin."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from testdriver.core.bytes_form import bytes_in
from testdriver.core.exactjson import dumps_as_written
from testdriver.driver.executors.inputs import Inputs

_NAME = r"[^\W\d][\w.-]*"
# Words in braces that are no placeholder, such as `{ input }` or `{input:flie}`. They may be meant for one.
_ALMOST_A_PLACEHOLDER = re.compile(r"(?<![${])\{(?P<name>[\w .-]+)(?::\w[\w.-]*)?\}")
_ALIKE = 0.8


@lru_cache(maxsize=256)
def _placeholder(fields: tuple[str, ...] = ()) -> re.Pattern[str]:
    """Matches {name}, {name:path}, {name:file} or {name:file.suffix}. Doubled braces make that text.

    Braces are common in scripts, as in `${name}` and `{print $1}`. So a name with a space or a sign in it must be among
    `fields`.
    """
    names = "|".join([_NAME, *map(re.escape, filter(None, fields))])
    forms = r":file(?P<suffix>[.\w-]*)|(?P<path>:path)"
    return re.compile(rf"(?<!\$)(\{{)?\{{(?P<name>{names})(?:{forms})?\}}(?(1)\}})")


class Unusable(Exception):
    """A test cannot be put to the program, or its answer cannot be read. Holds the reason."""


class Feed(Struct, frozen=True):
    """What one process gets. Its `files` are not written yet."""

    words: list[str]
    stdin: bytes
    files: dict[Path, bytes]


def as_bytes(value: Any) -> bytes:
    """Text as UTF-8, `{"base64": ...}` as its bytes, and any other value as JSON."""
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    data = bytes_in(value)
    return dumps_as_written(value) if data is None else data


def _placeholders(words: Sequence[str], fields: tuple[str, ...] = ()) -> list[re.Match[str]]:
    return [match for word in words for match in _placeholder(fields).finditer(word) if not match[1]]


def fields_in(words: Sequence[str]) -> list[str]:
    """The fields that a command names, as far as that can be told without a test."""
    return [match["name"] for match in _placeholders(words)]


@lru_cache(maxsize=256)
def _slip_in(words: tuple[str, ...], fields: tuple[str, ...]) -> str:
    """Why the command cannot be used, if it has braces that nearly name a field. It would run without that field."""
    for word in words:
        for match in _ALMOST_A_PLACEHOLDER.finditer(_placeholder(fields).sub("#", word)):
            from difflib import get_close_matches

            for meant in get_close_matches(match["name"].strip(), fields, 1, _ALIKE):
                return f"{match[0]} names no field; write {{{meant}}} or {{{meant}:file}}"
    return ""


def _field(test: Mapping[str, Any], name: str, advice: str = "") -> bytes:
    if name not in test:
        raise Unusable(f"the test has no field '{name}'; it has {', '.join(test)}{advice}")
    return as_bytes(test[name])


def _default_stdin(own: Mapping[str, Any]) -> bytes:
    if "input" in own:
        return as_bytes(own["input"])
    return as_bytes(*own.values()) if len(own) == 1 else dumps_as_written(own)


def _file_name(field: str) -> str:
    """The field's name, with any character that could lead out of the folder spelt as a number."""
    return re.sub(r"^\.|[^\w.-]", lambda sign: f"%{ord(sign[0]):X}", field)


def feed_for(
    words: Sequence[str],
    stdin: str | None,
    test: Mapping[str, Any],
    inputs: Inputs,
    folder: Path,
    own_file: Callable[[str, bytes], str | None] = lambda field, content: None,
) -> Feed:
    """What the process for a test gets, with its files in `folder`. Raises Unusable.

    `own_file` gives the path of the suite's own file that holds a field, for {name:path}. Without one, a copy serves.
    """
    fields = (*test, *inputs.order)
    if slip := _slip_in(tuple(words), fields):
        raise Unusable(slip)
    files: dict[Path, bytes] = {}

    def fill(match: re.Match[str]) -> str:
        if match[1]:
            return match[0][1:-1]
        content = _field(test, match["name"], f". If {match[0]} is only text, write {{{match[0]}}}")
        if match["path"] and (own := own_file(match["name"], content)):
            return own
        if match["path"] or match["suffix"] is not None:
            suffixes = inputs.tree.suffixes if inputs.tree and match["path"] else ()
            path = folder / (_file_name(match["name"]) + next(iter(suffixes), match["suffix"] or ""))
            files[path] = content
            return str(path)
        if b"\0" in content:
            raise Unusable(f"the field '{match['name']}' has a NUL, which no argument can hold; use stdin or a file")
        return os.fsdecode(content)

    filled = [_placeholder(fields).sub(fill, word) for word in words]
    if stdin is not None:
        return Feed(filled, _field(test, stdin), files)
    return Feed(filled, b"" if _placeholders(words, fields) else _default_stdin(inputs.of_test(test)), files)
