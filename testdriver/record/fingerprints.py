"""Tells whether a value that a record does not hold is still the same, without giving the value away.

A plain digest would not do, since anyone could try all four-digit PINs against it. So a fingerprint has three parts:

1. The id of a random key, which lies in the user's cache and never in a record.
2. A digest under that key. It is exact, and of no use to anyone who lacks the key.
3. Sixteen bits of a digest without a key, by which shards from two machines are compared. That is too little to find a
   long value by. A short value with a secret's name does not get this part.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from testdriver.core.mask import Mask
from testdriver.core.secrets import is_secret_name, secrets_in_command
from testdriver.core.stand_ins import STAND_IN, plain_stand_in, variable_of
from testdriver.core.text import with_texts
from testdriver.files.locations import cache_folder
from testdriver.files.locking import editing

_KEY_BYTES = 32
_SHORTEST_UNGUESSABLE = 12


@cache
def _key(path: Path) -> bytes:
    """Where the cache cannot be written, the key lasts as long as this process."""
    with suppress(OSError), editing(path), open(path, "a+b", opener=partial(os.open, mode=0o600)) as file:
        if not file.tell():
            file.write(os.urandom(_KEY_BYTES))
        file.seek(0)
        return file.read(_KEY_BYTES)
    return os.urandom(_KEY_BYTES)


def _digest(text: str, size: int, key: bytes = b"") -> str:
    from hashlib import blake2b

    return blake2b(text.encode(errors="backslashreplace"), digest_size=size, key=key).hexdigest()


def _keyless(name: str, value: str) -> str:
    # In `export PIN=1234` all but the PIN can be guessed.
    for found in secrets_in_command(value):
        if len(found.value) < _SHORTEST_UNGUESSABLE:
            value = value.replace(found.value, "")
    is_safe = not is_secret_name(name) or len(value) >= _SHORTEST_UNGUESSABLE
    return _digest(value, 2) if is_safe else ""


def fingerprint(stand_in: str, value: str) -> str:
    key = _key(cache_folder() / "fingerprint.key")
    return ":".join([_digest("", 4, key), _digest(f"={value}", 8, key), _keyless(variable_of(stand_in), value)])


def are_same(one: str, other: str) -> bool | None:
    """Whether two fingerprints are of one value. None if that cannot be told."""
    if not (one and other):
        return None
    (key, exact, keyless), (other_key, other_exact, other_keyless) = (each.split(":") for each in (one, other))
    if key == other_key:
        return exact == other_exact
    return keyless == other_keyless if keyless or other_keyless else None


def stand_ins_in(value: Any) -> list[str]:
    """The stand-ins of variables and set-up commands in a JSON value, in their order."""
    stand_ins: list[str] = []

    def collect(text: str) -> str:
        stand_ins.extend(plain_stand_in(found) for found in STAND_IN.finditer(text) if found["name"])
        return text

    with_texts(value, collect, also_keys=True)
    return stand_ins


def with_fingerprints(hidden: Mapping[str, Any], mask: Mask) -> dict[str, Any]:
    """The fields, with `fingerprints` for the stand-ins in them. Those of a copied record are kept."""
    known = {each: fingerprint(each, mask.values[each]) for each in stand_ins_in(dict(hidden)) if each in mask.values}
    return {**hidden, "fingerprints": known | hidden.get("fingerprints", {})} if known else dict(hidden)
