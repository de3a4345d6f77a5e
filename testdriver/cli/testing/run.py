import os
import time
from contextlib import chdir
from pathlib import Path

import click
from click.core import ParameterSource

from testdriver.cli.options import data as run_options
from testdriver.cli.options import ddt as ddt_options
from testdriver.cli.options.basics import SeveralValues, options_as, typed, typed_arguments
from testdriver.cli.options.data import program_options
from testdriver.cli.options.faults import fault_options
from testdriver.cli.options.observing import watch_options
from testdriver.cli.options.output import output_options
from testdriver.cli.running import run_or_sweep
from testdriver.datarun.resume import is_finished
from testdriver.ddt.options import is_on
from testdriver.files.stderr import say
from testdriver.project.recorded import RecordedValues
from testdriver.project.run import RunOptions, resumed_options, stored_options
from testdriver.record.reader import Record
from testdriver.record.result import OK


def _resuming(folder: Path, now: RunOptions) -> tuple[RunOptions, list[str] | None]:
    """The options and the arguments with which to go on. Moves to the folder in which the run was started."""
    context, record = click.get_current_context(), Record(folder)
    given = [name for name in context.params if context.get_parameter_source(name) is ParameterSource.COMMANDLINE]
    settings = (record.next_run or record).settings
    if record.next_run:
        say(f"note: the latest run in {folder} had written no result, so it starts from the beginning")
    elif is_finished(record):
        started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(record.started))
        say(f"warning: the run in {folder}, started {started}, had finished; these are its results")
    variables = now.ddt.translated(now.data_options).env
    if (first := stored_options(record, variables)) is None:
        # Records of the first release, and runs that were killed as they started, hold only the command line.
        arguments = RecordedValues(record, variables).in_settings(settings.arguments or [])
        with chdir(settings.folder):
            first = options_as(RunOptions, command.make_context("run", arguments).params)
    options = resumed_options(first, now, given)
    os.chdir(settings.folder)
    return options, settings.arguments


_EXAMPLES = """\b
Examples:
  testdriver run
      Run what testdriver.toml names.
  testdriver run --suite commonmark --call node:marked:parse
      Test a function against a well-known suite.
  testdriver run --data cases.csv --input text --expect out --each ./shout
      Start a command for each row of a table.
  testdriver run --exec "node executor.js" --type collation
      Stream a suite to a program that speaks the protocol.
  testdriver run --rerun-failed
      Run only what failed last time.
"""


@click.command("run", cls=SeveralValues, epilog=_EXAMPLES)
@click.option(
    "--exec",
    "executors",
    multiple=True,
    metavar="CMD...",
    help="Shell commands, executors of the config, or bundled ones: python, node, rust, java, cpp, chromium. "
    "[default: the config's, or else python and node]",
)
@program_options
@run_options.type_option
@run_options.data_option
@run_options.field_options
@run_options.selection_options
@run_options.rerun_options
@click.option("--update", is_flag=True, help="Write the answers of the failed tests as their expectations.")
@click.option("--review", is_flag=True, help="Like --update, but ask about each group of like changes.")
@run_options.driver_options
@output_options
@fault_options
@watch_options
@ddt_options.ddt_options
@typed
def command(options: RunOptions, watched: tuple[Path, ...], update: bool, review: bool) -> int:
    """Run test data through executors and verify the results.

    --config also takes DDT's run_config.json.
    """
    if watched and (update or review):
        raise click.UsageError("--update and --review cannot be combined with --watch.")
    if update or review:
        from testdriver.cli.testing.updating import run_and_update

        return run_and_update(options, typed_arguments(), review)
    if watched:
        from testdriver.cli.testing.watching import watch

        watch(watched, options, typed_arguments())
    arguments: list[str] | None = typed_arguments()
    if options.resume:
        options, arguments = _resuming(options.resume, options)
    if is_on(options.ddt.ignore):
        say("Nothing was run, because of --ignore.")
        return OK
    if is_on(options.ddt.verifyonly):
        from testdriver.cli.reading.verify import verify

        return verify((), options.ddt.translated(options.data_options), options.ddt, options.output)
    return run_or_sweep(options, arguments)
