"""An executor as the driver sees it: a name, and a way to get a fresh link to it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from testdriver.core.identity import Identity
from testdriver.core.programs import AnyProgram
from testdriver.transport.link import Link
from testdriver.transport.process import ProcessLink


@dataclass(frozen=True)
class Executor:
    """A program under test. `command` is a shell line. `connect` replaces it for one that is not on a pipe.

    `types` limits the executor to those suites, and `timeout` replaces the run's. `setup` is a
    command to run first. `bundled` is the name by which another machine finds the same executor.
    `errors_are_rejections` is for one that answers `error` where the implementation refuses the input.
    `program` is set for one that does not speak the protocol; its `command` is only for display.
    `without` has the tags of the tests that it does not support, each with the reason.
    `identity` is set where the name is not simply the implementation's. It must tell the `required_version`.
    `data` replaces the run's suites. `problem` says why it could not be built.
    """

    name: str
    command: str
    folder: Path | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    types: tuple[str, ...] | None = None
    timeout: float | None = None
    setup: str = ""
    bundled: str = ""
    connect: Callable[["Executor"], Link] | None = None
    errors_are_rejections: bool = False
    program: AnyProgram | None = None
    without: Mapping[str, str] = field(default_factory=dict)
    identity: Identity | None = None
    required_version: str = ""
    data: tuple[Path, ...] = ()
    problem: str = ""

    def with_variables(self, variables: Mapping[str, str]) -> "Executor":
        return replace(self, environment={**self.environment, **variables})

    def open(self) -> Link:
        if self.problem:
            raise OSError(self.problem)
        if self.connect:
            return self.connect(self)
        return ProcessLink(self.command, self.folder, self.environment)
