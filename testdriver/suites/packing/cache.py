"""Keeps prepared suites, so that a large file is parsed only once.

An entry is named by a hash of the source's content, so changed data never finds it. It is written
under another name and then renamed, and ends with a checksum, so a half-written or damaged entry
is ignored. The cache is only a shortcut: any trouble with it is a miss.
"""

import contextlib
import os
import re
from pathlib import Path

import xxhash

from testdriver.core.block import Block
from testdriver.core.exactjson import dumps, loads
from testdriver.core.metadata import SuiteInfo
from testdriver.files.guard import FileKind
from testdriver.files.locations import cache_folder
from testdriver.files.writing import replacing
from testdriver.suites.spool import Spool
from testdriver.suites.suite import Suite

MAX_CACHE_BYTES = 512 << 20
# An entry, or the draft of one that a killed run left.
_ENTRY_NAME = re.compile(r"[0-9a-f]{32}|\.[0-9a-f]{32}\.[0-9a-f]{12}\.part")
_ENTRY = FileKind("cache entry", rb'\{"type":"[^\n]*","info":\{')


def _entry(key: str) -> Path:
    return cache_folder() / "suites" / key


def fetch(key: str) -> Suite | None:
    try:
        with _entry(key).open("rb") as file:
            index_line = file.readline()
            index = loads(index_line)
            if sum(sum(sizes) for _, *sizes in index["blocks"]) > os.fstat(file.fileno()).st_size:
                return None
            spool, checksum, blocks = Spool(), xxhash.xxh3_128(key.encode() + index_line), []
            for count, *sizes in index["blocks"]:
                frames = list(map(file.read, sizes))
                checksum.update(b"".join(frames))
                blocks.append(spool.keep(Block(count, *frames)))
            if file.read() != checksum.digest():
                return None
        with contextlib.suppress(OSError):
            _entry(key).touch()
        return Suite(index["type"], blocks, SuiteInfo.from_json(index["info"]))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def store(key: str, suite: Suite) -> None:
    sizes = [[block.count, *map(len, block.frames)] for block in suite.blocks]
    index_line = dumps({"type": suite.type, "info": suite.info.as_json(), "blocks": sizes}) + b"\n"
    with contextlib.suppress(OSError):
        with replacing(_entry(key)) as file:
            file.write(index_line)
            checksum = xxhash.xxh3_128(key.encode() + index_line)
            for block in suite.blocks:
                frames = b"".join(block.frames)
                file.write(frames)
                checksum.update(frames)
            file.write(checksum.digest())
        evict(_entry(key).parent, MAX_CACHE_BYTES)


def evict(folder: Path, limit: int) -> None:
    """Removes the least recently used entries until the rest fit. The folder may hold files of the user's too."""
    ours = (entry for entry in folder.iterdir() if _ENTRY_NAME.fullmatch(entry.name) and _ENTRY.describes(entry))
    entries = sorted(((entry.stat(), entry) for entry in ours), key=lambda pair: -pair[0].st_mtime)
    for status, entry in entries:
        limit -= status.st_size
        if limit < 0:
            entry.unlink(missing_ok=True)
