"""Homebrew keeps `icu4c` and `openjdk` in their kegs, which are on no search path."""

import os
from pathlib import Path

_PREFIXES = ("/opt/homebrew", "/usr/local")


def in_keg(formula: str, path: str) -> Path | None:
    """A file or folder of an installed formula."""
    prefixes = [own] if (own := os.environ.get("HOMEBREW_PREFIX")) else _PREFIXES
    places = (Path(prefix, "opt", formula, path) for prefix in prefixes)
    return next((place for place in places if place.exists()), None)
