"""Loads the user's modules as a script of theirs would, and tells which package a module belongs to."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import machinery
from pathlib import Path
from typing import Any, NamedTuple

_STANDARD_FOLDER = os.path.dirname(os.__file__)  # noqa: PTH120


class AtStart(NamedTuple):
    """The names in `sys.modules`, and `sys.path`, before the host imported anything."""

    modules: frozenset[str]
    path: list[str]


class FreshLoader(machinery.SourceFileLoader):
    """Python takes cached bytecode for a source of the same size and second, and so can run the code before an edit.

    This loader compiles again if the source was saved after its bytecode, within that second. Bytecode under a prefix
    was written on this machine, so there any later change counts, also one that has kept the file's time.
    """

    def get_data(self, path: str) -> bytes:
        if path.endswith(".pyc"):
            source, compiled = Path(self.path).stat(), Path(path).stat().st_mtime
            if 0 < source.st_mtime - compiled < 1 or (sys.pycache_prefix and source.st_ctime >= compiled):
                raise FileNotFoundError(path)
        return super().get_data(path)


_FIND_FRESH = machinery.FileFinder.path_hook(
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (FreshLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
)


def run_file(path: Path, name: str) -> Any:
    """The module of a file. Others can import it as `name`, if that is free."""
    spec = importlib.util.spec_from_file_location(name, path, loader=FreshLoader(name, str(path)))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(name, module)
    spec.loader.exec_module(module)
    return module


class Imports:
    """Keeps the user's imports apart from the host's.

    The user's code imports as a script in `folders` would: if there is a `base64.py`, it gets that file, although the
    host has loaded the standard module. The host needs the standard one, also in what it imports later. So each side
    has its own `sys.path` and its own modules of such names, and `swap` changes from one side to the other.
    """

    def __init__(self, folders: list[str], at_start: AtStart, has_packages: bool) -> None:
        """With `has_packages`, those come first, or a folder of the library's name would answer for its release."""
        sys.path_hooks.insert(0, _FIND_FRESH)
        sys.path_importer_cache.clear()
        path = at_start.path
        ahead = path[: path.index(_STANDARD_FOLDER)] if _STANDARD_FOLDER in path else []
        self._other_path = [*path[len(ahead) :], *folders, *ahead] if has_packages else [*folders, *path]
        self._other_modules: dict[str, Any] = {}
        standard = (_names_in(_STANDARD_FOLDER) | set(sys.modules)) - at_start.modules
        self._contested = {
            name
            for folder in (*folders, *ahead)
            for name in _names_in(folder) & standard
            if Path(folder, f"{name}.py").is_file() or Path(folder, name, "__init__.py").is_file()
        }

    def swap(self) -> None:
        names = [name for name in list(sys.modules) if name.partition(".")[0] in self._contested]
        leaving = {name: sys.modules.pop(name) for name in names}
        sys.modules.update(self._other_modules)
        self._other_modules = leaving
        sys.path, self._other_path = self._other_path, sys.path

    @contextmanager
    def standard(self) -> Iterator[None]:
        """For code of the host's that may import something, once the user's side has its turn."""
        if not self._contested:
            yield
            return
        self.swap()
        try:
            yield
        finally:
            self.swap()


def _names_in(folder: str) -> set[str]:
    """The names of its files and folders, without suffixes."""
    try:
        return {name.partition(".")[0] for name in os.listdir(folder)}  # noqa: PTH208
    except OSError:
        return set()


def package_of(module: Any) -> tuple[str, str] | None:
    """The name and the version of the package that a module belongs to."""
    top = module.__name__.partition(".")[0]
    if top in getattr(sys, "stdlib_module_names", ()):
        return None
    own = getattr(sys.modules.get(top), "__version__", None)
    if isinstance(own, str):
        return top, own
    if not {"site-packages", "dist-packages"} & set(Path(getattr(module, "__file__", None) or "").parts):
        return None
    from importlib import metadata

    for name in getattr(metadata, "packages_distributions", dict)().get(top, [top]):
        try:
            return name, metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    return None
