"""A shortcut for the long runs of similar tests that large suites are made of.

Once some blocks have shown which fields the tests have, lines are decoded into structs with just those
fields, at half the cost of dictionaries. A block with anything else in it takes the ordinary way.

Fields that hold text beyond ASCII stay as they were written. If that was with escapes, nothing more is
to be done; otherwise escaping these few fields is quicker than escaping whole lines afterwards.
"""

from collections.abc import Callable, Collection
from itertools import chain, compress
from operator import attrgetter
from types import GenericAlias
from typing import Annotated, Any, Literal

import msgspec

from testdriver.core.exactjson import dumps_ascii

_MOST_FIELDS = 32
_SAMPLED_TESTS = 200
_decode_texts = msgspec.json.Decoder(list[str]).decode
_decode_as_written = msgspec.json.Decoder(list[msgspec.Raw]).decode


class Shape:
    """`special` names the fields that need the ordinary way."""

    def __init__(self, test_type: str, special: Collection[str], float_hook: Callable[[str], Any]) -> None:
        self._test_type = test_type
        self._special = {"label", "verify", "test_type", *special}
        self._float_hook = float_hook
        self._holds_text: dict[str, bool] = {}
        self._text_attributes: list[str] = []
        self._row: Any = None

    def learn(self, tests: list[Any]) -> None:
        sample = [test for test in tests[:: len(tests) // _SAMPLED_TESTS + 1] if type(test) is dict]
        fields = dict(self._holds_text)
        for name in dict.fromkeys(chain(*sample)):
            if name not in self._special and name.isascii() and name.isidentifier():
                values = [test[name] for test in sample if name in test]
                fields[name] = set(map(type, values)) == {str} and not all(map(str.isascii, values))
        if len(fields) <= _MOST_FIELDS and (fields != self._holds_text or not self._row):
            self._holds_text = fields
            self._define_row()

    def _define_row(self) -> None:
        names = {f"field{number}": name for number, name in enumerate(self._holds_text)}
        self._text_attributes = [attribute for attribute, name in names.items() if self._holds_text[name]]
        fields: list[Any] = [("label", Annotated[str, msgspec.Meta(min_length=1)]), ("verify", Any, msgspec.UNSET)]
        fields += [(a, msgspec.Raw if a in self._text_attributes else Any, msgspec.UNSET) for a in names]
        fields.append(("test_type", Literal[self._test_type], self._test_type))
        self._row = msgspec.defstruct("Row", fields, rename=names, forbid_unknown_fields=True, gc=False)
        self._row_list = msgspec.json.Decoder(GenericAlias(list, self._row), float_hook=self._float_hook)

    def decode_lines(self, lines: bytes) -> list[Any] | None:
        """As `decode_list`, with one test on each line."""
        # The library's `decode_lines` would also take two tests on a line.
        rows = self.decode_list(b"[%b]" % lines.replace(b"\n", b","))
        return rows if rows and len(rows) == lines.count(b"\n") + 1 else None

    def decode_list(self, listed: bytes) -> list[Any] | None:
        """Rows with `label` and `verify`, which are requests once `verify` is unset. None if a test does not fit."""
        if not self._row:
            return None
        try:
            rows: list[Any] = self._row_list.decode(listed)
            for attribute in self._text_attributes:
                _escape_column(rows, attribute)
        except (ValueError, RecursionError):
            return None
        return rows


def _escape_column(rows: list[Any], attribute: str) -> None:
    """Raises ValueError unless the field holds valid strings alone."""
    column = list(map(attrgetter(attribute), rows))
    written = b"[%b]" % b",".join(filter(None, column))
    texts = _decode_texts(written)
    if not written.isascii():
        for row, text in zip(compress(rows, column), _decode_as_written(dumps_ascii(texts)), strict=True):
            setattr(row, attribute, text)
