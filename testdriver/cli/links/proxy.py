import click

from testdriver.cli.options.basics import SeveralValues, timeout_option, typed, typed_arguments
from testdriver.cli.options.faults import fault_options, impairment_options, shared_clock_option
from testdriver.cli.options.observing import observer_options
from testdriver.cli.options.output import output_options
from testdriver.cli.options.server import server_options, without_token
from testdriver.cli.running import print_notes, run_or_sweep
from testdriver.files.stderr import say
from testdriver.project.systems import ProxyOptions
from testdriver.run.execute import execute


@click.command("proxy", cls=SeveralValues)
@click.option(
    "--to",
    required=True,
    metavar="URL",
    help="The server: ws://, wss://, tcp:// or http://HOST:PORT; or a link or a program of the project.",
)
@click.option("--listen", type=click.IntRange(0, 65535), metavar="PORT", help="The same as --port.")
@server_options
@click.option(
    "--client",
    metavar="CMD",
    help="Run CMD, or a program of the project, with the proxy's address in TESTDRIVER_URL; its status is the result.",
)
@click.option(
    "--control",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Take orders to cut, slow and restore the link on this port; 0 for a free one.",
)
@timeout_option("the client", 60)
@impairment_options
@fault_options
@shared_clock_option
@observer_options
@output_options
@typed
def command(options: ProxyOptions) -> int:
    """Put faults or an observer in front of a WebSocket, TCP or HTTP server."""
    arguments = without_token(typed_arguments())
    if options.client or options.watch.properties or options.output.as_json:
        return run_or_sweep(options, arguments)
    # There are no results to print.
    result = execute(options.request(arguments))
    print_notes(result.record)
    say(f"Record: {result.record.folder}")
    return result.exit_status(options.output.exit_zero)
