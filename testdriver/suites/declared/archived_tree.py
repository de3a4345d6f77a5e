"""A tree that is packed in archives of text. It is unpacked into the cache, and then read as any other tree.

Each archive becomes a folder that is named after it: `spec/a.hrx` gives `spec/a/input.scss`. The other files that
`files` names are copied beside them, so that a program which gets the real path of an input finds what that imports.
The folder is named by a digest of all those files, so it is never stale.
"""

import os
import posixpath
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import xxhash
from msgspec.structs import replace

from testdriver.core.errors import DataError, UserError
from testdriver.files.locations import cache_folder
from testdriver.files.reading import read_bytes
from testdriver.suites.archives import ARCHIVES, files_in
from testdriver.suites.declared.entries import Entry, Remarks
from testdriver.suites.declared.globs import Search, split_glob
from testdriver.suites.declared.surroundings import Surroundings
from testdriver.suites.declared.tree import Tree
from testdriver.suites.declared.unread import UnreadFiles
from testdriver.suites.readers.formats import format_of
from testdriver.suites.suite import digest_of
from testdriver.suites.table import SuiteTable

_KEPT_SECONDS = 7 * 24 * 3600
_ENTRY_NAME = re.compile(r"[0-9a-f]{32}|draft-\w+")


def _remove_unused(folder: Path) -> None:
    for entry in folder.iterdir():
        with suppress(OSError):
            if _ENTRY_NAME.fullmatch(entry.name) and time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(entry)


def _name_inside(name: str, pattern: str) -> str:
    """The file's path from `root`. For one that lies elsewhere, it is that from the folder where its glob starts."""
    if Path(name).anchor or ".." in Path(name).parts:
        below = Path(name).parts[len(Path(split_glob(pattern)[0]).parts) :]
        return "/".join(part for part in below if part != "..")
    return name


class Packed(NamedTuple):
    """Where a file of the tree is kept: as a `member` of the archive `path`, or without one as that file itself."""

    path: Path
    format: str = ""
    member: str = ""


class ArchivedTree:
    """The tests that `cases` finds in the archives that `files` names. `root` is where they are unpacked."""

    def __init__(self, root: Path, table: SuiteTable, surroundings: Surroundings) -> None:
        self._packed_root, self._table, self._surroundings = root, table, surroundings
        self._search = Search(root, table)
        found = ((name, pattern) for pattern in table.files for name in self._search.required(pattern, "files"))
        # Each file, and its name in the tree.
        self._names = {name: _name_inside(name, pattern) for name, pattern in sorted(found)}
        if not any(map(self._format_of, self._names)):
            hint = 'With `cases`, it names HRX or txtar archives. If they have another suffix, set format = "txtar".'
            raise DataError(root / table.files[0], "`files` names no archive", hint=hint)
        listing = "\0".join([*self._names.values(), table.format or "", digest_of(root / name for name in self._names)])
        digest = xxhash.xxh3_128_hexdigest(listing.encode(errors="surrogatepass"))
        self.root = cache_folder().absolute() / "archives" / digest
        try:
            self._unpack_if_new()
        except OSError as error:
            raise UserError(f"cannot unpack the archives into {self.root.parent}: {error}") from None
        with self._naming_archives():
            # The cache is no place to run in, so a golden test gets a copy of its folder.
            cases = (
                tuple(replace(case, folder=case.folder or ".") for case in table.cases)
                if table.streams
                else table.cases
            )
            inner = replace(table, files=(), cases=cases, format=None if table.format in ARCHIVES else table.format)
            self._tree = Tree(self.root, inner, Surroundings())

    def _format_of(self, name: str) -> str | None:
        """None for a file that is no archive."""
        return next((each for each in (self._table.format, format_of(Path(name))) if each in ARCHIVES), None)

    def _contents(self) -> Iterator[tuple[str, str, bytes]]:
        """The name of each file in the tree, the place that it comes from, and its content."""
        for name, inside in self._names.items():
            path = self._packed_root / name
            if not (archive_format := self._format_of(name)):
                yield inside, str(path), path.read_bytes()
                continue
            data, folder = read_bytes(path), posixpath.splitext(inside)[0]
            for own_name, member in files_in(data, archive_format, path).items():
                yield f"{folder}/{own_name}", f"{path}:{member.line}", data[member.start : member.end]

    @cached_property
    def _archives(self) -> dict[str, Packed]:
        """By the folders that they become."""
        named = ((name, self._format_of(name)) for name in self._names)
        return {
            posixpath.splitext(self._names[name])[0]: Packed(self._packed_root / name, own)
            for name, own in named
            if own
        }

    def packed(self, unpacked: Path) -> Packed:
        """For a file under `root`, which need not exist yet."""
        name = PurePosixPath(unpacked.relative_to(self.root).as_posix())
        for folder in name.parents:
            if archive := self._archives.get(str(folder)):
                return archive._replace(member=str(name.relative_to(folder)))
        return Packed(self._packed_root / name)

    def _unpack_if_new(self) -> None:
        if self.root.is_dir():
            with suppress(OSError):
                os.utime(self.root)
            return
        self.root.parent.mkdir(parents=True, exist_ok=True)
        _remove_unused(self.root.parent)
        with tempfile.TemporaryDirectory(prefix="draft-", dir=self.root.parent) as draft:
            Path(draft, "tree").mkdir()
            for name, place, content in self._contents():
                path = Path(draft, "tree", name)
                try:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("xb") as file:
                        file.write(content)
                except (FileExistsError, NotADirectoryError):
                    raise DataError(place, f"another file or folder is called {name} too") from None
            try:
                Path(draft, "tree").rename(self.root)
            except OSError:
                # Another run may have been quicker.
                if not self.root.is_dir():
                    raise

    def _packed_place(self, place: str, places: dict[str, str]) -> str:
        """The archive and line for a place in the cache, which nobody should edit."""
        return places.get(re.sub(r":\d+$", "", place)) or place.replace(str(self.root), str(self._packed_root))

    def _places(self) -> dict[str, str]:
        return {str(self.root / name): place for name, place, _ in self._contents()}

    @contextmanager
    def _naming_archives(self, remarks: Remarks | None = None) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            error.message = error.message.replace(str(self.root), str(self._packed_root))
            first = next((name for name, _, _ in self._contents()), None)
            error.hint += f"\nEach archive is a folder without its suffix, so a file's path is such as {first}."
            error.hint = error.hint.strip()
            raise
        if remarks and remarks.doubts:
            places = self._places()
            remarks.doubts[:] = [replace(each, place=self._packed_place(each.place, places)) for each in remarks.doubts]

    def files(self) -> Iterator[str]:
        return iter(self._names)

    def code_digest(self) -> bytes:
        return self._tree.code_digest()

    def entries(self, remarks: Remarks) -> Iterator[Entry]:
        places = self._places()
        with self._naming_archives(remarks):
            for entry in self._tree.entries(remarks):
                entry.place = self._packed_place(entry.place, places)
                yield entry

    def doubt_other_files(self, remarks: Remarks) -> None:
        with self._naming_archives(remarks):
            self._tree.doubt_other_files(remarks)
        unread = UnreadFiles(self._packed_root, self._search, self._surroundings, remarks)
        unread.doubt_near_misses(sorted(self._search.near_misses.keys() - self._names))
