"""What stays the same about an executor from run to run and from machine to machine."""

import re

from msgspec import Struct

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
    """An implementation's name, and the version of it that an executor was declared to have, if any."""

    implementation: str
    version: str = ""

    def __str__(self) -> str:
        return f"{self.implementation}@{self.version}" if self.version else self.implementation

    @property
    def order(self) -> tuple[str, "VersionOrder"]:
        return self.implementation, version_order(self.version)


VersionOrder = list[tuple[int, int, str]]
_WORD, _END, _NUMBER = 0, 1, 2


def version_order(version: str) -> VersionOrder:
    """A sort key: 9.1, 10.0-rc1, 10.0, 10.0.1, and last a name without a leading number, such as main."""
    parts = re.findall(r"\d{1,18}|[^\W\d]+", re.sub(r"^v(?=\d)", "", version))
    if parts and not parts[0].isdecimal():
        parts.insert(0, "9" * 19)
    return [*((_NUMBER, int(part), "") if part.isdecimal() else (_WORD, 0, part) for part in parts), (_END, 0, "")]
