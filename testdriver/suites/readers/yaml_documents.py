"""Reads YAML as JSON values, by the core schema of YAML 1.2.

Only the library's parser is used, whose events have each scalar as text. Values are made here, so that numbers keep
their spelling, `no` stays text, no tag builds an object, and aliases have a limit.
"""

import base64
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyrs_yaml

from testdriver.core.errors import DataError
from testdriver.core.exactjson import DECIMAL_NUMBER, MAX_NESTING, number_as_written
from testdriver.files.reading import read_text
from testdriver.suites.readers.base import Bytes, Document, Reader
from testdriver.suites.table import SuiteTable

MAX_ALIASED_BYTES = 32 << 20
# What a value counts toward that limit, besides its text.
_BYTES_OF_A_VALUE = 16
_STANDARD_TAG = re.compile(r"(?:!!|!?<?tag:yaml\.org,2002:)(\w+)>?")
_WORDS = (
    dict.fromkeys(("", "~", "null", "Null", "NULL"))
    | dict.fromkeys(("true", "True", "TRUE"), True)
    | dict.fromkeys(("false", "False", "FALSE"), False)
)
_OCTAL_OR_HEX = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+")
_NUMBER = re.compile(rf"{DECIMAL_NUMBER.pattern}|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_PARSE_ERROR = re.compile(r"YAML parse error: (?P<problem>.*) at char \d+ line (?P<line>\d+) column \d+", re.DOTALL)

_Event = dict[str, Any]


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


class _Composer:
    """Makes values of the parser's events. `line` is that of the last event."""

    def __init__(self, text: str) -> None:
        self._events = pyrs_yaml.YAML().load_stream(io.StringIO(text))
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._aliased_size = 0
        self.line = 1

    def documents(self) -> Iterator[Document]:
        for event in self._until("stream_end"):
            if event["type"] == "document_start":
                first = self._next()
                yield self.line, self._value(first, 0)

    def _next(self) -> _Event:
        event: _Event = next(self._events)
        self.line = event["line"] + 1
        return event

    def _until(self, end: str) -> Iterator[_Event]:
        while (event := self._next())["type"] != end:
            yield event

    def _value(self, event: _Event, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise ValueError(f"nested more than {MAX_NESTING} levels deep")
        kind = event["type"]
        if kind == "alias":
            return self._aliased(event["value"])
        size_before = self._size
        self._size += _BYTES_OF_A_VALUE
        if kind == "scalar":
            value = event["value"]
            self._size += len(value)
            if event["tag"]:
                value = _tagged_value(value, event["tag"])
            elif event["style"] == "plain":
                value = _plain_value(value)
        elif kind == "sequence_start":
            value = [self._value(item, depth + 1) for item in self._until("sequence_end")]
        else:
            value = self._mapping(depth + 1)
        if event["anchor"]:
            self._anchors[event["anchor"]] = value, self._size - size_before
        return value

    def _aliased(self, anchor: str) -> Any:
        if anchor not in self._anchors:
            raise ValueError("an alias stands within its own anchor")
        value, size = self._anchors[anchor]
        self._size += size
        self._aliased_size += size
        if self._aliased_size > MAX_ALIASED_BYTES:
            raise ValueError(f"its aliases stand for more than the limit of {MAX_ALIASED_BYTES >> 20} MiB")
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for event in self._until("mapping_end"):
            key = self._value(event, depth)
            key = event["value"] if event["type"] == "scalar" else key
            if not isinstance(key, str):
                raise ValueError("a key must be text")
            if key in own:
                raise ValueError(f"the key '{key}' is repeated")
            value = self._value(self._next(), depth)
            if key == "<<" and event["style"] == "plain":
                parts = value if isinstance(value, list) else [value]
                if all(isinstance(part, dict) for part in parts):
                    for part in parts:
                        merged = part | merged
                    continue
            own[key] = value
        return merged | own


def yaml_value(text: str) -> Any:
    """The value of a text that is one document. Raises ValueError."""
    try:
        documents = [document for _, document in _Composer(text).documents()]
    except pyrs_yaml.YamlParseError as error:
        raise ValueError(str(error)) from None
    if len(documents) != 1:
        raise ValueError(f"it holds {len(documents)} documents")
    return documents[0]


class Yaml(Reader):
    has_bytes = True

    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        """Each document of the file. Those after the first have their first line."""
        composer = _Composer(read_text(path, encoding=table.encoding))
        try:
            for number, (line, document) in enumerate(composer.documents()):
                yield line if number else None, document
        except pyrs_yaml.YamlParseError as error:
            if not (told := _PARSE_ERROR.fullmatch(str(error))):
                raise DataError(path, f"invalid YAML: {error}", composer.line) from None
            raise DataError(path, f"invalid YAML: {told['problem']}", int(told["line"])) from None
        except ValueError as error:
            raise DataError(path, f"unusable YAML: {error}", composer.line) from None
