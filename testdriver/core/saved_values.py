"""`${name}`: the place in a step where a value goes that an earlier step of its sequence has saved.

A text that is nothing but `${name}` becomes the value, whatever its type. Within a longer text, or as a key, it
becomes the value's text. Only the names that a step's annotation lists under `uses` are replaced.
"""

import re
from collections.abc import Mapping
from typing import Any

from testdriver.core.exactjson import dumps_as_written, loads_as_written, request_as_written

NAME = r"[A-Za-z_][A-Za-z0-9_-]*"
PLACEHOLDER = re.compile(rf"\$\{{({NAME})\}}")


def _filled_text(text: str, values: Mapping[str, Any]) -> str:
    def as_text(found: re.Match[str]) -> str:
        value = values.get(found[1], found[0])
        return value if isinstance(value, str) else dumps_as_written(value).decode()

    return PLACEHOLDER.sub(as_text, text)


def _filled(value: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(value, str):
        whole = PLACEHOLDER.fullmatch(value)
        return values.get(whole[1], value) if whole else _filled_text(value, values)
    if isinstance(value, dict):
        return {_filled_text(key, values): _filled(item, values) for key, item in value.items()}
    return [_filled(item, values) for item in value] if isinstance(value, list) else value


def _filled_fields(line: bytes, values: Mapping[str, Any]) -> dict[str, Any]:
    fields = loads_as_written(line)
    return {name: value if name == "label" else _filled(value, values) for name, value in fields.items()}


def filled_lines(request: bytes, expected_reply: bytes, values: Mapping[str, Any]) -> tuple[bytes, bytes]:
    """A step's two lines, with the values in their places."""
    indent = expected_reply[: expected_reply.index(b"{")]
    filled_reply = indent + dumps_as_written(_filled_fields(expected_reply, values))
    return request_as_written(_filled_fields(request, values)), filled_reply
