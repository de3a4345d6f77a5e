"""Reads YAML as JSON values, by the core schema of YAML 1.2.

rapidyaml parses the text into a tree whose scalars are still text. Values are made here, so that numbers keep their
spelling, `no` stays text, no tag builds an object, and aliases have a limit.
"""

import base64
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ryml

from testdriver.core.errors import DataError
from testdriver.core.exactjson import DECIMAL_NUMBER, MAX_NESTING, number_as_written
from testdriver.files.reading import read_text
from testdriver.suites.readers.base import Bytes, Document, Reader
from testdriver.suites.table import SuiteTable

MAX_ALIASED_BYTES = 32 << 20
# What a value counts toward that limit, besides its text.
_BYTES_OF_A_VALUE = 16
_STANDARD_TAG = re.compile(r"(?:!!|!?<tag:yaml\.org,2002:)(\w+)>?")
_WORDS = (
    dict.fromkeys(("", "~", "null", "Null", "NULL"))
    | dict.fromkeys(("true", "True", "TRUE"), True)
    | dict.fromkeys(("false", "False", "FALSE"), False)
)
_OCTAL_OR_HEX = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+")
_NUMBER = re.compile(rf"{DECIMAL_NUMBER.pattern}|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_CONTROL_CHARACTER = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")
_DOCUMENT_START = re.compile(r"---(?:\s|$)")
# The library takes only a space after `:`, `-` or `?`, where YAML allows a tab too. So such a tab is replaced by this
# run of white space, which starts with a space, and is put back wherever the run ends up inside a scalar.
_TAB_AFTER_INDICATOR = re.compile(r"(?<=[-:?])\t")
_STAND_IN_FOR_TAB = " \t\t \t  \t\t\t \t \t\t  \t"


def _text(scalar: memoryview | None) -> str:
    data = bytes(scalar or b"")
    try:
        text = data.decode()
    except UnicodeDecodeError:
        # The library encodes each half of "\ud83d\ude00" by itself. A trip through UTF-16 joins them.
        halves = data.decode(errors="surrogatepass").encode("utf-16", "surrogatepass")
        text = halves.decode("utf-16", "surrogatepass")
    return text.replace(_STAND_IN_FOR_TAB, "\t")


