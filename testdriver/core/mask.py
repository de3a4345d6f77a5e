"""Keeps secrets and the paths of this machine out of what we write, by putting *stand-ins* in their place.

    TOKEN=hunter2 /home/me/shop/run.sh   becomes   TOKEN=«$TOKEN» «project»/run.sh

A run has one Mask. It is told the variables, set-up commands and folders of the run, and it also knows the inherited
variables whose names say that they are secret. The record passes every text through it on the way in. Reports are made
of the record, so they need no masking of their own.

Hiding comes after judging, so it cannot change an outcome. It must not change a later verdict either, such as whether
two answers agree, and so different texts stay different:

- A second value under one name gets a number, as in `«$TOKEN#2»`.
- A value that comes back in another spelling says so, as in `«$TOKEN:base64»`.
- A value that the test itself holds stays as it is, so that an answer can still be held against the expectation.

Every variable gets a stand-in, but only those that `core/secrets.py` picks are searched for in texts. No list of
spellings is complete, so a value that looks like a key is also found by its letters and digits alone, whatever
escapes stand between them and in either case. That gives `«$TOKEN:respelt»`, which has no way back.
"""

import base64
import json
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus

from testdriver.core.exactjson import dumps
from testdriver.core.results import MISSING
from testdriver.core.secrets import (
    Found,
    can_be_searched_for,
    is_secret_name,
    is_sought_in_answers,
    keylike_words,
    may_be_expected,
    secrets_in_addresses,
    secrets_in_code,
    secrets_in_command,
)

PROJECT, START, HOME = "«project»", "«start»", "«home»"
STAND_IN = re.compile(r"«(?:project|start|home|(?P<name>setup|\$[^«»#:]+)(?:#\d+)?(?P<spelling>:[\w -]+)?)»")

# The fewest characters by which a part of a value is recognised.
_PART = 8
_LONGEST_WORD = 11
# Longer values, such as private keys, are found line by line.
_LONGEST_RESPELT = 200
_CUT_MARKS = ("…", "...")
_PLAIN_RUNS = re.compile("([A-Za-z0-9]+)")
_ESCAPE = r"(?:\\u[0-9a-f]{4}|\\x[0-9a-f]{2}|\\[0-7]{3}|\\[nrt]|%(?:25)?[0-9a-f]{2}|&#?\w{1,8};|[^A-Za-z0-9«»])"
_MOST_ESCAPES_OF_A_CHARACTER = 8
_SAME_IN_JSON = re.compile(r"[ !#-\[\]-~]*")

# What each set-up command has exported. They run in threads of their own, before the run has a record.
_exports: list[tuple[str, Mapping[str, str]]] = []


def note_exports(setup: str, variables: Mapping[str, str]) -> None:
    """Makes the variables known to every mask that knows this set-up command."""
    if (setup, variables) not in _exports:
        _exports.append((setup, variables))


