"""The TCP proxy: how exact its latency is, and what it costs when healthy, beside Toxiproxy.

    go install github.com/Shopify/toxiproxy/v2/cmd/server@v2.12.0
    python benchmarks/network.py ~/go/bin/server

The server is a real Redis. Routes take turns, and each figure is the median of five rounds. CPU is the proxy's own,
from Linux's /proc. Without an argument, Toxiproxy is left out.
"""

import http.client
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

HOST, ROUNDS = "127.0.0.1", 5
LATENCIES_MS = (20, 50, 200)
LARGE = 1 << 20


class Route(NamedTuple):
    port: int
    pid: int | None = None


class Case(NamedTuple):
    name: str
    request: bytes
    reply_bytes: int
    count: int


PING = Case("PING, one at a time", b"PING\r\n", len(b"+PONG\r\n"), 5000)
CASES = [
    PING,
    Case("100 PINGs at once", 100 * PING.request, 100 * PING.reply_bytes, 2000),
    Case("GET of 1 MiB", b"GET large\r\n", len(f"${LARGE}\r\n\r\n") + LARGE, 200),
]


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def started(port: int, *command: object) -> Iterator[Route]:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while True:
                with socket.socket() as probe:
                    if not probe.connect_ex((HOST, port)):
                        break
                assert process.poll() is None, command
                time.sleep(0.05)
            yield Route(port, process.pid)
        finally:
            process.terminate()


@contextmanager
def ours(server: int, latency: int = 0) -> Iterator[Route]:
    port = free_port()
    with tempfile.TemporaryDirectory() as record:
        options = ["--to", f"{HOST}:{server}", "--listen", port, "--latency", f"out:{latency}", "--out", record]
        with started(port, sys.executable, "-m", "testdriver", "proxy", *options) as route:
            yield route


@contextmanager
def toxiproxy(program: str, server: int, latency: int = 0) -> Iterator[Route]:
    def post(path: str, **body: object) -> None:
        connection = http.client.HTTPConnection(HOST, control)
        connection.request("POST", path, json.dumps(body))
        assert connection.getresponse().status < 300
        connection.close()

    control, port = free_port(), free_port()
    with started(control, program, "-host", HOST, "-port", control) as route:
        post("/proxies", name="db", listen=f"{HOST}:{port}", upstream=f"{HOST}:{server}")
        if latency:
            post("/proxies/db/toxics", type="latency", attributes={"latency": latency})
        yield Route(port, route.pid)


def round_trips(port: int, case: Case) -> list[float]:
    """The seconds that each took."""
    times = []
    with socket.create_connection((HOST, port)) as client, client.makefile("rb") as replies:
        for _ in range(case.count):
            start = time.perf_counter()
            client.sendall(case.request)
            assert len(replies.read(case.reply_bytes)) == case.reply_bytes
            times.append(time.perf_counter() - start)
    return times


def cpu_seconds(pid: int | None) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text(encoding="ascii").split()[13:15] if pid else []
    return sum(map(int, fields)) / os.sysconf("SC_CLK_TCK")


def routes(stack: ExitStack, server: int, latency: int = 0) -> dict[str, Route]:
    found = {"Direct": Route(server), "testdriver": stack.enter_context(ours(server, latency))}
    if sys.argv[1:]:
        found["Toxiproxy"] = stack.enter_context(toxiproxy(sys.argv[1], server, latency))
    return found


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_latency(server: int) -> None:
    print("Added latency (target: within 10% of what was asked)")
    for asked in LATENCIES_MS:
        with ExitStack() as stack:
            ways = routes(stack, server, asked).items()
            taken = {name: statistics.median(round_trips(way.port, PING._replace(count=21))) for name, way in ways}
        direct = taken.pop("Direct")
        added = {name: 1000 * (seconds - direct) for name, seconds in taken.items()}
        print_row(f"{asked} ms", *(f"{name}: {ms:.1f} ms ({ms / asked - 1:+.1%})" for name, ms in added.items()))


def print_cost(server: int) -> None:
    print("\nHealthy: round trips a second, and the proxy's CPU for each")
    with ExitStack() as stack:
        ways = routes(stack, server)
        for case in CASES:
            before = {name: cpu_seconds(way.pid) for name, way in ways.items()}
            rounds = [{name: sum(round_trips(way.port, case)) for name, way in ways.items()} for _ in range(ROUNDS)]
            cells = []
            for name, way in ways.items():
                rate = case.count / statistics.median(each[name] for each in rounds)
                cpu = 1e6 * (cpu_seconds(way.pid) - before[name]) / (ROUNDS * case.count)
                cells.append(f"{name}: {rate:,.0f}" + (f", {cpu:,.0f} µs" if way.pid else ""))
            print_row(case.name, *cells)


def main() -> None:
    server = free_port()
    with started(server, "redis-server", "--port", server, "--bind", HOST, "--save", ""):
        round_trips(server, Case("", b"SETRANGE large %d x\r\n" % (LARGE - 1), len(f":{LARGE}\r\n"), 1))
        print_latency(server)
        print_cost(server)


if __name__ == "__main__":
    main()
