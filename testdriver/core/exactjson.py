"""JSON that loses nothing: big integers stay exact, and lone surrogates survive both ways.

There are two ways to read it. `loads` gives values to compare. `loads_as_written` gives values to pass on: a number
such as `1.10` or `-0` stays a `msgspec.Raw` with its own spelling, which `dumps_as_written` writes again.

The fast libraries refuse lone surrogates, so each function falls back to the standard library.
orjson is not used for reading, because it silently turns a 30-digit integer into a float.
"""

import json
import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from typing import Any

import msgspec
import orjson

from testdriver.core.results import MISSING

# From here on, a double cannot hold every integer.
_EXACT_BELOW = 2.0**53
# Finds each number `-0`, which decoders turn into the integer 0, and the odd text that only looks like one.
NEGATIVE_ZERO = re.compile(rb"-0(?:[,\]}\s]|\Z)")
# Finds each number that decoding may change, such as `-0`, `1.10` or a long decimal, and some text besides.
_FRAGILE_NUMBER = re.compile(rb"[:,\[]\s*(?:-0|-?\d+[.eE])")
_STRING_OR_NUMBER = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d[\d.eE+-]*)')
DECIMAL_NUMBER = re.compile(
    r"(?P<sign>[-+]?)(?=\.?[0-9])(?P<whole>[0-9]*)(?:\.(?P<fraction>[0-9]*))?(?P<exponent>[eE][-+]?[0-9]+)?"
)


def _refuse_constant(name: str) -> Any:
    raise ValueError(f"{name} is not JSON")


def _read_float(text: str) -> float | int:
    """The nearest double, unless that would change an integer written with all its digits: 9007199254740993.0."""
    number = float(text)
    if -_EXACT_BELOW < number < _EXACT_BELOW:
        return number
    if math.isinf(number):
        raise ValueError(f"the number {text[:40]} is out of range")
    written = Decimal(text)
    has_all_digits = len(written.as_tuple().digits) > written.adjusted()
    return int(written) if has_all_digits and written == int(written) != number else number


def _read_integer(text: str) -> float | int:
    return -0.0 if text == "-0" else int(text)


def _as_number(kept: msgspec.Raw) -> Any:
    """The standard library cannot write a number as it was written."""
    if not isinstance(kept, msgspec.Raw):
        raise TypeError(f"{type(kept).__name__} has no JSON form")
    return loads(bytes(kept))


def float_as_written(text: str) -> Any:
    """A float if that would be written in the same way again, and otherwise the text itself."""
    number = float(text)
    if math.isinf(number):
        raise ValueError(f"the number {text[:40]} is out of range")
    return number if repr(number) == text else msgspec.Raw(text.encode())


def _integer_as_written(text: str) -> Any:
    return msgspec.Raw(b"-0") if text == "-0" else int(text)


def number_as_written(text: str) -> Any:
    """A decimal number of another format, with every digit that JSON can keep: `+012.50` becomes `12.50`.

    Raises ValueError if the text is no such number.
    """
    if not (parts := DECIMAL_NUMBER.fullmatch(text)):
        raise ValueError(f"JSON has no number {text[:40]}; put it in quotes")
    sign = "-" if parts["sign"] == "-" else ""
    whole = sign + (parts["whole"].lstrip("0") or "0")
    if parts["fraction"] is None and not parts["exponent"]:
        return _integer_as_written(whole)
    fraction = "" if parts["fraction"] is None else "." + (parts["fraction"] or "0")
    return float_as_written(whole + fraction + (parts["exponent"] or ""))


def decoder_as_written(object_pairs_hook: Callable[[list[tuple[str, Any]]], Any] | None = None) -> json.JSONDecoder:
    return json.JSONDecoder(
        parse_constant=_refuse_constant,
        parse_float=float_as_written,
        parse_int=_integer_as_written,
        object_pairs_hook=object_pairs_hook,
    )


def _decoder(exact: json.JSONDecoder) -> Callable[[bytes | msgspec.Raw], Any]:
    """A function that decodes quickly where it can, and otherwise with `exact`."""
    quick = msgspec.json.Decoder(float_hook=exact.parse_float).decode

    def decode(data: bytes | msgspec.Raw) -> Any:
        """Raises ValueError. Its subclass json.JSONDecodeError carries the line."""
        try:
            try:
                # msgspec has no hook for integers, so it would turn -0 into 0.
                return exact.decode(bytes(data).decode()) if NEGATIVE_ZERO.search(data) else quick(data)
            # msgspec 0.21 places a bad byte within its string, not within the data.
            except (msgspec.DecodeError, UnicodeDecodeError):
                return exact.decode(bytes(data).decode())
        except RecursionError:
            raise ValueError(f"nested more than {MAX_NESTING} levels deep") from None

    return decode


