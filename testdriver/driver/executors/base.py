"""What every kind of executor can do. It is part of the public API, as `testdriver.plugins.Executor`."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import msgspec
from msgspec import Struct

from testdriver.core.block import Block
from testdriver.core.commands import OptionalCommand, words_of
from testdriver.core.errors import UserError
from testdriver.core.identity import Identity
from testdriver.core.metadata import SuiteInfo
from testdriver.core.rejection_codes import code_path
from testdriver.core.secrets import Content
from testdriver.core.tables import INTERNAL, Seconds
from testdriver.driver.executors.inputs import Inputs
from testdriver.driver.executors.servers import Servers
from testdriver.driver.executors.shell_lines import print_tests
from testdriver.driver.replies import protocol
from testdriver.transport.link import Link
from testdriver.transport.process import ProcessLink
from testdriver.transport.system import system

# Words alone: anything else may be a list or a comment, and needs a shell of its own.
_SIMPLE_COMMAND = re.compile(r"[\w./][\w@%+:,./-]*(?: [\w@%+=:,./-]+)*", re.ASCII)
_AFTER_SETUP = 'here=$PWD; eval "$1" </dev/null >&2 && cd "$here" && shift && exec "$@"'


class RecordedTest(Struct, frozen=True):
    """A test that is to be shown again, without the driver.

    `request` is its line as it was sent, and `reply` holds the fields of the reply that no verdict uses.
    `run_folder` is where the run was, if that is not here. `source` is a file that may hold the test's very input.
    """

    request: bytes
    reply: Mapping[str, Any] = {}
    run_folder: Path | None = None
    source: Path | None = None


class Place(Struct, frozen=True, omit_defaults=True):
    """Where a key's value begins in the config. It `spans_lines` if each line of the value is a line of the file."""

    file: str
    line: int = 1
    spans_lines: bool = False

    def line_of(self, line: int) -> int:
        """The line of the file that has this line of the value."""
        return self.line + line - 1 if self.spans_lines else self.line


