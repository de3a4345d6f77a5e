"""Finds the file of a tree that holds a test's input, for `{input:path}`."""

import glob
import os
import posixpath
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Self

from msgspec import Struct

from testdriver.core.metadata import SuiteInfo


def _path_from(folder: Path, path: str) -> str:
    """Links are followed first, since `..` leads out of the folder that a link points to."""
    try:
        return Path(os.path.relpath(Path(path).resolve(), folder.resolve())).as_posix()
    except ValueError:
        # No relative path leads to another drive.
        return Path(path).absolute().as_posix()


class TreeFiles(Struct, frozen=True):
    """`root` is the way from an executor's folder to that of a tree, and `suffixes` are those of the tree's inputs.

    A tree that `is_unpacked` from archives lies in the cache, under a name that changes with them.
    """

    root: str
    suffixes: tuple[str, ...]
    is_unpacked: bool = False

    @classmethod
    def of(cls, info: SuiteInfo, folder: Path | None) -> Self | None:
        """None for a suite that is no tree. `folder` is the executor's."""
        if not (info.declaration and (cases := info.declaration.table.get("cases"))):
            return None
        suffixes = dict.fromkeys(posixpath.splitext(case["input"])[1] for case in cases)
        plain = tuple(each for each in suffixes if glob.escape(each) == each)
        return cls(_path_from(folder or Path(), info.root), plain, bool(info.declaration.table.get("files")))

    def path_of(self, label: str, content: bytes, folder: Path) -> str | None:
        """The path from the executor's `folder` to the file that holds this input. None if there is no such file.

        A label is the file's name, usually without its suffix. The content is checked too, since `explore` and `repro`
        send changed inputs under such labels.
        """
        stem = posixpath.normpath(posixpath.join(self.root, label))
        likely = [stem + suffix for suffix in (*self.suffixes, "")]
        with_any_suffix = glob.iglob(f"{glob.escape(stem)}.*", root_dir=folder)  # noqa: PTH207 (it may be absolute)
        for name in chain(likely, with_any_suffix):
            with suppress(OSError, ValueError):
                if (folder / name).read_bytes() == content:
                    return f"./{name}" if name.startswith("-") else Path(name).as_posix()
        return None