def noted_exports() -> list[tuple[str, Mapping[str, str]]]:
    return list(_exports)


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
    forms |= {f":line {number}": line for number, line in enumerate(lines, 1) if len(line) >= _PART}
    if len(data) >= _PART:
        forms[":hex"] = data.hex()
        # Within a longer text the value may start at any of three places in a group of base64. Its neighbours
        # decide the characters at both ends.
        for offset, (ending, start) in enumerate({":base64": 0, ":base64-1": 2, ":base64-2": 3}.items()):
            encoded = base64.b64encode(bytes(offset) + data).decode()
            forms[ending] = encoded[start : (offset + len(data)) * 4 // 3]
    return forms


def with_texts(value: Any, change: Callable[[str], str], also_keys: bool = False) -> Any:
    """A JSON value with each of its texts changed."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list | tuple):
        return [with_texts(item, change, also_keys) for item in value]
    if isinstance(value, dict):
        return {change(key) if also_keys else key: with_texts(item, change, also_keys) for key, item in value.items()}
    return value


class _Sought(NamedTuple):
    """A text to hide. JSON that holds it, or one end of it, has one of the `signs`."""

    text: str
    stand_in: str
    pattern: str
    signs: tuple[bytes, ...]
    may_be_cut: bool = False
    is_respelt: bool = False
    only_in_answers: bool = False


def _sign(text: str) -> bytes:
    longest: str = max(_SAME_IN_JSON.findall(text), key=len)
    return longest.encode()


def _names_of_folder(path: str) -> list[str]:
    """A shell keeps the path by which it came to a folder, with any links in it, and passes that on."""
    typed = os.environ.get("PWD", path)
    return [path, typed] if typed != path and os.path.realpath(typed) == path else [path]


def _sought_folder(path: str, stand_in: str) -> Iterator[_Sought]:
    """A folder at the top, such as /app, tells nothing, and looks like too much else."""
    if len(re.findall(r"[^/\\:]+", os.path.splitdrive(path)[1])) > 1:
        forward = path.replace("\\", "/")
        escaped = path.replace("\\", "\\\\"), forward.replace("/", "\\/"), quote(os.fsencode(forward), "/:")
        for text in dict.fromkeys([path, forward, *escaped]):
            yield _Sought(text, stand_in, re.escape(text) + r"(?![\w-]|\.\w)", (_sign(text),))


def _sought_value(value: str, stand_in: str) -> Iterator[_Sought]:
    endings = {text: ending for ending, text in reversed(spellings(value).items())}
    for text, ending in endings.items():
        own = f"{stand_in[:-1]}{ending}»"
        if len(text) <= _LONGEST_WORD and (text.isalpha() or text.isdigit()):
            alike = r"[^\W\d_]" if text.isalpha() else r"\d"
            yield _Sought(text, own, f"(?<!{alike}){text}(?!{alike})", (_sign(text),))
        elif len(text) > _PART and not ending:
            yield _Sought(text, own, "", (_sign(text[:_PART]), _sign(text[-_PART:])), may_be_cut=True)
        else:
            yield _Sought(text, own, "", (_sign(text),))


def _sought_respelt(value: str, stand_in: str) -> Iterator[_Sought]:
    # Runs of letters and digits are at the odd places, and what stands around them is at the even ones.
    pieces = _PLAIN_RUNS.split(value)
    plain = "".join(pieces[1::2])
    looks_like_key = is_secret_name(variable_of(stand_in)) or not (plain.isalpha() or plain.isdigit())
    if len(plain) >= _PART and looks_like_key and not value.isalpha() and len(value) <= _LONGEST_RESPELT:
        gaps = [f"{_ESCAPE}{{1,{len(gap) * _MOST_ESCAPES_OF_A_CHARACTER}}}?" for gap in pieces[2:-1:2]]
        pattern = "".join(run + gap for run, gap in zip(pieces[1::2], [*gaps, ""], strict=True))
        longest = max(pieces[1::2], key=len).encode()
        signs = tuple(dict.fromkeys([longest, longest.lower(), longest.upper()]))
        yield _Sought(value, f"{stand_in[:-1]}:respelt»", f"(?i:{pattern})", signs, is_respelt=True)


def _sought_variable(value: str, stand_in: str) -> list[_Sought]:
    name = variable_of(stand_in)
    if can_be_searched_for(name, value):
        return [*_sought_value(value, stand_in), *_sought_respelt(value, stand_in)]
    if is_sought_in_answers(name, value):
        return [each._replace(only_in_answers=True) for each in _sought_value(value, stand_in)]
    return []


def _sought_setup(text: str, stand_in: str) -> Iterator[_Sought]:
    """A shell quotes the command in its errors. A program in it may repeat an argument that looks like a key."""
    if " " in text.strip() and len(text) > _LONGEST_WORD:
        yield _Sought(text, stand_in, "", (_sign(text),))
    for number, word in enumerate(keylike_words(text), 1):
        yield _Sought(word, f"{stand_in[:-1]}:word {number}»", "", (_sign(word),))


@lru_cache(maxsize=256)
def _pattern(sought: tuple[_Sought, ...]) -> re.Pattern[str]:
    """Stand-ins match too, so that nothing inside them does."""
    return re.compile("|".join([STAND_IN.pattern, *(each.pattern or re.escape(each.text) for each in sought)]))


def _without_start(text: str, value: str, stand_in: Callable[[int], str]) -> str:
    """Hides the start of the value wherever the rest of it was cut off."""
    pieces, done = [], 0
    while (start := text.find(value[:_PART], done)) >= 0:
        length = len(os.path.commonprefix([value, text[start : start + len(value)]]))  # noqa: RUF071
        is_cut = start + length == len(text) or text.startswith(_CUT_MARKS, start + length)
        pieces += [text[done:start], stand_in(length) if is_cut else value[:length]]
        done = start + length
    return "".join([*pieces, text[done:]])


def _without_ends(text: str, cut: _Sought) -> str:
    name = cut.stand_in[:-1]
    if cut.text[:_PART] in text:
        text = _without_start(text, cut.text, lambda length: f"{name}:first {length}»")
    if cut.text[-_PART:] not in text:
        return text
    return _without_start(text[::-1], cut.text[::-1], lambda length: f"{name}:last {length}»"[::-1])[::-1]


def _unless_stand_in(stand_in: str, found: re.Match[str]) -> str:
    return found[0] if found[0].startswith("«") else stand_in


def _hidden(value: Any, sought: tuple[_Sought, ...], has_numbers: bool) -> Any:
    exact = tuple(each for each in sought if not each.is_respelt)
    pattern, stand_ins = _pattern(exact), {each.text: each.stand_in for each in reversed(exact)}
    respelt = [(_pattern((each,)), partial(_unless_stand_in, each.stand_in)) for each in sought if each.is_respelt]
    cut = [each for each in sought if each.may_be_cut]

    def hide(item: Any) -> Any:
        if isinstance(item, str):
            item = pattern.sub(lambda found: stand_ins.get(found[0], found[0]), item)
            for loose, stand_in in respelt:
                item = loose.sub(stand_in, item)
            for each in cut:
                item = _without_ends(item, each)
            return item
        if isinstance(item, list | tuple):
            return list(map(hide, item))
        if isinstance(item, dict):
            return {hide(key): hide(inner) for key, inner in item.items()}
        return stand_ins.get(str(item), item) if has_numbers and type(item) is int else item

    return hide(value)


class Mask:
    """What is private in one run. `folders` gives the path for each of PROJECT, START and HOME.

    Every method may be called from any thread.
    """

    def __init__(self, folders: Mapping[str, str] | None = None) -> None:
        self.folders = dict(folders or {})
        # The value behind each stand-in, apart from the folders.
        self.values: dict[str, str] = {}
        self._lock = threading.RLock()
        paths = [(path, name) for name, own in self.folders.items() for path in _names_of_folder(own)]
        self._folders = tuple(each for path, name in paths for each in _sought_folder(path, name))
        self._unsorted = list(self._folders)
        self._sorted: tuple[_Sought, ...] = ()
        self._exports_seen = 0
        self._knows_inherited = False

    # What it is told.

    def _stand_in(self, name: str, value: str, is_sought: bool) -> str:
        with self._lock:
            stand_in, number = f"«{name}»", 1
            while self.values.get(stand_in, value) != value:
                number += 1
                stand_in = f"«{name}#{number}»"
            if stand_in not in self.values:
                self.values[stand_in] = value
                self._unsorted += _sought_variable(value, stand_in) if is_sought else ()
            return stand_in

    def add_variable(self, name: str, value: str) -> str:
        """Returns the value's stand-in."""
        if STAND_IN.fullmatch(value):
            return value
        stand_in = self._stand_in(f"${name}", value, is_sought=value not in self.folders.values())
        self._add_passwords_in(value)
        return stand_in

    def _add_passwords_in(self, text: str) -> None:
        for found in secrets_in_addresses(text):
            self._stand_in(f"${found.name}", found.value, is_sought=True)

    def add_setup(self, text: str) -> str:
        """Returns the stand-in of a set-up command. The variables that it exports become known too."""
        if STAND_IN.fullmatch(text):
            return text
        self.add_command(text)
        with self._lock:
            self._exports_seen = 0
            stand_in = self._stand_in("setup", text, is_sought=False)
            self._unsorted += [each for each in _sought_setup(text, stand_in) if each not in self._unsorted]
        return stand_in

    def add_command(self, text: str) -> str:
        """Learns the secrets in a command or an address, and returns it with their stand-ins."""
        return self._add_found(text, secrets_in_command(text))

    def add_code(self, text: str) -> str:
        """Learns the secrets in source code, and returns it with their stand-ins."""
        return self._add_found(text, secrets_in_code(text))

    def _add_found(self, text: str, secrets: list[Found]) -> str:
        pieces, done = [], 0
        for found in secrets:
            pieces += [text[done : found.start], self.add_variable(found.name, found.value)]
            done = found.start + len(found.value)
        return "".join([*pieces, text[done:]])

    def add_stand_in(self, stand_in: str, value: str) -> None:
        """Takes up a stand-in that another mask gave out."""
        with self._lock:
            if stand_in not in self.values:
                self.values[stand_in] = value
                self._unsorted += _sought_variable(value, stand_in) if variable_of(stand_in) else ()
                self._exports_seen = 0

    def add_inherited(self) -> None:
        """Learns the secrets in our own environment. A mask does so by itself before it hides anything."""
        self._knows_inherited = True
        for name, value in dict(os.environ).items():
            if is_secret_name(name):
                self.add_variable(name, value)
            self._add_passwords_in(value)

    def _sought(self) -> tuple[_Sought, ...]:
        """Longest first. What was not declared is added last, so that the declared values get the plain names."""
        with self._lock:
            if not self._knows_inherited:
                self.add_inherited()
            for setup, variables in _exports[self._exports_seen :]:
                self._exports_seen += 1
                for name, value in variables.items() if setup in self.values.values() else ():
                    self.add_variable(name, value)
            if len(self._sorted) < len(self._unsorted):
                self._sorted = tuple(sorted(self._unsorted, key=lambda each: -len(each.text)))
            return self._sorted

    # Hiding.

    def _signs_in(self, encoded: bytes, among: Sequence[_Sought] | None = None) -> tuple[_Sought, ...]:
        sought = self._sought() if among is None else among
        return tuple(each for each in sought if any(map(encoded.__contains__, each.signs)))

    def may_be_in(self, encoded: bytes) -> bool:
        """A quick look at some JSON. If it says no, there is nothing to hide."""
        return bool(self._signs_in(encoded))

    def hide(self, value: Any, public: Callable[[], bytes] | None = None, is_answer: bool = False) -> Any:
        """A text or any JSON value, with stand-ins.

        `public` gives the JSON of the test that the value is about. That is shown anyway, so whatever it holds is not
        hidden. In an answer a number may be a secret too.
        """
        sought = () if value is MISSING else self._signs_in(dumps(value))
        if not (public or is_answer):
            sought = tuple(each for each in sought if not each.only_in_answers)
        if sought and public:
            shown = public()
            sought = tuple(each for each in sought if not any(form in shown for form in _in_json(each.text)))
        return _hidden(value, sought, is_answer) if sought else value

    def secrets_in(self, hidden: Any) -> list[str]:
        """The stand-ins in a hidden value that are for more than a plain setting."""
        found = map(plain_stand_in, STAND_IN.finditer(dumps(hidden).decode())) if hidden is not MISSING else ()
        return [
            each for each in found if each in self.values and not may_be_expected(variable_of(each), self.values[each])
        ]

    def hide_text(self, text: str) -> str:
        hidden: str = self.hide(text)
        return hidden

    def hide_command(self, text: str) -> str:
        return self.hide_text(self.add_command(text))

    def hide_name(self, executor: str) -> str:
        """An executor without a name goes by its command, which is hidden like any other."""
        return self.hide_command(executor) if re.search(r"[\s/\\]", executor) else executor

    def hide_folders(self, value: Any, public: str = "") -> Any:
        """For paths that must stay usable without any secret at hand. A folder that `public` holds is not hidden."""
        sought = [each for each in self._signs_in(dumps(value), self._folders) if each.text not in public]
        return _hidden(value, tuple(sorted(sought, key=lambda each: -len(each.text))), False) if sought else value

    # The way back.

    def _with_folders(self, text: str) -> str:
        return STAND_IN.sub(lambda found: self.folders.get(found[0], found[0]), text)

    def reveal_folders(self, value: Any) -> Any:
        return with_texts(value, self._with_folders, also_keys=True)

    def reveal(self, value: Any) -> Any:
        """Puts back whatever this mask knows. Other stand-ins stay."""

        def revealed(text: str) -> str:
            if "«" not in text:
                return text
            self._sought()
            return filled(self._with_folders(text), self.values.get)

        return with_texts(value, revealed, also_keys=True)


@lru_cache(maxsize=256)
def _in_json(text: str) -> tuple[bytes, bytes]:
    return dumps(text)[1:-1], json.dumps(text)[1:-1].encode()


def plain_stand_in(found: re.Match[str]) -> str:
    """The stand-in of the value itself, for one of any spelling."""
    return found[0].replace(found["spelling"], "") if found["spelling"] else found[0]


def filled(text: str, value_of: Callable[[str], str | None]) -> str:
    """The text with the values that `value_of` gives for the stand-ins of variables and set-up commands."""

    def spelled(found: re.Match[str]) -> str:
        value = value_of(plain_stand_in(found)) if found["name"] else None
        return found[0] if value is None else spellings(value).get(found["spelling"] or "", found[0])

    return STAND_IN.sub(spelled, text)
