"""The target folder that all Rust programs share, and the guard against a stale crate in it.

Cargo goes by the times of files. A source that is put back with an old time, as by `mv` or `cp -p`, looks unchanged
to it, and it would link the crate of the source before. So we keep a digest of each source beside the target. If a
file has changed without becoming newer than the last build, Cargo's copy of the checkout cannot be trusted.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from testdriver.driver.executors.build import Source, digest_of, taking_turn
from testdriver.files.writing import replacing

_VARIABLE = re.compile(r"^(?:# env-dep:|cargo::?rerun-if-env-changed=)([^=\s]+)", re.MULTILINE)


def files_in_dep_info(path: Path) -> Iterator[Path]:
    """The sources that Cargo lists for a program, in a line of a Makefile. A build script may have named a folder."""
    _, _, names = path.read_text(encoding="utf-8").partition(": ")
    for name in re.findall(r"(?:\\ |\S)+", names):
        source = Path(name.replace("\\ ", " "))
        yield from (file for file in source.rglob("*") if file.is_file()) if source.is_dir() else [source]


def variables_read(message: Mapping[str, Any]) -> list[str]:
    """The variables that a crate has read with `env!`, or that its build script names, by a message of Cargo's."""
    if message["reason"] == "build-script-executed":
        notes = [Path(message["out_dir"]).with_name("output")]
    else:
        files = map(Path, message.get("filenames", ()))
        notes = [file.with_name(file.stem.removeprefix("lib") + ".d") for file in files]
    texts = (note.read_text("utf-8", errors="replace") for note in notes if note.is_file())
    return [name for text in texts for name in _VARIABLE.findall(text)]


def _digest(file: Path) -> str:
    return digest_of([Source(str(file))])


class SharedTarget(ExitStack):
    """One build's turn at the target folder. `files` are the sources of its checkouts, as far as they are known."""

    def __init__(self, folder: Path, checkouts: Sequence[Path]) -> None:
        super().__init__()
        self.folder = folder
        self.files: list[Path] = []
        self._checkouts = list(map(str, checkouts))
        # Only of the latest checkouts, since a build of others may have compiled some of the same crates.
        self._notes = folder / "testdriver" / "sources.json"

    def __enter__(self) -> Self:
        self.enter_context(taking_turn(self._notes.with_name("lock")))
        return self

    def can_be_trusted(self) -> bool:
        """Return whether Cargo will see every change to the checkouts since the last build."""
        notes = json.loads(self._notes.read_bytes()) if self._notes.exists() else {}
        if notes.get("checkouts") != self._checkouts:
            return False
        digests = {Path(name): digest for name, digest in notes["digests"].items()}
        self.files, built = list(digests), self._notes.stat().st_mtime_ns
        changed = (file for file, digest in digests.items() if file.exists() and _digest(file) != digest)
        return all(file.stat().st_mtime_ns > built for file in changed)

    @contextmanager
    def building(self) -> Iterator[None]:
        """After a build that was cut short, nothing is known of what Cargo has compiled."""
        if self._checkouts:
            self._notes.unlink(missing_ok=True)
        try:
            yield
        except Exception:
            if self.files:
                self.note(self.files)
            raise

    def note(self, files: Sequence[Path]) -> None:
        self.files = list(files)
        notes = {"checkouts": self._checkouts, "digests": {str(file): _digest(file) for file in files}}
        with replacing(self._notes) as saved:
            saved.write(json.dumps(notes).encode())
