"""Weighs the options of a data run: what was given, else the project's, else the earlier run's, else the default."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from testdriver.core.doubts import Doubt
from testdriver.core.errors import DataError, UserError
from testdriver.core.text import did_you_mean
from testdriver.datarun.coverage import Coverage
from testdriver.datarun.plan import ExactSelection, suites_to_run, takes
from testdriver.datarun.request import DataOptions, DataRequest, Stage
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.command import default_executors
from testdriver.driver.executors.kinds import prepare_all
from testdriver.driver.jobs.auto_jobs import usable_cores
from testdriver.driver.settings import DEFAULT_TIMEOUT, DriverSettings
from testdriver.driver.verifier import load_verifier
from testdriver.files.locations import bundled
from testdriver.project.caller import COMMAND_LINE, Caller
from testdriver.project.executors import executors_from_options
from testdriver.project.project import Project, nothing_to_test
from testdriver.project.suites import given_data
from testdriver.project.unrun import unrun_suites
from testdriver.suites.catalog import find_suites
from testdriver.suites.suite import Data, SuiteSource
from testdriver.suites.types import current_name

if TYPE_CHECKING:
    from testdriver.datarun.rerun import EarlierFailures

T = TypeVar("T")


def _first_given(*values: T | None, default: T) -> T:
    return next((value for value in values if value is not None), default)


def _earlier_failures(options: DataOptions) -> "EarlierFailures | None":
    if not options.rerun_failed:
        return None
    from testdriver.datarun.rerun import EarlierFailures

    if options.select_file:
        raise UserError("give either --rerun-failed or --select-file")
    return EarlierFailures(options.rerun_failed)


def _listed_tests(options: DataOptions) -> ExactSelection | None:
    if not options.select_file:
        return None
    from testdriver.datarun.rerun import ListedTests

    return ListedTests(options.select_file)


def _executors(
    options: DataOptions, project: Project, earlier: "EarlierFailures | None", has_given_data: bool
) -> list[Executor]:
    """They are not yet prepared."""
    programs = list(map(project.with_servers, executors_from_options(options.programs)))
    executors = earlier.executors() if earlier and not (options.executors or programs) else []
    if not executors:
        names = options.executors if options.executors or programs else project.config.executors or default_executors()
        declared = [*project.declared_executors(names), *programs]
        executors = [executor.with_variables(options.env) for executor in declared]
    if has_given_data:
        executors = [executor.changed(data=()) for executor in executors]
    if options.timeout is not None:
        executors = [executor.changed(timeout=None) for executor in executors]
    return _with_types_of_suites(executors, project)


def _with_types_of_suites(executors: list[Executor], project: Project) -> list[Executor]:
    """An executor that names a declared suite also takes the files of its type, such as the tests kept from it.

    That holds only if no other table has the type, and no executor names it.
    """
    types = {name: table.type or name for name, table in project.config.suites.items()}
    own = {name: each for name, each in types.items() if each != name and list(types.values()).count(each) == 1}
    named = {name for executor in project.usable_executors() for name in executor.types or ()} if own else set()
    own = {name: each for name, each in own.items() if each not in named}

    def widened(executor: Executor) -> Executor:
        more = [own[name] for name in executor.types or () if name in own]
        return executor.changed(types=(*(executor.types or ()), *more)) if more else executor

    return list(map(widened, executors))


def _check_types(stage: Stage, project: Project) -> None:
    """An executor with a mistyped type would quietly run nothing."""
    for executor in stage.executors:
        suites = find_suites(executor.data or project.data()).values()
        found = [*(name for sources in suites for name in sorted(sources[0].names)), *stage.types]
        for name in executor.types or ():
            if current_name(name) not in found:
                problem = f"the executor '{executor.name}' has the type '{name}', which is not in the data"
                raise DataError(project.path, problem, hint=did_you_mean(name, found))


def _data(options: DataOptions, project: Project, earlier: "EarlierFailures | None") -> Sequence[Data]:
    """A rerun also takes the suites that flags or another config declared for the earlier run.

    A file of that run takes the place of a declared suite of its type, which cannot have its tests.
    """
    if given := given_data(options, project):
        return given
    own, earlier_data = project.own_data, earlier.data() if earlier else ()
    if not own:
        return earlier_data
    own_types = find_suites(own) if earlier_data else {}
    others = [data for data in earlier_data if isinstance(data, SuiteSource) and data.listed_as not in own_types]
    files = [data for data in earlier_data if project.config.suites and isinstance(data, Path) and data.is_file()]
    for name, sources in find_suites(files).items():
        if name in own_types and own_types[name][0] in own:
            own = tuple(data for data in own if data != own_types[name][0])
            others += sources
    return (*own, *others)


def _stage(options: DataOptions, project: Project, earlier: "EarlierFailures | None", caller: Caller) -> Stage:
    stage = Stage(
        _executors(options, project, earlier, has_given_data=bool(options.names_data or caller.suites)),
        [*given_data(options, project), *caller.suites] if caller.suites else _data(options, project, earlier),
        options.types or project.config.types or (earlier.types() if earlier else ()),
    )
    lacks_data = not stage.data and not all(executor.data for executor in stage.executors)
    if project.path and lacks_data and project.data() == [bundled("testdata")]:
        if not (stage.types or options.executors or options.programs or project.config.executors):
            raise nothing_to_test(project.path)
        caller.note(f"{project.path} has no 'data', so the bundled suites are used")
    if project.path and not (options.names_data or caller.suites or options.rerun_failed or options.select_file):
        _check_types(stage, project)
    return stage


def _doubts(stage: Stage, options: DataOptions, project: Project, caller: Caller) -> list[Doubt]:
    """A run of named tests is meant to leave suites out."""
    if options.selection.names_tests or options.rerun_failed or options.select_file or caller.exact:
        return []
    is_whole_project = not (options.executors or options.programs)
    # Suites that were asked for by name are meant for the executors of this run.
    has_named_suites = options.types or options.names_data or caller.suites
    return list(unrun_suites(stage, [] if is_whole_project or has_named_suites else project.usable_executors()))


def _with_needed_executors(stage: Stage, coverage: Coverage | None) -> Stage:
    """Those that take a suite are prepared. The others need no build, no start, and no toolchain on this machine."""
    suites = suites_to_run(stage.executors, stage.data, stage.types)
    takers = {each.name for _, sources, readers in suites for each in readers if takes(each, sources[0])}
    # If none takes one, planning says so.
    needed = [executor for executor in stage.executors if executor.name in takers] or stage.executors
    return replace(stage, executors=prepare_all(coverage.measured(needed) if coverage else needed))


def _jobs(asked: int | Literal["auto"] | None, stage: Stage, caller: Caller) -> int | Literal["auto"] | None:
    """Jobs that shared a server could not tell whose test has killed it."""
    fixed = [name for executor in stage.executors if executor.servers for name in executor.servers.with_fixed_port]
    if fixed and asked not in (None, 1):
        caller.note(f"one job runs, since {fixed[0]} cannot run twice at once. With port = 0, each job has its own")
    return 1 if fixed else asked


def data_request(
    options: DataOptions, project: Project, stages: Sequence[Stage] = (), caller: Caller = COMMAND_LINE
) -> DataRequest:
    """The request that the options come to. `stages` replace the executors and suites that they would name."""
    config, earlier = project.config, _earlier_failures(options)
    verifier = options.custom_verifier or (earlier.verifier if earlier else None)
    earlier_timeout = earlier.timeout if earlier else None
    if options.coverage and (options.cluster or earlier or stages):
        raise UserError("--coverage cannot be combined with --cluster, --rerun-failed or a run_config.json")
    coverage = Coverage(options.coverage) if options.coverage else None
    doubts = []
    if not stages:
        stage = _stage(options, project, earlier, caller)
        doubts = _doubts(stage, options, project, caller)
        # The executors of a record are prepared once they have their hidden values again.
        is_recorded = earlier and not (options.executors or options.programs) and earlier.executors()
        stages = [stage if is_recorded else _with_needed_executors(stage, coverage)]
    jobs = _jobs(options.jobs or config.jobs, stages[0], caller)
    settings = DriverSettings(
        timeout=_first_given(options.timeout, config.timeout, earlier_timeout, default=DEFAULT_TIMEOUT),
        jobs=usable_cores() if jobs == "auto" else jobs or 1,
        auto_jobs=jobs == "auto",
        per_process=options.per_process,
        max_fail=options.max_fail,
        raw_utf8=options.raw_utf8 or bool(earlier and earlier.raw_utf8),
        verify=not options.no_verify,
        verifier=caller.verifier or load_verifier(verifier),
    )
    return DataRequest(
        stages,
        settings,
        options.selection,
        exact=caller.exact or earlier or _listed_tests(options),
        verifier=verifier,
        retries=_first_given(options.retries, config.retries, default=0),
        cluster=options.cluster,
        quiet=caller.is_library,
        on_progress=caller.on_progress,
        failed_first=options.failed_first,
        suggests_jobs=jobs is None and not options.cluster,
        doubts=doubts,
        coverage=coverage,
    )
