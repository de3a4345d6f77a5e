"""Reads text, JSON and TOML files, so that a mistake is named by file and line. A BOM is dropped."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from testdriver.core.errors import DataError
from testdriver.core.exactjson import loads
from testdriver.core.possessive import any_number_of

_TOML_NAME = r"""[\w-]+|"[^"]*"|'[^']*'"""
_TOML_KEY = re.compile(rf"\s*(?P<header>\[+)?\s*(?P<keys>(?:(?:{_TOML_NAME})\s*\.\s*)*(?:{_TOML_NAME}))\s*[=\]]")
# The parser's memory grows with the square of a key's parts.
MOST_KEY_PARTS = 32
_BARE_OR_QUOTED = r"""(?:[\w-]+(?![\w-])|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
# Texts and comments match too, so that nothing in them is taken for a key.
_TOML_TOKEN = (
    r'''"""(?:[^\\]|\\.)*?(?:"{3,5}|\Z)|'''
    r"""'''.*?(?:'{3,5}|\Z)|#[^\n]*|"""
    rf"{_BARE_OR_QUOTED}(?P<long>(?:[ \t]*\.[ \t]*{_BARE_OR_QUOTED}){{{MOST_KEY_PARTS}}})?|"
    r"""["'][^\n]*"""
)


@contextmanager
def open_data(path: Path, encoding: str | None = None) -> Iterator[BinaryIO]:
    """Opens a text file as UTF-8 bytes, after its BOM. A file in another `encoding` is converted first, as a whole."""
    try:
        with path.open("rb") as stored:
            file = io.BufferedReader(io.BytesIO(_as_utf8(stored.read(), path, encoding))) if encoding else stored
            if file.peek().startswith(codecs.BOM_UTF8):
                file.read(len(codecs.BOM_UTF8))
            yield file
    except OSError as error:
        raise DataError(path, error.strerror or str(error)) from None


def _as_utf8(data: bytes, path: Path, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except UnicodeError:
        raise DataError(path, f"the file is not in the encoding {encoding}") from None


class NotUtf8(DataError):
    """`error` comes from decoding the lines of a file from `first_line` on."""

    def __init__(self, path: Path, error: UnicodeDecodeError, first_line: int = 1) -> None:
        line = first_line + error.object.count(b"\n", 0, error.start)
        super().__init__(path, "the file is not UTF-8", line, "Save it as UTF-8.")


def read_bytes(path: Path, encoding: str | None = None) -> bytes:
    with open_data(path, encoding) as file:
        return file.read()


def read_text(
    path: Path, most_bytes: int | None = None, newline: str | None = None, encoding: str | None = None
) -> str:
    """The text of a file, which is UTF-8 unless `encoding` names another. `newline` is as for `open`."""
    with open_data(path, encoding) as file:
        if most_bytes is not None and path.stat().st_size > most_bytes:
            raise DataError(path, f"the file is larger than the limit of {most_bytes >> 20} MiB")
        try:
            with io.TextIOWrapper(file, "utf-8", newline=newline) as text:
                return text.read()
        except UnicodeDecodeError as error:
            raise NotUtf8(path, error) from None


def check_toml_keys(text: str, path: Path) -> None:
    """Refuses a key of more than MOST_KEY_PARTS parts, in time that grows only with the text."""
    if any(line.count(".") >= MOST_KEY_PARTS for line in text.split("\n")):
        for token in re.finditer(_TOML_TOKEN, text, re.DOTALL):
            if token["long"]:
                line = text.count("\n", 0, token.start()) + 1
                raise DataError(path, f"a key has more than the limit of {MOST_KEY_PARTS} parts", line)


def parse_toml(text: str, path: Path, parse_float: Callable[[str], Any] = float) -> dict[str, Any]:
    import tomllib

    check_toml_keys(text, path)
    try:
        return tomllib.loads(text, parse_float=parse_float)
    except (ValueError, RecursionError) as error:
        raise DataError(path, f"invalid TOML: {error}") from None


def _in_order(wanted: Sequence[str], keys: list[str]) -> int:
    """How many of the first `wanted` keys are among `keys`, in that order."""
    return 1 + _in_order(wanted[1:], keys[keys.index(wanted[0]) + 1 :]) if wanted and wanted[0] in keys else 0


def line_of_key(text: str, keys: Sequence[str]) -> int | None:
    """The line of a TOML text that sets these nested keys, or else that of the nearest table around them."""
    best, table = (0, 0), list[str]()
    for number, line in enumerate(text.split("\n"), 1):
        if found := _TOML_KEY.match(line):
            own = [name.strip("\"'") for name in re.findall(_TOML_NAME, found["keys"])]
            table, own = (own, own) if found["header"] else (table, table + own)
            # The name of a table among several, as in [links.NAME], may be missing from the keys.
            shared = _in_order(keys, own)
            best = max(best, (shared, -number)) if shared else best
    return -best[1] or None


def parse_json(data: bytes, path: Path, first_line: int = 1, decode: Callable[[bytes], Any] = loads) -> Any:
    try:
        return decode(data)
    except UnicodeDecodeError as error:
        raise NotUtf8(path, error, first_line) from None
    except json.JSONDecodeError as error:
        problem = f"invalid JSON at column {error.colno}: {error.msg}"
        raise DataError(path, problem, first_line + error.lineno - 1) from None
    except ValueError as error:
        line = _line_of_constant(data) if b"\n" in data else 0
        raise DataError(path, f"invalid JSON: {error}", None if line is None else first_line + line) from None


def _line_of_constant(data: bytes) -> int | None:
    """How many lines come before the first NaN or Infinity. The decoder refuses those without saying where."""
    inside_a_text = any_number_of(r'[^"\\]++|\\.')
    tokens = re.finditer(f'"{inside_a_text}"|(NaN|Infinity)'.encode(), data)
    return next((data.count(b"\n", 0, token.start()) for token in tokens if token[1]), None)


def read_json(path: Path) -> Any:
    return parse_json(read_bytes(path), path)
