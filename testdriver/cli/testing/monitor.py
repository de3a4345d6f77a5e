import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec import Struct

from testdriver.cli.options.basics import PATH, check_seconds, option_group, timeout_option, typed
from testdriver.cli.options.observing import max_open_option
from testdriver.cli.options.output import output_options
from testdriver.cli.options.server import server_options, without_token
from testdriver.cli.running import carry_out
from testdriver.core.metadata import RunSettings
from testdriver.monitor.options import MODEL_DEPTH, WAIT_SECONDS
from testdriver.project.request import OutputOptions, make_request, settings_here
from testdriver.project.systems import ServerOptions
from testdriver.run.producer import Producer

if TYPE_CHECKING:
    from testdriver.monitor.producer import MonitorRequest

_SOLVER_SECONDS = 60.0


def _port(context: click.Context, parameter: click.Parameter, value: str | None) -> int | None:
    if value is None:
        return None
    digits = value.removeprefix(":")
    if not (digits.isdecimal() and int(digits) <= 65535):
        raise click.BadParameter("give a port, as in -b:8080")
    return int(digits)


class _TesterCommand(click.Command):
    """Readers of a broadcast send no messages, so one of the server options does not apply."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [each for each in super().get_params(ctx) if each.name != "max_message"]


_properties_argument = click.argument("properties", type=PATH)
_tester_options = option_group(
    click.option(
        "-b",
        "--broadcast",
        metavar=":PORT",
        callback=_port,
        help="Serve the verdicts over HTTP instead of printing them; 0 for a free port. The same as --port.",
    ),
    click.option("-v", "--verbose", is_flag=True, help="First print the properties, on stderr."),
    click.option(
        "--wait",
        type=float,
        callback=check_seconds,
        default=WAIT_SECONDS,
        metavar="SECONDS",
        help=f"How long to wait for a source to answer, and for a first reader of -b. [default: {WAIT_SECONDS:g}]",
    ),
    click.option(
        "--linger",
        type=float,
        callback=check_seconds,
        metavar="SECONDS",
        help="Keep serving -b so long after the last verdict.",
    ),
    max_open_option,
    output_options,
    server_options,
)


class TesterOptions(Struct, frozen=True):
    """The options of a local or a global tester, as they were given."""

    properties: Path
    broadcast: int | None
    verbose: bool
    wait: float
    linger: float | None
    max_open: int
    server: ServerOptions
    output: OutputOptions


def _settings() -> RunSettings:
    # A source's URL may hold a token.
    return settings_here([word.partition("?")[0] if "://" in word else word for word in without_token(sys.argv[2:])])


def _print(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


def _run_tester(tester: "Callable[[MonitorRequest], Producer]", sources: Sequence[str], options: TesterOptions) -> int:
    from testdriver.monitor.producer import MonitorRequest

    port = options.server.port if options.broadcast is None else options.broadcast
    request = MonitorRequest(
        options.properties,
        sources,
        options.wait,
        options.max_open,
        broadcast=None if port is None else replace(options.server.policy(), port=port),
        linger=options.linger,
        publish=None if options.output.as_json else _print,
        verbose=options.verbose,
        announces=True,
    )
    run = make_request("monitor", [tester(request)], options.output, _settings())
    return carry_out(run, options.output, stdout_is_taken=True)


@click.group("monitor")
def command() -> None:
    """Check properties of message streams."""


@command.command("local", cls=_TesterCommand)
@_properties_argument
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@_tester_options
@typed
def local(sources: tuple[str, ...], options: TesterOptions) -> int:
    """Check PROPERTIES on the messages of SOURCE.

    SOURCE is a file, - for stdin, or an HTTP URL. It holds XML messages, SOAP envelopes or JSON lines.
    Several sources make one stream, in the order of their messages' times.
    """
    from testdriver.monitor.producer import LocalMonitor

    return _run_tester(LocalMonitor, sources, options)


@command.command("global", cls=_TesterCommand)
@_properties_argument
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@_tester_options
@typed
def combine(sources: tuple[str, ...], options: TesterOptions) -> int:
    """Check global PROPERTIES on the verdicts of local testers.

    Each SOURCE is a file, - for stdin, or the URL on which a local tester broadcasts.
    """
    from testdriver.monitor.producer import GlobalMonitor

    return _run_tester(GlobalMonitor, sources, options)


@command.command("check")
@_properties_argument
@click.argument("model", type=PATH)
@click.argument("depth_argument", type=click.IntRange(1), required=False, metavar="[DEPTH]")
@click.argument("z3_path", required=False, metavar="")
@click.option(
    "--depth",
    type=click.IntRange(1),
    default=MODEL_DEPTH,
    metavar="N",
    help=f"Search the runs of up to N transitions. [default: {MODEL_DEPTH}]",
)
@timeout_option("one property", f"{_SOLVER_SECONDS:g}")
@output_options
@typed
def check(
    properties: Path, model: Path, depth_argument: int | None, depth: int, timeout: float | None, output: OutputOptions
) -> int:
    """Check PROPERTIES against an STGA MODEL, with Z3."""
    from testdriver.monitor.producer import ModelCheck

    seconds = _SOLVER_SECONDS if timeout is None else timeout
    checker = ModelCheck(properties, model, depth_argument or depth, seconds, None if output.as_json else _print)
    return carry_out(make_request("monitor", [checker], output, _settings()), output)


@command.command("xquery")
@_properties_argument
def xquery(properties: Path) -> None:
    """Print PROPERTIES as an equivalent XQuery program."""
    from testdriver.monitor.language.properties import read_properties
    from testdriver.monitor.language.xquery import to_xquery

    _print(to_xquery(read_properties(properties).properties))
