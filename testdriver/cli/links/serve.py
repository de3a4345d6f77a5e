from pathlib import Path

import click

from testdriver.cli.options.basics import PATH, typed
from testdriver.cli.options.server import server_options
from testdriver.core.errors import DataError
from testdriver.files.stderr import say
from testdriver.project.private import run_mask
from testdriver.project.project import Project
from testdriver.project.request import settings_here
from testdriver.project.systems import ServerOptions
from testdriver.record.result import OK
from testdriver.record.writer import RecordWriter
from testdriver.transport.signals import Stop, stop_on_signals

DEFAULT_PORT = 9000


@click.command("serve")
@click.option(
    "--config",
    type=PATH,
    default=Path("testdriver.toml"),
    metavar="FILE",
    help="Its [programs.NAME] and [links.NAME] tables are what may be controlled. [default: testdriver.toml]",
)
@server_options
@typed
def command(config: Path, server: ServerOptions) -> int:
    """Start and stop configured programs on request, with faults.

    The server speaks JSON-RPC 2.0 over WebSocket, on port 9000 by default. Its methods are ping, spawn and kill,
    and for links cut, slow and restore.
    """
    from testdriver.project.network import network_of
    from testdriver.proxy.control_server import serve

    policy, project, stop = server.policy(DEFAULT_PORT), Project.open(config), Stop()
    if not (project.config.programs or project.config.links):
        hint = 'Add a table [programs.NAME] with command = "...".'
        raise DataError(config, "there is no program to serve", hint=hint)
    network = network_of(project)
    with stop_on_signals(stop):
        if network.links:
            settings = settings_here().changed(config=str(config))
            with RecordWriter.create(None, "serve", settings, mask=run_mask(settings, project)) as record:
                serve(network, policy, stop, record.note)
                record.end(stop.status, stop.reason, stop.signal)
            say(f"Record: {record.folder}")
        else:
            serve(network, policy, stop)
    return 128 + stop.signal if stop.signal else OK
