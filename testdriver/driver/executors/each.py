"""`each`: a command that is started for every test. A link turns the way in which it ends into the reply."""

import base64
import os
import tempfile
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import xxhash
from msgspec import Meta, Struct
from msgspec.structs import replace

from testdriver.core.block import Block
from testdriver.core.commands import OptionalCommand, words_of
from testdriver.core.comparisons import comparison_of
from testdriver.core.errors import KeyProblem
from testdriver.core.exactjson import MAX_NESTING, dumps, loads, loads_as_written, too_deep
from testdriver.core.metadata import SuiteInfo
from testdriver.core.replies import Reply
from testdriver.core.secrets import Content
from testdriver.core.streams import HIGHEST_STATUS, STATUS, STDERR, WRITTEN
from testdriver.core.text import shorten, show_value
from testdriver.driver.executors.base import Executor, RecordedTest
from testdriver.driver.executors.golden_runs import (
    OWN_FIELDS,
    OwnSettings,
    marking_args,
    reaching_home,
    write_given,
    written_in,
)
from testdriver.driver.executors.inputs import Inputs
from testdriver.driver.executors.placeholders import Unusable, as_bytes, feed_for, fields_in
from testdriver.driver.executors.shell_lines import SCRATCH, print_bytes, quoted
from testdriver.driver.executors.tree_files import TreeFiles
from testdriver.driver.replies import protocol
from testdriver.transport.link import Ended, Event, Output, Stderr
from testdriver.transport.process import ProcessLink, describe_status
from testdriver.transport.words import split_words

# Stands for a temporary folder that is not there yet.
_UNMADE = Path(SCRATCH)
_STDERR_BYTES = 4000
_REASON_CHARACTERS = 400
_TOO_LONG = f"the output is longer than the limit of {protocol.MAX_LINE_BYTES >> 20} MiB"
_MAY_BE_CUT = (
    "a child of the program was still holding its output, which may not be whole. "
    "Wait for that child, or send its output elsewhere, as in `server > /dev/null &`"
)


Stdout = Literal["text", "json", "bytes"]


class Launch(Struct, frozen=True):
    """What the process for one test gets. Its `files` are not written yet."""

    words: list[str]
    stdin: bytes
    files: dict[Path, bytes]
    folder: Path | None
    environment: dict[str, str]


