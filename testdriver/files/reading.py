"""Reads text, JSON and TOML files, so that a mistake is named by file and line. A BOM is dropped."""

import codecs
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.exactjson import loads

_TOML_NAME = r"""[\w-]+|"[^"]*"|'[^']*'"""
_TOML_KEY = re.compile(rf"\s*(?P<header>\[+)?\s*(?P<keys>(?:(?:{_TOML_NAME})\s*\.\s*)*(?:{_TOML_NAME}))\s*[=\]]")


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise DataError(path, error.strerror or str(error)) from None


def read_text(path: Path, most_bytes: int | None = None, newline: str | None = None) -> str:
    """The text of a UTF-8 file. `newline` is as for `open`."""
    try:
        if most_bytes is not None and path.stat().st_size > most_bytes:
            raise DataError(path, f"the file is larger than the limit of {most_bytes >> 20} MiB")
        with path.open(encoding="utf-8-sig", newline=newline) as file:
            return file.read()
    except OSError as error:
        raise DataError(path, error.strerror or str(error)) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(path, "the file is not UTF-8", line, "Save it as UTF-8.") from None


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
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
        line = first_line + data.count(b"\n", 0, error.start)
        raise DataError(path, "the file is not UTF-8", line, "Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        problem = f"invalid JSON at column {error.colno}: {error.msg}"
        raise DataError(path, problem, first_line + error.lineno - 1) from None
    except ValueError as error:
        raise DataError(path, f"invalid JSON: {error}", None if b"\n" in data else first_line) from None


def read_json(path: Path) -> Any:
    return parse_json(read_bytes(path), path)
