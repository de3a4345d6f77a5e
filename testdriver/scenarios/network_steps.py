"""The steps that act on a project's links and programs, such as `I cut the link to db` and `I stop db`."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from testdriver.core.errors import UserError
from testdriver.faults.impairments import ImpairmentOptions
from testdriver.run.attachment import Attachment
from testdriver.scenarios.builtin_steps import BuiltIn
from testdriver.scenarios.definitions import Definition
from testdriver.scenarios.server import StepServer
from testdriver.scenarios.status import StepEnded
from testdriver.transport.dialer import URL_VARIABLE
from testdriver.transport.program import Program

OWNER = "the project"
_ANY_WORDS, _LINK, _NUMBER = "(?:.* )?", r"the link to (\S+)", r"(\d{1,12})"


class Network(Protocol):
    """Links and programs that are up. An order that cannot be met raises UserError."""

    async def cut(self, name: str) -> None: ...

    async def slow(self, name: str, options: ImpairmentOptions) -> None: ...

    async def restore(self, name: str) -> None: ...

    async def start(self, name: str, variables: Mapping[str, str]) -> int: ...

    async def stop(self, name: str, signal_name: str) -> int: ...

    async def start_servers(self) -> None: ...

    def status_of(self, name: str) -> list[int | None]: ...

    async def take_deaths(self) -> list[str]: ...

    def undoing(self) -> AbstractAsyncContextManager[None]: ...


class NetworkPlan(Protocol):
    """What a project declares. `proxy/network.py` has the one that `project` hands in."""

    @property
    def links(self) -> Sequence[object]: ...

    @property
    def programs(self) -> Mapping[str, Program]: ...

    def open(
        self,
        note: Callable[..., None],
        attachments: Sequence[Attachment],
        on_line: Callable[[str, str], None],
        warn: Callable[[str], None],
    ) -> AbstractAsyncContextManager[Network]: ...


def _step(pattern: str, order: Callable[..., Awaitable[object]]) -> Definition:
    async def action(*arguments: str | None) -> None:
        try:
            await order(*arguments)
        except UserError as error:
            raise StepEnded(str(error)) from None

    return BuiltIn(OWNER, _ANY_WORDS + pattern, action)


def _link_steps(network: Network) -> list[Definition]:
    async def slow(name: str, latency: str, jitter: str | None) -> None:
        await network.slow(name, ImpairmentOptions(latency=(latency,), jitter=(jitter or 0,)))

    def impair(impairment: str) -> Callable[[str, str], Awaitable[None]]:
        async def order(name: str, value: str) -> None:
            # To the link 0 means "off", which is the opposite of what such a step says.
            if impairment != "cut_after" and not int(value):
                raise StepEnded(f"the least is 1. To let nothing through, cut or slow the link to {name}")
            await network.slow(name, ImpairmentOptions(**{impairment: (value,)}))

        return order

    return [
        _step(f"cut {_LINK}", network.cut),
        _step(f"restore {_LINK}", network.restore),
        _step(f"slow {_LINK} by {_NUMBER} ms(?: with a jitter of {_NUMBER} ms)?", slow),
        _step(f"limit {_LINK} to {_NUMBER} [kK]B/s", impair("bandwidth")),
        _step(f"slice {_LINK} into {_NUMBER} bytes?", impair("slice")),
        _step(f"cut {_LINK} after {_NUMBER} bytes?", impair("cut_after")),
    ]


def _program_steps(network: Network, names: Sequence[str], server: StepServer) -> list[Definition]:
    async def start(name: str) -> None:
        # Faults are injected at our end, where they are recorded; a client of ours would add its own.
        await network.start(name, {URL_VARIABLE: server.url, "WS_FAILURE_MODEL": ""} if server.address else {})

    async def restart(name: str) -> None:
        await network.stop(name, "SIGTERM")
        await start(name)

    program = f"({'|'.join(map(re.escape, names))})"
    return [
        _step(f"start {program}", start),
        _step(f"restart {program}", restart),
        _step(f"stop {program}", lambda name: network.stop(name, "SIGTERM")),
        _step(f"kill {program}", lambda name: network.stop(name, "SIGKILL")),
    ]


def network_steps(network: Network, programs: Sequence[str], server: StepServer) -> list[Definition]:
    return [*_link_steps(network), *(_program_steps(network, programs, server) if programs else [])]
