"""What a stand-in such as `«$TOKEN:base64»` says, and the way from it back to its value; see core/mask.py."""

import base64
import json
import re
from collections.abc import Callable
from urllib.parse import quote, quote_plus

PROJECT, START, HOME = "«project»", "«start»", "«home»"
STAND_IN = re.compile(r"«(?:project|start|home|(?P<name>setup|\$[^«»#:]+)(?:#\d+)?(?P<spelling>:[\w -]+)?)»")

# The fewest characters by which a part of a value is recognised.
SHORTEST_PART = 8


def variable_of(stand_in: str) -> str:
    """The name of the variable that a stand-in is for. It is empty for a folder or a set-up command."""
    found = STAND_IN.fullmatch(stand_in)
    return found["name"][1:] if found and stand_in.startswith("«$") else ""


def spellings(value: str) -> dict[str, str]:
    """The forms in which a program may give a value back, each by the ending of its stand-in."""
    import html

    data = value.encode(errors="backslashreplace")
    forms = {
        "": value,
        ":json": json.dumps(value, ensure_ascii=False)[1:-1],
        ":ascii": json.dumps(value)[1:-1],
        ":python": repr(value)[1:-1],
        ":shell": value.replace("'", "'\"'\"'"),
        ":xml": html.escape(value, quote=False),
        ":html": html.escape(value),
        ":url": quote(data, safe=""),
        ":path": quote(data),
        ":form": quote_plus(data),
    }
    lines = map(str.strip, value.splitlines())
    forms |= {f":line {number}": line for number, line in enumerate(lines, 1) if len(line) >= SHORTEST_PART}
    if len(data) >= SHORTEST_PART:
        forms[":hex"] = data.hex()
        # Within a longer text the value may start at any of three places in a group of base64. Its neighbours
        # decide the characters at both ends.
        for offset, (ending, start) in enumerate({":base64": 0, ":base64-1": 2, ":base64-2": 3}.items()):
            encoded = base64.b64encode(bytes(offset) + data).decode()
            forms[ending] = encoded[start : (offset + len(data)) * 4 // 3]
    return forms


def plain_stand_in(found: re.Match[str]) -> str:
    """The stand-in of the value itself, for one of any spelling."""
    return found[0].replace(found["spelling"], "") if found["spelling"] else found[0]


def filled(text: str, value_of: Callable[[str], str | None]) -> str:
    """The text with the values that `value_of` gives for the stand-ins of variables and set-up commands."""

    def spelled(found: re.Match[str]) -> str:
        value = value_of(plain_stand_in(found)) if found["name"] else None
        return found[0] if value is None else spellings(value).get(found["spelling"] or "", found[0])

    return STAND_IN.sub(spelled, text)
