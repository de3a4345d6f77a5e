"""What an importer makes of one source, and the tools for making labels."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from testdriver.core.exactjson import dumps_as_written, dumps_ascii

UNICODE_LICENCE = "Unicode-3.0"


@dataclass
class ImportedTests:
    """`version` and `licence` are empty if the source does not tell them."""

    type: str
    path: Path
    version: str = ""
    licence: str = UNICODE_LICENCE
    compare: Any = None
    lines: dict[str, bytes] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    _uses: Counter[str] = field(default_factory=Counter)

    def add(self, label: str, fields: dict[str, Any]) -> None:
        """A source may repeat itself; the repeats are `label~2`, `label~3` and so on."""
        unique = label
        while unique in self.lines:
            self._uses[label] += 1
            unique = f"{label}~{self._uses[label] + 1}"
        self.lines[unique] = dumps_as_written({"label": unique, **fields})

    def leave_out(self, reason: str, count: int = 1) -> None:
        if count:
            self.left_out[reason] += count


def slug(text: str, limit: int = 48) -> str:
    """Words that are safe in a shell and in a label glob."""
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:limit].rstrip("-") or "test"


def fingerprint(*values: Any) -> str:
    return hashlib.sha256(dumps_ascii(values)).hexdigest()[:8]
