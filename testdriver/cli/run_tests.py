"""`run-tests`, with the flags and exit statuses of universal-test-runner."""

import os
from pathlib import Path
from typing import NoReturn

import click
from msgspec.structs import replace

from testdriver import __version__
from testdriver.adapters.errors import RunnerError, Status
from testdriver.adapters.log import Log
from testdriver.adapters.producer import AdapterRun
from testdriver.cli.main import invoke, run_guarded
from testdriver.cli.options.basics import KeepsArguments, refuse_second_values, timeout_option, typed, typed_arguments
from testdriver.cli.options.faults import fault_options, shared_clock_option
from testdriver.cli.options.last_run import run_option
from testdriver.cli.options.output import output_options
from testdriver.cli.running import print_run, sweep_seeds
from testdriver.core.errors import UserError
from testdriver.project.frameworks import FrameworkOptions
from testdriver.record.result import FAILED
from testdriver.run.execute import execute


class _Command(KeepsArguments):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            refuse_second_values(self, args)
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            error.show()
            ctx.exit(FAILED)


@click.command("run-tests", cls=_Command, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("adapter")
@click.argument("extra", nargs=-1, metavar="[-- EXTRA...]")
@click.option(
    "-l",
    "--log-level",
    type=click.Choice(["debug", "info", "warn", "error"]),
    default="info",
    help="The runner's own messages on stderr. [default: info]",
)
@click.option("--tests", multiple=True, metavar="ENTRIES", help="Tests to run, written as in TEP_TESTS_TO_RUN.")
@run_option("--rerun-failed", "Only the tests that failed in that run.")
@click.option(
    "--to",
    metavar="URL",
    help="Lead connections to this server through a link. [under faults: the project's links, else local WebSockets]",
)
@timeout_option("tests that run through a link, all together", 60)
@fault_options
@shared_clock_option
@output_options
@click.version_option(__version__, "-v", "--version", message="%(version)s")
@typed
def command(options: FrameworkOptions) -> int:
    """Run a framework's tests, selected by the Test Execution Protocol.

    ADAPTER is pytest, jest, maven, gradle, dotnet, go, cargo or testdriver; or an installed adapter,
    ./adapter.py, ./adapter.js or a Node package. EXTRA goes to the framework unchanged.

    \b
      TEP_TESTS_TO_RUN       test, suite#test, file#suite#test or file##test, joined by |
      TEP_TESTS_TO_RUN_FILE  a file of such entries
      TEP_REPORT_FORMAT      `default` writes junit.xml
      TEP_LOG_FILE_NAME      a JSON log of the run
      TEP_VERSION            0.1.0
    """
    log, status, output = Log(options.log_level), int(Status.FAILED), options.output
    try:
        asked = options.adapter_request(log)
        # The selection is written out, so that a replay runs the same tests without the TEP variables.
        selection = [] if options.rerun_failed else [f"--tests={entry}" for entry in asked.request.tests]
        arguments, producer = [*selection, *typed_arguments()], AdapterRun(asked, log)
        if options.faults.seeds:
            # The protocol's report shows the seed that stands for the sweep, as our own reports do.
            options = replace(options, output=replace(output, junit=output.junit or asked.request.report_path()))
        request = options.request_for(producer, arguments)
        # From here on an error is not one of usage.
        status = Status.RUNNER_FAILED
        if request.sweep:
            status = sweep_seeds(request, options, arguments)
        else:
            result = execute(request)
            print_run(result.record, output)
            status = producer.protocol_status(result.exit_status(output.exit_zero), result.record)
    except BrokenPipeError:
        raise
    except (UserError, OSError) as error:
        log.fatal(str(error))
        status = error.status if isinstance(error, RunnerError) else status
    finally:
        if name := os.environ.get("TEP_LOG_FILE_NAME"):
            log.save(Path(name))
    return int(status)


def main() -> NoReturn:
    run_guarded(lambda: invoke(command, "run-tests"))
