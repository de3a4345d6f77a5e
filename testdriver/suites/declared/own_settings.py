"""Reads a golden test's own arguments, variables and stdin, from the files beside it and from its first comments.

# ARGS: --precision 2
# ENV: LANG=de_DE TZ=UTC
# STDIN: yes
"""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.streams import ARGS, ENVIRONMENT, STDIN
from testdriver.core.text import show_value
from testdriver.files.reading import read_text

_COMMENT = re.compile(r"\ufeff?\s*(?:#+|//+|;+|--|%+|/?\*+|\(\*|<!--)")
_SETTING = re.compile(r"\s*(ARGS|ENV|STDIN):[ \t]?(.*?)(?:\s*(?:\*/|\*\)|-->))?\r?")
_ANY_SETTING = re.compile("ARGS:|ENV:|STDIN:")
# These are read whatever stands before them. Later ones count only while the file has had nothing but comments.
_FIRST_LINES = 10


def _words(text: str, path: Path, line: int | None = None) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise DataError(path, f"it cannot be split into words: {str(error).lower()}", line) from None


def _variable(setting: str, path: Path, line: int) -> tuple[str, str]:
    name, equals, value = setting.partition("=")
    if not (equals and re.fullmatch(r"[^\s=]+", name.strip())):
        raise DataError(path, f"{show_value(setting, 60)} does not set a variable", line, "Write NAME=VALUE.")
    return name.strip(), value


def arguments_in(path: Path) -> list[str]:
    """Words as a POSIX shell splits them, on any number of lines."""
    return _words(read_text(path), path)


def variables_in(path: Path) -> dict[str, str]:
    """A line for each variable. Quotes around a whole value are taken off, and `#` starts a comment line."""
    variables = {}
    for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
        if line and not line.startswith("#"):
            name, value = _variable(line, path, number)
            quoted = re.fullmatch(r"""\s*(["'])(.*)\1""", value)
            variables[name] = quoted[2] if quoted else value.strip()
    return variables


def _settings_in(text: str) -> Iterator[tuple[int, str, str]]:
    has_had_code = False
    for number, line in enumerate(text.split("\n"), 1):
        comment = _COMMENT.match(line)
        has_had_code = has_had_code or bool(line.strip() and not comment)
        if has_had_code and number > _FIRST_LINES:
            return
        if comment and (setting := _SETTING.fullmatch(line, comment.end())):
            yield number, setting[1], setting[2]


def settings_in_comments(text: str, path: Path) -> dict[str, Any]:
    """The fields that the comments of an input give. Several comments of a kind add up."""
    fields: dict[str, Any] = {}
    for number, kind, value in _settings_in(text) if _ANY_SETTING.search(text) else ():
        if kind == "ARGS":
            fields.setdefault(ARGS, []).extend(_words(value, path, number))
        elif kind == "ENV":
            variables = (_variable(word, path, number) for word in _words(value, path, number))
            fields.setdefault(ENVIRONMENT, {}).update(variables)
        else:
            fields[STDIN] = f"{fields.get(STDIN, '')}{value}\n"
    return fields
