"""Writes a starter in one language, with a suite that it passes.

It is a config with a table of code, or else a small program that speaks the protocol.
"""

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
_TABLE_SUITE = "numbers.jsonl"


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
    """What `new` wrote. The commands are shell lines for the current folder, which need the `missing` programs.

    Only a program that speaks the protocol has a `doctor_command`.
    """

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
    _write(copies)
    return own


def _write(copies: dict[Path, Path]) -> None:
    if taken := [path for path in copies if os.path.lexists(path)]:
        raise UserError(f"{taken[0]} exists already, so nothing was written", "Choose another folder.")
    for path, template in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(template, path)


def table_files(language: str) -> dict[str, Path]:
    """The templates of a config with a table of code, and of its suite, by the names that they get."""
    tables = bundled("executors") / "starters" / "tables"
    return {"testdriver.toml": tables / f"{language}.toml", _TABLE_SUITE: tables / _TABLE_SUITE}


def _write_table(language: str, folder: Path, place: str, missing: list[str]) -> Starter:
    copies = {folder / name: template for name, template in table_files(language).items()}
    _write(copies)
    config = [] if folder == Path() else ["--config", f"{place}/testdriver.toml"]
    return Starter(list(copies), None, system.shell_line(["testdriver", "run", *config]), "", missing)


def write_starter(name: str, folder: Path, speaks_protocol: bool) -> Starter:
    """A language that has no table of code gets a program in any case."""
    language = LANGUAGES[name]
    place = f"./{folder}" if str(folder).startswith("-") else folder.as_posix()
    missing = [program for program in language.programs if not shutil.which(program)]
    if table_files(name)["testdriver.toml"].exists() and not speaks_protocol:
        return _write_table(name, folder, place, missing)

    def filled(words: tuple[str, ...]) -> list[str]:
        return [word.format(place) if word.startswith("{}") else word for word in words]

    builds = [system.shell_line(filled(words)) for words in language.build]
    arguments = system.shell_line(["--exec", join_words(filled(language.run)), "--data", f"{place}/{_SUITE}"])
    return Starter(
        _copy(name, folder),
        folder / _LIBRARY if (bundled("executors") / name / _LIBRARY).is_dir() else None,
        " && ".join([*builds, f"testdriver {arguments} --jobs auto"]),
        f"testdriver doctor {arguments}",
        missing,
    )
