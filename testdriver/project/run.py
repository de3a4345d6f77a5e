"""The request of `testdriver run`: a project's suites and other parts, or the entries of DDT's run_config.json."""

import dataclasses
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from testdriver.core.errors import DataError, UserError
from testdriver.core.mask import Mask
from testdriver.core.metadata import RunSettings
from testdriver.datarun.producer import DataRun
from testdriver.datarun.request import DataOptions, DataRequest
from testdriver.ddt.checkout import Checkout, say_which_program
from testdriver.ddt.layout import DdtLayout
from testdriver.ddt.options import DdtOptions
from testdriver.ddt.output import DdtDataRun, OutputFolder
from testdriver.ddt.output_folders import choose_folders
from testdriver.driver.executors.base import Executor
from testdriver.faults.modes import EXECUTOR_MODES
from testdriver.files.locations import bundled_known_issues
from testdriver.monitor.options import WatchOptions
from testdriver.project.caller import COMMAND_LINE, Caller
from testdriver.project.data import data_request
from testdriver.project.faults import FaultOptions, weigh_faults
from testdriver.project.private import run_mask
from testdriver.project.project import Project
from testdriver.project.recorded import RecordedValues
from testdriver.project.request import OutputOptions, make_request, settings_here
from testdriver.project.scope import scope_of
from testdriver.record.reader import Record
from testdriver.run.producer import Producer
from testdriver.run.request import RunRequest

Group = TypeVar("Group")


class RunOptions(Struct, frozen=True):
    """All options of `testdriver run`, as they were given. The record keeps them for --resume."""

    data_options: DataOptions
    output: OutputOptions
    faults: FaultOptions
    watch: WatchOptions
    ddt: DdtOptions
    resume: Path | None = None

    def request(self, arguments: Sequence[str] | None) -> RunRequest:
        return run_request(self, arguments)

    def as_json(self) -> dict[str, Any]:
        stored: dict[str, Any] = msgspec.to_builtins(self, enc_hook=os.fspath)
        return stored

    @classmethod
    def from_json(cls, stored: dict[str, Any], record: Path) -> "RunOptions":
        try:
            return msgspec.convert(stored, cls, dec_hook=lambda _, text: Path(text))
        except msgspec.ValidationError as error:
            raise DataError(record, f"the record's options are damaged ({error})") from None


def _absolute(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_absolute, value))
    if isinstance(value, dict):
        return {key: _absolute(item) for key, item in value.items()}
    return value.absolute() if isinstance(value, Path) else value


def overridden(first: Group, now: Group, given: Collection[str]) -> Group:
    """The options `first`, with those of `now` that `given` names. Their paths become absolute."""
    fields = {}
    for name in type(first).__annotations__:
        earlier, later = getattr(first, name), getattr(now, name)
        if isinstance(earlier, Struct):
            fields[name] = overridden(earlier, later, given)
        else:
            fields[name] = _absolute(later) if name in given else earlier
    return type(first)(**fields)


def resumed_options(first: RunOptions, now: RunOptions, given: Collection[str]) -> RunOptions:
    """The options of the run that `now` resumes, under those that were `given` now."""
    assert now.resume
    if now.output.out and now.output.out.resolve() != now.resume.resolve():
        raise UserError("--resume continues the record in place; leave out --out")
    options = overridden(first, now, given)
    # A variable that is given again takes the place of its own earlier value, and of no other.
    variables = first.data_options.env | now.data_options.env
    options = replace(options, data_options=replace(options.data_options, env=variables))
    return replace(options, output=replace(options.output, out=now.resume.absolute(), as_json=now.output.as_json))


def _output_options(options: RunOptions, project: Project, suites: DataRequest | None) -> OutputOptions:
    """Only `run` writes the project's reports, since only it may run the whole project."""
    given = options.output
    known = given.known or project.existing_known_issues
    if suites and not all(executor.data for executor in suites.stages[0].executors):
        known += tuple(bundled_known_issues(suites.stages[0].data))
    ddt_report = {"html": path} if (path := options.ddt.html_report()) else {}
    return replace(given, known=known, reports=ddt_report | project.config.reports | given.report_paths)


def _other_parts(options: DataOptions, project: Project, stdout_is_taken: bool, caller: Caller) -> list[Producer]:
    if not project.has_other_parts:
        return []
    if options.names_tests or options.names_data or caller.suites:
        caller.note(f"with this selection only suites run, and not the other parts of {project.path}")
        return []
    from testdriver.project.parts import other_parts

    return other_parts(project, stdout_is_taken)


class _Contents(Struct, frozen=True):
    """What a run is made of."""

    project: Project
    mask: Mask
    suites: DataRequest | None
    ddt_outputs: Sequence[OutputFolder] = ()
    others: Sequence[Producer] = ()
    left_out: Sequence[str] = ()


def _with_programs_of(checkout: Checkout, names: Sequence[str], project: Project) -> Project:
    """The project as if it declared those of DDT's executors that are named. Its own declarations win."""
    commands = {name: checkout.command(name) for name in names if checkout.command(name) != name}
    tables = {name: {"command": command, "folder": str(Path.cwd())} for name, command in commands.items()}
    return Project(project.path, replace(project.config, executors=tables | project.config.executors))


