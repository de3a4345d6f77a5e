"""The guard on all writing: we replace only what we made.

A command lists its `Target`s and calls `check_targets` before it does any work. It then writes each with
`Target.open`, which looks once more. A file is known by its first bytes, so links and spellings do not matter.
"""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from msgspec import Struct

from testdriver.core.errors import UserError

_HEAD_BYTES = 4096


class FileKind(Struct, frozen=True):
    """A kind of file that we write. Every such file, of any release, starts with the regular expression `start`."""

    name: str
    start: bytes

    def describes(self, path: Path) -> bool:
        """Whether the file exists and is of this kind."""
        try:
            with path.open("rb") as file:
                return re.match(self.start, file.read(_HEAD_BYTES), re.DOTALL) is not None
        except OSError:
            return False


class Target(Struct, frozen=True):
    """A file that is to be written. With `force`, the user allows a file of another kind to be replaced."""

    path: Path
    kind: FileKind
    force: bool = False

    def refusal(self, problem: str, hint: str = "") -> UserError:
        return UserError(f"cannot write the {self.kind.name} {self.path}: {problem}", hint)

    def check(self) -> None:
        """Raises UserError if the file cannot be written, or if something of the user's would be lost."""
        path = self.path
        if path.is_dir():
            raise self.refusal("it is a folder")
        nearest = next(place for place in (path, *path.parents) if place.exists())
        if nearest != path and not nearest.is_dir():
            raise self.refusal(f"{nearest} is not a folder")
        if not os.access(nearest, os.W_OK):
            raise self.refusal(f"{nearest} is read-only")
        has_content = path.is_file() and path.stat().st_size and not _is_our_output(path)
        if has_content and not self.force and not self.kind.describes(path):
            problem = f"that would overwrite a file which is no {self.kind.name} of testdriver's"
            raise self.refusal(problem, "Choose another place, or move that file away.")

    def open(self, append: bool = False) -> IO[bytes]:
        """Checks the target, makes its folder, and opens it."""
        self.check()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            return self.path.open("ab" if append or _is_our_output(self.path) else "wb")
        except OSError as error:
            raise self.refusal(error.strerror or str(error)) from None

    def write(self, data: bytes) -> None:
        with self.open() as file:
            file.write(data)


def _is_our_output(path: Path) -> bool:
    """Whether stdout or stderr goes there, as with /dev/stdout. Such a file is added to."""
    with suppress(OSError):
        return any(os.path.samestat(path.stat(), os.fstat(descriptor)) for descriptor in (1, 2))
    return False


def _identity(path: Path) -> object:
    """Equal for all names of one file, whether or not it exists yet."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def check_targets(targets: Sequence[Target], inputs: Iterable[Path] = ()) -> None:
    """Checks each target, and that none is an input or in the way of another. Writes nothing."""
    read = {_identity(path): path for path in inputs}
    written: dict[object, Target] = {}
    for target in targets:
        identity = _identity(target.path)
        if identity in read:
            raise target.refusal(f"that would overwrite the input {read[identity]}")
        target.check()
        if (other := written.setdefault(identity, target)) is not target and not target.path.is_char_device():
            raise target.refusal(f"the {other.kind.name} would be written there too")
    for target in targets:
        for folder in target.path.parents:
            if blocking := written.get(_identity(folder)):
                raise blocking.refusal(f"the {target.kind.name} needs a folder there")
