"""`tomllib.loads` takes only text, and an input that is not UTF-8 comes as bytes."""

import tomllib
from typing import Any


def decode(document: str | bytes) -> dict[str, Any]:
    return tomllib.loads(document if isinstance(document, str) else document.decode())