def _ddt_output(suites: DataRequest, layout: DdtLayout) -> OutputFolder:
    commands = {executor.name: executor.text for executor in suites.stages[0].executors}
    return OutputFolder(choose_folders(commands, layout.output), layout.output, layout.version_name())


def _with_executors(suites: DataRequest, changed: Callable[[Executor], Executor]) -> DataRequest:
    stages = [dataclasses.replace(stage, executors=list(map(changed, stage.executors))) for stage in suites.stages]
    return dataclasses.replace(suites, stages=stages)


def _with_stand_ins(suites: DataRequest, options: DataOptions, mask: Mask) -> DataRequest:
    """Gives each executor the name by which the record will know it, and a recorded one its values again."""
    is_recorded = options.rerun_failed and not (options.executors or options.programs)
    earlier = (
        RecordedValues(Record(options.rerun_failed), options.env) if is_recorded and options.rerun_failed else None
    )

    def ready(executor: Executor) -> Executor:
        return earlier.restored(executor) if earlier else executor.changed(name=mask.hide_name(executor.name))

    return _with_executors(suites, ready)


def _contents(options: RunOptions, settings: RunSettings, caller: Caller) -> _Contents:
    data, layout, config = options.ddt.translated(options.data_options), options.ddt.layout(), options.output.config
    if config and config.suffix == ".json":
        from testdriver.ddt.run_config import read_run_config

        runs = read_run_config(config, options.ddt, data)
        staged = data_request(data, Project(), runs.stages, caller)
        staged = dataclasses.replace(staged, doubts=[*staged.doubts, *runs.doubts])
        return _Contents(Project(), run_mask(settings, Project(), caller), staged, runs.outputs, left_out=runs.left_out)
    if layout and not data.data:
        data = replace(data, data=(layout.data_folder(),))
    project = Project() if caller.is_library and not config else Project.open(config)
    mask = run_mask(settings, project, caller)
    others = _other_parts(data, project, options.output.as_json or caller.is_library, caller)
    has_suites = not others or project.own_data or project.config.executors
    if data.selection.shard and data.selection.shard[0] > 1:
        others = []
    if not has_suites:
        return _Contents(project, mask, None, others=others)
    checkout = Checkout.here()
    suites = data_request(
        data, _with_programs_of(checkout, data.executors, project) if checkout else project, caller=caller
    )
    if checkout:
        suites = _with_executors(suites, checkout.identified)
    suites = _with_stand_ins(suites, data, mask)
    if (checkout or layout) and not caller.is_library:
        for executor in suites.stages[0].executors:
            say_which_program(executor.name, executor)
    return _Contents(project, mask, suites, [_ddt_output(suites, layout)] if layout else [], others)


def run_request(options: RunOptions, arguments: Sequence[str] | None, caller: Caller = COMMAND_LINE) -> RunRequest:
    """The request that the options come to. The command line, the API, the pytest plugin and sweeps all come here.

    `arguments` are the options as they were typed, if they were.
    """
    config = str(options.output.config) if options.output.config else None
    shard = options.data_options.selection.shard
    settings = settings_here(arguments).changed(options=options.as_json(), config=config, shard=shard)
    contents, resume = _contents(options, settings, caller), options.resume is not None
    project, suites = contents.project, contents.suites
    if resume and (contents.others or not suites or len(suites.stages) > 1):
        raise UserError("only a plain data-driven run can be resumed, not one with several stages or producers")
    faults = weigh_faults(options.faults, EXECUTOR_MODES, project.config)
    watch = replace(options.watch, properties=options.watch.properties or project.config.properties)
    has_attachments = faults.attachment is not None or watch.is_wanted
    if options.data_options.cluster and has_attachments:
        raise UserError("--cluster cannot be combined with injected faults, --properties or --trace")
    if not (options.ddt.layout() or (config or "").endswith(".json")):
        settings = settings.changed(scope=scope_of(options.ddt.translated(options.data_options), project, caller))
    producers = list(contents.others)
    if suites:
        streams_suites = not (resume or has_attachments)
        if contents.ddt_outputs or contents.left_out:
            producers.insert(0, DdtDataRun(suites, streams_suites, contents.ddt_outputs, contents.left_out))
        else:
            producers.insert(0, DataRun(suites, streams_suites))
        settings = suites.in_effect(settings)
    output = _output_options(options, project, suites)
    return make_request(
        "run",
        producers,
        output,
        settings,
        project=project,
        faults=faults,
        watch=watch,
        resume=resume,
        caller=caller,
        mask=contents.mask,
    )


def stored_options(record: Record, given: Mapping[str, str]) -> RunOptions | None:
    """The options with which the folder's latest run was started. None if only its command line is known.

    `given` are the variables of --env, which are needed again.
    """
    latest = record.next_run or record
    if latest.producer != "run" or (latest.settings.options is None and latest.settings.arguments is None):
        raise UserError(f"{record.folder} was not made by `testdriver run`, so it cannot be resumed")
    if latest.settings.options is None:
        return None
    return RunOptions.from_json(RecordedValues(record, given).in_settings(latest.settings.options), record.folder)
