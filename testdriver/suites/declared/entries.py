"""What the two layouts of a declared suite, records and trees, have in common."""

import glob
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from testdriver.core.doubts import Doubt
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
    doubts: list[Doubt] = field(default_factory=list)


def is_glob(pattern: str) -> bool:
    return any(character in pattern for character in "*?[")


def find_files(root: Path, pattern: str) -> Iterator[str]:
    """The paths from `root`, in no order and perhaps repeated. Finding none is an error, since tests would be lost."""
    if (root / pattern).is_file():
        yield Path(pattern).as_posix()
        return
    name = None
    # Unlike Path.glob, this takes absolute patterns, follows links and leaves out hidden files.
    for found in glob.iglob(pattern, root_dir=root, recursive=True):  # noqa: PTH207
        if not os.path.isdir(os.path.join(root, found)):  # noqa: PTH112, PTH118
            yield (name := Path(found).as_posix())
    if name is None:
        problem = "no file matches this pattern" if is_glob(pattern) else "no such file"
        hint = "A glob has *, **, ? and [...], but no {a,b}: write each pattern out." if "{" in pattern else ""
        raise DataError(root / pattern, problem, hint=hint)


def matching_files(root: Path, pattern: str) -> list[str]:
    """The paths from `root`, sorted."""
    return sorted(set(find_files(root, pattern)))
