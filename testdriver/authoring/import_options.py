"""The options of `testdriver import`, apart from the importers, which are slow to load."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct


class ImportOptions(Struct, frozen=True):
    """What to import, and where. `version` and `licence` are for the sources that do not tell their own."""

    out: Path
    sources: Sequence[Path] = ()
    cldr: str | None = None
    mirror: str | None = None
    types: Sequence[str] = ()
    locales: Sequence[str] = ()
    version: str = ""
    licence: str = ""
    force: bool = False
