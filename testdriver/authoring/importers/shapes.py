"""Checks the shape of JSON sources, so that importers can rely on it."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec

from testdriver.core.errors import DataError

T = TypeVar("T")


def shaped(document: Any, shape: type[T], path: Path, place: str = "") -> T:
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        raise DataError(path, f"{place}: {error}" if place else str(error)) from None
