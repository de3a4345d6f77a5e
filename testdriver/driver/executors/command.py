"""`command`, and `--exec TEXT`: a program that speaks the protocol itself.

The text is a shell line, the name of a bundled executor such as `node` or `java@76.1`, or an executor that dials in
over a WebSocket: `chromium`, `chromium:PAGE` or `ws:COMMAND`.
"""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from testdriver.core.commands import Command as CommandLine
from testdriver.core.errors import UserError
from testdriver.core.identity import Identity
from testdriver.core.tables import INTERNAL
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.toolchains import TOOLCHAINS, Launch, Toolchain
from testdriver.files.locations import bundled
from testdriver.transport.link import Link

# The libraries' own names. DDT calls its Java executor icu4j.
ALIASES = {"icu4j": "java", "icu4c": "cpp", "icu4x": "rust"}
_BUNDLED_NAME = re.compile(r"(?P<name>\w+)(?:@(?P<version>\d[\w.-]*))?", re.ASCII)


def _toolchain(text: str) -> Toolchain | None:
    found = _BUNDLED_NAME.fullmatch(text)
    return TOOLCHAINS.get(ALIASES.get(found["name"], found["name"])) if found else None


class Command(Executor, frozen=True):
    """A shell line. With `errors_are_rejections`, it answers `error` where the implementation refuses the input."""

    command: CommandLine
    errors_are_rejections: bool = False

    speaks_protocol = True
    may_buffer: ClassVar[bool] = True

    @classmethod
    def class_for(cls, table: Mapping[str, Any]) -> type["Command"]:
        text = str(table.get("command"))
        if text == "chromium" or text.startswith(("chromium:", "ws:")):
            return DiallingIn
        return Bundled if _toolchain(text) else Command

    def prepared(self, optimised: bool = False) -> Self:
        if not self.command.strip():
            raise UserError("--exec needs a command, or the name of a bundled executor")
        return self

    @property
    def process(self) -> str | None:
        return self.command

    @property
    def takes_errors_for_rejections(self) -> bool:
        return self.errors_are_rejections


class Bundled(Command, frozen=True, tag="command"):
    """One of the executors that come with testdriver. `launch` is the line that starts it on this machine.

    Most use the library that this machine has installed, so a version after `@` is only checked. If one version
    cannot be built, `problem` says why, and the other versions still run.
    """

    launch: Annotated[str, INTERNAL] = ""
    problem: Annotated[str, INTERNAL] = ""

    def _launch(self, optimised: bool = False) -> Launch:
        toolchain, version = _toolchain(self.command), self.command.partition("@")[2]
        assert toolchain
        if optimised and toolchain.launch_optimised:
            return toolchain.launch_optimised()
        return toolchain.launch_version(version) if version and toolchain.launch_version else toolchain.launch()

    def needs_build(self) -> bool:
        return self._launch().is_due

    def prepared(self, optimised: bool = False) -> Self:
        implementation, _, version = self.command.partition("@")
        named = self
        if version and not self.identity:
            identity = Identity(implementation, version) if self.name == self.command else None
            named = self.changed(identity=identity, required_version=version)
        try:
            launch = self._launch(optimised).command()
        except UserError as error:
            if not version:
                raise
            return named.changed(problem=str(error))
        return named.changed(launch=launch, problem="")

    @property
    def process(self) -> str | None:
        return self.launch or None

    def open(self) -> Link:
        if self.problem:
            raise OSError(self.problem)
        return super().open()

    @property
    def text(self) -> str:
        return self.launch or self.command

    @property
    def library(self) -> str:
        toolchain = _toolchain(self.command)
        return toolchain.library if toolchain else ""

    def source_files(self) -> list[Path]:
        return []


class DiallingIn(Command, frozen=True, tag="command"):
    """A page in Chromium, or a command, that connects to the driver's WebSocket."""

    may_buffer = False
    dials_in = True

    def prepared(self, optimised: bool = False) -> Self:
        from testdriver.transport.chromium import find_browser

        if self.command.startswith("chromium"):
            find_browser()
        return self

    @property
    def process(self) -> None:
        return None

    @property
    def library(self) -> str:
        return "Intl" if self.command == "chromium" else ""

    def open(self) -> Link:
        from testdriver.transport.chromium import BrowserLink, Page
        from testdriver.transport.dialer import PAGE_PREFIX, URL_VARIABLE, check_dialer, start_dialer
        from testdriver.transport.websocket_link import WebSocketLink

        if self.command == "chromium":
            # Served from the parent folder, so that it can import the Node executor's files.
            page = Page("/browser/index.html", bundled("executors"))
            return WebSocketLink(lambda url: BrowserLink(page, {URL_VARIABLE: url}, self.environment))
        dialer, folder = self.command.removeprefix("ws:"), self.folder or Path()

        def start(url: str) -> Link:
            check_dialer(dialer, folder)
            return start_dialer(dialer, url, folder, self.environment)

        return WebSocketLink(start, tuple(re.findall(f"^{PAGE_PREFIX}(https?://[^/?#]+)", dialer)))


def command_executor(text: str, **fields: Any) -> Command:
    """The executor that `--exec TEXT` stands for, not yet prepared. By default the text is also its name."""
    return Command.class_for({"command": text})(command=text, **{"name": text, **fields})


def default_executors() -> list[str]:
    """The bundled executors that need no build and can run here."""
    return ["python", "node"] if shutil.which("node") else ["python"]
