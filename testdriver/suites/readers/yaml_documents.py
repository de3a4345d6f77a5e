"""Reads YAML as JSON values, by the core schema of YAML 1.2.

Only the parser of the library is used. Values are made here, so `no` stays text and no tag builds an object.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from testdriver.core.errors import DataError
from testdriver.core.exactjson import MAX_NESTING
from testdriver.files.reading import read_text
from testdriver.suites.readers.base import Document, Reader
from testdriver.suites.table import SuiteTable

MAX_ALIASED_BYTES = 32 << 20
# What a value counts toward that limit, besides its text.
_BYTES_OF_A_VALUE = 16
_STANDARD_TAG = "tag:yaml.org,2002:"
_WORDS = (
    dict.fromkeys(("", "~", "null", "Null", "NULL"))
    | dict.fromkeys(("true", "True", "TRUE"), True)
    | dict.fromkeys(("false", "False", "FALSE"), False)
)
_DECIMAL = re.compile(r"[-+]?[0-9]+")
_OCTAL_OR_HEX = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")


def _scalar(event: yaml.ScalarEvent) -> Any:
    text, tag = event.value, (event.tag or "").removeprefix(_STANDARD_TAG)
    if tag == "binary":
        return {"base64": "".join(text.split())}
    if tag not in ("null", "bool", "int", "float") and (tag or event.style):
        return text
    if text in _WORDS:
        return _WORDS[text]
    if _DECIMAL.fullmatch(text):
        return int(text)
    if _OCTAL_OR_HEX.fullmatch(text):
        return int(text, 0)
    if _NOT_FINITE.fullmatch(text) or (_FLOAT.fullmatch(text) and math.isinf(float(text))):
        raise ValueError(f"JSON has no number {text}; put it in quotes")
    return float(text) if _FLOAT.fullmatch(text) else text


class _Composer:
    """Makes values of the parser's events. `line` is that of the last event."""

    def __init__(self, text: str) -> None:
        self._events = yaml.parse(text, yaml.CSafeLoader)
        self._anchors: dict[str | None, tuple[Any, int]] = {}
        self._size = 0
        self._aliased_size = 0
        self.line = 1

    def documents(self) -> Iterator[tuple[int, Any]]:
        for _ in self._until(yaml.StreamEndEvent, only=yaml.DocumentStartEvent):
            first = self._next()
            yield self.line, self._value(first, 0)

    def _next(self) -> Any:
        event: Any = next(self._events)
        self.line = event.start_mark.line + 1
        return event

    def _until(self, end: type, only: type = yaml.Event) -> Iterator[Any]:
        while not isinstance(event := self._next(), end):
            if isinstance(event, only):
                yield event

    def _value(self, event: Any, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise ValueError(f"nested more than {MAX_NESTING} levels deep")
        if isinstance(event, yaml.AliasEvent):
            return self._aliased(event.anchor)
        size_before = self._size
        self._size += _BYTES_OF_A_VALUE
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._until(yaml.SequenceEndEvent)]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size_before
        return value

    def _aliased(self, anchor: str | None) -> Any:
        if anchor not in self._anchors:
            raise ValueError(f"the alias *{anchor} has no finished anchor before it")
        value, size = self._anchors[anchor]
        self._size += size
        self._aliased_size += size
        if self._aliased_size > MAX_ALIASED_BYTES:
            raise ValueError(f"its aliases stand for more than the limit of {MAX_ALIASED_BYTES >> 20} MiB")
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for event in self._until(yaml.MappingEndEvent):
            key = self._value(event, depth)
            key = event.value if isinstance(event, yaml.ScalarEvent) else key
            if not isinstance(key, str):
                raise ValueError("a key must be text")
            if key in own:
                raise ValueError(f"the key '{key}' is repeated")
            value = self._value(self._next(), depth)
            parts = value if isinstance(value, list) else [value]
            if key == "<<" and not getattr(event, "style", None) and all(isinstance(part, dict) for part in parts):
                for part in parts:
                    merged = part | merged
            else:
                own[key] = value
        return merged | own


class Yaml(Reader):
    def read(self, path: Path, table: SuiteTable) -> Iterator[Document]:
        """Each document of the file, with its first line."""
        composer = _Composer(read_text(path))
        try:
            yield from composer.documents()
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else None
            raise DataError(path, f"invalid YAML: {error.problem}", line) from None
        except (yaml.YAMLError, ValueError) as error:
            raise DataError(path, f"unusable YAML: {str(error).splitlines()[0]}", composer.line) from None
