"""Shell lines that put tests to an executor without the driver. Nothing is started here."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from testdriver.core.block import request_line
from testdriver.core.results import Case, Result
from testdriver.core.text import is_invisible
from testdriver.driver.protocol import as_raw_utf8
from testdriver.record.reader import Section

# Words alone: anything else may be a list or a comment, and needs a shell of its own.
_SIMPLE_COMMAND = re.compile(r"[\w./][\w@%+:,./-]*(?: [\w@%+=:,./-]+)*", re.ASCII)
_AFTER_SETUP = 'here=$PWD; eval "$1" </dev/null >&2 && cd "$here" && exec sh -c "$2"'


def speaks_protocol(section: Section) -> bool:
    """Whether the section's command reads test lines from a pipe."""
    return section.is_data and bool(section.info.command) and not section.info.connect


def as_sent(section: Section, request: bytes) -> bytes:
    return as_raw_utf8(request) if section.info.raw_utf8 else request


def in_folder(line: str, folder: Path | None) -> str:
    return f"(cd -- {shlex.quote(str(folder))} && {line})" if folder else line


def printable(line: str) -> str:
    """The same command without control characters, which must stand in single quotes, as `shlex` leaves them."""

    def spelled(character: str) -> str:
        octal = "".join(f"\\{byte:03o}" for byte in character.encode(errors="surrogatepass"))
        return f"'\"$(printf '{octal}')\"'"

    is_plain = line.isascii() and line.isprintable()
    return line if is_plain else "".join(spelled(c) if is_invisible(c) and c != "\n" else c for c in line)


def launch_words(section: Section, folder: Path | None = None) -> str:
    """Starts the executor as the run did. `folder` is where the run itself was, if that is elsewhere."""
    command = section.info.command
    if setup := section.info.setup:
        command = shlex.join(["bash", "-c", _AFTER_SETUP, "setup", setup, command])
    elif not _SIMPLE_COMMAND.fullmatch(command):
        command = f"sh -c {shlex.quote(command)}"
    if environment := section.info.environment:
        command = f"env {shlex.join(f'{name}={value}' for name, value in environment.items())} {command}"
    own = section.info.folder
    return in_folder(command, Path(folder or "", own) if own else folder)


def print_words(requests: Sequence[bytes], linger: float = 0) -> str:
    """`linger` holds #EXIT back, for an executor that drops its unfinished work on it."""
    lines = shlex.join(request.decode() for request in requests)
    if linger:
        return f"{{ printf '%s\\n' {lines}; sleep {linger:g}; echo '#EXIT'; }}"
    return f"printf '%s\\n' {lines} '#EXIT'"


def _line(section: Section, result: Result, folder: Path | None) -> str | None:
    if speaks_protocol(section):
        request = request_line(Case(result.label, result.input), section.type)
        return f"{print_words([as_sent(section, request)])} | {launch_words(section, folder)}"
    if section.is_data and section.info.bundled:
        options = [("exec", section.info.bundled), ("type", section.type), ("label", result.label)]
        options += [("data", file) for file in section.suite.info.files[:1]]
        words = ["testdriver", *(f"--{name}={value}" for name, value in options)]
        return in_folder(shlex.join([*words, "--raw-utf8"] if section.info.raw_utf8 else words), folder)
    own = result.details.get("repro")
    return in_folder(own, folder) if isinstance(own, str) else None


def repro_line(section: Section, result: Result, folder: Path | None = None) -> str | None:
    """The line that shows one result again: through the driver for an executor that is not on a pipe.

    Other producers may give a line of their own.
    """
    line = _line(section, result, folder)
    return line and printable(line)
