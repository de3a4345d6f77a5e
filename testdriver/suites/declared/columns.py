"""Gives values the types that `columns` names, whatever the format of their file.

A type is a function from a value to a value, which raises ValueError if the value is not of that type. A column may
have several, which apply in turn: `["file", "hex"]` reads the file that the field names, and takes its text as hex.
"""

import base64
import os
import re
from collections.abc import Callable, Sequence
from io import FileIO
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.exactjson import number_as_written
from testdriver.core.yes_and_no import yes_or_no
from testdriver.suites.declared.fields import as_text
from testdriver.suites.readers.base import Bytes, as_text_if_possible
from testdriver.suites.readers.json_documents import json_values, loads_noting_repeats
from testdriver.suites.repeated_keys import repeated_key
from testdriver.suites.suite import MAX_TEST_BYTES
from testdriver.suites.table import ColumnType

# Without an exponent, with which spreadsheets drop the last digits of a long number.
_INTEGER = re.compile(r"([-+]?[0-9]+)(?:[.,]0+)?")
# A number whose point or comma might just as well set off the thousands.
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_NO_THOUSANDS = "Save numbers without a mark between thousands, and with one kind of decimal mark."
_BETWEEN_BYTES = re.compile(r"[\s:,_-]|\b0[xX]|\\x")
_ESCAPE = re.compile(r"\\(?:[ux]\{([0-9A-Fa-f]{1,6})\}|(x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8})|(.))")
_ESCAPED_LETTERS = dict(zip("0abfnrtv\\\"'", "\0\a\b\f\n\r\t\v\\\"'", strict=True))
_CODE_POINT = re.compile(r"(?:U\+|0x)?([0-9A-F]{1,6})", re.IGNORECASE)
# The types that have no empty value. An empty text of such a type stands for an absent field.
_NEVER_EMPTY = frozenset({"integer", "number", "boolean", "json", "yaml", "file", "json-file"})


class NoSuchFile(ValueError):
    """A field names a file that is not there."""


def file_content(path: Path | str) -> str | Bytes:
    """Every byte of a file: its text, or Bytes if it is not UTF-8."""
    try:
        with FileIO(path) as file:
            if os.fstat(file.fileno()).st_size > MAX_TEST_BYTES:
                raise DataError(Path(path), f"the file is larger than the limit of {MAX_TEST_BYTES >> 20} MiB")
            data = file.readall()
    except OSError as error:
        raise DataError(Path(path), error.strerror or str(error)) from None
    return as_text_if_possible(data)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Bytes):
        return value.data.decode()
    if isinstance(value, dict | list):
        raise ValueError
    return as_text(value)


def _written_text(value: Any) -> str:
    """YAML reads the hex digits 0010 as a number, and their zeros are then lost."""
    if not isinstance(value, str | Bytes):
        raise ValueError("it must be in quotes")
    return _text(value)


def _bytes(value: Any) -> Bytes:
    if isinstance(value, list):
        if not all(type(item) is int for item in value):
            raise ValueError
        return Bytes(bytes(value))
    return value if isinstance(value, Bytes) else Bytes(_written_text(value).encode())


def _hex(value: Any) -> Bytes:
    parts = _BETWEEN_BYTES.split(_written_text(value))
    try:
        return Bytes(b"".join(map(bytes.fromhex, parts)))
    except ValueError:
        raise ValueError("each byte must be two hex digits") from None


def _base64(value: Any) -> Bytes:
    digits = "".join(_written_text(value).split()).rstrip("=")
    return Bytes(base64.b64decode(digits + "=" * (-len(digits) % 4), altchars=b"-_", validate=True))


def _json(value: Any) -> Any:
    if not isinstance(value, str | Bytes):
        return value
    return loads_noting_repeats(_text(value).removeprefix("\ufeff").encode())


def _json_values(value: Any) -> list[Any]:
    return [item for _, item in json_values(_text(value).removeprefix("\ufeff"))]


def _yaml(value: Any) -> Any:
    from testdriver.suites.readers.yaml_documents import yaml_value

    return yaml_value(_text(value)) if isinstance(value, str | Bytes) else value


def _lines(value: Any) -> list[str]:
    """`str.splitlines` would also split at a form feed or U+2028, which may be what a test is about."""
    text = _text(value).removeprefix("\ufeff").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n") if text else []


def _boolean(value: Any) -> bool:
    if (answer := yes_or_no(_text(value).strip())) is None:
        raise ValueError
    return answer


def _integer(value: Any) -> Any:
    text = _text(value).strip()
    if text.isascii() and text.isdigit():
        return int(text)
    if not (whole := _INTEGER.fullmatch(text)) or _MAY_BE_THOUSANDS.fullmatch(text):
        raise ValueError
    return number_as_written(whole[1])


