"""The steps that `Uses:` brings in."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from functools import cache

from testdriver.scenarios.context_steps import CONTEXT_STEPS
from testdriver.scenarios.definitions import Call, Definition
from testdriver.scenarios.model import CONTEXT, TIMERS, WEB_SOCKETS
from testdriver.scenarios.patterns import StepPattern
from testdriver.scenarios.server import StepServer
from testdriver.scenarios.status import StepEnded

_NAMES = r"([\w, -]+)"
START = ".*start (?:a|the) web socket server|Web Sockets start"
WAIT = f".*wait for the web socket clients? {_NAMES}"

compiled = cache(StepPattern)


class BuiltIn(Definition):
    def __init__(
        self, owner: str, pattern: str, action: Callable[..., Awaitable[str | None]], for_clients: bool = False
    ) -> None:
        self.owner = owner
        self.for_clients = for_clients
        self.pattern = compiled(pattern)
        self._action = action

    async def run(self, call: Call) -> str:
        return await self._action(*call.arguments) or ""


class ContextStep(Definition):
    owner = CONTEXT

    def __init__(self, pattern: str) -> None:
        self.pattern = compiled(pattern)
        self._action = CONTEXT_STEPS[pattern]

    async def run(self, call: Call) -> str:
        return self._action(call.context, *call.arguments) or ""


def split_names(names: str) -> list[str]:
    return re.split(r"\s*,\s*", names.strip())


def _server_steps(server: StepServer) -> dict[str, Callable[..., Awaitable[str | None]]]:
    async def start() -> str:
        await server.start()
        return server.address

    async def wait(names: str) -> None:
        for name in split_names(names):
            await server.wait_for(name)

    async def check(names: str) -> None:
        for name in split_names(names):
            if name not in server.roster.aligned():
                raise StepEnded(f"{name} is not ready: {server.who_is_there()}")

    async def show() -> str:
        return "\n".join(map(str, server.roster.steps()))

    return {
        START: start,
        ".*stop (?:a|the) web socket server|Web Sockets stop": server.stop,
        WAIT: wait,
        f".*web socket clients? {_NAMES} (?:is|are) connected": check,
        ".*show all the steps published by connected web socket clients": show,
    }


_TIMER_STEPS: dict[str, Callable[..., Awaitable[None]]] = {
    r".*wait (?:for )?(\d{1,9}(?:\.\d+)?) seconds?.*": lambda seconds: asyncio.sleep(float(seconds)),
    r".*wait (?:for )?(\d{1,12}) milliseconds?.*": lambda milliseconds: asyncio.sleep(int(milliseconds) / 1000),
    ".*wait (?:for )?half a second.*": lambda: asyncio.sleep(0.5),
}


def built_in_steps(server: StepServer) -> list[Definition]:
    """Those of the handlers that start no program."""
    return [
        *(BuiltIn(WEB_SOCKETS, pattern, action, True) for pattern, action in _server_steps(server).items()),
        *(BuiltIn(TIMERS, pattern, action) for pattern, action in _TIMER_STEPS.items()),
        *map(ContextStep, CONTEXT_STEPS),
    ]
