"""What a data run is asked to do: first the options as given, then the request that they come to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from testdriver.core.doubts import Doubt
from testdriver.core.errors import UserError
from testdriver.core.metadata import RunSettings
from testdriver.core.selection import Selection
from testdriver.core.tables import INTERNAL, Count, Positive
from testdriver.datarun.coverage import Coverage
from testdriver.datarun.plan import ExactSelection
from testdriver.driver.executors.base import Executor
from testdriver.driver.settings import DriverSettings
from testdriver.driver.sources import verifier_digest
from testdriver.reports.progress import Tally
from testdriver.suites.suite import Data

THREE_REJECTS = """Three options have such a name:
  --reject STATUS    the exit statuses by which the command of --each refuses an input
  --rejects CLASS    the exceptions by which the function of --call refuses an input
  --reject-if FIELD  the field that marks the records whose input must be refused"""


class ProgramOptions(Struct, frozen=True):
    """--each and --call, and the options that go with them."""

    each: tuple[str, ...] = ()
    stdin: str | None = None
    stdout: Literal["text", "json", "bytes"] | None = None
    reject: tuple[int, ...] = ()
    call: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    rejects: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.each or self.call)


class FieldOptions(Struct, frozen=True):
    """The flags that say how to read a file of records. Each is the key of that name in `[suites.NAME]`."""

    records: str | None = None
    input: tuple[str, ...] = ()
    expect: tuple[str, ...] = ()
    expect_one_of: str | None = None
    reject_if: str | None = None


class DataOptions(Struct, frozen=True):
    """The options of a data run as they were given. None and empty mean "not given"."""

    executors: tuple[str, ...] = ()
    programs: ProgramOptions = msgspec.field(default_factory=ProgramOptions)
    types: tuple[str, ...] = ()
    data: tuple[Path, ...] = ()
    suite: tuple[str, ...] = ()
    fields: FieldOptions = msgspec.field(default_factory=FieldOptions)
    selection: Selection = msgspec.field(default_factory=Selection)
    rerun_failed: Path | None = None
    select_file: Path | None = None
    failed_first: Annotated[Path | None, INTERNAL] = None
    env: dict[str, str] = {}
    timeout: Annotated[float, Meta(ge=0)] | None = None
    jobs: Positive | Literal["auto"] | None = None
    max_fail: Positive | None = None
    retries: Count | None = None
    per_process: Positive | None = None
    raw_utf8: bool = False
    no_verify: bool = False
    custom_verifier: str | None = None
    cluster: str | None = None
    coverage: Path | None = None

    @property
    def names_data(self) -> bool:
        """Whether suites are given in place of the project's."""
        return bool(self.data or self.suite)

    @property
    def names_tests(self) -> bool:
        """Whether particular executors or tests are asked for, apart from `data`."""
        return any(
            (self.executors, self.programs, self.types, self.selection.names_tests, self.rerun_failed, self.select_file)
        )


def parse_variables(settings: Sequence[str]) -> dict[str, str]:
    """From `NAME=VALUE` texts."""
    variables = {}
    for setting in settings:
        if "=" not in setting.strip()[1:]:
            raise UserError(f"'{setting}' does not set a variable", "Write NAME=VALUE.")
        name, _, value = setting.partition("=")
        variables[name.strip()] = value
    return variables


@dataclass(frozen=True)
class Stage:
    """Executors, and the suites that they run; without `data`, the bundled ones.

    Stages run one after another, since a set-up command may replace the previous stage's executor.
    """

    executors: Sequence[Executor]
    data: Sequence[Data] = ()
    types: Sequence[str] = ()
    per_process: int | None = None


@dataclass(frozen=True)
class DataRequest:
    """A data run. `verifier` is the name by which the one in `settings` was loaded.

    `failed_first` is an earlier run, whose failures are to run before the other tests.
    With `suggests_jobs`, nobody chose the number of jobs, and a long run may say that more would help.
    `doubts` are those that arose while the request was made.
    """

    stages: Sequence[Stage]
    settings: DriverSettings = field(default_factory=DriverSettings)
    selection: Selection = field(default_factory=Selection)
    exact: ExactSelection | None = None
    verifier: str | None = None
    retries: int = 0
    cluster: str | None = None
    quiet: bool = False
    on_progress: Callable[[Tally], None] | None = None
    failed_first: Path | None = None
    suggests_jobs: bool = False
    doubts: Sequence[Doubt] = ()
    coverage: Coverage | None = None

    def in_effect(self, settings: RunSettings) -> RunSettings:
        """`settings`, with what later commands need to know of this request."""
        return settings.changed(
            verify=self.settings.verify,
            verifier=self.verifier,
            verifier_digest=verifier_digest(self.settings.verifier),
            timeout=self.settings.timeout,
            retries=self.retries,
        )