def _plain_value(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if _NUMBER.fullmatch(text):
        return number_as_written(text)
    return int(text, 0) if _OCTAL_OR_HEX.fullmatch(text) else text


def _tagged_value(text: str, tag: str) -> Any:
    name = standard[1] if (standard := _STANDARD_TAG.fullmatch(tag)) else ""
    if name == "binary":
        return Bytes(base64.b64decode("".join(text.split()), validate=True))
    return _plain_value(text) if name in ("null", "bool", "int", "float") else text


@contextmanager
def _without_stderr() -> Iterator[None]:
    """The library prints each error before it raises it, with a place in its own source."""
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


class _Composer:
    """Makes values of the nodes of the parser's tree. Raises ValueError, after which `line` tells where it was."""

    def __init__(self, text: str) -> None:
        self._source = _TAB_AFTER_INDICATOR.sub(_STAND_IN_FOR_TAB, text).encode()
        self._buffer = bytearray(self._source)
        with _without_stderr():
            self._tree = ryml.parse_in_place(self._buffer)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._aliased_size = 0
        self._last_read: memoryview | None = None

    def documents(self) -> list[Any]:
        root = self._tree.root_id()
        if self._tree.is_stream(root):
            return [self._value(node, 0) for node in ryml.children(self._tree, root)]
        return [self._value(root, 0)] if self._tree.is_container(root) or self._tree.has_val(root) else []

    def line(self) -> int | None:
        """The line of the scalar that was read last. The tree cannot be used afterwards.

        The tree has no places, but a scalar is a view of the buffer. So each line of the buffer is filled with its own
        number, one byte of the number at a time, and the view shows which.
        """
        if not self._last_read:
            return None
        lines, digits = self._source.splitlines(keepends=True), []
        for shift in (24, 16, 8, 0):
            self._buffer[:] = b"".join(bytes([n >> shift & 255]) * len(line) for n, line in enumerate(lines, 1))
            digits.append(bytes(self._last_read)[0])
        number = int.from_bytes(digits)
        return number if number <= len(lines) else None

    def _read(self, scalar: memoryview | None) -> str:
        self._last_read = scalar or self._last_read
        text = _text(scalar)
        self._size += len(text)
        return text

    def _value(self, node: int, depth: int) -> Any:
        tree = self._tree
        if depth > MAX_NESTING:
            raise ValueError(f"nested more than {MAX_NESTING} levels deep")
        if tree.is_val_ref(node):
            return self._aliased(self._read(tree.val_ref(node)))
        size_before = self._size
        self._size += _BYTES_OF_A_VALUE
        value: Any
        if tree.is_map(node):
            value = self._mapping(node, depth + 1)
        elif tree.is_seq(node):
            value = [self._value(item, depth + 1) for item in ryml.children(tree, node)]
        else:
            value = self._read(tree.val(node)) if tree.has_val(node) else ""
            if tree.has_val_tag(node):
                value = _tagged_value(value, _text(tree.val_tag(node)))
            elif not tree.is_val_quoted(node):
                value = _plain_value(value)
        if tree.has_val_anchor(node):
            self._anchors[_text(tree.val_anchor(node))] = value, self._size - size_before
        return value

    def _aliased(self, anchor: str) -> Any:
        if anchor not in self._anchors:
            raise ValueError(f"the alias *{anchor} has no finished anchor before it")
        value, size = self._anchors[anchor]
        self._size += size
        self._aliased_size += size
        if self._aliased_size > MAX_ALIASED_BYTES:
            raise ValueError(f"its aliases stand for more than the limit of {MAX_ALIASED_BYTES >> 20} MiB")
        return value

    def _key(self, node: int) -> str:
        tree = self._tree
        key = self._read(tree.key(node))
        if tree.is_key_ref(node) and key != "<<":
            aliased = self._aliased(_text(tree.key_ref(node)))
            if not isinstance(aliased, str):
                raise ValueError("a key must be text")
            return aliased
        if tree.has_key_anchor(node):
            self._anchors[_text(tree.key_anchor(node))] = key, len(key)
        return key

    def _mapping(self, node: int, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for member in ryml.children(self._tree, node):
            key = self._key(member)
            if key in own:
                raise ValueError(f"the key '{key}' is repeated")
            value = self._value(member, depth)
            if key == "<<" and not self._tree.is_key_quoted(member):
                parts = value if isinstance(value, list) else [value]
                if all(isinstance(part, dict) for part in parts):
                    for part in parts:
                        merged = part | merged
                    continue
            own[key] = value
        return merged | own


def _first_lines(text: str, documents: int) -> Sequence[int | None]:
    """The line on which each document starts. That is told only if every one after the first has its `---`."""
    if documents > 1:
        marked = [number for number, line in enumerate(text.split("\n"), 1) if _DOCUMENT_START.match(line)]
        if documents - len(marked) in (0, 1):
            return [1, *marked][-documents:]
    return [None] * documents


class Yaml(Reader):
    has_bytes = True

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        text = read_text(path, encoding=table.encoding)
        if control := _CONTROL_CHARACTER.search(text):
            line = text.count("\n", 0, control.start()) + 1
            raise DataError(path, f"invalid YAML: it has the control character U+{ord(control[0]):04X}", line)
        try:
            composer = _Composer(text)
        except ryml.ExceptionParse as error:
            raise DataError(path, f"invalid YAML: {error.msg}", error.errdata_parse.ymlloc.line) from None
        except ryml.ExceptionBasic as error:
            raise DataError(path, f"invalid YAML: {error.msg}") from None
        try:
            documents = composer.documents()
        except ValueError as error:
            raise DataError(path, f"unusable YAML: {error}", composer.line()) from None
        return zip(_first_lines(text, len(documents)), documents, strict=True)
