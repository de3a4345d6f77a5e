"""The ICU version that a suite was made for, held against an executor's."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from testdriver.core.metadata import SuiteInfo


def _major(version: object) -> str | None:
    """From `76.1`, `icu76`, or DDT's `icu4x/2024-05-16/75.x`."""
    found = re.match(r"(?:icu|release)?[ -]?(\d+)(?!\d|-\d\d-)", str(version).rpartition("/")[2], re.IGNORECASE)
    return found[1] if found else None


def _data_version(suite: SuiteInfo) -> str | None:
    """DDT's folder counts before the header, which may only name the ICU that ran the generator."""
    folder = Path(suite.files[0]).absolute().parent.name if suite.files else ""
    return _major(folder if re.fullmatch(r"icu\d+", folder) else suite.other.get("icuVersion"))


def icu_mismatch(executor: str, version: Mapping[str, Any], suite: SuiteInfo) -> str | None:
    """A warning if both name an ICU version, and the major numbers differ. `version` is the reply to #VERSION."""
    has, wanted = _major(version.get("icuVersion")), _data_version(suite)
    if has and wanted and has != wanted:
        return f"{executor} has ICU {has}, but the data is for ICU {wanted}"
    return None
