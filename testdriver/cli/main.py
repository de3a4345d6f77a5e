"""The `testdriver` command. A subcommand's module is imported only when it is used."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any, NoReturn

import click

from testdriver import __version__
from testdriver.cli.options.basics import refuse_second_values
from testdriver.core.errors import InternalError, UserError
from testdriver.core.text import visible_lines

# For each heading of --help, its commands, each with the module of this package that defines `command`.
GROUPS = {
    "Run tests": {
        **{name: f"testing.{name}" for name in ("run", "explore", "scenarios", "monitor")},
        "run-tests": "run_tests",
    },
    "Read a run": {
        name: f"reading.{name}"
        for name in ("results", "report", "explain", "diff", "compare", "repro", "accept", "merge", "verify")
    },
    "Compare implementations": {"publish": "reading.publish", "bench": "reading.bench"},
    "Suites and executors": {
        "list": "authoring.list_all",
        "new": "authoring.new",
        "doctor": "authoring.doctor",
        "import": "authoring.import_suites",
        "record": "authoring.record",
        "validate": "authoring.validate",
    },
    "Unreliable links": {name: f"links.{name}" for name in ("faults", "proxy", "serve")},
}
_MODULES = {name: module for commands in GROUPS.values() for name, module in commands.items()}
_OWN_OPTIONS = ("--help", "-h", "--version")
# What a shell reports for SIGPIPE.
_OUTPUT_CLOSED = 141
_WHOLE_SUMMARY = 1000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = import_module(f"testdriver.cli.{_MODULES[cmd_name]}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        means_run = bool(args) and args[0].startswith("-") and args[0] not in _OWN_OPTIONS
        return super().parse_args(ctx, ["run", *args] if means_run else args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command:
            refuse_second_values(command, arguments)
        return name, command, arguments

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in GROUPS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                formatter.write_dl([(name, c.get_short_help_str(_WHOLE_SUMMARY)) for name, c in commands if c])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, "--version", prog_name="testdriver", message="%(prog)s %(version)s")
def cli() -> None:
    """Run one set of test data against programs in any language.

    \b
      testdriver --suite commonmark --call node:marked:parse
      testdriver --exec "node executor.js" --type collation --data DIR

    Those are short for `testdriver run ...`, and `testdriver run --help` lists its options.
    `testdriver new config` writes a testdriver.toml for the current folder.
    """


def _exit_on_sigterm(number: int, frame: object) -> NoReturn:
    raise SystemExit(128 + number)


def _tell(error: UserError) -> None:
    if isinstance(error, InternalError) and os.environ.get("TESTDRIVER_TRACEBACK"):
        import traceback

        traceback.print_exception(error.__cause__)
    click.echo(f"error: {visible_lines(str(error))}", err=True)


def run_guarded(action: Callable[[], Any]) -> NoReturn:
    """Runs a click command so that nothing a user can cause ends in a traceback."""
    if sys.stdout is None:
        click.echo("error: stdout is closed; nothing was run", err=True)
        sys.exit(_OUTPUT_CLOSED)
    sys.stderr = sys.stderr or io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, _exit_on_sigterm)
    try:
        status = action()
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = 2
    except UserError as error:
        _tell(error)
        status = 2
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        status = 128 + signal.SIGINT
    except OSError as error:
        status = _OUTPUT_CLOSED if error.errno == errno.EPIPE else 2
        # A reader such as `head` has all that it wants. The status still tells a script that the rest is unknown.
        if error.errno != errno.EPIPE:
            click.echo(f"error: {error}", err=True)
        # Python flushes stdout once more at exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    except Exception as error:
        _tell(InternalError(error))
        status = 2
    sys.exit(status or 0)


def invoke(command: click.Command, name: str) -> int:
    """Not `command.main`, which turns a closed stdout into status 1, the status of failed tests."""
    if os.environ.get(f"_{name.upper().replace('-', '_')}_COMPLETE"):
        command.main(prog_name=name)
    try:
        with command.make_context(name, sys.argv[1:]) as context:
            command.invoke(context)
    except click.exceptions.Exit as leaving:
        return leaving.exit_code
    return 0


def main() -> NoReturn:
    # Imports and batches make many objects and few cycles; the default of 700 collects for nothing.
    gc.set_threshold(100_000)
    # Nor is there any use in collecting on the way out.
    atexit.register(gc.freeze)
    run_guarded(lambda: invoke(cli, "testdriver"))
