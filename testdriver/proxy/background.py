"""A network on a thread of its own, for callers that have no event loop, such as a pytest test."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from testdriver.core.errors import UserError
from testdriver.faults.impairments import ImpairmentOptions, Values
from testdriver.proxy.control_server import say_line, warn
from testdriver.proxy.network import Network, NetworkPlan
from testdriver.record.writer import RecordWriter

T = TypeVar("T")


class RunningNetwork:
    """A project's links and programs. Get one from `open_network`. Each order returns once it has taken effect.

    `folder` has the record of what was done.
    """

    def __init__(self, network: Network, loop: asyncio.AbstractEventLoop, folder: Path) -> None:
        self.folder = folder
        self._network = network
        self._loop = loop

    def url(self, link: str) -> str:
        """What a client of the link dials, such as `tcp://127.0.0.1:40123`."""
        return self._network.urls[self._network.link(link).plan.name]

    def cut(self, link: str) -> None:
        _wait_for(self._network.cut(link), self._loop)

    def slow(self, link: str, **impairments: int | str | Values) -> None:
        """Takes `latency`, `jitter`, `bandwidth`, `slice` and `cut_after`, each such as 100 or "out:100"."""
        given = {name: (value,) if isinstance(value, int | str) else value for name, value in impairments.items()}
        _wait_for(self._network.slow(link, ImpairmentOptions(**given)), self._loop)

    def restore(self, link: str) -> None:
        _wait_for(self._network.restore(link), self._loop)

    def start(self, program: str) -> None:
        _wait_for(self._network.start(program), self._loop)

    def stop(self, program: str) -> None:
        _wait_for(self._network.stop(program), self._loop)

    def kill(self, program: str) -> None:
        _wait_for(self._network.stop(program, "SIGKILL"), self._loop)


def _wait_for(work: Coroutine[Any, Any, T], loop: asyncio.AbstractEventLoop) -> T:
    return asyncio.run_coroutine_threadsafe(work, loop).result()


@contextmanager
def in_background(plan: NetworkPlan, record: RecordWriter) -> Iterator[RunningNetwork]:
    """Opens the links, and starts the programs behind them.

    Raises UserError at the end if one of those has died, or if orders went to a link and came to nothing.
    """
    # With a factory, the caller's thread keeps its own current loop.
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop, stack = runner.get_loop(), AsyncExitStack()

    def serve() -> None:
        with runner:
            loop.run_forever()

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        network = _wait_for(stack.enter_async_context(plan.open(record.note, (), say_line, warn)), loop)
        _wait_for(network.start_servers(), loop)
        yield RunningNetwork(network, loop, record.folder)
        if deaths := "\n".join(_wait_for(network.take_deaths(), loop)):
            record.note("failure", message=deaths)
            raise UserError(deaths)
        if doubts := network.doubts():
            raise UserError("\n".join(map(str, doubts)))
    finally:
        try:
            _wait_for(stack.aclose(), loop)
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
