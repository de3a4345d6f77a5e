"""Makes the plan of a network from a project's `[links.NAME]` and `[programs.NAME]` tables, or from `proxy --to`."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from testdriver.core.errors import UserError
from testdriver.faults.impairments import ImpairmentOptions, Impairments
from testdriver.faults.modes import MESSAGE_MODES, STREAM_MODES, Mode
from testdriver.project.config import ConfigFile, problem_in
from testdriver.proxy.link import LinkPlan
from testdriver.proxy.network import NetworkPlan
from testdriver.transport.server_policy import ServerPolicy
from testdriver.transport.target import Target


def _server(text: str, source: str, project: ConfigFile) -> tuple[Target, str | None]:
    """The target, and the program that it names in place of a host and a port."""
    programs = project.config.programs
    scheme, _, rest = (text if "://" in text else f"tcp://{text}").partition("://")
    name, slash, path = rest.partition("/")
    if name in programs and (port := programs[name].port) is not None:
        # A free port is chosen later, and replaces this one.
        return Target.parse(f"{scheme}://localhost:{port or 1}{slash}{path}", source, text), name
    if text in programs:
        raise UserError(f"{source}: the program '{text}' has no port", "Add port = N to its table, or port = 0.")
    return Target.parse(text, source), None


def _declared_link(name: str, project: ConfigFile) -> LinkPlan:
    table = project.config.links[name]
    try:
        target, program = _server(table.to or name, "to", project)
        impairments = Impairments().changed(table)
        return LinkPlan(name, target, ServerPolicy(port=table.listen), name, f"{name} http", program, impairments)
    except UserError as error:
        assert project.path
        raise problem_in(project.path, ["links", name], error, f"link '{name}'") from None


def _plan(links: Sequence[LinkPlan], project: ConfigFile) -> NetworkPlan:
    programs = project.config.programs.items()
    placed = {name: structs.replace(program, folder=program.folder or project.folder) for name, program in programs}
    return NetworkPlan(links, placed, project.folder)


def network_of(project: ConfigFile) -> NetworkPlan:
    return _plan([_declared_link(name, project) for name in project.config.links], project)


def proxy_network(to: str, options: ImpairmentOptions, project: ConfigFile) -> NetworkPlan:
    """The one link of `testdriver proxy`. `to` names a link or a program, or is an address."""
    if to in project.config.links:
        link = _declared_link(to, project)
    else:
        target, program = _server(to, "--to", project)
        link = LinkPlan(program or "server", target, ServerPolicy(), "client", "proxy-client", program)
    link = replace(link, impairments=link.impairments.changed(options))
    return _plan([link], project)


def modes_of(links: Sequence[LinkPlan]) -> Sequence[Mode]:
    """The failure modes that all these links can have."""
    carry_bytes = {link.is_stream for link in links}
    if len(carry_bytes) == 2:
        return Mode.DELAY, Mode.DISCONNECT
    return STREAM_MODES if True in carry_bytes else MESSAGE_MODES
