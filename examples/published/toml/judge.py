"""Compares TOML documents by value: `1e2` is `100.0`, `Z` is `+00:00`, and NaN equals NaN.

A document is either in toml-test's tagged form, {"type": "float", "value": "1e2"}, or as `call` writes a
function's values: 100.0, {"float": "nan"}, {"date": "1979-05-27"}.
"""

from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any

PARSERS: dict[str, Callable[[str], Any]] = {
    "string": str,
    "integer": int,
    "float": float,
    "bool": {"true": True, "false": False}.__getitem__,
    "datetime": lambda text: datetime.fromisoformat(text.upper()),
    "datetime-local": lambda text: datetime.fromisoformat(text.upper()),
    "date-local": date.fromisoformat,
    "time-local": time.fromisoformat,
}
CALL_TAGS = {"float": "float", "datetime": "datetime", "date": "date-local", "time": "time-local"}


def comparable(value: Any) -> tuple[type, Any]:
    """With its type, since Python says that 1, 1.0 and True are equal."""
    return type(value), "nan" if value != value else value


def by_value(node: Any) -> Any:
    if isinstance(node, list):
        return [by_value(item) for item in node]
    if not isinstance(node, dict):
        return comparable(node)
    if node.keys() == {"type", "value"} and isinstance(node["type"], str) and node["type"] in PARSERS:
        value = PARSERS[node["type"]](node["value"])
        is_mistagged = isinstance(value, datetime) and (value.tzinfo is None) != (node["type"] == "datetime-local")
        return node if is_mistagged else comparable(value)
    if len(node) == 1 and (tag := min(node)) in CALL_TAGS and isinstance(node[tag], str):
        return comparable(PARSERS[CALL_TAGS[tag]](node[tag]))
    return {key: by_value(item) for key, item in node.items()}


def same(test: dict[str, Any], expected: Any, actual: Any) -> bool:
    return bool(by_value(expected) == by_value(actual))
