"""`run-tests`, with the flags and exit statuses of universal-test-runner."""

import os
from pathlib import Path
from typing import NoReturn

import click

from testdriver import __version__
from testdriver.cli.main import invoke, run_guarded
from testdriver.cli.options.basics import refuse_second_values, typed
from testdriver.cli.options.last_run import run_option
from testdriver.cli.options.output import output_options
from testdriver.cli.running import print_run
from testdriver.core.errors import UserError
from testdriver.project.project import Project
from testdriver.project.request import OutputOptions, make_request, settings_here
from testdriver.record.result import FAILED
from testdriver.run.execute import execute


class _Command(click.Command):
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
@run_option("--rerun-failed", "Only the tests that failed in that run.")
@output_options
@click.version_option(__version__, "-v", "--version", message="%(version)s")
@typed
def command(
    adapter: str, extra: tuple[str, ...], log_level: str, rerun_failed: Path | None, output: OutputOptions
) -> int:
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
    from testdriver.adapters.errors import RunnerError, Status
    from testdriver.adapters.log import Log
    from testdriver.adapters.producer import AdapterRun, request_from_environment

    log, status = Log(log_level), int(Status.FAILED)
    try:
        if os.environ.get("WS_FAILURE_MODEL") or Project.open(output.config).config.failure_model:
            log.say("warn", "A failure model is set, but run-tests injects no faults: use `testdriver proxy --client`.")
        producer = AdapterRun(request_from_environment(adapter, extra, rerun_failed, output.as_json, log), log)
        request = make_request("run-tests", [producer], output, settings_here())
        # From here on an error is not one of usage.
        status = Status.RUNNER_FAILED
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
