import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click
from msgspec import Struct

from testdriver.cli.fault_options import fault_options, shared_clock_option
from testdriver.cli.options import PATH, KeepsArguments, timeout_option, typed, typed_arguments
from testdriver.cli.output_options import output_options
from testdriver.cli.running import carry_out
from testdriver.cli.server_options import ServerOptions, server_options, without_token
from testdriver.cli.watch_options import watch_options
from testdriver.monitor.options import WatchOptions
from testdriver.project.faults import FaultOptions, weigh_faults
from testdriver.project.project import Project
from testdriver.project.request import OutputOptions, make_request, settings_here


class ScenarioOptions(Struct, frozen=True):
    """The command's own options, as they were given."""

    paths: tuple[Path, ...]
    clients: tuple[str, ...]
    tags: tuple[str, ...]
    labels: tuple[str, ...]
    profile: str | None
    dry_run: bool
    timeout: float | None
    scenario_timeout: float | None


def _repro_command(options: ScenarioOptions, server: ServerOptions, config: Path | None) -> list[str]:
    """This command, with the options that decide how a scenario runs."""
    repeated: dict[str, Sequence[object]] = {
        "--config": [config],
        "--client": options.clients,
        "--profile": [options.profile],
        "--port": [server.port],
        "--allow-origin": server.allow_origin,
        "--allow-host": server.allow_host,
        "--timeout": [options.timeout],
        "--scenario-timeout": [options.scenario_timeout],
    }
    words = [f"{flag}={value}" for flag, values in repeated.items() for value in values if value is not None]
    return ["testdriver", "scenarios", *words]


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
def command(
    options: ScenarioOptions,
    server: ServerOptions,
    fault_choices: FaultOptions,
    watch: WatchOptions,
    output: OutputOptions,
) -> int:
    """Run Chorus feature files on clients that connect by WebSocket.

    PATH is a .feature file or a folder of them. The port is that of chorus.properties, or 9080.
    """
    from testdriver.project.network import modes_of, network_of
    from testdriver.scenarios.producer import SCENARIO_TIMEOUT, ScenarioRequest, ScenarioRun

    project = Project.open(output.config)
    network = network_of(project)
    faults = weigh_faults(fault_choices, modes_of(network.links))
    # The listing is the result of a dry run, and otherwise its progress.
    stream = sys.stdout if options.dry_run and not output.as_json else sys.stderr
    scenarios = ScenarioRequest(
        options.paths,
        options.clients,
        options.tags,
        options.labels,
        options.profile,
        policy=server.policy(),
        port=server.port,
        timeout=options.timeout,
        scenario_timeout=SCENARIO_TIMEOUT if options.scenario_timeout is None else options.scenario_timeout,
        dry_run=options.dry_run,
        transcript=stream,
        colour=stream.isatty() and not os.environ.get("NO_COLOR"),
        network=network if network.links or network.programs else None,
        repro_command=() if faults.attachment or watch.is_wanted else _repro_command(options, server, output.config),
    )
    settings = settings_here(without_token(typed_arguments()))
    request = make_request(
        "scenarios", [ScenarioRun(scenarios)], output, settings, project=project, faults=faults, watch=watch
    )
    return carry_out(request, output, dry_run=options.dry_run)