class Executor(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind", tag=str.lower):
    """A program under test. Each subclass is one kind, and its fields are the keys of an `[executors.NAME]` table.

    A kind is chosen by the key that has its name in lower case: a table with `each = "..."` becomes an `Each`.
    A record stores the executor as it is, with that name as `kind`.

    The driver only ever speaks the protocol, over a `Link`. Most kinds start a process that speaks it, and need only
    say which in `process`. The others override `open`, and answer on their program's behalf.
    """

    folder: Path | None = None
    environment: dict[str, str] = {}
    # A command to run first. The variables that it exports stay in effect.
    setup: OptionalCommand = ""
    # The suites that it runs. None means all.
    types: tuple[str, ...] | None = None
    timeout: Seconds | None = None
    # The tags of the tests that it does not support, each with the reason.
    without: dict[str, str] = {}
    # Suites that it runs in place of the run's.
    data: tuple[Path, ...] = ()
    # Inputs that it must accept. They show that it works at all, where the suites have only invalid ones.
    valid_input: tuple[dict[str, Any], ...] = ()
    # Where the code of a rejection is: a dotted name, or a regular expression for the message.
    reject_code: str = ""
    # The project's programs and links that must be up for it. None means those whose address it mentions.
    needs: tuple[str, ...] | None = None

    name: Annotated[str, INTERNAL] = ""
    servers: Annotated[Servers | None, INTERNAL] = None
    # Set where the name is not simply the implementation's.
    identity: Annotated[Identity | None, INTERNAL] = None
    # The version that its reply to #VERSION must show.
    required_version: Annotated[str, INTERNAL] = ""
    # The executors that `member_names` names.
    members: Annotated[tuple[Any, ...], INTERNAL] = ()
    # Which fields are the input in the suite at hand; see `for_suite`.
    inputs: Annotated[Inputs, INTERNAL] = Inputs()

    # Whether the user's own code speaks the protocol. It may then get it wrong, and `doctor` probes for that.
    speaks_protocol: ClassVar[bool] = False
    # Whether replies may wait in a buffer until the input ends.
    may_buffer: ClassVar[bool] = False
    # Whether #VERSION is sure of a reply once it has started, however long that takes.
    always_answers_version: ClassVar[bool] = False
    # Whether it connects to the driver, and so has no stdin that could end.
    dials_in: ClassVar[bool] = False
    # Whether each test gets a process of its own, so that tests share neither state nor stderr.
    isolates_tests: ClassVar[bool] = False
    # Whether `for_suite` must see every test, so that it cannot start on a suite that is still being read.
    needs_whole_suite: ClassVar[bool] = False
    # Whether each suite needs a program of its own; see `build_program`.
    is_built_for_suite: ClassVar[bool] = False

    # How a table becomes an executor.

    @classmethod
    def class_for(cls, table: Mapping[str, Any]) -> type["Executor"]:
        """The class for this table, if the kind has several."""
        return cls

    @classmethod
    def expand(cls, name: str, table: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        """If the table stands for several executors, the table of each by its name."""
        return {}

    def placed(self, place_of: Callable[[str], Place]) -> Self:
        """Lets a kind note where its keys stand in the config, for the errors that only show later."""
        return self

    def member_names(self) -> Sequence[str]:
        """The other executors of the project that this one is made of."""
        return ()

    def with_members(self, members: Sequence["Executor"]) -> Self:
        """Without a `reject_code` of its own it takes the first member's, whose rejections it passes on."""
        inherited = members[0].reject_code if members else ""
        return self.changed(members=tuple(members), reject_code=self.reject_code or inherited)

    def changed(self, **fields: Any) -> Self:
        return msgspec.structs.replace(self, **fields)

    def with_variables(self, variables: Mapping[str, str]) -> Self:
        return self.changed(environment={**self.environment, **variables})

    def for_suite(self, info: SuiteInfo, blocks: Sequence[Block]) -> Self:
        """The executor that runs this suite. One that speaks the protocol gets whole tests, and so stays as it is."""
        return self if self.speaks_protocol else self.changed(inputs=Inputs.of(info, blocks))

    def key_contents(self) -> dict[str, Content]:
        """What the keys of this kind hold, so that their secrets can be hidden. Any other is read as a command."""
        return {}

    def as_json(self) -> dict[str, Any]:
        stored: dict[str, Any] = msgspec.to_builtins(self, enc_hook=lambda path: str(path.absolute()))
        if self.members:
            stored["members"] = [member.as_json() for member in self.members]
        if contents := {key: content for key, content in self.key_contents().items() if key in stored}:
            stored["key_contents"] = contents
        return stored

    # How it is started.

    def needs_build(self) -> bool:
        """Whether `prepared` would take long. Raises UserError if this machine lacks what the build needs."""
        return False

    def prepared(self, optimised: bool = False) -> Self:
        """The executor, built and ready to start on this machine. Raises UserError if it cannot be."""
        return self

    def build_program(self) -> None:
        """After `for_suite`, build what `open` would else have to. Raises UserError."""

    @property
    def process(self) -> str | list[str] | None:
        """The shell line or the words of a process that speaks the protocol on its stdin and stdout."""
        return None

    def open(self) -> Link:
        """Starts the program afresh. Raises OSError if it cannot start."""
        command = self.process
        if command is None:
            raise OSError(f"the executor kind '{self.__struct_config__.tag}' has neither `process` nor `open`")
        words = command if isinstance(command, str) else [self.find_program(command[0]), *command[1:]]
        return ProcessLink(words, self.folder, self.environment)

    def starts_alike(self, one: Inputs, other: Inputs) -> bool:
        """Whether a process that was started for a suite with some inputs can serve a suite with the others."""
        return one == other

    def open_with_servers(self) -> Link:
        """Like `open`, after starting the servers that it needs. This is how the driver starts every executor."""
        if self.servers is None:
            return self.open()
        from testdriver.driver.executors.served import ServedLink

        return ServedLink(self.servers, lambda addresses: self.with_variables(addresses).open())

    @contextmanager
    def must_start(self) -> Iterator[None]:
        """For callers that cannot go on without the program: an OSError within becomes a UserError."""
        try:
            yield
        except OSError as error:
            raise UserError(f"{self.name} cannot start: {error}") from None

    def find_program(self, word: str) -> str:
        """The absolute path of the program that `word` names, for this executor. Raises OSError."""
        folder = (self.folder or Path()).absolute()
        if found := system.find_program(word, folder, self.environment):
            return found
        is_path = Path(word).name != word
        raise OSError(
            f"{folder / word} is not an executable file" if is_path else f"there is no program '{word}' on PATH"
        )

    # What others need to know of it.

    @property
    def text(self) -> str:
        """What it runs, for people."""
        return str(getattr(self, str(self.__struct_config__.tag), ""))

    @property
    def library(self) -> str:
        """The library under test, if that is known before the executor starts."""
        return ""

    @property
    def takes_errors_for_rejections(self) -> bool:
        return False

    @property
    def names_rejections(self) -> bool:
        """Whether its table says which exceptions refuse an input, so that any other is a fault of the library."""
        return False

    @property
    def reject_code_path(self) -> tuple[str, ...]:
        """The attributes that lead from an exception to its code, if `reject_code` is a dotted name."""
        return code_path(self.reject_code)

    @property
    def fields_read(self) -> Sequence[str]:
        """The fields of a test that its table names, the main one first. Empty if it gets the whole test."""
        return ()

    def reads(self, field: str) -> bool:
        """Whether its table names the field. Unlike `fields_read`, this is known before the suite is."""
        return field in self.fields_read

    def arguments_for(self, test: Mapping[str, Any]) -> list[str]:
        """The words of the command that is started for this test alone, if there is one."""
        return []

    def tells_version(self, reply: Mapping[str, Any]) -> bool:
        """Whether this reply to #VERSION is about the library, and not about a runtime or a build."""
        return True

    def library_folders(self) -> list[Path]:
        """Where the source of the library under test is, if it was installed for this executor. `explore` reads it."""
        return []

    def source_files(self) -> list[Path]:
        """Files that may hold the user's code. Those that do not exist are passed over."""
        command = self.process or []
        try:
            words = (words_of(command) or system.split_line(command)) if isinstance(command, str) else command
        except ValueError:
            return []
        return [(self.folder or Path()) / word for word in words]

    @property
    def checkouts(self) -> list[Path]:
        """The user's projects that it is built from. --coverage measures them."""
        return [checkout for member in self.members for checkout in member.checkouts]

    def projects_to_watch(self) -> list[Path]:
        """Its checkouts, and the user's other projects that those are built with."""
        return [project for member in self.members for project in member.projects_to_watch()]

    def measured(self, scratch: Path) -> Self:
        """The executor, with each process leaving data on the coverage of its checkouts in that folder."""
        return self

    @property
    def seconds_to_exit(self) -> float:
        """How long a process may take to end after its last reply."""
        return 1.0

    def write_coverage(self, target: Path) -> Path:
        """Merges that data into the language's own file, in the folder `target`, and returns the file's path."""
        raise UserError(f"the coverage of `{self.__struct_config__.tag}` cannot be measured")

    # How one test is shown again.

    def steps(self, test: RecordedTest) -> list[tuple["Executor", RecordedTest]]:
        """The programs that worked on the test, each with what it got."""
        return [(self, test)]

    def repro_line(self, test: RecordedTest) -> str | None:
        """The line that gives the test to the program, for a POSIX shell. None if that takes the driver."""
        return f"{print_tests([test.request])} | {self.launch_line(test.run_folder)}" if self.process else None

    def debug(self, test: RecordedTest, scratch: Path) -> int:
        """Runs the test with the terminal left to the program, and returns the exit status. Raises OSError."""
        return self.feed_in_foreground(test.request + b"\n" + protocol.EXIT)

    def feed_in_foreground(self, lines: bytes) -> int:
        from testdriver.transport.foreground import run_in_foreground

        if self.process is None:
            raise UserError(f"--debug needs a command or a function, and {self.name} is neither", "Leave it out.")
        return run_in_foreground(self.process, self.folder, self.environment, lines)

    def launch_line(self, run_folder: Path | None) -> str:
        """The line that starts `process` as the run did."""
        command = self.process or ""
        if isinstance(command, list):
            return self.in_its_setting(shlex.join(command), run_folder)
        is_simple = _SIMPLE_COMMAND.fullmatch(command) and not self.setup
        return self.in_its_setting(command if is_simple else f"sh -c {shlex.quote(command)}", run_folder)

    def in_its_setting(self, words: str, run_folder: Path | None) -> str:
        """A program and its arguments, with the executor's set-up, variables and folder around them."""
        if self.setup:
            words = f"{shlex.join(['bash', '-c', _AFTER_SETUP, 'setup', self.setup])} {words}"
        if self.environment:
            words = f"env {shlex.join(f'{name}={value}' for name, value in self.environment.items())} {words}"
        folder = Path(run_folder or "", self.folder) if self.folder else run_folder
        return system.in_folder(words, folder)
