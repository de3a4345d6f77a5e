"""Makes a suite's input fields into the variables of the user's code: a name for each, and a type.

The type must fit every test of the suite, so all requests are looked at. That is quick, because nearly all tests
look like those before them: a block is first checked against what is known so far, by a decoder that builds nothing
else, and is only read value by value if it holds something new.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from testdriver.core.block import Block
from testdriver.core.exactjson import loads

_WORD = re.compile(r"\w+")
# A double holds every integer up to the first of these, and a 64-bit integer up to the second.
_LARGEST_SHORT, _LARGEST_LONG = 2**53, 2**63 - 1


class Variable(Struct, frozen=True, omit_defaults=True):
    """The test's `field`, which the code calls `name`.

    `type` is `text`, `bytes`, `integer`, `number`, `boolean`, or `json` for all else. It is `optional` if some test
    lacks the field, or has a null that the type cannot hold.
    """

    name: str
    field: str
    type: str = "json"
    optional: bool = False


class _Bytes(Struct, forbid_unknown_fields=True):
    base64: str


# The shapes that a value can have, apart from `other` and `absent`. A larger number is always read value by value.
_DECODED_AS: dict[str, Any] = {
    "text": str,
    "bytes": _Bytes,
    "short": Annotated[int, Meta(ge=-_LARGEST_SHORT, le=_LARGEST_SHORT)],
    "fraction": Annotated[float, Meta(ge=-_LARGEST_SHORT + 1, le=_LARGEST_SHORT - 1)],
    "boolean": bool,
    "null": type(None),
}
_TYPES = {
    "text": {"text"},
    "bytes": {"text", "bytes"},
    "integer": {"short", "long"},
    "number": {"short", "fraction"},
    "boolean": {"boolean"},
}
_NOTHING = {"null", "absent"}


def words_in(code: str) -> list[str]:
    """The words of some code. Its variables are among them."""
    return list(dict.fromkeys(_WORD.findall(code)))


def name_of(field: str, reserved: Collection[str], fields: Collection[str] = ()) -> str:
    """The field as an identifier: `max-depth` is `max_depth`, `2nd` is `_2nd`, and a keyword such as `in` is `in_`."""
    name = "".join(sign if f"_{sign}".isidentifier() else "_" for sign in field)
    if not name.isidentifier():
        name = f"_{name}"
    while name in reserved or (name != field and name in fields):
        name += "_"
    return name


def _shape(value: Any) -> str:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int) and -_LARGEST_LONG - 1 <= value <= _LARGEST_LONG:
        return "short" if abs(value) <= _LARGEST_SHORT else "long"
    if isinstance(value, dict) and list(value) == ["base64"] and isinstance(value["base64"], str):
        return "bytes"
    return {str: "text", float: "fraction", type(None): "null"}.get(type(value), "other")


def _type_of(shapes: set[str]) -> str:
    present = shapes - _NOTHING
    return next((name for name, allowed in _TYPES.items() if present and present <= allowed), "json")


def _decoded_as(shapes: set[str]) -> Any:
    """The type of the values that would add nothing to these shapes."""
    if _type_of(shapes) == "json" and not shapes <= _NOTHING:
        return msgspec.Raw
    if "long" in shapes:
        shapes = shapes | {"short"}
    return reduce(or_, (kind for shape, kind in _DECODED_AS.items() if shape in shapes))


class _Survey:
    """The shapes of each field's values, in the tests that it has seen."""

    def __init__(self) -> None:
        self.shapes: dict[str, set[str]] = {}
        self._is_empty = True

    def add(self, test: Mapping[str, Any]) -> None:
        for field in test:
            if field not in self.shapes:
                self.shapes[field] = set() if self._is_empty else {"absent"}
        for field, shapes in self.shapes.items():
            shapes.add(_shape(test[field]) if field in test else "absent")
        self._is_empty = False

    def has_seen_all_in(self, requests: Sequence[bytes]) -> bool:
        keys = {f"field{number}": field for number, field in enumerate(self.shapes)}
        fields: list[Any] = []
        for name, field in keys.items():
            kind = _decoded_as(self.shapes[field])
            fields.append((name, kind, None) if "absent" in self.shapes[field] else (name, kind))
        try:
            test = msgspec.defstruct("Test", fields, rename=keys, kw_only=True, forbid_unknown_fields=True, gc=False)
            msgspec.json.Decoder(test).decode_lines(b"\n".join(requests))
        except (msgspec.DecodeError, ValueError):
            return False
        return True


def variables_of(
    code: str, reserved: Collection[str], blocks: Sequence[Block], other_tests: Iterable[Mapping[str, Any]] = ()
) -> tuple[Variable, ...]:
    """The fields that the code mentions, among those of the tests in `blocks` and of `other_tests`."""
    survey = _Survey()
    for block in blocks:
        requests = block.requests() if block.count else []
        for request in requests[:1]:
            survey.add(loads(request))
        if not survey.has_seen_all_in(requests):
            for request in requests:
                survey.add(loads(request))
    for test in other_tests:
        survey.add({"label": "", "test_type": "", **test})
    words, variables = set(words_in(code)), dict[str, Variable]()
    for field, shapes in sorted(survey.shapes.items()):
        name = name_of(field, reserved, survey.shapes.keys() | variables.keys())
        if name in words:
            kind = _type_of(shapes)
            is_optional = "absent" in shapes or ("null" in shapes and kind != "json")
            variables[name] = Variable(name, field, kind, is_optional)
    return tuple(variables.values())
