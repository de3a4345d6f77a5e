"""Gives each executor a folder of its own under DDT's `testOutput`."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

# `test_environment` comes before the replies, which may fill many megabytes.
_HEAD_BYTES = 1 << 16
_COMMAND = re.compile(rb'"executor":\s*("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*")')


def command_of(output_file: Path) -> str | None:
    """The command whose replies the file holds, if it says."""
    with output_file.open("rb") as file:
        found = _COMMAND.search(file.read(_HEAD_BYTES))
    return json.loads(found[1].decode(errors="replace")) if found else None


def is_name(text: str) -> bool:
    """Whether an executor is given by a name, whose program may change, and not by a command."""
    return len(text.split()) == 1 and "/" not in text


def _as_folder_name(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", text).strip("._")[-100:] or "executor"


def short_name(text: str) -> str:
    """DDT's name for the folder: the command's first word."""
    try:
        words = shlex.split(text)
    except ValueError:
        words = text.split()
    return _as_folder_name(Path(next((word for word in words if "=" not in word), "")).name)


def _candidates(text: str, all_texts: Sequence[str], output: Path) -> Iterator[str]:
    short, whole = short_name(text), _as_folder_name(text)
    is_shared = [short_name(each) for each in all_texts].count(short) > 1
    if not is_shared and not (output / whole).is_dir():
        yield short
    yield whole
    yield from (f"{whole}_{number}" for number in count(1))


def _holds_another(folder: Path, command: str) -> bool:
    return any(command_of(file) not in (None, command) for file in folder.glob("*/*.json") if file.is_file())


def choose_folders(commands: Mapping[str, str], output: Path) -> dict[str, str]:
    """The folder for each executor as it was written, given the command that it stands for.

    That is its first word, or its whole text if the word is taken: by another of them, or by an earlier run's files.
    """
    folders: dict[str, str] = {}
    for text in sorted(commands, key=lambda text: not is_name(text)):
        folders[text] = next(
            name
            for name in _candidates(text, list(commands), output)
            if name not in folders.values() and (is_name(text) or not _holds_another(output / name, commands[text]))
        )
    return folders
