"""What stays the same about an executor from run to run and from machine to machine."""

import re
from collections.abc import Sequence

from msgspec import UNSET, Struct, UnsetType

# What DDT's dashboard calls the implementation behind each of its executors, in the order of its columns.
DDT_PLATFORMS = {
    "cpp": "ICU4C",
    "icu4j": "ICU4J",
    "rust": "ICU4X",
    "node": "NodeJS",
    "dart_web": "Dart_Web",
    "dart_native": "Dart_Native",
}


class Identity(Struct, frozen=True):
    """An implementation's name, and the version of it that an executor was declared to have, if any.

    Versions with names, such as `jessie` and `bookworm`, have no order of their own. `after` then has those that the
    config lists before this one. It only sorts, and is no part of what is identified.
    """

    implementation: str
    version: str = ""
    after: tuple[str, ...] | UnsetType = UNSET

    def __str__(self) -> str:
        return f"{self.implementation}@{self.version}" if self.version else self.implementation

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and (self.implementation, self.version) == (
            other.implementation,
            other.version,
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.implementation, self.version))

    @property
    def order(self) -> tuple[str, "VersionOrder", int]:
        """A version sorts with the latest of itself and those that it comes after, and behind them."""
        earlier = self.after or ()
        return self.implementation, max(map(version_order, [*earlier, self.version])), len(earlier)


def declared_versions(implementation: str, versions: Sequence[str]) -> list[Identity]:
    """Oldest first. Numbers are sorted, and a list with a name in it keeps its order."""
    listed = list(dict.fromkeys(versions))
    if all(re.match(r"v?\d", version) for version in listed):
        return [Identity(implementation, version) for version in sorted(listed, key=version_order)]
    return [Identity(implementation, version, tuple(listed[:at]) or UNSET) for at, version in enumerate(listed)]


VersionOrder = list[tuple[int, int, str]]
_WORD, _END, _NUMBER = 0, 1, 2


def version_order(version: str) -> VersionOrder:
    """A sort key: 9.1, 10.0-rc1, 10.0, 10.0.1, and last a name without a leading number, such as main."""
    parts = re.findall(r"\d{1,18}|[^\W\d]+", re.sub(r"^v(?=\d)", "", version))
    if parts and not parts[0].isdecimal():
        parts.insert(0, "9" * 19)
    return [*((_NUMBER, int(part), "") if part.isdecimal() else (_WORD, 0, part) for part in parts), (_END, 0, "")]
