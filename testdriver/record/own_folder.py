"""The folder `.testdriver`, which holds records and the history."""

from contextlib import suppress
from pathlib import Path

_NAME = ".testdriver"


def keep_out_of_git(place: Path) -> None:
    """If `place` lies in an existing `.testdriver`, gives that a .gitignore, unless it has one."""
    for folder in (each for each in (place, *place.parents) if each.name == _NAME):
        with suppress(OSError), (folder / ".gitignore").open("xb") as file:
            file.write(b"# Made by testdriver. Empty this file to commit what is here.\n*\n")
