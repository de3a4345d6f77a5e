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

`core/stand_ins.py` has the form of a stand-in, and `core/sought.py` the search for a value.
"""

import json
import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from testdriver.core.exactjson import dumps
from testdriver.core.results import MISSING
from testdriver.core.secrets import (
    Found,
    is_secret_variable,
    may_be_expected,
    secrets_in_addresses,
    secrets_in_code,
    secrets_in_command,
)
from testdriver.core.sought import Sought, names_of_folder, sought_folder, sought_setup, sought_variable, without_sought
from testdriver.core.stand_ins import STAND_IN, filled, plain_stand_in, variable_of
from testdriver.core.text import with_texts

# What each set-up command has exported. They run in threads of their own, before the run has a record.
_exports: list[tuple[str, Mapping[str, str]]] = []


def note_exports(setup: str, variables: Mapping[str, str]) -> None:
    """Makes the variables known to every mask that knows this set-up command."""
    if (setup, variables) not in _exports:
        _exports.append((setup, variables))


def noted_exports() -> list[tuple[str, Mapping[str, str]]]:
    return list(_exports)


class Mask:
    """What is private in one run. `folders` gives the path for each of PROJECT, START and HOME.

    Every method may be called from any thread.
    """

    def __init__(self, folders: Mapping[str, str] | None = None) -> None:
        self.folders = dict(folders or {})
        # The value behind each stand-in, apart from the folders.
        self.values: dict[str, str] = {}
        self._lock = threading.RLock()
        paths = [(path, name) for name, own in self.folders.items() for path in names_of_folder(own)]
        self._folders = tuple(each for path, name in paths for each in sought_folder(path, name))
        self._unsorted = list(self._folders)
        self._sorted: tuple[Sought, ...] = ()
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
                self._unsorted += sought_variable(value, stand_in) if is_sought else ()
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
            self._unsorted += [each for each in sought_setup(text, stand_in) if each not in self._unsorted]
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
                self._unsorted += sought_variable(value, stand_in) if variable_of(stand_in) else ()
                self._exports_seen = 0

    def add_inherited(self) -> None:
        """Learns the secrets in our own environment. A mask does so by itself before it hides anything."""
        self._knows_inherited = True
        for name, value in dict(os.environ).items():
            if is_secret_variable(name, value):
                self.add_variable(name, value)
            self._add_passwords_in(value)

    def _sought(self) -> tuple[Sought, ...]:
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

    def _signs_in(self, encoded: bytes, among: Sequence[Sought] | None = None) -> tuple[Sought, ...]:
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
        return without_sought(value, sought, is_answer) if sought else value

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
        return (
            without_sought(value, tuple(sorted(sought, key=lambda each: -len(each.text))), False) if sought else value
        )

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
