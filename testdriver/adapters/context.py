"""An adapter's surroundings, and its way to start programs: no shell, and nothing left running."""

import errno
import shlex
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from testdriver.adapters.errors import FrameworkError
from testdriver.adapters.log import Log
from testdriver.core.text import shorten
from testdriver.transport.process import describe_status, find_program, start_process, stop_process, was_killed
from testdriver.transport.signals import Stop
from testdriver.transport.system import system

_POLL_SECONDS = 0.02
# Frameworks have fixtures to tear down and workers to end.
_GRACE_SECONDS = 5
_file_numbers = count()

Command = Sequence[str | Path]
Poll = Callable[[], int | None]


@dataclass(frozen=True)
class Context:
    """What an adapter works with. `scratch` is a folder that is new for this run, so a report in it cannot be stale.

    `may_excuse` says that failures may be known, so it is worth extra time to look for a second cause.
    """

    cwd: Path
    extra_args: tuple[str, ...]
    scratch: Path
    log: Log
    stop: Stop
    stdout_is_taken: bool = False
    may_excuse: bool = False
    # How each program that a signal killed ended. Its exit code alone would look like failed tests.
    killed: list[str] = field(default_factory=list)

    @property
    def log_level(self) -> str:
        return self.log.level

    def find(self, program: str, install: str, local: Sequence[str] = ()) -> str:
        """The first of `local` in the project or a folder above it in the same repository, or `program` on PATH."""
        for folder in (self.cwd, *self.cwd.parents):
            for path in local:
                if found := find_program(str(folder / path)):
                    return found
                if (folder / path).is_file():
                    return str(folder / path)
            if (folder / ".git").exists():
                break
        if found := find_program(program):
            return found
        raise FrameworkError(f"{program} is not installed: it is not in the project or on PATH", install)

    def option(self, *names: str) -> str | None:
        """The value that the extra arguments give to an option."""
        for argument, following in zip(self.extra_args, (*self.extra_args[1:], None), strict=False):
            name, equals, value = argument.partition("=")
            if name in names:
                return value if equals else following
        return None

    def show(self, text: str) -> None:
        """Passes on the framework's own output."""
        print(text, end="", file=sys.stderr if self.stdout_is_taken else sys.stdout, flush=True)

    def run(self, command: Command, environment: Mapping[str, str] | None = None, **streams: Any) -> int:
        """Runs a program with our streams, and returns its exit code: 1 if it was killed."""
        self.log.say("info", f"Running {_spell(command)}")
        with self.started(command, environment, **streams) as poll:
            return self.wait(poll)

    def follow(
        self,
        command: Command,
        on_line: Callable[[str], None],
        level: str = "info",
        environment: Mapping[str, str] | None = None,
    ) -> int:
        """Like `run`, but hands over each line of stdout and stderr, in the order written."""
        self.log.say(level, f"Running {_spell(command)}")
        path = self.scratch / f"output-{next(_file_numbers)}"
        with path.open("ab") as sink, path.open("rb") as source:
            unfinished = b""

            def read_lines() -> bool:
                nonlocal unfinished
                *lines, unfinished = (unfinished + source.read()).split(b"\n")
                for line in lines:
                    on_line(line.decode(errors="replace") + "\n")
                return False

            with self.started(command, environment, stdout=sink, stderr=sink) as poll:
                code = self.wait(poll, read_lines)
            read_lines()
            if unfinished:
                on_line(unfinished.decode(errors="replace") + "\n")
        return code

    def ask(self, command: Command) -> tuple[int, list[str]]:
        """A program's exit code and lines of output, which are shown only if it fails."""
        lines: list[str] = []
        code = self.follow(command, lines.append, "debug")
        if code:
            self.show("".join(lines))
        return code, lines

    @contextmanager
    def started(self, command: Command, environment: Mapping[str, str] | None = None, **streams: Any) -> Iterator[Poll]:
        if self.stdout_is_taken:
            streams.setdefault("stdout", 2)
        try:
            process = start_process(list(map(str, command)), self.cwd, environment, **streams)
        except OSError as error:
            hints = {
                errno.E2BIG: "Select fewer tests in one run, or whole files and suites.",
                errno.EACCES: f"Make it executable: chmod +x {shlex.quote(str(command[0]))}",
                errno.ENOENT: "Install it. If it is a script, check its #! line and its line endings.",
            }
            message = f"cannot start {command[0]}: {error.strerror}"
            raise FrameworkError(message, hints.get(error.errno or 0, "")) from None
        try:
            yield process.poll
        finally:
            stop_process(process, _GRACE_SECONDS)

    def wait(self, poll: Poll, until: Callable[[], bool] = lambda: False) -> int:
        while (code := poll()) is None:
            if self.stop.requested:
                return 1
            if until():
                return 0
            time.sleep(_POLL_SECONDS)
        if was_killed(code):
            self.killed.append(describe_status(code))
        return 1 if was_killed(code) else code


def _spell(command: Command) -> str:
    return shorten(system.shell_line(list(map(str, command))), 600)
