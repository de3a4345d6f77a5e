"""Reads a golden test's own arguments, variables, stdin and status, from the files beside it and from its comments.

    # ARGS: --precision 2
    # ENV: LANG=de_DE TZ=UTC
    # STDIN: yes
    # RETURN: 1

turnt also has `CMD:` and `OUT:`, for another command and other outputs. Those are found but not followed, so that such
a test is not judged as if it had none. Since assembly and C have comments such as `; OUT: eax = the sum`, only turnt's
own forms count. Beside a `turnt.toml` there is no such question, and all of turnt's count wherever they stand.
"""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from testdriver.core.errors import DataError
from testdriver.core.streams import ARGS, ENVIRONMENT, STDIN
from testdriver.core.text import show_value
from testdriver.files.reading import read_text

_COMMENT = re.compile(r"\ufeff?\s*(?:#+|//+|;+|--|%+|/?\*+|\(\*|<!--)")
_SETTING = re.compile(r"\s*(ARGS|ENV|STDIN|RETURN|CMD|OUT):[ \t]?(.*?)(?:\s*(?:\*/|\*\)|-->))?\r?")
_ANY_SETTING = re.compile("(?:ARGS|ENV|STDIN|RETURN|CMD|OUT):")
_SETTING_OF_TURNT = re.compile(r"\b(ARGS|RETURN|CMD|OUT):\s+(.*)")
_FORMS_OF_TURNT = {
    "RETURN": re.compile(r"\d{1,9}"),
    "CMD": re.compile(r".+"),
    "OUT": re.compile(r"[\w.-]+\s+(?:-|2|\S*[.{]\S+)"),
}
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


class Comment(NamedTuple):
    """`# ARGS: -v` has the `kind` ARGS."""

    line: int
    kind: str
    value: str


def _first_comments(lines: Iterable[str]) -> Iterator[Comment]:
    has_had_code = False
    for number, line in enumerate(lines, 1):
        comment = _COMMENT.match(line)
        has_had_code = has_had_code or bool(line.strip() and not comment)
        if has_had_code and number > _FIRST_LINES:
            return
        if comment and (setting := _SETTING.fullmatch(line, comment.end())):
            kind, value = setting.groups()
            if kind not in _FORMS_OF_TURNT or _FORMS_OF_TURNT[kind].fullmatch(value.strip()):
                yield Comment(number, kind, value)


def comments_in(text: str, is_for_turnt: bool) -> list[Comment]:
    """The comments of an input that are settings, in their order."""
    if not _ANY_SETTING.search(text):
        return []
    lines = text.split("\n")
    comments = {comment.line: comment for comment in _first_comments(lines)}
    for number, line in enumerate(lines if is_for_turnt else (), 1):
        if setting := _SETTING_OF_TURNT.search(line):
            comments.setdefault(number, Comment(number, setting[1], setting[2]))
    return sorted(comments.values())


def settings_in(comments: Iterable[Comment], path: Path) -> dict[str, Any]:
    """The fields that say how the command is started. Several comments of a kind add up."""
    fields: dict[str, Any] = {}
    for number, kind, value in comments:
        if kind == "ARGS":
            fields.setdefault(ARGS, []).extend(_words(value, path, number))
        elif kind == "ENV":
            variables = (_variable(word, path, number) for word in _words(value, path, number))
            fields.setdefault(ENVIRONMENT, {}).update(variables)
        elif kind == "STDIN":
            fields[STDIN] = f"{fields.get(STDIN, '')}{value}\n"
    return fields
