"""Reads text, JSON and TOML files, so that a mistake is named by file and line. A BOM is dropped."""

import codecs
import json
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.exactjson import loads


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


def parse_json(data: bytes, path: Path, first_line: int = 1) -> Any:
    try:
        return loads(data)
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
