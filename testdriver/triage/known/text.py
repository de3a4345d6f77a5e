"""Writes the text of a known-issues file. What is not changed stays as it was, comments and layout included.

The file is edited one table at a time: `rewritten` takes a table's text and the values that it should have. tomlkit
makes the edit, since it keeps comments. It is far too slow for a string of 100,000 lines, so it only ever sees a short
placeholder for such a string.
"""

import json
import os
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import chain
from typing import Any

from testdriver.core.text import spelling_invisible
from testdriver.triage.known.issues import storable

Table = dict[str, Any]
_QUOTES = "'''"
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def _json(value: Any, astral_escape: str = "") -> str:
    """Invisible characters are escaped, or a reviewer could not see what is wrong with an answer."""

    def escape(character: str) -> str:
        if character <= "\uffff":
            return f"\\u{ord(character):04X}"
        return astral_escape.format(ord(character)) or json.dumps(character)[1:-1]

    return spelling_invisible(_encode(value), escape)


def pin_line(pin: Table) -> str:
    """A line of `pins`, without its newline. It never holds the quotes that would end the string."""
    return _json(pin).replace(_QUOTES, r"\u0027" * 3)


def _toml(value: Any, key: str = "") -> str:
    if _is_bulk(key, value):
        return f"{_QUOTES}\n{value}{_QUOTES}"
    if isinstance(value, dict):
        # TOML has no null, no large integers and no lone surrogates.
        if not isinstance(actual := value.get("actual", ""), str) or storable(actual) != actual:
            value = {"actual_json": json.dumps(actual)} | {name: value[name] for name in value if name != "actual"}
        return f"{{ {', '.join(f'{_key(name)} = {_toml(item)}' for name, item in value.items())} }}"
    return _json(storable(value) if isinstance(value, str) else value, r"\U{:08X}")


def _key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else _toml(name)


def _is_bulk(key: str, value: Any) -> bool:
    return key in ("pins", "tests") and isinstance(value, str) and _QUOTES not in value


def with_tables(text: str, name: str, tables: Iterable[Table]) -> str:
    """The text with new `[[name]]` tables at its end."""
    lines = [[f"\n[[{name}]]\n", *(f"{key} = {_toml(table[key], key)}\n" for key in table)] for table in tables]
    return "".join([text.rstrip("\n"), "\n", *chain.from_iterable(lines)]) if lines else text


def _comments(lines: list[str]) -> list[str]:
    return [line for line in lines if line.lstrip().startswith("#")]


def only_comments(text: str) -> str:
    """What stays of a table that is removed. A comment in it may well be about the next one."""
    comments = "".join(f"{line}\n" for line in _comments(text.split("\n")))
    return comments + "\n" if comments and text.endswith("\n\n") else comments


def _with_comments_of(before: str, after: str) -> str:
    """tomlkit drops the comment lines under a `[table]` with the table, even those about the next one."""
    old, new = before.split("\n"), after.split("\n")
    if _comments(old) == _comments(new):
        return after
    lines = []
    for change, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        lines += ([] if change == "equal" else _comments(old[old_start:old_end])) + new[start:end]
    return "\n".join(lines)


def rewritten(text: str, old: Table, new: Table) -> str:
    """Changes the text of one table, which has the values `old`, so that it has the values `new`."""
    if old == new:
        return text
    import tomlkit

    for key in (key for key in old if _is_bulk(key, old[key])):
        text = text.replace(_toml(old[key], key), '""', 1)
    document: Any = tomlkit.parse(text)
    ((entry,),) = document.values()
    placeholder, bulk = os.urandom(8).hex(), ""
    for key in old.keys() - new.keys():
        del entry[key]
    for key, value in new.items():
        if _is_bulk(key, value):
            entry[key], bulk = placeholder, _toml(value, key)
        elif key == "tests":
            for label in old[key].keys() - value.keys():
                del entry[key][label]
            entry[key].update(
                {label: tomlkit.value(_toml(pin)) for label, pin in value.items() if pin != old[key][label]}
            )
        elif key == "labels" and isinstance(old[key], list) and set(value) <= set(old[key]):
            # One by one, so that the comments beside the other labels stay.
            for label in (label for label in old[key] if label not in value):
                entry[key].remove(label)
        elif value is not old.get(key) and value != old.get(key):
            entry[key] = tomlkit.value(_toml(value))
    return _with_comments_of(text, tomlkit.dumps(document)).replace(f'"{placeholder}"', bulk)
