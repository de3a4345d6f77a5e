"""Makes unique labels that do not depend on a test's position, so that they hold when other tests are added."""

from array import array
from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgspec
import xxhash

from testdriver.core.exactjson import dumps_as_written

_BUCKETS = 256
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def digest_of_input(fields: dict[str, Any]) -> str:
    try:
        text = _encode_sorted(fields)
    except UnicodeEncodeError:
        text = dumps_as_written(fields)
    return xxhash.xxh3_64_hexdigest(text)[:12]


class Labeller:
    """Labels the tests of one reading of a suite.

    Every test whose name is repeated gets a digest of its input, and tests that share that too are numbered. Which
    names are repeated is known only at the end: if `learn_repeats` finds any, the suite must be read again.
    """

    def __init__(self) -> None:
        self._repeated: set[int] = set()
        self._begin()

    def _begin(self) -> None:
        # Eight bytes a test, in buckets so that each can be counted on its own.
        self._hashes = [array("q") for _ in range(_BUCKETS)]
        self._uses: Counter[str] = Counter()

    def label(self, name: str, fields: dict[str, Any]) -> str:
        """`name` is empty, or ends in a slash, if the test has none of its own."""
        label = name
        if not name or name.endswith("/"):
            label = name + digest_of_input(fields)
        elif hash(name) in self._repeated:
            label = f"{name} ({digest_of_input(fields)})"
        while hash(label) in self._repeated:
            self._uses[label] += 1
            if self._uses[label] == 1:
                break
            label = f"{label} ({self._uses[label]})"
        self._hashes[hash(label) % _BUCKETS].append(hash(label))
        return label

    def label_all(self, names: list[str], inputs: Iterable[dict[str, Any]]) -> list[str]:
        """As `label` for each. In most suites every test has a name of its own, and no input is looked at."""
        if self._repeated or not all(names) or "/\n" in "\n".join([*names, ""]):
            return list(map(self.label, names, inputs))
        buckets = self._hashes
        for value in map(hash, names):
            buckets[value % _BUCKETS].append(value)
        return names

    def learn_repeats(self) -> bool:
        """Ends a reading. Returns whether it gave a label twice."""
        with_repeats = (bucket for bucket in self._hashes if len(set(bucket)) < len(bucket))
        found = {value for bucket in with_repeats for value, uses in Counter(bucket).items() if uses > 1}
        found -= self._repeated
        self._repeated |= found
        self._begin()
        return bool(found)
