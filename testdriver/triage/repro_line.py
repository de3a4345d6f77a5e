"""Shell lines that put tests to an executor without the driver. Nothing is started here."""

import re
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from testdriver.core.block import request_line
from testdriver.core.exactjson import request_keeping_digits
from testdriver.core.metadata import SectionInfo
from testdriver.core.programs import Call, Each
from testdriver.core.results import Case, Result
from testdriver.core.text import is_invisible, visible
from testdriver.driver.programs.call import host_words
from testdriver.driver.programs.fields import Unusable
from testdriver.driver.programs.steps import Step, steps_of
from testdriver.driver.protocol import as_raw_utf8
from testdriver.record.reader import Section
from testdriver.transport.system import system
from testdriver.triage.program_line import each_line

# Words alone: anything else may be a list or a comment, and needs a shell of its own.
_SIMPLE_COMMAND = re.compile(r"[\w./][\w@%+:,./-]*(?: [\w@%+=:,./-]+)*", re.ASCII)
_AFTER_SETUP = 'here=$PWD; eval "$1" </dev/null >&2 && cd "$here" && shift && exec "$@"'


def protocol_command(info: SectionInfo) -> str:
    """The shell line of the process that reads test lines from a pipe, if there is one."""
    if isinstance(info.program, Call):
        return shlex.join(host_words(info.program))
    return "" if info.connect else info.command


def speaks_protocol(section: Section) -> bool:
    return section.is_data and bool(protocol_command(section.info))


def as_sent(section: Section, request: bytes) -> bytes:
    return as_raw_utf8(request) if section.info.raw_utf8 else request


def debug_line(section: Section, result: Result, *options: str) -> str:
    """Stands in for the other lines where the shell has no `printf`: the driver feeds the test, and judges nothing."""
    choice = ["--exec", section.executor, "--type", section.type, *options]
    label = ["--", result.label] if result.label.startswith("-") else [result.label]
    return printable(
        system.shell_line(["testdriver", "repro", "--debug", *choice, str(section.suite.path.parent), *label])
    )


def printable(line: str) -> str:
    """The same command without control characters, which must stand in single quotes, as `shlex` leaves them."""

    def spelled(character: str) -> str:
        octal = "".join(f"\\{byte:03o}" for byte in character.encode(errors="surrogatepass"))
        return f"'\"$(printf '{octal}')\"'"

    if not system.HAS_POSIX_SHELL:
        return visible(line)
    is_plain = line.isascii() and line.isprintable()
    return line if is_plain else "".join(spelled(c) if is_invisible(c) and c != "\n" else c for c in line)


def _launched(info: SectionInfo, folder: Path | None, words: str) -> str:
    """A program and its arguments, with the executor's set-up, variables and folder around them."""
    if info.setup:
        words = f"{shlex.join(['bash', '-c', _AFTER_SETUP, 'setup', info.setup])} {words}"
    if info.environment:
        words = f"env {shlex.join(f'{name}={value}' for name, value in info.environment.items())} {words}"
    return system.in_folder(words, Path(folder or "", info.folder) if info.folder else folder)


def launch_words(info: SectionInfo, folder: Path | None = None) -> str:
    """Starts the executor as the run did. `folder` is where the run itself was, if that is elsewhere."""
    command = protocol_command(info)
    is_words = info.program or (_SIMPLE_COMMAND.fullmatch(command) and not info.setup)
    return _launched(info, folder, command if is_words else f"sh -c {shlex.quote(command)}")


def print_words(requests: Sequence[bytes], linger: float = 0) -> str:
    """`linger` holds #EXIT back, for an executor that drops its unfinished work on it."""
    lines = shlex.join(request.decode() for request in requests)
    if linger:
        return f"{{ printf '%s\\n' {lines}; sleep {linger:g}; echo '#EXIT'; }}"
    return f"printf '%s\\n' {lines} '#EXIT'"


def _step_line(step: Step, folder: Path | None, source: Path | None) -> str | None:
    if isinstance(each := step.info.program, Each):
        return each_line(each, step.test, partial(_launched, step.info, folder), source)
    if protocol_command(step.info):
        return f"{print_words([request_keeping_digits(step.test)])} | {launch_words(step.info, folder)}"
    return None


def steps_line(steps: Sequence[Step], folder: Path | None = None, source: Path | None = None) -> str | None:
    """The line that runs the steps one after another. `source` is a file that may hold the test's input."""
    try:
        lines = [_step_line(step, folder, source) for step in steps]
    except Unusable:
        return None
    return printable("; ".join(filter(None, lines))) if all(lines) else None


def _line(section: Section, result: Result, folder: Path | None) -> str | None:
    if not system.HAS_POSIX_SHELL and (speaks_protocol(section) or section.info.program):
        return debug_line(section, result)
    if speaks_protocol(section):
        request = result.request or request_line(Case(result.label, result.input), section.type)
        return f"{print_words([as_sent(section, request)])} | {launch_words(section.info, folder)}"
    if section.info.program:
        return steps_line(steps_of(section.info, result), folder)
    if section.is_data and section.info.bundled:
        options = [("exec", section.info.bundled), ("type", section.type), ("label", result.label)]
        options += [("data", file) for file in section.suite.info.files[:1]]
        words = ["testdriver", *(f"--{name}={value}" for name, value in options)]
        return system.in_folder(system.shell_line([*words, "--raw-utf8"] if section.info.raw_utf8 else words), folder)
    own = result.details.get("repro")
    return system.in_folder(own, folder) if isinstance(own, str) else None


def repro_line(section: Section, result: Result, folder: Path | None = None) -> str | None:
    """The line that shows one result again: through the driver for an executor that is not on a pipe.

    Other producers may give a line of their own.
    """
    line = _line(section, result, folder)
    return line and printable(line)
