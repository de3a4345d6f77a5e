"""What holds for every server of ours: whose `Host` it accepts, and that it neither delays nor loses replies."""

import asyncio
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import wait_until
from support.servers import NEVER_FAILING, listening, tcp_server, websocket_server

from testdriver.transport import tcp, websocket
from testdriver.transport.server_policy import ServerPolicy

UPGRADE = (
    "Upgrade: websocket\r\nConnection: Upgrade\r\n"
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
)


def request(host, more="", path="/"):
    return f"GET {path} HTTP/1.1\r\nHost: {host}\r\n{more}\r\n".encode()


def status_of(port, host, more=""):
    with socket.create_connection(("127.0.0.1", port), 60) as client:
        client.sendall(request(host, more))
        return int(client.makefile("rb").readline().split()[1])


def answer_with_the_path(connection):
    path = connection.recv(1 << 16).split()[1]
    time.sleep(1.5 if path == b"/slow" else 0)
    connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(path), path))


@pytest.fixture
def http_server():
    with tcp_server(answer_with_the_path) as url:
        yield url.replace("tcp:", "http:")


@pytest.mark.parametrize(
    ("settings", "host", "is_allowed"),
    [
        *(({}, host, True) for host in ("127.0.0.1:80", "[::1]:80", "LocalHost", "localhost.:1", "app.localhost")),
        *(({}, host, False) for host in ("app.test", "localhost.app.test", "127.0.0.1.app.test", "notlocalhost", "")),
        ({"host_names": ("App.test:8080",)}, "app.TEST:1", True),
        ({"host_names": ("app.test",)}, "sub.app.test", False),
        ({"host_names": ("*",)}, "app.test", True),
        ({"token": "t"}, "app.test", True),
        ({"host": "0.0.0.0", "no_token": True}, "app.test", True),
        ({"host": "0.0.0.0", "no_token": True, "host_names": ("app.test",)}, "other.test", False),
    ],
)
def test_which_hosts_are_allowed(settings, host, is_allowed):
    assert ServerPolicy(**settings).allows_host(host) is is_allowed


@pytest.mark.slow
@pytest.mark.parametrize(("options", "named"), [([], 403), (["--allow-host", "app.test"], 200)])
def test_the_http_proxy_and_its_observer_refuse_a_foreign_host(http_server, options, named):
    with listening("proxy", "--to", http_server, "--observe", 0, *options) as proxy:
        wait_until(lambda: "Listening on" in proxy.output)
        ports = set(re.findall(r"http://127\.0\.0\.1:(\d+)", proxy.output.replace(http_server, "")))
        assert len(ports) == 2
        for port in map(int, ports):
            assert [status_of(port, host) for host in ("localhost", "app.test", "other.test")] == [200, named, 403]


@pytest.mark.slow
def test_a_websocket_server_refuses_a_foreign_host():
    with websocket_server() as url, listening("proxy", "--to", url, "--allow-host", "app.test") as proxy:
        assert [status_of(proxy.port, host, UPGRADE) for host in ("app.test", "other.test")] == [101, 403]
        assert "the host other.test is not allowed: see --allow-host" in proxy.output


@pytest.mark.parametrize("kind", ["websocket", "tcp"])
def test_accepted_sockets_send_at_once(kind):
    async def main():
        setting = asyncio.get_running_loop().create_future()

        async def handler(channel):
            transport = channel.writer if kind == "tcp" else channel._connection.transport
            setting.set_result(transport.get_extra_info("socket").getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))

        policy = ServerPolicy()
        async with tcp.listen(handler, policy.bind()) if kind == "tcp" else websocket.listen(handler, policy) as server:
            client = await (tcp.connect("127.0.0.1", server) if kind == "tcp" else websocket.connect(server.url))
            await setting
            await client.close()
        return setting.result()

    assert asyncio.run(main())


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--latency", 5],
        ["--trace", "trace.jsonl"],
        ["--failure-model", NEVER_FAILING],
        ["--failure-model", "(42, 1, 200)", "--failure-mode", "delay"],
    ],
)
def test_a_client_that_half_closes_gets_its_responses_however_long_the_server_takes(http_server, options):
    def answered(paths):
        with socket.create_connection(("127.0.0.1", proxy.port), 60) as client:
            client.sendall(b"".join(request("localhost", path=path) for path in paths))
            client.shutdown(socket.SHUT_WR)
            return re.findall(r"\r\n\r\n(/[a-z]+)", client.makefile("rb").read().decode())

    asked = [["/only"], ["/slow"], ["/first", "/slow"], ["/slow", "/second"]]
    with listening("proxy", "--to", http_server, *options) as proxy, ThreadPoolExecutor(len(asked)) as clients:
        assert list(clients.map(answered, asked)) == asked


@pytest.mark.slow
@pytest.mark.parametrize(
    ("asked", "headers", "warning"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", b"", "not valid HTTP/1.1"),
        (request("localhost"), b"Content-Type: text/event-stream\r\n", "an event stream is passed on only once"),
        (request("localhost"), b"", "larger than 1,000 bytes"),
    ],
)
def test_the_proxy_says_why_it_does_not_pass_something_on(asked, headers, warning):
    def answer(connection):
        connection.recv(1 << 16)
        connection.sendall(b"HTTP/1.1 200 OK\r\n" + headers + b"\r\n" + b"x" * 2000)

    with tcp_server(answer) as url, listening("proxy", "--to", f"http{url[3:]}", "--max-message", 1000) as proxy:
        with socket.create_connection(("127.0.0.1", proxy.port), 60) as client:
            client.sendall(asked)
            client.recv(1)
        assert warning in proxy.output
