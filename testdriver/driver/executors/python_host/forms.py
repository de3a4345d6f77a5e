"""The JSON forms of a test's values and of results."""

from __future__ import annotations

import base64
import datetime
import decimal
import enum
import math
import re
import sys
from collections.abc import Iterator, Mapping, MappingView, Sequence, Set
from json import JSONEncoder, dumps
from json.encoder import encode_basestring_ascii
from typing import Any


def _refuse(value: object) -> None:
    raise TypeError


# Our own, since the library under test may change the functions and the defaults of the module.
_encode = JSONEncoder(separators=(",", ":"), allow_nan=False, default=_refuse).encode
_MAY_BE_NO_TEXT_KEY = re.compile(r'"(?:-?\d[\d.e+-]*|true|false|null)":')


class NoJsonForm(Exception):
    pass


def json_text(value: Any) -> str:
    """The JSON of a result. Most are plain already, and for those the encoder alone is many times as fast."""
    # For anything but a text, the encoder first sets itself up, which takes longer than many a test.
    if type(value) is str:
        return encode_basestring_ascii(value)
    if type(value) is int:
        return str(value)
    if type(value) is bool:
        return "true" if value else "false"
    try:
        text = _encode(value)
    except (TypeError, ValueError):
        return _encode(as_json(value))
    # The encoder would write both the keys 1 and "1".
    return _encode(as_json(value)) if "{" in text and _MAY_BE_NO_TEXT_KEY.search(text) else text


def as_json(value: Any) -> Any:
    """The value in the JSON form that docs/reference/libraries.md gives."""
    if isinstance(value, enum.Enum):
        return as_json(value.value)
    if value is None or isinstance(value, (str, int)):
        return value
    if type(value).__module__ == "numpy" or isinstance(value, getattr(sys.modules.get("numpy"), "ndarray", ())):
        return _from_numpy(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": str(value)}
    if isinstance(value, (bytes, bytearray, memoryview)):
        try:
            return bytes(value).decode()
        except UnicodeDecodeError:
            return {"base64": base64.b64encode(value).decode()}
    if isinstance(value, Mapping):
        entries = {_as_key(key): as_json(item) for key, item in value.items()}
        if len(entries) < len(value):
            raise NoJsonForm("two keys of a mapping are the same in JSON")
        return entries
    if isinstance(value, (Sequence, Iterator, MappingView)):
        return [as_json(item) for item in value]  # type: ignore[union-attr]
    if isinstance(value, Set):
        return sorted((as_json(item) for item in value), key=dumps)
    for kind in (datetime.datetime, datetime.date, datetime.time):
        if isinstance(value, kind):
            return {kind.__name__: value.isoformat()}
    if isinstance(value, decimal.Decimal):
        return {"decimal": str(value)}
    if hasattr(type(value), "__dataclass_fields__"):
        import dataclasses

        return {field.name: as_json(getattr(value, field.name)) for field in dataclasses.fields(value)}
    raise NoJsonForm(f"it holds a value of the type {type(value).__qualname__}")


def _from_numpy(value: Any) -> Any:
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if kind in ("M", "m") and value.ndim:
        return [_from_numpy(item) for item in value]
    if kind == "M":
        # For the finest units, `tolist` gives a bare count.
        return as_json(value.item()) if not isinstance(value.item(), int) else {"datetime": str(value)}
    plain = value.tolist() if kind not in (None, "m") else value
    if type(plain) is type(value):
        raise NoJsonForm(f"it holds a value of the type numpy.{type(value).__qualname__}")
    return as_json(plain)


def _as_key(key: Any) -> str:
    form = as_json(key)
    return form if isinstance(form, str) else dumps(form, separators=(",", ":"))


def as_argument(value: Any) -> Any:
    if type(value) is dict and len(value) == 1 and "base64" in value:
        try:
            return base64.b64decode(value["base64"], validate=True)
        except (TypeError, ValueError):
            pass
    return value


def with_bytes(value: Any) -> Any:
    """The value as an argument, with bytes at any depth."""
    value = as_argument(value)
    if isinstance(value, dict):
        return {key: with_bytes(item) for key, item in value.items()}
    return list(map(with_bytes, value)) if isinstance(value, list) else value
