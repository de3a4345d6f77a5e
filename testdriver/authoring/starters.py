"""Writes a starter: a small executor in one language, and the suite that it passes."""

import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.files.locations import bundled

_SUITE = "words.jsonl"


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
    """The commands are shell lines for the current folder. `missing` are the programs that they need and lack."""

    files: list[Path]
    run_command: str
    doctor_command: str
    missing: list[str]


def _copy(language: str, folder: Path) -> list[Path]:
    templates = bundled("executors") / "starters"
    # An installer compiles the Python starter along with the package.
    own = [path for path in (templates / language).rglob("*") if path.is_file() and path.suffix != ".pyc"]
    copies = {folder / path.relative_to(templates / language): path for path in sorted(own)}
    copies[folder / _SUITE] = templates / _SUITE
    if taken := [path for path in copies if os.path.lexists(path)]:
        raise UserError(f"{taken[0]} exists already, so nothing was written", "Choose another folder.")
    for path, template in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(template, path)
    return list(copies)


def write_starter(name: str, folder: Path) -> Starter:
    language = LANGUAGES[name]
    place = f"./{folder}" if str(folder).startswith("-") else str(folder)

    def line(words: tuple[str, ...]) -> str:
        return shlex.join(word.format(place) if word.startswith("{}") else word for word in words)

    arguments = shlex.join(["--exec", line(language.run), "--data", f"{place}/{_SUITE}"])
    return Starter(
        _copy(name, folder),
        " && ".join([*map(line, language.build), f"testdriver {arguments} --jobs auto"]),
        f"testdriver doctor {arguments}",
        [program for program in language.programs if not shutil.which(program)],
    )
