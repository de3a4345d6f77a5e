"""Where the bundled folders and the user's cache are."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled(folder: str) -> Path:
    """`executors`, `schemas` or `testdata`: inside the wheel, or beside the package in a checkout."""
    in_wheel = _PACKAGE / "bundled"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent) / folder


def bundled_known_issues(data: Sequence[object]) -> list[Path]:
    """The libraries' own bugs that the bundled suites meet. They apply when those suites run by default."""
    known = bundled("testdata") / "known.toml"
    return [known] if not data and known.is_file() else []


def relative(path: Path | str, start: Path | str = ".") -> str:
    """The path as seen from `start`, with forward slashes. It stays absolute if it is on another drive."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return Path(path).absolute().as_posix()


def is_own_stream(path: Path) -> bool:
    """Return whether our stdout or stderr has been sent to this file."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return True
    return False


def cache_folder() -> Path:
    if chosen := os.environ.get("TESTDRIVER_CACHE"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("testdriver")
