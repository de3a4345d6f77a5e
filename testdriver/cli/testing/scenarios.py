import click

from testdriver.cli.options.basics import PATH, KeepsArguments, timeout_option, typed, typed_arguments
from testdriver.cli.options.faults import fault_options, shared_clock_option
from testdriver.cli.options.observing import watch_options
from testdriver.cli.options.output import output_options
from testdriver.cli.options.server import server_options, without_token
from testdriver.cli.running import run_or_sweep
from testdriver.project.systems import ScenarioOptions


@click.command("scenarios", cls=KeepsArguments)
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="PATH...")
@click.option(
    "--client",
    "clients",
    multiple=True,
    metavar="CMD",
    help="Start a command or program with the server's URL in TESTDRIVER_URL; chromium:PAGE opens a page. Repeatable.",
)
@click.option("--tags", multiple=True, metavar="EXPRESSION", help="Such as '@a !@b | @c': space is AND, | is OR.")
@click.option("--label", "labels", multiple=True, metavar="LABEL", help="Only scenarios with this name or glob.")
@click.option("--profile", metavar="NAME", help="Apply the properties under profiles.NAME.")
@click.option("--dry-run", is_flag=True, help="List the pattern that each step matches, and run none.")
@timeout_option("a step's reply", "stepTimeoutSeconds, or 60")
@timeout_option("a scenario", 360, "--scenario-timeout")
@server_options
@output_options
@fault_options
@shared_clock_option
@watch_options
@typed
def command(options: ScenarioOptions) -> int:
    """Run Chorus feature files on clients that connect by WebSocket.

    PATH is a .feature file or a folder of them. The port is that of chorus.properties, or 9080.
    """
    return run_or_sweep(options, without_token(typed_arguments()))
