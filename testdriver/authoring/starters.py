"""Writes a starter: a small executor in one language, and the suite that it passes."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from testdriver.core.commands import join_words
from testdriver.core.errors import UserError
from testdriver.files.locations import bundled
from testdriver.transport.system import system

_SUITE = "words.jsonl"
_LIBRARY = "library"


@dataclass(frozen=True)
class _Language:
    """In `run` and `build`, `{}` stands for the starter's folder."""

    programs: tuple[str, ...]
    run: tuple[str, ...]
    build: tuple[tuple[str, ...], ...] = ()


_CARGO = ("cargo", "build", "--quiet", "--manifest-path", "{}/Cargo.toml", "--target-dir", "{}/target")
LANGUAGES = {
    # This interpreter is the one that is sure to have testdriver.executor.
    "python": _Language((), (sys.executable, "{}/executor.py")),
    "node": _Language(("node",), ("node", "{}/executor.mjs")),
    "rust": _Language(("cargo",), ("{}/target/debug/executor",), (_CARGO,)),
    "java": _Language(
        ("java", "mvn"), ("java", "-jar", "{}/target/executor.jar"), (("mvn", "-q", "-f", "{}/pom.xml", "package"),)
    ),
    "go": _Language(("go",), ("{}/executor",), (("go", "-C", "{}", "build"),)),
    "cpp": _Language(
        ("cmake",), ("{}/build/executor",), (("cmake", "-S", "{}", "-B", "{}/build"), ("cmake", "--build", "{}/build"))
    ),
    "shell": _Language(("bash", "jq"), ("bash", "{}/executor.sh")),
}


@dataclass(frozen=True)
class Starter:
    """What `new` wrote. The commands are shell lines for the current folder, which need the `missing` programs."""

    files: list[Path]
    library: Path | None
    run_command: str
    doctor_command: str
    missing: list[str]


def _sources(folder: Path) -> list[Path]:
    """The files under `folder`, relative to it, but for what an installer or a build has left there."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(name for name in names if name.parts[0] not in ("__pycache__", "target", "Cargo.lock"))


def _copy(language: str, folder: Path) -> list[Path]:
    """Copies the starter, its suite and its language's library, if there is one. Returns the starter's own files."""
    templates, library = bundled("executors") / "starters", bundled("executors") / language / _LIBRARY
    copies = {folder / name: templates / language / name for name in _sources(templates / language)}
    own = [*copies, folder / _SUITE]
    copies |= {folder / _LIBRARY / name: library / name for name in _sources(library)}
    copies[folder / _SUITE] = templates / _SUITE
    if taken := [path for path in copies if os.path.lexists(path)]:
        raise UserError(f"{taken[0]} exists already, so nothing was written", "Choose another folder.")
    for path, template in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(template, path)
    return own


def write_starter(name: str, folder: Path) -> Starter:
    language = LANGUAGES[name]
    place = f"./{folder}" if str(folder).startswith("-") else folder.as_posix()

    def filled(words: tuple[str, ...]) -> list[str]:
        return [word.format(place) if word.startswith("{}") else word for word in words]

    builds = [system.shell_line(filled(words)) for words in language.build]
    arguments = system.shell_line(["--exec", join_words(filled(language.run)), "--data", f"{place}/{_SUITE}"])
    return Starter(
        _copy(name, folder),
        folder / _LIBRARY if (bundled("executors") / name / _LIBRARY).is_dir() else None,
        " && ".join([*builds, f"testdriver {arguments} --jobs auto"]),
        f"testdriver doctor {arguments}",
        [program for program in language.programs if not shutil.which(program)],
    )