STRICT_DECODER = json.JSONDecoder(parse_constant=_refuse_constant, parse_float=_read_float, parse_int=_read_integer)
loads = _decoder(STRICT_DECODER)
loads_as_written = _decoder(decoder_as_written())
_ascii_encode = json.JSONEncoder(separators=(",", ":"), default=_as_number).encode

# Text for people and pages: characters beyond ASCII stay as they are.
readable_json = json.JSONEncoder(ensure_ascii=False).encode
compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

MAX_NESTING = 200
_HOLDERS = (list, dict)


def with_numbers_of(line: bytes, text: str) -> str:
    """`text` is JSON with the same numbers as a line that we wrote, in the same order. Spells them as the line does."""
    if not _FRAGILE_NUMBER.search(line):
        return text
    numbers = filter(None, _STRING_OR_NUMBER.findall(line.decode()))
    return _STRING_OR_NUMBER.sub(lambda found: next(numbers) if found[1] else found[0], text)


def dumps(value: Any) -> bytes:
    """Compact UTF-8 on one line."""
    try:
        # A copy, since the library's result keeps its whole buffer of 4 KB, and callers hold results by the million.
        return b"%b" % orjson.dumps(value)
    except TypeError:
        return dumps_ascii(value)


def dumps_ascii(value: Any) -> bytes:
    return _ascii_encode(value).encode()


def dumps_as_written(value: Any) -> bytes:
    """Like `dumps`, for values that may hold structs, or numbers kept as they were written (`msgspec.Raw`)."""
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # a lone surrogate
        return dumps_ascii(msgspec.structs.asdict(value) if isinstance(value, msgspec.Struct) else value)


def request_as_written(test: dict[str, Any]) -> bytes:
    """The line for an executor, from what `loads_as_written` gave."""
    return escape_non_ascii(dumps_as_written(test))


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
    level = [value]
    for _ in range(levels + 1):
        if not (holders := [each for each in level if isinstance(each, _HOLDERS)]):
            return False
        level = list(chain.from_iterable([each.values() if isinstance(each, dict) else each for each in holders]))
    return True


def _as_written(number: float) -> int:
    """A whole double's shortest decimal: 1.2345678901234568e20 is 123456789012345680000."""
    return int(Decimal(repr(number)))


def _are_written_alike(left: Any, right: Any) -> bool:
    """Tells `true` from `1`, which `==` does not, without a walk in Python."""
    try:
        return orjson.dumps(left, option=orjson.OPT_SORT_KEYS) == orjson.dumps(right, option=orjson.OPT_SORT_KEYS)
    except TypeError:
        return False


def equal(left: Any, right: Any) -> bool:
    """Equality as JSON means it: `true` is not `1`, `1.0` is `1`, and key order is free.

    A large double equals two integers: its exact value, and its shortest decimal, which JavaScript and Go print.
    """
    if isinstance(left, _HOLDERS):
        if left == right and _are_written_alike(left, right):
            return True
        if isinstance(left, list):
            return isinstance(right, list) and len(left) == len(right) and all(map(equal, left, right))
        has_same_keys = isinstance(right, dict) and left.keys() == right.keys()
        return has_same_keys and all(equal(value, right[key]) for key, value in left.items())
    if left == right:
        return isinstance(left, bool) == isinstance(right, bool)
    if type(left) is int:
        left, right = right, left
    return type(left) is float and type(right) is int and left.is_integer() and _as_written(left) == right


def normal_form(value: Any, whole: Callable[[float], int] = _as_written) -> Any:
    """The value with its keys sorted and its whole doubles as integers, so that equal values are written alike."""
    if isinstance(value, dict):
        return {key: normal_form(value[key], whole) for key in sorted(value)}
    if isinstance(value, list):
        return [normal_form(item, whole) for item in value]
    return whole(value) if isinstance(value, float) and value.is_integer() else value


def equal_in_any_order(left: list[Any], right: list[Any]) -> bool:
    def written(items: list[Any], whole: Callable[[float], int]) -> list[bytes]:
        return sorted(dumps(normal_form(item, whole)) for item in items)

    # Once for each of the integers that a large double equals.
    return len(left) == len(right) and any(written(left, w) == written(right, w) for w in (_as_written, int))


_WHOLE_DOUBLE = re.compile(rb"(?:\.0|e\+?\d+)(?:[,\]}]|\Z)")
_WITHOUT_DOUBLES = frozenset({str, int, bool, type(None)})


def canonical(value: Any) -> bytes:
    """The same bytes for values that JSON calls equal."""
    if value is MISSING:
        return b""
    # Most values only need their keys sorted, which the library does several times as fast.
    try:
        written = b"%b" % orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except TypeError:
        return dumps(normal_form(loads(dumps_as_written(value))))
    kind = type(value)
    is_plain = _WITHOUT_DOUBLES.issuperset(map(type, value.values())) if kind is dict else kind in _WITHOUT_DOUBLES
    return written if is_plain or not _WHOLE_DOUBLE.search(written) else dumps(normal_form(value))