class Each(Executor, frozen=True):
    """A command that is started for each test. Its words may name fields; the statuses in `reject` refuse the input."""

    each: OptionalCommand
    stdin: str | None = None
    stdout: Stdout = "text"
    reject: tuple[Annotated[int, Meta(ge=0)], ...] = ()

    isolates_tests = True

    def __post_init__(self) -> None:
        if not self.words or not self.words[0] or fields_in(self.words[:1]):
            raise KeyProblem([], "`each` must start with a program")
        if 0 in self.reject:
            raise KeyProblem([], "`reject` cannot hold 0, which is the status of a result")

    def key_contents(self) -> dict[str, Content]:
        return {"stdin": "words", "stdout": "words"}

    @property
    def words(self) -> Sequence[str]:
        return _words_in(self.each)

    def for_suite(self, info: SuiteInfo, blocks: Sequence[Block]) -> Self:
        tree, streams = TreeFiles.of(info, self.folder), comparison_of(info.compare).streams
        return self.changed(inputs=replace(Inputs.of(info, blocks), tree=tree, streams=streams))

    def open(self) -> "EachLink":
        return EachLink(self)

    def launch(self, test: Mapping[str, Any], scratch: Path, run_folder: Path | None = None) -> Launch:
        """How the process for a test is started, with any temporary files in `scratch`. Raises Unusable."""
        home, tree, streams = Path(run_folder or "", self.folder or ""), self.inputs.tree, self.inputs.streams
        own = OwnSettings.of(test) if streams else OwnSettings()
        has_own_folder = own.files is not None or WRITTEN in streams

        def own_file(field: str, content: bytes) -> str | None:
            if field != "input":
                return None
            if has_own_folder:
                return own.input_file
            return tree.path_of(test["label"], content, home) if tree else None

        if not streams:
            feed = feed_for(self.words, self.stdin, test, self.inputs, scratch, own_file)
            return Launch(feed.words, feed.stdin, feed.files, self.folder, self.environment)
        words, given = marking_args(self.words), {}
        if has_own_folder:
            given = own.given_files(test, scratch)
            words = reaching_home(words, home, lambda word: scratch / word in given)
        # Those fields are not what the command gets on stdin by default.
        rest = {name: value for name, value in test.items() if name not in OWN_FIELDS or name in self.fields_read}
        feed = feed_for(words, self.stdin, rest, self.inputs, scratch, own_file)
        if own.stdin is not None:
            feed = replace(feed, stdin=as_bytes(own.stdin))
        elif not self.inputs.of_test(rest):
            feed = replace(feed, stdin=b"")
        folder, environment = scratch if has_own_folder else self.folder, self.environment | own.variables
        return Launch(own.with_arguments(feed.words), feed.stdin, given | feed.files, folder, environment)

    def arguments_for(self, test: Mapping[str, Any]) -> list[str]:
        try:
            return self.launch(test, _UNMADE).words
        except Unusable:
            return []

    @property
    def fields_read(self) -> Sequence[str]:
        words = marking_args(self.words) if self.inputs.streams else self.words
        return [*filter(None, [self.stdin]), *fields_in(words)]

    def tells_version(self, reply: Mapping[str, Any]) -> bool:
        return False

    def source_files(self) -> list[Path]:
        return [(self.folder or Path()) / word for word in self.words]

    def repro_line(self, test: RecordedTest) -> str | None:
        """The suite's own file stands in for an input that has its very bytes."""
        try:
            launch = self.launch(loads_as_written(test.request), _UNMADE, test.run_folder)
        except Unusable:
            return None
        if launch.folder is _UNMADE:
            return None
        source, words, preparations = test.source, launch.words, []
        held = source.read_bytes() if source else None
        for path, content in launch.files.items():
            if source and content == held and path.suffix in ("", source.suffix):
                words = [word.replace(str(path), str(source.absolute())) for word in words]
            else:
                preparations.append(f"{print_bytes(content)} > {quoted(str(path))}")
        command = self.with_variables(launch.environment).in_its_setting(" ".join(map(quoted, words)), test.run_folder)
        if launch.stdin == held:
            command = f"{command} < {quoted(str(source))}"
        else:
            command = f"{print_bytes(launch.stdin)} | {command}" if launch.stdin else f"{command} < /dev/null"
        return " && ".join(["files=$(mktemp -d)", *preparations, command]) if preparations else command

    def debug(self, test: RecordedTest, scratch: Path) -> int:
        from testdriver.transport.foreground import run_in_foreground

        try:
            launch = self.launch(loads_as_written(test.request), scratch)
        except Unusable as problem:
            raise OSError(str(problem)) from None
        write_given(launch.files)
        words = [self.find_program(launch.words[0]), *launch.words[1:]]
        return run_in_foreground(words, launch.folder, launch.environment, launch.stdin)


@lru_cache(maxsize=256)
def _words_in(line: str) -> Sequence[str]:
    return words_of(line) or split_words(line)


def read_output(output: bytes, form: Stdout, key: str = "stdout") -> Any:
    """The result that the bytes stand for. `key` is the one that gave the form. Raises Unusable."""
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
        raise Unusable(f'the output is not UTF-8 at byte {error.start}; {key} = "bytes" takes any') from None


