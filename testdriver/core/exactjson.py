"""JSON that loses nothing: big integers stay exact, and lone surrogates survive both ways.

The fast libraries refuse lone surrogates, so each function falls back to the standard library.
orjson is not used for reading, because it silently turns a 30-digit integer into a float.
"""

import json
import math
import re
from functools import lru_cache
from typing import Any

import msgspec
import orjson

_fast_decode = msgspec.json.Decoder().decode


def _refuse_constant(name: str) -> Any:
    raise ValueError(f"{name} is not JSON")


def _finite_float(text: str) -> float:
    number = float(text)
    if math.isinf(number):
        raise ValueError(f"the number {text[:40]} is out of range")
    return number


STRICT_DECODER = json.JSONDecoder(parse_constant=_refuse_constant, parse_float=_finite_float)
_ascii_encode = json.JSONEncoder(separators=(",", ":")).encode

# Text for people and pages: characters beyond ASCII stay as they are.
readable_json = json.JSONEncoder(ensure_ascii=False).encode
compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

MAX_NESTING = 200


def loads(data: bytes) -> Any:
    """Raises ValueError; its subclass json.JSONDecodeError carries the line."""
    try:
        try:
            return _fast_decode(data)
        except msgspec.DecodeError:
            return STRICT_DECODER.decode(data.decode())
    except RecursionError:
        raise ValueError(f"nested more than {MAX_NESTING} levels deep") from None


def dumps(value: Any) -> bytes:
    """Compact UTF-8 on one line."""
    try:
        return orjson.dumps(value)
    except TypeError:
        return dumps_ascii(value)


def dumps_ascii(value: Any) -> bytes:
    return _ascii_encode(value).encode()


def dumps_keeping_digits(value: Any) -> bytes:
    """Like `dumps`, for values that may hold structs, or numbers kept as they were written (`msgspec.Raw`)."""
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # a lone surrogate
        return dumps_ascii(msgspec.structs.asdict(value) if isinstance(value, msgspec.Struct) else value)


# What Python's `backslashreplace` writes and JSON lacks. An escaped backslash is matched so as to be skipped.
_PYTHON_ESCAPE = re.compile(rb"\\(\\|x..|U.{8})")


@lru_cache(maxsize=4096)
def _as_json_escape(escape: bytes) -> bytes:
    return dumps_ascii("\\" if escape == b"\\" else chr(int(escape[1:], 16)))[1:-1]


def escape_non_ascii(lines: bytes) -> bytes:
    """The same JSON lines with \\u escapes. Raises UnicodeDecodeError."""
    if lines.isascii():
        return lines
    parts = _PYTHON_ESCAPE.split(lines.decode().encode("ascii", "backslashreplace"))
    parts[1::2] = map(_as_json_escape, parts[1::2])
    return b"".join(parts)


def too_deep(value: Any, levels: int = MAX_NESTING) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return False
    return levels == 0 or any(too_deep(item, levels - 1) for item in value)


def equal(left: Any, right: Any) -> bool:
    """Equality as JSON means it: `true` is not `1`, `1.0` is `1`, and key order is free."""
    if left != right:
        return False
    if isinstance(left, list):
        return all(map(equal, left, right))
    if isinstance(left, dict):
        return all(equal(value, right[key]) for key, value in left.items())
    return isinstance(left, bool) == isinstance(right, bool)
