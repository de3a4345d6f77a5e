"""The options of `scenarios` and `proxy`, and the requests that they come to."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from testdriver.core.errors import UserError
from testdriver.faults.impairments import ImpairmentOptions
from testdriver.monitor.options import WatchOptions
from testdriver.project.faults import FaultOptions, weigh_faults
from testdriver.project.project import Project
from testdriver.project.request import OutputOptions, make_request, settings_here
from testdriver.run.request import RunRequest
from testdriver.transport.server_policy import MAX_MESSAGE_BYTES, ServerPolicy


class ServerOptions(Struct, frozen=True):
    """The server options as they were given."""

    host: str
    port: int | None
    token: str | None
    no_token: bool
    allow_origin: tuple[str, ...]
    allow_host: tuple[str, ...]
    max_message: int = MAX_MESSAGE_BYTES

    def policy(self, default_port: int = 0) -> ServerPolicy:
        port = default_port if self.port is None else self.port
        return ServerPolicy(
            self.host, port, self.token, self.allow_origin, self.no_token, self.max_message, self.allow_host
        )


class ScenarioOptions(Struct, frozen=True):
    """All options of `testdriver scenarios`, as they were given."""

    paths: tuple[Path, ...]
    clients: tuple[str, ...]
    tags: tuple[str, ...]
    labels: tuple[str, ...]
    profile: str | None
    dry_run: bool
    timeout: float | None
    scenario_timeout: float | None
    server: ServerOptions
    faults: FaultOptions
    watch: WatchOptions
    output: OutputOptions

    def request(self, arguments: Sequence[str] | None) -> RunRequest:
        return _scenario_request(self, arguments)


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


def _scenario_request(options: ScenarioOptions, arguments: Sequence[str] | None) -> RunRequest:
    from testdriver.project.network import modes_of, network_of
    from testdriver.scenarios.producer import SCENARIO_TIMEOUT, ScenarioRequest, ScenarioRun

    output, server, watch = options.output, options.server, options.watch
    project = Project.open(output.config)
    network = network_of(project)
    faults = weigh_faults(options.faults, modes_of(network.links))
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
    settings = settings_here(arguments)
    return make_request(
        "scenarios",
        [ScenarioRun(scenarios)],
        output,
        settings,
        project=project,
        faults=faults,
        watch=watch,
        dry_run=options.dry_run,
    )


class ProxyOptions(Struct, frozen=True):
    """All options of `testdriver proxy`, as they were given."""

    to: str
    listen: int | None
    client: str | None
    control: int | None
    timeout: float | None
    server: ServerOptions
    impairments: ImpairmentOptions
    faults: FaultOptions
    watch: WatchOptions
    output: OutputOptions

    def request(self, arguments: Sequence[str] | None) -> RunRequest:
        from testdriver.project.network import modes_of, proxy_network
        from testdriver.proxy.producer import DEFAULT_CLIENT_SECONDS, ProxyRequest, ProxyRun

        output, server, watch = self.output, self.server, self.watch
        project = Project.open(output.config)
        network = proxy_network(self.to, self.impairments, project)
        [link] = network.links
        if link.is_stream and server.token:
            raise UserError("a TCP proxy cannot check a token", "Leave out --token, and unset TESTDRIVER_TOKEN.")
        policy = server.policy(link.policy.port if self.listen is None else self.listen)
        faults = weigh_faults(self.faults, modes_of(network.links))
        if link.is_stream and watch.is_wanted:
            raise UserError("TCP has no messages to observe", "Give --to a ws:// or http:// address.")
        if faults.sweep and not self.client:
            raise UserError("--seeds needs --client, whose exit status tells whether a seed fails")
        limit = DEFAULT_CLIENT_SECONDS if self.timeout is None else self.timeout
        network = replace(network, links=[replace(link, policy=policy)])
        control_policy = None if self.control is None else replace(policy, port=self.control)
        proxy = ProxyRun(ProxyRequest(network, self.client, limit, bool(watch.properties), control_policy))
        settings = settings_here(arguments)
        return make_request(
            "proxy", [proxy], output, settings, project=project, faults=faults, watch=watch, policy=policy
        )