class _Attempt:
    """The process for one test, and its temporary files. `reply` is set once it is over."""

    def __init__(self, each: Each, program: str, test: dict[str, Any]) -> None:
        self.label = test["label"]
        self.reply: Reply | None = None
        self._each = each
        self._stdout = bytearray()
        self._stderr = bytearray()
        self._most_stderr = protocol.MAX_LINE_BYTES + 1 if STDERR in each.inputs.streams else _STDERR_BYTES
        self._scratch: Path | None = None
        self._resources = ExitStack()
        try:
            self._start(program, test)
        except Unusable as problem:
            self.reply = {"unusable": str(problem)}
        except OSError as error:
            self.reply = {"unusable": f"{each.words[0]} cannot start: {error.strerror or error}"}

    def _start(self, program: str, test: dict[str, Any]) -> None:
        launch = self._each.launch(test, _UNMADE)
        # Most tests need no temporary folder, and making one takes time.
        if launch.files or launch.folder is _UNMADE:
            scratch = tempfile.TemporaryDirectory(prefix="testdriver-", ignore_cleanup_errors=True)
            self._scratch = Path(self._resources.enter_context(scratch)).resolve()
            launch = self._each.launch(test, self._scratch)
        self._given = launch.files
        write_given(launch.files)
        self._process = ProcessLink([program, *launch.words[1:]], launch.folder, launch.environment)
        self._resources.callback(self._process.close)
        self._process.send(launch.stdin)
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
                    self._stderr += event.data[: self._most_stderr - len(self._stderr)]
                elif isinstance(event, Ended):
                    self.reply = self._reply_for(event)
            if max(len(self._stdout), len(self._stderr)) > protocol.MAX_LINE_BYTES:
                self.reply = {"unusable": _TOO_LONG}
            if time.monotonic() >= deadline:
                break
        return [Stderr(self._stable(written))] if written else []

    def _stable(self, output: bytes) -> bytes:
        """The output without the temporary folder, whose name is random. A file in it is left with its bare name."""
        if (tree := self._each.inputs.tree) and tree.is_unpacked:
            output = output.replace(os.fsencode(f"{tree.root}/"), b"")
        if self._scratch is None:
            return output
        folder = f"{self._scratch}{os.sep}"
        # As it is, and as JSON or a literal of a program spells it.
        for spelling in (folder, folder.replace("\\", "\\\\"), folder.replace("/", "\\/"), folder.replace("\\", "/")):
            output = output.replace(os.fsencode(spelling), b"")
        output = output.replace(os.fsencode(self._scratch), b".")
        # What is left is the folder's bare name, or a relative path through it.
        return output.replace(os.fsencode(self._scratch.name), b"testdriver-files")

    def _reply_for(self, end: Ended) -> Reply:
        status = end.status
        # A signal gives a negative status, and a crash on Windows a huge one.
        is_answer = 0 <= status <= HIGHEST_STATUS if self._each.inputs.streams else not status
        if not is_answer and status in self._each.reject:
            said = self._stable(bytes(self._stderr or self._stdout[:_STDERR_BYTES])).decode(errors="replace").strip()
            return {"rejected": shorten(said, _REASON_CHARACTERS) or f"exit status {status}"}
        if not is_answer:
            hint = ", which is not in `reject`" if 0 < status < 126 else ""
            return {"crashed": f"{self._each.words[0]} {describe_status(status)}{hint}"}
        if end.may_be_cut:
            return {"unusable": _MAY_BE_CUT}
        try:
            if self._each.inputs.streams:
                return {"result": {name: self._stream(name, status) for name in self._each.inputs.streams}}
            return {"result": read_output(self._stable(bytes(self._stdout)), self._each.stdout)}
        except Unusable as problem:
            return {"unusable": str(problem)}

    def _stream(self, name: str, status: int) -> Any:
        if name == STATUS:
            return status
        if name == WRITTEN:
            assert self._scratch
            written = written_in(self._scratch, self._given, protocol.MAX_LINE_BYTES)
            return {file: read_output(self._stable(content), "bytes") for file, content in written.items()}
        return read_output(self._stable(bytes(self._stderr if name == STDERR else self._stdout)), "bytes")

    def close(self) -> None:
        self._resources.close()


class EachLink:
    """A Link to a command that takes one test and exits. Raises OSError if there is no such program.

    `receive` gives one reply at most, so that whatever came on stderr is kept with the right test.
    """

    def __init__(self, each: Each) -> None:
        self._each = each
        self._program = each.find_program(each.words[0])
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
            test = loads_as_written(self._lines.popleft())
            self._attempt = _Attempt(self._each, self._program, test)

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
