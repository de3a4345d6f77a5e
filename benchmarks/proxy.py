"""Messages a second through a healthy `testdriver proxy`, against a direct connection.

The client and an echo server are separate processes that use the `websockets` library, without compression.
The proxy runs under a failure model whose first burst never comes, so each message is still counted and
checked against the schedule. Routes take turns; each figure is the median of five rounds.
"""

import asyncio
import json
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from websockets.asyncio.client import connect
from websockets.asyncio.server import ServerConnection, serve

ROUNDS = 5
HEALTHY = "(42, 1000000000, 1)"
# Name, messages, unanswered at once, bytes of padding.
CASES = [
    ("100 B, one at a time", 3_000, 1, 60),
    ("100 B, 100 in flight", 20_000, 100, 60),
    ("16 kB, 10 in flight", 3_000, 10, 16_000),
]


async def run_echo_server() -> None:
    async def echo(connection: ServerConnection) -> None:
        async for message in connection:
            await connection.send(message)

    async with serve(echo, "127.0.0.1", 0, compression=None) as server:
        print(f"ws://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}", file=sys.stderr, flush=True)
        await server.serve_forever()


@contextmanager
def started(*arguments: str) -> Iterator[str]:
    with subprocess.Popen([sys.executable, *arguments], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            yield next(found[0] for line in process.stderr if (found := re.search(r"ws://[\d.:]+", line)))
        finally:
            process.terminate()
            process.communicate()


async def messages_per_second(url: str, count: int, in_flight: int, padding: int) -> float:
    messages = [
        json.dumps({"id": number, "kind": "note", "text": "some text " * (padding // 10)}) for number in range(count)
    ]
    async with connect(url, compression=None, proxy=None) as connection:
        start = time.perf_counter()
        for message in messages[:in_flight]:
            await connection.send(message)
        for number, message in enumerate(messages):
            assert await connection.recv() == message
            if number + in_flight < count:
                await connection.send(messages[number + in_flight])
        return count / (time.perf_counter() - start)


async def connections_per_second(url: str, count: int = 300) -> float:
    start = time.perf_counter()
    for _ in range(count):
        async with connect(url, compression=None, proxy=None) as connection:
            await connection.send("hello")
            await connection.recv()
    return count / (time.perf_counter() - start)


def print_led_connections(server: str, record: str) -> None:
    """The same client, by itself and as one whose hard-coded address is led through a link."""
    client = [sys.executable, __file__, "--connect", server]
    led = [sys.executable, "-m", "testdriver", "proxy", "--to", server, "--out", record, "--client", shlex.join(client)]

    def rate(command: list[str]) -> float:
        said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return float(re.findall(r"rate (\S+)", said)[0])

    direct, proxied = map(statistics.median, zip(*([rate(client), rate(led)] for _ in range(ROUNDS)), strict=True))
    print(f"| New connections of a hard-coded client | {direct:,.0f} | {proxied:,.0f} | {proxied / direct:.2f} |")


def main() -> None:
    print("| Messages | Direct, a second | Through the proxy | Ratio (target: at least 0.4) |\n|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as record,
        started(__file__, "--echo") as server,
        started("-m", "testdriver", "proxy", "--to", server, "--failure-model", HEALTHY, "--out", record) as proxy,
    ):
        for name, *case in CASES:
            rounds = [[asyncio.run(messages_per_second(url, *case)) for url in (server, proxy)] for _ in range(ROUNDS)]
            direct, proxied = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {name} | {direct:,.0f} | {proxied:,.0f} | {proxied / direct:.2f} |")
        print_led_connections(server, f"{record}/led")


if __name__ == "__main__":
    if sys.argv[1:] == ["--echo"]:
        asyncio.run(run_echo_server())
    elif sys.argv[1:2] == ["--connect"]:
        print("rate", asyncio.run(connections_per_second(sys.argv[2])), file=sys.stderr)
    else:
        main()
