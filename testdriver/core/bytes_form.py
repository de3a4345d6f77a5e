"""Bytes in JSON, where they are an object such as `{"base64": "/w=="}`."""

from binascii import a2b_base64
from typing import Any


def bytes_in(value: Any) -> bytes | None:
    """None if the value is anything else, or its text is no base64."""
    if not (isinstance(value, dict) and len(value) == 1 and isinstance(value.get("base64"), str)):
        return None
    try:
        return a2b_base64(value["base64"], strict_mode=True)
    except ValueError:
        return None
