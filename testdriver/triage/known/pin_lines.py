"""Pins that stand on a line each, as `accept` writes them. A file may have hundreds of thousands.

The TOML libraries take seconds to read so many, and minutes to edit them, so such lines are read and edited here.
"""

import re
import sys
from collections.abc import Mapping
from itertools import repeat
from typing import Any, NamedTuple

from testdriver.core.exactjson import loads
from testdriver.core.possessive import any_number_of
from testdriver.core.results import Outcome
from testdriver.triage.known.issues import Pin

ISSUE_HEADER = re.compile(r"""^[ \t]*\[\[[ \t]*["']?issue["']?[ \t]*\]\]""", re.MULTILINE)
# The lines up to the next table's header.
TABLE_BODY = any_number_of(r"(?![ \t]*\[).*\n")
# A string that TOML and JSON read alike.
_STRING = '"' + any_number_of(r'[^"\\\x00-\x1f\x7f]++|\\["\\bfnrt]|\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4}') + '"'
_ANY_STRING = '"' + any_number_of(r'[^"\\\n]|\\.') + '"'
_TESTS = re.compile(rf"^\[issue\.tests\]\n{TABLE_BODY}", re.MULTILINE)
_SOME_LINES = re.compile(r"(?:.*\n){1,2000}")
_PLAIN_PIN = re.compile(
    rf"^({_STRING}) = \{{ actual = ({_STRING}|true|false|0|-?[1-9][0-9]{{0,17}}), "
    r'input = "([0-9a-f]+)"(?:, expected = "([0-9a-f]+)")? \}\n',
    re.MULTILINE,
)
_ANY_PIN = re.compile(
    rf"""^(?P<indent>[ \t]*)(?P<label>{_STRING}|[\w-]+)[ \t]*=[ \t]*"""
    rf"""\{{(?:[^"'#\n]|{_ANY_STRING}|'[^'\n]*')*\}}(?P<end>[ \t]*(?:#.*)?\n)""",
    re.MULTILINE,
)

_FAILS = (Outcome.FAIL,)


class PlainPins(NamedTuple):
    """The commonest pins of one issue, which give a wrong value and fingerprints, and the label of each."""

    labels: list[str]
    pins: list[Pin]

    def take(self, lines: re.Match[str]) -> str:
        """Adds those in the lines, and returns the lines with empty ones in their place."""
        parts = _PLAIN_PIN.split(lines[0])
        # Many tests expect the same.
        expected = (text and sys.intern(text) for text in parts[4::5])
        self.labels.extend(_values(parts[1::5]))
        self.pins.extend(map(Pin, repeat(_FAILS), _values(parts[2::5]), parts[3::5], expected))
        return "\n".join(parts[::5])


def _has_long_strings(text: str) -> bool:
    """Inside one, a line may look like anything."""
    return '"""' in text or "'''" in text


def _values(written: list[str]) -> Any:
    return loads(f"[{','.join(written)}]".encode())


def take_plain_pins(text: str) -> tuple[str, dict[int, PlainPins]]:
    """The text with empty lines in the place of the commonest pins, and those pins by the number of their issue."""
    pins: dict[int, PlainPins] = {}
    number, end = -1, 0

    def take(table: re.Match[str]) -> str:
        nonlocal number, end
        number, end = number + len(ISSUE_HEADER.findall(text, end, table.start())), table.end()
        pins[number] = PlainPins([], [])
        return _SOME_LINES.sub(pins[number].take, table[0])

    return text if _has_long_strings(text) else _TESTS.sub(take, text), pins


def replace_pins(text: str, lines: Mapping[str, str | None]) -> str | None:
    """One issue's text with the pins of these labels replaced or removed. None unless each has a line of its own."""
    left = set(lines)

    def replace(pin: re.Match[str]) -> str:
        label = loads(pin["label"].encode()) if pin["label"].startswith('"') else pin["label"]
        if label not in left:
            return pin[0]
        left.remove(label)
        return f"{pin['indent']}{lines[label]}{pin['end']}" if lines[label] else ""

    edited = _TESTS.sub(lambda table: _ANY_PIN.sub(replace, table[0]), text)
    return None if left or _has_long_strings(text) else edited
