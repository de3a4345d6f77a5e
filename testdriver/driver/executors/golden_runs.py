"""What a golden test adds to a command: its own arguments, variables and stdin, and a fresh folder to run in."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, Self

import msgspec
from msgspec import Struct

from testdriver.core.streams import ARGS, DELETED, ENVIRONMENT, FILES, INPUT_FILE, STDIN
from testdriver.driver.executors.placeholders import Unusable, as_bytes

OWN_FIELDS = (ARGS, ENVIRONMENT, STDIN, FILES, INPUT_FILE)
_ARGS_IN_COMMAND = re.compile(rf"(?<![${{])\{{{ARGS}\}}")
# Stands for {args} while the other placeholders are filled. No field can put a NUL into a word.
_ARGS_MARK = "\0\0"
_STANDS_FOR_NO_FILE = re.compile(rb"\[(?:deleted|link to .*)\]\r?\n")


class OwnSettings(Struct, frozen=True):
    """The fields of a golden test that say how its command is started. With `files` it runs in a folder of its own."""

    args: list[str | int] | str | None = None
    environment: dict[str, str | int] | None = None
    stdin: Any = None
    files: dict[str, Any] | None = None
    input_file: str = ""

    @classmethod
    def of(cls, test: Mapping[str, Any]) -> Self:
        try:
            return msgspec.convert({name: test[name] for name in OWN_FIELDS if name in test}, cls)
        except msgspec.ValidationError as error:
            raise Unusable(f"the test cannot start its command: {error}") from None

    @property
    def variables(self) -> dict[str, str]:
        variables = {name: str(value) for name, value in (self.environment or {}).items()}
        if any(not name or "=" in name or "\0" in name + value for name, value in variables.items()):
            raise Unusable(f"a variable in '{ENVIRONMENT}' has no valid name, or holds a NUL")
        return variables

    def with_arguments(self, marked_words: Sequence[str]) -> list[str]:
        """The arguments go where `marking_args` left its mark, or else at the end.

        Within a word, such as the script of `sh -c`, they are quoted for a shell.
        """
        try:
            own = shlex.split(self.args) if isinstance(self.args, str) else list(map(str, self.args or ()))
        except ValueError as error:
            raise Unusable(f"the test's '{ARGS}' cannot be split into words: {str(error).lower()}") from None
        if any("\0" in word for word in own):
            raise Unusable(f"the test's '{ARGS}' have a NUL, which no argument can hold")
        if not any(_ARGS_MARK in word for word in marked_words):
            return [*marked_words, *own]
        words = []
        for word in marked_words:
            words += own if word == _ARGS_MARK else [word.replace(_ARGS_MARK, shlex.join(own))]
        return words

    def given_files(self, test: Mapping[str, Any], folder: Path) -> dict[Path, bytes]:
        files = dict(self.files or {})
        if self.input_file and "input" in test:
            files[self.input_file] = test["input"]
        for name in files:
            if "\0" in name or PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
                raise Unusable(f"the test's file '{name}' would lie outside its folder")
        return {folder / PurePosixPath(name): as_bytes(content) for name, content in files.items()}


def marking_args(words: Sequence[str]) -> list[str]:
    return [_ARGS_IN_COMMAND.sub(_ARGS_MARK, word) for word in words]


def reaching_home(words: Sequence[str], home: Path, is_given: Callable[[str], bool]) -> list[str]:
    """The command for another folder. `calc.py` in `python3 calc.py` still means the file in the executor's own."""
    return [
        str((home / word).absolute()) if at and os.path.isfile(home / word) and not is_given(word) else word  # noqa: PTH113
        for at, word in enumerate(words)
    ]


def write_given(files: Mapping[Path, bytes]) -> None:
    """A script can be run, as it could where it came from."""
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if content.startswith(b"#!"):
            path.chmod(0o755)


def _files_in(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.is_symlink() or path.is_file():
            yield path
        elif path.is_dir():
            yield from _files_in(path)


def written_in(folder: Path, given: Mapping[Path, bytes], most_bytes: int) -> dict[str, bytes]:
    """The files that are new, changed or gone, by their names. A link is not followed. Raises Unusable."""
    written = dict.fromkeys(given, DELETED.encode())
    try:
        for path in _files_in(folder):
            if path.is_symlink():
                content = os.fsencode(f"[link to {path.readlink()}]\n")
            else:
                with path.open("rb") as file:
                    content = file.read(most_bytes + 1)
            if content == given.get(path):
                del written[path]
                continue
            if not path.is_symlink() and _STANDS_FOR_NO_FILE.fullmatch(content):
                raise Unusable(f"the text of {path.name} is one that stands for a removed file or a link")
            written[path] = content
            most_bytes -= len(content)
            if most_bytes < 0:
                raise Unusable("the written files are larger than the limit for an answer")
    except (OSError, RecursionError) as error:
        raise Unusable(f"the written files cannot be read: {getattr(error, 'strerror', None) or error}") from None
    return {path.relative_to(folder).as_posix(): written[path] for path in sorted(written)}
