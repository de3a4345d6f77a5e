"""The ways in which a suite writes bytes. No I/O.

A change to the text `a26161` mostly gives something that is no hex, and so never reaches the decoder under test. So
the search works on the bytes, as a text with one character for each, and spells them as the suite does to send them.
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from testdriver.core.bytes_form import bytes_in
from testdriver.suites.readers.base import Bytes, as_text_if_possible

_FEWEST_SAMPLES = 5
_HEX_LETTER, _DIGIT = re.compile("[a-fA-F]"), re.compile("[0-9]")


def is_bytes(value: Any) -> bool:
    """Whether it is the form in which a declared suite holds bytes, or a file that is no text."""
    return bytes_in(value) is not None


class Spelling(NamedTuple):
    """`read` raises ValueError, TypeError or KeyError for a value that is not spelt so."""

    read: Callable[[Any], bytes]
    write: Callable[[bytes], Any]

    def as_text(self, value: Any) -> Any:
        """Any other value, such as a missing one, stays as it is."""
        try:
            return self.read(value).decode("latin-1")
        except (ValueError, TypeError, KeyError):
            return value

    def spelt(self, text: Any) -> Any:
        """A character that is no byte, as a change may bring in, stands for its bytes in UTF-8."""
        if not isinstance(text, str):
            return text
        return self.write(b"".join(own.encode("latin-1" if own <= "\xff" else "utf-8", "replace") for own in text))

    def fits(self, value: Any) -> bool:
        return bool(self.spelt(self.as_text(value)) == value)


def _hex(separator: str, in_case: Callable[[str], str]) -> Spelling:
    return Spelling(
        lambda text: bytes.fromhex(str.replace(text, separator or " ", "")),
        lambda data: in_case(data.hex(separator) if separator else data.hex()),
    )


_HEX = [_hex(separator, in_case) for separator in ("", " ", "-", ":") for in_case in (str.lower, str.upper)]
_BASE64 = Spelling(b64decode, lambda data: b64encode(data).decode())
_DECLARED = Spelling(lambda value: b64decode(value["base64"]), Bytes)
_FILE = Spelling(lambda value: _DECLARED.read(value) if is_bytes(value) else str.encode(value), as_text_if_possible)


def spelling_of(values: Sequence[Any]) -> Spelling | None:
    """The one that all of a field's distinct values have. A suite that tests a hex decoder has some that are no hex."""
    candidates: list[Spelling] = []
    if 2 * sum(map(is_bytes, values)) > len(values):
        candidates = [_DECLARED, _FILE]
    elif len(values) >= _FEWEST_SAMPLES and all(isinstance(value, str) for value in values):
        # Numbers and words would else pass for hex or base64.
        if any(map(_HEX_LETTER.search, values)) and any(map(_DIGIT.search, values)):
            candidates += _HEX
        if any(value.endswith("=") for value in values):
            candidates.append(_BASE64)
    return next((each for each in candidates if all(map(each.fits, values))), None)
