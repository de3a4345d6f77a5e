"""The control server's life: JSON-RPC over WebSocket until a signal comes, and no child left after it."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from itertools import count

from testdriver.faults.channel import faulty_channel
from testdriver.faults.environment import VARIABLE, model_to_apply
from testdriver.faults.injector import Injector, Seeded, no_note
from testdriver.files.stderr import say
from testdriver.proxy.control import Control
from testdriver.proxy.jsonrpc import answer
from testdriver.proxy.link import Note
from testdriver.proxy.network import Network, NetworkPlan
from testdriver.proxy.spawning import FaultyPrograms
from testdriver.transport.channel import Channel, ChannelInfo
from testdriver.transport.server_policy import ServerPolicy
from testdriver.transport.signals import Stop
from testdriver.transport.websocket import Listening, listen

_POLL_SECONDS = 0.05


def warn(text: str) -> None:
    say(f"warning: {text}")


def say_line(program: str, line: str) -> None:
    say(f"[{program}] {line}")


@asynccontextmanager
async def listen_for_orders(
    network: Network, policy: ServerPolicy, injector: Injector | None = None
) -> AsyncIterator[Listening]:
    """The control server of a network. `injector` puts faults on the control connections themselves."""
    faulty = FaultyPrograms(network, warn)
    control, numbers = Control(network, faulty, say), count()

    async def converse(channel: Channel) -> None:
        if injector:
            channel = faulty_channel(channel, injector.link(ChannelInfo("control", next(numbers))))
        while True:
            if reply := await answer(await channel.receive(), control.methods):
                await channel.send(reply)

    async with aclosing(faulty), listen(converse, policy, on_refusal=warn) as listening:
        yield listening


def serve(plan: NetworkPlan, policy: ServerPolicy, stop: Stop, note: Note = no_note) -> None:
    """Serves until `stop` is requested. Programs start only when a client asks."""
    model = model_to_apply()
    injector = Injector(Seeded(model)) if model else None
    # Only `spawn` decides whether a child has faults.
    os.environ.pop(VARIABLE, None)
    if injector:
        say(f"Faults are injected on the control connections: {injector.plan}.")

    async def main() -> None:
        async with (
            plan.open(note, (), say_line, warn) as network,
            listen_for_orders(network, policy, injector) as listening,
        ):
            for name, url in network.urls.items():
                say(f"The link to {name} is at {url}")
            say(
                f"Listening on {listening.address}" + (f" to start {', '.join(plan.programs)}" if plan.programs else "")
            )
            while not stop.requested:
                await asyncio.sleep(_POLL_SECONDS)

    asyncio.run(main())
