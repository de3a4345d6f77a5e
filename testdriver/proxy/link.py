"""A link through a proxy: its connections, their impairments, and the orders to cut, slow and restore it."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

from testdriver.core.errors import UserError
from testdriver.faults.impaired import ImpairedChannel
from testdriver.faults.impairments import ImpairmentOptions, Impairments, Way
from testdriver.transport.channel import ABNORMAL_CLOSURE, Channel, ChannelClosed, ChannelInfo, ChannelWrapper
from testdriver.transport.server_policy import ServerPolicy
from testdriver.transport.target import Target

# RecordWriter.note, or a function like it.
Note = Callable[..., None]
# "Unexpected condition", as for a burst that disconnects.
_CUT_CODE, _CUT_REASON = 1011, "injected fault"


@dataclass(frozen=True)
class LinkPlan:
    """A link to `target`, which listens as `policy` says. `program` is the server, if it is one of ours.

    In the record its connections are numbered under `role`, and those that carry HTTP under `http_role`.
    """

    name: str
    target: Target
    policy: ServerPolicy
    role: str
    http_role: str
    program: str | None = None
    impairments: Impairments = field(default_factory=Impairments)

    def __post_init__(self) -> None:
        self.check(self.impairments)

    @property
    def is_declared(self) -> bool:
        """Whether it comes from a `[links.NAME]` table, whose connections are numbered under its name."""
        return self.role == self.name

    @property
    def is_stream(self) -> bool:
        return self.target.kind == "tcp"

    def check(self, impairments: Impairments) -> None:
        if impairments.slices and not self.is_stream:
            problem = f"only bytes can be sliced, and {self.target} carries whole messages"
            raise UserError(problem, "Name the same server with tcp://.")


@dataclass(frozen=True)
class LinkState:
    impairments: Impairments
    is_cut: bool = False

    def __str__(self) -> str:
        return "cut" if self.is_cut else str(self.impairments)


class _Connection:
    """A client's connection and its server's, each with the impairments of what is sent on it."""

    def __init__(self, link: "ProxiedLink", name: str, client: Channel, server: Channel) -> None:
        self._link, self._name, self._ends = link, name, (client, server)
        self.ways: dict[Way, ImpairedChannel] = {
            "in": self._impaired(server, "in"),
            "out": self._impaired(client, "out"),
        }

    def _impaired(self, channel: Channel, way: Way) -> ImpairedChannel:
        link = self._link

        async def on_limit() -> None:
            link.has_reached_limit = True
            link.note_fault(self._name, f"cut after {link.state.impairments.of(way).cut_after} bytes {way}")
            await self.cut(_CUT_CODE)

        seed = f"{link.seed}/{self._name}/{way}"
        return ImpairedChannel(channel, link.state.impairments.of(way), seed, link.plan.is_stream, on_limit)

    def change(self, impairments: Impairments) -> None:
        self.ways["in"].change(impairments.inward)
        self.ways["out"].change(impairments.outward)

    def abandon(self) -> None:
        for channel in self.ways.values():
            channel.abandon()

    async def cut(self, code: int) -> None:
        self.abandon()
        await asyncio.gather(*(end.close(code, _CUT_REASON) for end in self._ends))


class ProxiedLink:
    """The state of a link, and what that does to its connections.

    `seed` decides jitter and slices, and `wrappers` go around each client's connection. A link `was_used` once a
    client has reached the server through it, or was turned away by a cut. Its limit is that of `cut_after`.
    """

    def __init__(self, plan: LinkPlan, seed: int, wrappers: Sequence[ChannelWrapper], note: Note) -> None:
        self.plan = plan
        self.seed = seed
        self.state = LinkState(plan.impairments)
        self.was_used = False
        self.had_orders = False
        self.had_limit = plan.impairments.has_limit
        self.has_reached_limit = False
        self._wrappers = wrappers
        self._note = note
        self._since = time.time()
        self._connections: set[_Connection] = set()
        self._numbers: dict[str, Iterator[int]] = defaultdict(count)

    def turns_away(self) -> bool:
        """Whether a client that has just connected must be broken off, since the link is cut."""
        self.was_used |= self.state.is_cut
        return self.state.is_cut

    @contextmanager
    def connection(self, client: Channel, server: Channel, is_http: bool = False) -> Iterator[tuple[Channel, Channel]]:
        """Both ends as the relay shall use them. Raises ChannelClosed if the link was cut during the handshake."""
        if self.turns_away():
            raise ChannelClosed
        self.was_used = True
        plan = self.plan
        role = plan.http_role if is_http else plan.role
        info = ChannelInfo(role, next(self._numbers[role]), plan.name if plan.is_declared else "", plan.is_stream)
        connection = _Connection(self, f"{role} {info.number}", client, server)
        client = connection.ways["out"]
        for wrap in self._wrappers:
            client = wrap(client, info)
        self._connections.add(connection)
        try:
            yield client, connection.ways["in"]
        finally:
            connection.abandon()
            self._connections.discard(connection)

    async def cut(self) -> None:
        """Resets its connections, and every new one until it is restored."""
        await self.become(LinkState(self.state.impairments, is_cut=True))

    async def slow(self, options: ImpairmentOptions) -> None:
        """Adds to the impairments that it has."""
        if options == ImpairmentOptions():
            raise UserError("to slow a link, give latency, jitter, bandwidth, slice or cut_after")
        if self.state.is_cut:
            raise UserError(f"the link to {self.plan.name} is cut; restore it first")
        impairments = self.state.impairments.changed(options)
        self.plan.check(impairments)
        await self.become(LinkState(impairments))
        # The same limit may be given again, which changes no state.
        limits = Impairments().changed(options)
        for connection in self._connections:
            for way, channel in connection.ways.items():
                if limits.of(way).cut_after is not None:
                    channel.count_from_now()

    async def restore(self) -> None:
        """Makes it as it was declared."""
        await self.become(LinkState(self.plan.impairments))

    async def become(self, state: LinkState) -> None:
        if state == self.state:
            return
        self._end_period()
        self.state, self.had_orders = state, True
        self.had_limit |= state.impairments.has_limit
        self.note_fault(self.plan.name, "restored" if state == LinkState(self.plan.impairments) else str(state))
        for connection in self._connections:
            connection.change(state.impairments)
        if state.is_cut:
            for connection in self._connections:
                connection.abandon()
            await asyncio.gather(*(connection.cut(ABNORMAL_CLOSURE) for connection in self._connections))

    def finish(self) -> None:
        """What is still held is lost, so that a long latency does not keep the proxy from ending."""
        self._end_period()
        for connection in self._connections:
            connection.abandon()

    def note_fault(self, link: str, message: str) -> None:
        self._note("link_fault", link=link, at=time.time(), message=message)

    def _end_period(self) -> None:
        start, self._since = self._since, time.time()
        if self.state != LinkState(self.plan.impairments):
            self._note("fault_burst", link=self.plan.name, start=start, end=self._since, message=str(self.state))
