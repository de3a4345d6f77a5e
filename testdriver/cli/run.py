import os
import time
from contextlib import chdir
from pathlib import Path

import click
from click.core import ParameterSource

from testdriver.cli import ddt_options, run_options
from testdriver.cli.fault_options import fault_options
from testdriver.cli.options import SeveralValues, options_as, typed, typed_arguments
from testdriver.cli.output_options import output_options
from testdriver.cli.program_options import program_options
from testdriver.cli.running import carry_out
from testdriver.cli.watch_options import watch_options
from testdriver.core.errors import UserError
from testdriver.datarun.resume import is_finished
from testdriver.ddt.options import is_on
from testdriver.files.stderr import say
from testdriver.project.run import RunOptions, resumed_options, run_request
from testdriver.record.reader import Record
from testdriver.record.result import OK


def _first_options(record: Record) -> RunOptions:
    """The options with which the folder's latest run was started."""
    latest = record.next_run or record
    settings = latest.settings
    if latest.producer != "run" or settings.arguments is None:
        raise UserError(f"{record.folder} was not made by `testdriver run`, so it cannot be resumed")
    if settings.options is not None:
        return RunOptions.from_json(settings.options, record.folder)
    # Records of the first release, and runs that were killed as they started, hold only the command line.
    return options_as(RunOptions, command.make_context("run", list(settings.arguments)).params)


def _resuming(folder: Path, now: RunOptions) -> tuple[RunOptions, list[str]]:
    """The options and the arguments with which to go on. Moves to the folder in which the run was started."""
    context, record = click.get_current_context(), Record(folder)
    given = [name for name in context.params if context.get_parameter_source(name) is ParameterSource.COMMANDLINE]
    settings = (record.next_run or record).settings
    if record.next_run:
        say(f"note: the latest run in {folder} had written no result, so it starts from the beginning")
    elif is_finished(record):
        started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(record.started))
        say(f"warning: the run in {folder}, started {started}, had finished; these are its results")
    with chdir(settings.folder):
        first = _first_options(record)
    options = resumed_options(first, now, given)
    os.chdir(settings.folder)
    return options, settings.arguments or []


@click.command("run", cls=SeveralValues)
@click.option(
    "--exec",
    "executors",
    multiple=True,
    metavar="CMD...",
    help="Shell commands, or names: python, node, rust, java, cpp, chromium. [default: python and node]",
)
@program_options
@run_options.type_option
@run_options.data_option
@run_options.field_options
@run_options.selection_options
@run_options.rerun_options
@run_options.driver_options
@output_options
@fault_options
@watch_options
@ddt_options.ddt_options
@typed
def command(options: RunOptions, watched: tuple[Path, ...], watch_round: bool) -> int:
    """Run test data through executors and verify the results.

    --config also takes DDT's run_config.json.
    """
    arguments = typed_arguments()
    if watched and not watch_round:
        from testdriver.cli.watching import watch

        watch(watched, options, arguments)
    if options.resume:
        options, arguments = _resuming(options.resume, options)
    if is_on(options.ddt.ignore):
        say("Nothing was run, because of --ignore.")
        return OK
    if is_on(options.ddt.verifyonly):
        from testdriver.cli.verify import verify

        return verify((), options.ddt.translated(options.data_options), options.ddt, options.output)
    return carry_out(run_request(options, arguments), options.output)
