from pathlib import Path

import click

from testdriver.cli.options import PATH, typed
from testdriver.cli.server_options import ServerOptions, server_options
from testdriver.core.errors import DataError
from testdriver.project.project import Project
from testdriver.record.result import OK
from testdriver.transport.signals import Stop, stop_on_signals

DEFAULT_PORT = 9000


@click.command("serve")
@click.option(
    "--config",
    type=PATH,
    default=Path("testdriver.toml"),
    metavar="FILE",
    help="Its [programs.NAME] tables are the programs that may be started. [default: testdriver.toml]",
)
@server_options
@typed
def command(config: Path, server: ServerOptions) -> int:
    """Start and stop configured programs on request, with faults.

    The server speaks JSON-RPC 2.0 over WebSocket, on port 9000 by default. Its methods are ping, spawn and kill.
    """
    from testdriver.proxy.control_server import serve

    policy, project, stop = server.policy(DEFAULT_PORT), Project.open(config), Stop()
    if not project.config.programs:
        hint = 'Add a table [programs.NAME] with command = "...".'
        raise DataError(config, "there is no program to serve", hint=hint)
    with stop_on_signals(stop):
        serve(project.config.programs, project.folder, policy, stop)
    return 128 + stop.signal if stop.signal else OK
