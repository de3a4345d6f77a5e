"""A site's files.

A publish writes new packs, then history.json, then the pages, and last removes the packs that nothing needs.
Each file appears whole, so wherever it is cut off, history.json is the old or the new one, with all its packs.
"""

import base64
import gzip
import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import xxhash

from testdriver.core.errors import DataError, UserError
from testdriver.core.exactjson import dumps
from testdriver.files.guard import FileKind, Target, check_targets
from testdriver.files.writing import replacing
from testdriver.site.history import FORMAT, History

T = TypeVar("T")

_HISTORY = FileKind("site history", rb'\{\s*"testdriver_site":')
_PACK = FileKind("site pack", rb'testdriverPack\("')
_PAGE = FileKind("site file", rb".{0,200}?Made by testdriver publish")
# What a branch for GitHub Pages may have before its first publish, besides hidden files.
_HOSTING_FILES = ("CNAME",)


def check_is_site(path: Path) -> None:
    """A missing or empty folder is a new site."""
    if path.exists() and not path.is_dir():
        raise UserError(f"{path} is not a folder")
    others = [file for file in path.glob("*") if not file.name.startswith(".") and file.name not in _HOSTING_FILES]
    if others and not _HISTORY.describes(path / "history.json"):
        problem = f"{path} is not a site: it has {min(others).name}, and no history.json of testdriver's"
        raise UserError(problem, "Give --into a new or empty folder.")
    Target(path / "history.json", _HISTORY).check()


def _write(target: Target, content: bytes) -> None:
    target.check()
    if not target.path.exists() or target.path.read_bytes() != content:
        with replacing(target.path) as file:
            file.write(content)


def _unpacked(part: bytes) -> bytes:
    return gzip.decompress(base64.b64decode(part))


def id_of(*about: object) -> str:
    return xxhash.xxh3_64_hexdigest(dumps(about))


class SiteFolder:
    """Reads and writes a site. The caller holds the lock.

    A *pack* is a list of gzipped parts. It has the form of a script, the one thing that a page
    may load when it is opened from disk.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._history = Target(path / "history.json", _HISTORY)

    def read_history(self, migrate: Callable[["SiteFolder", Any], History]) -> History:
        """`migrate` takes the JSON of a history of format 1."""
        path = self._history.path
        if not path.exists():
            # At once, so that a first publish that is cut off leaves a site.
            self.write_history(History())
        try:
            stored = msgspec.json.decode(path.read_bytes())
            if stored["testdriver_site"] not in (1, FORMAT):
                problem = f"site format {stored['testdriver_site']}; this release reads up to format {FORMAT}"
                raise DataError(path, problem, hint="Upgrade testdriver.")
            return migrate(self, stored) if stored["testdriver_site"] == 1 else msgspec.convert(stored, History)
        except msgspec.DecodeError as error:
            raise DataError(path, f"the site's history is damaged ({error})") from None

    def write_history(self, history: History) -> None:
        _write(self._history, msgspec.json.encode(history))

    def _pack_path(self, pack: str) -> Path:
        return self.path / "packs" / f"{pack}.js"

    def has_pack(self, pack: str) -> bool:
        return self._pack_path(pack).exists()

    def write_pack(self, pack: str, parts: Iterable[object]) -> None:
        """A part that is not bytes is written as JSON."""
        encoded = (part if isinstance(part, bytes) else msgspec.json.encode(part) for part in parts)
        listed = b",".join(b'"%b"' % base64.b64encode(gzip.compress(part, 3, mtime=0)) for part in encoded)
        _write(Target(self._pack_path(pack), _PACK), b'testdriverPack("%b", [%b]);\n' % (pack.encode(), listed))

    @contextmanager
    def _reading(self, pack: str) -> Iterator[list[bytes]]:
        path = self._pack_path(pack)
        try:
            yield path.read_bytes().split(b'"')[3::2]
        except (OSError, EOFError, IndexError, ValueError, zlib.error, msgspec.DecodeError) as error:
            hint = "Restore the site from a copy, or publish into a new folder."
            raise DataError(path, f"the site is damaged ({error})", hint=hint) from None

    def read_part(self, pack: str, kind: type[T], number: int = 0) -> T:
        with self._reading(pack) as parts:
            return msgspec.json.decode(_unpacked(parts[number]), type=kind)

    def read_parts(self, pack: str, kind: type[T]) -> list[T]:
        with self._reading(pack) as parts:
            return [msgspec.json.decode(_unpacked(part), type=kind) for part in parts]

    def read_bytes(self, pack: str) -> list[bytes]:
        with self._reading(pack) as parts:
            return list(map(_unpacked, parts))

    def keep_only_packs(self, needed: Collection[str]) -> None:
        for path in (self.path / "packs").glob("*.js"):
            # A pack that belongs to another has that one's id before a dash.
            if re.split("[-.]", path.name)[0] not in needed and _PACK.describes(path):
                path.unlink()

    def check_pages(self, names: Iterable[str]) -> None:
        check_targets([Target(self.path / name, _PAGE) for name in names])

    def write_pages(self, pages: Mapping[str, bytes]) -> None:
        for name, content in pages.items():
            _write(Target(self.path / name, _PAGE), content)
