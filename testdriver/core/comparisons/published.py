"""The comparisons that one published suite defines for its own results."""

import re
from datetime import UTC, date, datetime, time
from typing import Any

from testdriver.core.comparisons.texts import InNormalForm
from testdriver.core.exactjson import canonical

_FLOAT = re.compile(r"[-+]?(?:nan|inf|infinity|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)", re.ASCII | re.IGNORECASE)
_DAY = r"(?P<day>\d{4}-\d\d-\d\d)"
_CLOCK = r"(?P<clock>\d\d:\d\d:\d\d)(?:\.(?P<fraction>\d+))?"
_TIMES = {
    "datetime": rf"{_DAY}[T ]{_CLOCK}(?P<offset>Z|[-+]\d\d:\d\d)",
    "datetime-local": rf"{_DAY}[T ]{_CLOCK}",
    "date-local": _DAY,
    "time-local": _CLOCK,
}
_PLAIN_TYPES = {str: "string", bool: "bool", int: "integer", float: "float"}
# The key under which a function's float, date or time becomes JSON, and the types of toml-test that it may have.
_TYPES_BY_KEY = {
    "float": ["float"],
    "datetime": ["datetime", "datetime-local"],
    "date": ["date-local"],
    "time": ["time-local"],
}


def _normal_time(kind: str, text: str) -> str | None:
    if not (found := re.fullmatch(_TIMES[kind], text.upper(), re.ASCII)):
        return None
    parts = found.groupdict()
    # Python's own types would lose the nanoseconds.
    fraction = f".{(parts.get('fraction') or '')[:9]}".rstrip("0").rstrip(".")
    try:
        day = date.fromisoformat(parts.get("day") or "2000-01-01")
        moment = datetime.combine(day, time.fromisoformat((parts.get("clock") or "00:00") + parts.get("offset", "")))
        if moment.tzinfo:
            return f"{moment.astimezone(UTC).replace(tzinfo=None).isoformat()}{fraction}Z"
    except (ValueError, OverflowError):
        return None
    return "T".join(filter(None, [parts.get("day"), parts.get("clock")])) + fraction


def _normal_scalar(kind: str, text: str) -> str | None:
    """None if the text is no value of that type."""
    if kind == "float":
        # Adding zero drops the sign of -0.0, which toml-test overlooks.
        return repr(float(text) + 0.0) if _FLOAT.fullmatch(text) else None
    if kind in _TIMES:
        return _normal_time(kind, text)
    return text.lower() if kind == "bool" else text


def _tagged(kinds: list[str], text: str) -> dict[str, str] | None:
    values = ((kind, _normal_scalar(kind, text)) for kind in kinds)
    return next(({"type": kind, "value": value} for kind, value in values if value is not None), None)


class TomlTest(InNormalForm):
    """TOML documents are equal by value, as in toml-test's runner: `1e2` is `100.0`, and `Z` is `+00:00`.

    A value is either tagged, as {"type": "float", "value": "1e2"} is, or as a function's result becomes JSON: 100.0,
    {"float": "nan"} or {"date": "1979-05-27"}. The normal form is the tagged one.
    """

    def normal_form(self, value: Any) -> Any:
        if isinstance(value, list):
            return list(map(self.normal_form, value))
        if not isinstance(value, dict):
            kind = _PLAIN_TYPES.get(type(value))
            return _tagged([kind], str(value)) if kind else value
        if all(isinstance(item, str) for item in value.values()):
            if value.keys() == {"type", "value"} and value["type"] in (*_PLAIN_TYPES.values(), *_TIMES):
                return _tagged([value["type"]], value["value"]) or value
            if len(value) == 1 and (tagged := _tagged(_TYPES_BY_KEY.get(min(value), []), *value.values())):
                return tagged
        return {key: self.normal_form(item) for key, item in value.items()}


class JsonLd(InNormalForm):
    """The "JSON-LD object comparison" of the W3C's tests: only `@list` has an order, and `@language` has no case."""

    def normal_form(self, value: Any) -> Any:
        if isinstance(value, list):
            return sorted(map(self.normal_form, value), key=canonical)
        if isinstance(value, dict):
            return {key: self._member(key, item) for key, item in value.items()}
        return value

    def _member(self, key: str, value: Any) -> Any:
        if key == "@value":
            # A JSON literal is data, and the order of its lists counts.
            return value
        if key == "@list" and isinstance(value, list):
            return list(map(self.normal_form, value))
        return value.lower() if key == "@language" and isinstance(value, str) else self.normal_form(value)
