from dataclasses import replace

import click

from testdriver.cli.fault_options import fault_options, impairment_options, shared_clock_option
from testdriver.cli.options import SeveralValues, timeout_option, typed, typed_arguments
from testdriver.cli.output_options import output_options
from testdriver.cli.running import carry_out, print_notes
from testdriver.cli.server_options import ServerOptions, server_options, without_token
from testdriver.cli.watch_options import observer_options
from testdriver.core.errors import UserError
from testdriver.faults.impairments import ImpairmentOptions
from testdriver.files.stderr import say
from testdriver.monitor.options import WatchOptions
from testdriver.project.faults import FaultOptions, weigh_faults
from testdriver.project.project import Project
from testdriver.project.request import OutputOptions, make_request, settings_here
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
def command(
    to: str,
    listen: int | None,
    client: str | None,
    control: int | None,
    timeout: float | None,
    server: ServerOptions,
    impairments: ImpairmentOptions,
    fault_choices: FaultOptions,
    watch: WatchOptions,
    output: OutputOptions,
) -> int:
    """Put faults or an observer in front of a WebSocket, TCP or HTTP server."""
    from testdriver.project.network import modes_of, proxy_network
    from testdriver.proxy.producer import DEFAULT_CLIENT_SECONDS, ProxyRequest, ProxyRun

    project = Project.open(output.config)
    network = proxy_network(to, impairments, project)
    [link] = network.links
    is_tcp = link.target.kind == "tcp"
    if is_tcp and server.token:
        raise UserError("a TCP proxy cannot check a token", "Leave out --token, and unset TESTDRIVER_TOKEN.")
    policy = server.policy(link.policy.port if listen is None else listen)
    faults = weigh_faults(fault_choices, modes_of(network.links))
    if is_tcp and watch.is_wanted:
        raise UserError("TCP has no messages to observe", "Give --to a ws:// or http:// address.")
    if faults.sweep and not client:
        raise UserError("--seeds needs --client, whose exit status tells whether a seed fails")
    limit = DEFAULT_CLIENT_SECONDS if timeout is None else timeout
    network = replace(network, links=[replace(link, policy=policy)])
    control_policy = None if control is None else replace(policy, port=control)
    proxy = ProxyRun(ProxyRequest(network, client, limit, bool(watch.properties), control_policy))
    settings = settings_here(without_token(typed_arguments()))
    request = make_request(
        "proxy", [proxy], output, settings, project=project, faults=faults, watch=watch, policy=policy
    )
    if client or watch.properties or output.as_json:
        return carry_out(request, output)
    # There are no results to print.
    result = execute(request)
    print_notes(result.record)
    say(f"Record: {result.record.folder}")
    return result.exit_status(output.exit_zero)
