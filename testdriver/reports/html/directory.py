"""The label and outcome of every test, for a page that cannot list them all.

With it, a link to a test that is left out can still say how that test ended, or that it is gone.

A block's labels are stored by column: all first characters, then all second ones, and so on, with a line feed where a
label has ended. Numbered labels then compress to almost nothing.
"""

import gzip
from collections.abc import Sequence
from typing import Any

from testdriver.core.exactjson import dumps
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Record

_LONGEST_LABEL = 200
_MOST_PACKED_BYTES = 1_700_000
_DIGITS = bytes.maketrans(bytes(range(10)), b"0123456789")


def _by_column(labels: Sequence[str]) -> dict[str, Any]:
    if (width := max(map(len, labels), default=0)) > _LONGEST_LABEL:
        return _by_column([label if len(label) <= _LONGEST_LABEL else "" for label in labels])
    joined = "".join([label.ljust(width, "\n") for label in labels])
    return {"count": len(labels), "columns": [joined[at::width] for at in range(width)]}


def directory(record: Record) -> bytes:
    """Gzipped JSON. It is empty if it would make the page too large."""
    stored = {
        "longest": _LONGEST_LABEL,
        "outcomes": list(OUTCOMES),
        "suites": [[_by_column(block.labels()) for block in suite.blocks()] for suite in record.suites],
        "sections": [{"suite": s.suite.id, "codes": s.codes.translate(_DIGITS).decode()} for s in record.sections],
    }
    packed = gzip.compress(dumps(stored), 4, mtime=0)
    return packed if len(packed) <= _MOST_PACKED_BYTES else b""
