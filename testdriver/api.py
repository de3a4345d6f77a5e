"""The public Python API. Only the names in `__all__` are promised to stay.

from testdriver.api import run

outcome = run("node executor.js", data="suites", types="collation")
assert outcome.ok, list(outcome.failures())
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from testdriver.core.errors import UserError as Error
from testdriver.core.results import BAD, Outcome
from testdriver.core.selection import Selection
from testdriver.datarun.producer import DataRun
from testdriver.datarun.request import DataOptions
from testdriver.driver.settings import DEFAULT_TIMEOUT
from testdriver.files.locations import bundled_known_issues
from testdriver.project.data import data_request
from testdriver.project.project import Project
from testdriver.project.request import settings_here
from testdriver.record.next_run import announcing
from testdriver.record.reader import Record
from testdriver.record.result import RunResult
from testdriver.record.writer import RecordWriter
from testdriver.reports.summary import summary
from testdriver.run.execute import execute_as_library
from testdriver.run.expectations import Expectations
from testdriver.run.request import Output, RunRequest

if TYPE_CHECKING:
    from testdriver.proxy.background import RunningNetwork

__all__ = ["Error", "Run", "open_network", "open_run", "run"]

_Path = str | os.PathLike[str]


class Run:
    """A finished run. Get one from `run` or `open_run`."""

    def __init__(self, record: Record) -> None:
        self._record = record

    @property
    def folder(self) -> Path:
        return self._record.folder

    @property
    def exit_status(self) -> int:
        return RunResult(self._record).exit_status()

    @property
    def ok(self) -> bool:
        """Whether something was verified and nothing unexpected happened."""
        return self.exit_status == 0

    def __bool__(self) -> bool:
        # Or `assert run(...)` could never fail.
        return self.ok

    @property
    def total(self) -> int:
        return self._record.total

    @property
    def counts(self) -> dict[str, int]:
        return {outcome.value: number for outcome, number in self._record.counts.items()}

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return summary(self._record)

    def results(self, *outcomes: str) -> Iterator[dict[str, Any]]:
        """What `testdriver results` prints: all tests, or those with one of these outcomes."""
        return (result.as_json() for result in self._record.results([Outcome(name) for name in outcomes] or None))

    def failures(self) -> Iterator[dict[str, Any]]:
        """The results that make the run fail. Known issues are not among them."""
        return (result.as_json() for result in self._record.results(BAD) if result.unexpected)

    def __repr__(self) -> str:
        counts = ", ".join(f"{number} {outcome}" for outcome, number in self.counts.items() if number)
        return f"<Run {self.folder}: {counts}; exit status {self.exit_status}>"


def _several(value: _Path | Iterable[_Path]) -> list[str]:
    return [os.fspath(value)] if isinstance(value, str | os.PathLike) else [os.fspath(item) for item in value]


def run(
    executors: str | Iterable[str],
    *,
    data: _Path | Iterable[_Path] = (),
    types: str | Iterable[str] = (),
    labels: str | Iterable[str] = (),
    limit: int | None = None,
    known: _Path | Iterable[_Path] = (),
    timeout: float = DEFAULT_TIMEOUT,
    jobs: int | Literal["auto"] = 1,
    retries: int = 0,
    environment: Mapping[str, str] | None = None,
    out: _Path | None = None,
    config: _Path | None = None,
) -> Run:
    """Runs suites through executors, like `testdriver run` but without output or `testdriver.toml`.

    `config` names such a file. Executors may then be the names of its tables, and its suites are the default `data`.
    Raises Error for bad usage or bad data. Whatever happens to tests and executors is in the Run.
    """
    if (jobs != "auto" and jobs < 1) or retries < 0 or not timeout >= 0 or (limit is not None and limit < 1):
        raise Error("jobs and limit must be 1 or more; retries and timeout must be 0 or more")
    options = DataOptions(
        executors=tuple(_several(executors)),
        types=tuple(_several(types)),
        data=tuple(map(Path, _several(data))),
        selection=Selection(labels=tuple(_several(labels)), limit=limit),
        env=dict(environment or {}),
        timeout=timeout,
        jobs=jobs,
        retries=retries,
    )
    if not options.executors:
        raise Error("no executor is given")
    project = Project() if config is None else Project.open(Path(config))
    expectations = Expectations([*map(Path, _several(known)), *bundled_known_issues(options.data or project.own_data)])
    output = Output(None if out is None else Path(out), expectations, in_history=True)
    with announcing(output.folder, "run", settings_here()):
        suites = replace(data_request(options, project), quiet=True)
        request = RunRequest("run", [DataRun(suites)], output, suites.in_effect(settings_here()))
        return Run(execute_as_library(request).record)


def open_run(folder: _Path) -> Run:
    """Opens the record of any earlier run. Raises Error if there is none."""
    return Run(Record(Path(folder)))


@contextmanager
def open_network(config: _Path = "testdriver.toml", *, out: _Path | None = None) -> Iterator["RunningNetwork"]:
    """Opens the links of a project and starts the programs behind them, for the time of a `with` block.

    The links can then be cut, slowed and restored, and the programs stopped and started. `out` gets the record.
    """
    from testdriver.project.network import network_of
    from testdriver.proxy.background import in_background

    plan, output = network_of(Project.open(Path(config))), Output(None if out is None else Path(out))
    output.check()
    with RecordWriter.create(output.folder, "network", settings_here()) as record:
        with in_background(plan, record) as network:
            yield network
        record.end()
