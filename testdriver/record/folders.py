"""The folders of a run, which its record names without holding their paths.

PROJECT is the folder in which the run was started, or that of its config if the config lies elsewhere. In that case
START may be needed for the former. A record keeps only a digest of each path. When it is opened, the digest is looked
for in the folders around the record, around the current folder, and last in a note in the user's cache. If none fits,
the record or the project has moved, and the current folder takes the project's place.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

import xxhash

from testdriver.core.stand_ins import HOME, PROJECT, START
from testdriver.files.locations import cache_folder
from testdriver.files.writing import replacing


def _home() -> dict[str, str]:
    home = os.path.expanduser("~")  # noqa: PTH111
    return {} if home == "~" else {HOME: home.rstrip("/\\")}


def path_of_run(start: str) -> PurePath:
    """The folder in which a run was started, which may have been on another system."""
    if PureWindowsPath(start).drive:
        return PureWindowsPath(start)
    return PurePosixPath(start) if start.startswith("/") else Path(start).absolute()


def folders_of_run(start: str, config: str | None = None) -> dict[str, str]:
    """The folders by their stand-ins."""
    begun = path_of_run(start)
    project = type(begun)(os.path.normpath((begun / config).parent)) if config else begun
    if project.is_relative_to(begun):
        return _home() | {PROJECT: str(begun)}
    return _home() | {PROJECT: str(project)} | ({} if begun.is_relative_to(project) else {START: str(begun)})


def _digest(path: Path | str) -> str:
    return xxhash.xxh3_64_hexdigest(os.fsencode(path))


def folder_digests(folders: Mapping[str, str]) -> dict[str, str]:
    return {stand_in: _digest(path) for stand_in, path in folders.items() if stand_in != HOME}


def _note(digest: str) -> Path:
    return cache_folder() / "folders" / _digest(digest)


def note_folders(folders: Mapping[str, str], record: Path) -> None:
    """Leaves a note for each folder that cannot be found from the record's own place."""
    for stand_in, digest in folder_digests(folders).items():
        if not record.resolve().is_relative_to(folders[stand_in]):
            with suppress(OSError), replacing(_note(digest)) as file:
                file.write(os.fsencode(folders[stand_in]))


def _find(digest: str, record: Path) -> str:
    here = Path.cwd()
    for folder in (*record.resolve().parents, record.resolve(), here, *here.parents):
        if _digest(folder) == digest:
            return str(folder)
    with suppress(OSError):
        if Path(noted := os.fsdecode(_note(digest).read_bytes())).is_dir():
            return noted
    return str(here)


def find_folders(digests: Mapping[str, str], record: Path) -> dict[str, str]:
    """Where the folders of a record's run are on this machine."""
    found = {stand_in: _find(digests[stand_in], record) for stand_in in (PROJECT, START) if stand_in in digests}
    return _home() | {PROJECT: str(Path.cwd())} | found
