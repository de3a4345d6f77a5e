"""Writes a file so that it appears whole or not at all."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


def is_draft(name: str) -> bool:
    """Whether a file of this name is one that `replacing` left behind when its process was killed."""
    return bool(re.fullmatch(r"\..+\.[0-9a-f]{12}\.part", name))


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file to write, which takes the place of `path` if the block ends well. Links and permissions are kept."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            yield file
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
