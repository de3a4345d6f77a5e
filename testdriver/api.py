"""The public Python API. Only the names in `__all__` are promised to stay.

from testdriver.api import run

outcome = run("node executor.js", data="suites", types="collation")
assert outcome.ok, list(outcome.failures())
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from testdriver.core.doubts import Doubt
from testdriver.core.errors import UserError as Error
from testdriver.core.replies import Verifier
from testdriver.core.results import MISSING, Outcome, Result
from testdriver.files.guard import check_targets
from testdriver.project.caller import Caller
from testdriver.project.keywords import options_from_keywords
from testdriver.project.private import run_mask
from testdriver.project.project import Project
from testdriver.project.request import settings_here
from testdriver.project.run import RunOptions, resumed_options, run_request, stored_options
from testdriver.record.history import note_start
from testdriver.record.next_run import announcing
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter
from testdriver.reports.files import ReportFiles
from testdriver.reports.finished import FinishedRun
from testdriver.reports.progress import Tally as Progress
from testdriver.run.execute import execute_as_library
from testdriver.run.request import Output
from testdriver.suites.in_memory import MemorySource

if TYPE_CHECKING:
    from testdriver.proxy.background import RunningNetwork

__all__ = ["MISSING", "Doubt", "Error", "Outcome", "Progress", "Result", "Run", "open_network", "open_run", "run"]

_Path = str | os.PathLike[str]
_Tests = Iterable[Mapping[str, Any]]


class Run(FinishedRun):
    """A finished run. Get one from `run` or `open_run`."""

    def write_reports(self, **paths: _Path) -> list[str]:
        """Writes each report to its path, as in `write_reports(html="report.html")`. Returns any warnings."""
        files = ReportFiles({name: Path(path) for name, path in paths.items()})
        check_targets(files.targets(section.executor for section in self.record.sections))
        return files.write(self)


def _in_memory(tests: _Tests | Mapping[str, _Tests], options: RunOptions) -> list[MemorySource]:
    if isinstance(tests, Mapping):
        return [MemorySource.of(test_type, own) for test_type, own in tests.items()]
    if len(types := options.data_options.types) > 1:
        raise Error("a list of tests has one type", "Give `tests` as a dict from each type to its tests.")
    return [MemorySource.of(types[0] if types else "tests", tests)]


def _carry_out(options: RunOptions, caller: Caller) -> Record:
    with announcing(None if options.resume else options.output.out, "run", settings_here()):
        if not options.resume:
            note_start(options.output.out)
        request = run_request(options, None, caller)
        if not request.sweep:
            return execute_as_library(request).record
        from testdriver.project.trials import Invocation, conclude_sweep, run_seeds

        if caller.suites or caller.verifier:
            raise Error("each of the `seeds` runs in a process of its own, which cannot take `tests` or `verifier`")
        runs = list(run_seeds(request.sweep, Invocation("run", options, None, Path.cwd()), options.output.out))
        return conclude_sweep(runs, request)[1].record


def run(
    executors: str | Iterable[str] = (),
    *,
    data: _Path | Iterable[_Path] | None = None,
    tests: _Tests | Mapping[str, _Tests] | None = None,
    types: str | Iterable[str] | None = None,
    labels: str | Iterable[str] | None = None,
    limit: int | None = None,
    known: _Path | Iterable[_Path] | None = None,
    timeout: float | None = None,
    jobs: int | Literal["auto"] | None = None,
    retries: int | None = None,
    environment: Mapping[str, str] | None = None,
    out: _Path | None = None,
    config: _Path | None = None,
    verifier: Verifier | None = None,
    progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> Run:
    """Does what `testdriver run` does, but prints nothing, and reads a testdriver.toml only if `config` names one.

    Every other option of the command is a keyword too, such as `where`, `max_fail` or `html`. `tests` are dicts like
    the lines of a native suite, or such lists by type. `verifier` judges results. `progress` is called as tests end.

    Raises Error for bad usage or bad data. Whatever happens to tests and executors is in the Run.
    """
    named: dict[str, Any] = {
        "executors": executors or None,
        "data": data,
        "types": types,
        "labels": labels,
        "limit": limit,
    }
    named |= {"known": known, "timeout": timeout, "jobs": jobs, "retries": retries, "out": out, "config": config}
    keywords = {name: value for name, value in (named | {"env": environment} | options).items() if value is not None}
    given = options_from_keywords(keywords)
    data_options = given.data_options
    if not (data_options.executors or data_options.programs or data_options.rerun_failed or config or given.resume):
        raise Error("no executor is given")
    suites = [] if tests is None else _in_memory(tests, given)
    if tests is not None and not suites:
        raise Error("`tests` is empty")
    caller = Caller(is_library=True, suites=suites, verifier=verifier, on_progress=progress)
    with ExitStack() as place:
        if given.resume:
            earlier = Record(given.resume)
            if (first := stored_options(earlier, data_options.env)) is None:
                raise Error(f"{earlier.folder} holds only a command line, so `testdriver --resume` must finish it")
            given = resumed_options(first, given, keywords)
            place.enter_context(chdir((earlier.next_run or earlier).settings.folder))
        return Run(_carry_out(given, caller), exit_zero=given.output.exit_zero)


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

    project, settings = Project.open(Path(config)), settings_here().changed(config=os.fspath(config))
    plan, output = network_of(project), Output(None if out is None else Path(out))
    mask = run_mask(settings, project, Caller(is_library=True))
    output.check()
    with RecordWriter.create(output.folder, "network", settings, mask=mask) as record:
        with in_background(plan, record) as network:
            yield network
        record.end()