def _with_pairs_joined(text: str) -> str:
    """Two surrogates in a row are one character, as they are in JSON."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _unescaped(escape: re.Match[str]) -> str:
    braced, fixed, letter = escape.groups()
    if letter:
        return _ESCAPED_LETTERS.get(letter, escape[0])
    return chr(int(braced or fixed[1:], 16))


def _escaped(value: Any) -> str:
    text = _text(value)
    return _with_pairs_joined(_ESCAPE.sub(_unescaped, text)) if "\\" in text else text


def _code_points(value: Any) -> str:
    characters = []
    for word in _written_text(value).split():
        if not (digits := _CODE_POINT.fullmatch(word)):
            raise ValueError
        characters.append(chr(int(digits[1], 16)))
    return _with_pairs_joined("".join(characters))


def is_absent(value: Any, kinds: Sequence[ColumnType]) -> bool:
    return isinstance(value, str) and not value.strip() and not _NEVER_EMPTY.isdisjoint(kinds)


def hint_for(kinds: Sequence[ColumnType], value: Any) -> str:
    """For a value that is not of its type."""
    is_number = kinds[-1] in ("integer", "number")
    return _NO_THOUSANDS if is_number and re.search(r"\d\D\d{3}", str(value)) else ""


class Types:
    """Converts the values of the file `path`. The files that they name start from its folder, and must lie within that
    or within `root`. `named_files` are those that were read.

    A number may have a decimal point or a decimal comma, but a file must keep to one. `1,234` counts as a fraction
    only if another value, such as `1,5`, shows that the comma is the decimal mark; `finish` checks that.
    """

    def __init__(self, path: Path, root: Path) -> None:
        self._path, self._root = path, root
        self.named_files: dict[Path, None] = {}
        self._place = ""
        # For each mark, the place and the text of the first number that has it.
        self._first_with: dict[str, tuple[str, str]] = {}
        self._has_plain_comma = False
        self._functions: dict[ColumnType, Callable[[Any], Any]] = {
            "text": _text,
            "integer": _integer,
            "number": self._number,
            "boolean": _boolean,
            "json": _json,
            "json-values": _json_values,
            "yaml": _yaml,
            "lines": _lines,
            "words": lambda value: _text(value).split(),
            "escaped": _escaped,
            "code-points": _code_points,
            "bytes": _bytes,
            "hex": _hex,
            "base64": _base64,
            "file": self._file,
            "json-file": lambda name: _json(self._file(name)),
        }

    def convert(self, value: Any, kinds: Sequence[ColumnType], place: str) -> Any:
        """Converts each item of a list, and leaves null as it is. Raises ValueError."""
        self._place = place
        if isinstance(value, list) and not (kinds[0] == "bytes" and all(type(item) is int for item in value)):
            return [self.convert(item, kinds, place) for item in value]
        value = None if value is None else self._functions[kinds[0]](value)
        return self.convert(value, kinds[1:], place) if len(kinds) > 1 else value

    def convert_column(self, values: list[Any], kinds: Sequence[ColumnType]) -> list[Any]:
        """Converts values whose places are unknown. Raises ValueError if there is anything to say about one of them."""
        if "file" in kinds or "json-file" in kinds or any(is_absent(value, kinds) for value in values):
            raise ValueError
        converted = [self.convert(value, kinds, "") for value in values]
        if repeated_key(converted) is not None:
            raise ValueError
        return converted

    def _file(self, name: Any) -> str | Bytes:
        path = self._path.parent / _text(name).strip()
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
            raise NoSuchFile(f"there is no file {path}")
        # A stranger's suite must not make a test of one of the user's own files.
        if not any(path.resolve().is_relative_to(folder.resolve()) for folder in (self._root, self._path.parent)):
            raise ValueError("that file is outside the suite's `root`")
        self.named_files[path] = None
        try:
            return file_content(path)
        except DataError as error:
            raise ValueError(error.message) from None

    def _number(self, value: Any) -> Any:
        if not isinstance(value, str):
            return number_as_written(_text(value))
        text = value.strip()
        number = number_as_written(text.replace(",", "."))
        if "," in text:
            self._note_mark(",", text)
            self._has_plain_comma |= not _MAY_BE_THOUSANDS.fullmatch(text)
        elif "." in text:
            self._note_mark(".", text)
        return number

    def _note_mark(self, mark: str, text: str) -> None:
        if mark not in self._first_with:
            if not self._place:
                raise ValueError("the first number with each mark needs its place")
            self._first_with[mark] = self._place, text

    def finish(self) -> None:
        if "," not in self._first_with:
            return
        place, text = self._first_with[","]
        if "." in self._first_with:
            other_place, other = self._first_with["."]
            problem = f"the number {text} has a comma, and {other} ({other_place}) a point"
            raise DataError(place, problem, hint=_NO_THOUSANDS)
        if not self._has_plain_comma:
            hint = f"Write it as {text.replace(',', '.')} or as {text.replace(',', '')}."
            raise DataError(place, f"the comma in {text} may mark the fraction or the thousands", hint=hint)
