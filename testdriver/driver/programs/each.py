"""`each`: a link that starts one process for every test, and turns its ending into the reply."""

import base64
import os
import tempfile
import time
from collections import deque
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import xxhash

from testdriver.core.exactjson import MAX_NESTING, dumps, loads, loads_keeping_digits, too_deep
from testdriver.core.programs import Each, Stdout
from testdriver.core.replies import Reply
from testdriver.core.text import shorten, show_value
from testdriver.driver import protocol
from testdriver.driver.executor import Executor
from testdriver.driver.programs.fields import Unusable, feed_for, uses_files
from testdriver.transport.link import Ended, Event, Output, Stderr
from testdriver.transport.process import ProcessLink, describe_status
from testdriver.transport.system import system

_STDERR_BYTES = 4000
_REASON_CHARACTERS = 400
_TOO_LONG = f"the output is longer than the limit of {protocol.MAX_LINE_BYTES >> 20} MiB"


def find_program(word: str, executor: Executor) -> str:
    """The absolute path of what the executor would start for `word`. Raises OSError."""
    folder = (executor.folder or Path()).absolute()
    if found := system.find_program(word, folder, executor.environment):
        return found
    is_path = Path(word).name != word
    raise OSError(f"{folder / word} is not an executable file" if is_path else f"there is no program '{word}' on PATH")


def _result(output: bytes, form: Stdout) -> Any:
    if form == "json":
        try:
            value = loads(output)
        except ValueError as error:
            shown = show_value(output[:1000].decode(errors="replace"), 200)
            raise Unusable(f"the output is not JSON ({error}): {shown}") from None
        if len(output) > 2 * MAX_NESTING and too_deep(value):
            raise Unusable(f"the output is nested more than {MAX_NESTING} levels deep")
        return value
    try:
        return output.decode()
    except UnicodeDecodeError as error:
        if form == "bytes":
            return {"base64": base64.b64encode(output).decode()}
        raise Unusable(f'the output is not UTF-8 at byte {error.start}; stdout = "bytes" takes any') from None


class _Attempt:
    """The process for one test, and its temporary files. `reply` is set once it is over."""

    def __init__(self, each: Each, program: str, executor: Executor, test: dict[str, Any]) -> None:
        self.label = test["label"]
        self.reply: Reply | None = None
        self._each = each
        self._stdout = bytearray()
        self._stderr = b""
        self._resources = ExitStack()
        try:
            self._start(program, executor, test)
        except Unusable as problem:
            self.reply = {"unusable": str(problem)}
        except OSError as error:
            self.reply = {"unusable": f"{each.words[0]} cannot start: {error.strerror or error}"}

    def _start(self, program: str, executor: Executor, test: dict[str, Any]) -> None:
        folder = Path()
        if uses_files(self._each.words):
            scratch = tempfile.TemporaryDirectory(prefix="testdriver-", ignore_cleanup_errors=True)
            folder = Path(self._resources.enter_context(scratch))
        feed = feed_for(self._each, test, folder)
        feed.write_files()
        self._process = ProcessLink([program, *feed.words[1:]], executor.folder, executor.environment)
        self._resources.callback(self._process.close)
        self._process.send(feed.stdin)
        self._process.end_input()

    def wait(self, seconds: float) -> list[Event]:
        """Returns what the process has written to stderr meanwhile."""
        deadline, written = time.monotonic() + seconds, b""
        while self.reply is None:
            for event in self._process.receive(deadline - time.monotonic()):
                if isinstance(event, Output):
                    self._stdout += event.data
                elif isinstance(event, Stderr):
                    written = (written + event.data)[-_STDERR_BYTES:]
                    self._stderr += event.data[: _STDERR_BYTES - len(self._stderr)]
                elif isinstance(event, Ended):
                    self.reply = self._reply_for(event.status)
            if len(self._stdout) > protocol.MAX_LINE_BYTES:
                self.reply = {"unusable": _TOO_LONG}
            if time.monotonic() >= deadline:
                break
        return [Stderr(written)] if written else []

    def _reply_for(self, status: int) -> Reply:
        if status in self._each.reject:
            said = (self._stderr or self._stdout[:_STDERR_BYTES]).decode(errors="replace").strip()
            return {"rejected": shorten(said, _REASON_CHARACTERS) or f"exit status {status}"}
        if status:
            hint = ", which is not in `reject`" if 0 < status < 126 else ""
            return {"crashed": f"{self._each.words[0]} {describe_status(status)}{hint}"}
        try:
            return {"result": _result(bytes(self._stdout), self._each.stdout)}
        except Unusable as problem:
            return {"unusable": str(problem)}

    def close(self) -> None:
        self._resources.close()


class EachLink:
    """A Link to a command that takes one test and exits. Raises OSError if there is no such program.

    `receive` gives one reply at most, so that whatever came on stderr is kept with the right test.
    """

    def __init__(self, each: Each, executor: Executor) -> None:
        self._each, self._executor = each, executor
        self._program = find_program(each.words[0], executor)
        self._lines: deque[bytes] = deque()
        self._attempt: _Attempt | None = None
        self._input_ended = False

    def send(self, lines: bytes) -> None:
        self._lines.extend(line for line in lines.split(b"\n") if line.strip())

    def end_input(self) -> None:
        self._input_ended = True

    def receive(self, seconds: float) -> list[Event]:
        self._start_next()
        if self._attempt is None:
            return self._between_tests(seconds)
        attempt = self._attempt
        events = attempt.wait(seconds)
        if attempt.reply is None:
            return events
        self.close()
        # It runs while the driver judges this reply.
        self._start_next()
        line = dumps({"label": attempt.label, **attempt.reply})
        if len(line) > protocol.MAX_LINE_BYTES:
            line = dumps({"label": attempt.label, "unusable": _TOO_LONG})
        return [*events, Output(line + b"\n")]

    def close(self) -> None:
        if self._attempt:
            self._attempt.close()
            self._attempt = None

    def _start_next(self) -> None:
        if self._attempt is None and self._lines and self._lines[0].startswith(b"{"):
            test = loads_keeping_digits(self._lines.popleft())
            self._attempt = _Attempt(self._each, self._program, self._executor, test)

    def _between_tests(self, seconds: float) -> list[Event]:
        command = self._lines.popleft() + b"\n" if self._lines else None
        if command == protocol.VERSION:
            return [Output(dumps(self._version()) + b"\n")]
        if command == protocol.EXIT or (command is None and self._input_ended):
            return [Ended(0)]
        if command is None:
            time.sleep(seconds)
        return []

    def _version(self) -> dict[str, str]:
        """No flag asks every program for its version, so a digest of its file tells two builds apart."""
        path = Path(self._program)
        digest = xxhash.xxh32_hexdigest(path.read_bytes()) if os.access(path, os.R_OK) else "unknown"
        return {"platform": path.name, "platformVersion": f"build {digest}"}
