"""What the two layouts of a declared suite, records and trees, have in common."""

import glob
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from testdriver.core.errors import DataError
from testdriver.core.tags import Annotation

REJECTED = {"compare": "rejected", "verify": True}
NO_ANNOTATION = Annotation()


@dataclass(slots=True)
class Entry:
    """A test as it was found. Its `name` may be repeated or empty, and `expectation` has `verify` and `compare`.

    `from_header` names the inputs that come from the top of its file, where a count or a date may change with any test.
    """

    place: str
    name: str
    input: dict[str, Any]
    expectation: dict[str, Any]
    annotation: Annotation = NO_ANNOTATION
    from_header: Collection[str] = ()

    @property
    def identity(self) -> dict[str, Any]:
        """The input that a made label rests on."""
        if not self.from_header:
            return self.input
        return {name: value for name, value in self.input.items() if name not in self.from_header}


@dataclass
class Remarks:
    """What a reading of the files noticed besides the tests."""

    passed_over: int = 0
    warnings: list[str] = field(default_factory=list)


def is_glob(pattern: str) -> bool:
    return any(character in pattern for character in "*?[")


def matching_files(root: Path, pattern: str) -> list[str]:
    """The paths from `root`, sorted. A pattern that matches nothing is an error, since tests would be lost."""
    if (root / pattern).is_file():
        return [Path(pattern).as_posix()]
    # Unlike Path.glob, this takes absolute patterns, follows links and leaves out hidden files.
    found = glob.iglob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
    names = sorted({Path(name).as_posix() for name in found if not (root / name).is_dir()})
    if not names:
        problem = "no file matches this pattern" if is_glob(pattern) else "no such file"
        raise DataError(root / pattern, problem)
    return names
