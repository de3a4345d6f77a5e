"""The control server's life: JSON-RPC over WebSocket until a signal comes, and no child left after it."""

import asyncio
import os
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from testdriver.faults.channel import faulty_channel
from testdriver.faults.environment import VARIABLE, model_from_environment
from testdriver.faults.injector import Injector, Seeded
from testdriver.files.stderr import say
from testdriver.proxy.control import Control
from testdriver.proxy.jsonrpc import answer
from testdriver.transport.channel import Channel
from testdriver.transport.server_policy import ServerPolicy
from testdriver.transport.service import Program
from testdriver.transport.signals import Stop
from testdriver.transport.websocket import listen

_POLL_SECONDS = 0.05


def serve(programs: Mapping[str, Program], folder: Path, policy: ServerPolicy, stop: Stop) -> None:
    """Serves until `stop` is requested. A program without a folder of its own starts in `folder`."""
    control, numbers = Control(programs, folder, say), count()
    model = model_from_environment()
    injector = Injector(Seeded(model), lambda topic, **fields: None) if model else None
    # Only `spawn` decides whether a child has faults.
    os.environ.pop(VARIABLE, None)
    if injector:
        say(f"Faults are injected on the control connections: {injector.plan}.")

    async def converse(channel: Channel) -> None:
        if injector:
            channel = faulty_channel(channel, injector.link("control", next(numbers)))
        while True:
            if reply := await answer(await channel.receive(), control.methods):
                await channel.send(reply)

    async def main() -> None:
        try:
            async with listen(converse, policy, on_refusal=lambda text: say(f"warning: {text}")) as listening:
                say(f"Listening on {listening.address} to start {', '.join(programs)}")
                while not stop.requested:
                    await asyncio.sleep(_POLL_SECONDS)
        finally:
            await control.stop_all()

    asyncio.run(main())
