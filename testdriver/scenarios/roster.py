"""Who is connected. A connection speaks for one id, and an id belongs to the connection that took it first."""

import asyncio
import contextlib
from collections.abc import Callable

from testdriver.core.text import shorten
from testdriver.scenarios.client import Client, RemoteStep
from testdriver.scenarios.messages import BadMessage, Connect, Message, PublishStep, StepsAligned, parse_message
from testdriver.scenarios.patterns import BadPattern
from testdriver.transport.channel import Channel, ChannelClosed

MAX_STEPS_PER_CLIENT = 10_000
_POLICY_VIOLATION, _TOO_BIG = 1008, 1009
# A page that reloads may dial in again before its old connection is seen to close.
_HANDOVER_SECONDS = 1.0


class Roster:
    """`changed` is set when a client aligns. `departed` says how the connections of former clients ended.

    `in_browsers` names the clients that are pages.
    """

    def __init__(self, timeout: float, warn: Callable[[str], None]) -> None:
        self.clients: dict[str, Client] = {}
        self.departed: dict[str, str] = {}
        self.in_browsers: set[str] = set()
        self.changed = asyncio.Event()
        self._timeout = timeout
        self._warn = warn

    def aligned(self) -> list[str]:
        return [name for name, client in self.clients.items() if client.is_aligned]

    def steps(self) -> list[RemoteStep]:
        return [step for client in self.clients.values() for step in client.steps.values()]

    async def serve(self, channel: Channel, is_page: bool = False) -> None:
        client: Client | None = None
        try:
            while True:
                try:
                    message = parse_message(await channel.receive())
                    if client:
                        self._handle(client, message)
                    else:
                        client = await self._admit(channel, message)
                        self.in_browsers.update([client.name] if is_page else [])
                except BadMessage as problem:
                    self._warn(f"ignored a message from {client.name if client else 'a new client'}: {problem}")
        except ChannelClosed as closed:
            if closed.code == _TOO_BIG:
                self._warn(f"{client.name if client else 'a new client'} sent a message larger than --max-message")
            if client:
                self.departed[client.name] = str(closed)
                client.disconnect(closed)
            ending = closed
        finally:
            # Also when the server stops while injected faults still hold this connection's messages.
            if client:
                del self.clients[client.name]
                self.in_browsers.discard(client.name)
        await channel.close(ending.code, ending.reason)

    async def _admit(self, channel: Channel, message: Message) -> Client:
        if not isinstance(message, Connect):
            raise BadMessage("the first message must be CONNECT")
        name = message.chorus_client_id
        if holder := self.clients.get(name):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(holder.gone.wait(), _HANDOVER_SECONDS)
        if name in self.clients:
            self._warn(f"refused a second client with the id {name}")
            raise ChannelClosed(_POLICY_VIOLATION, "this client id is in use")
        self.departed.pop(name, None)
        self.clients[name] = Client(name, channel, self._timeout)
        return self.clients[name]

    def _handle(self, client: Client, message: Message) -> None:
        if message.chorus_client_id != client.name:
            raise BadMessage(f"it carries another id, {message.chorus_client_id}")
        if isinstance(message, PublishStep):
            if len(client.steps) >= MAX_STEPS_PER_CLIENT:
                raise BadMessage(f"a client may publish {MAX_STEPS_PER_CLIENT:,} steps")
            try:
                client.steps[message.step_id] = RemoteStep(client, message)
            except BadPattern as error:
                raise BadMessage(f"the pattern /{shorten(message.pattern, 100)}/ is invalid: {error}") from None
        elif isinstance(message, StepsAligned):
            client.is_aligned = True
            self.changed.set()
        elif not isinstance(message, Connect):
            client.deliver(message)
