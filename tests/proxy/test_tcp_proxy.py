import hashlib
import queue
import socket
import time
from pathlib import Path
from random import Random

import pytest
from support import wait_until
from support.servers import ALWAYS_FAILING, listening, tcp_server

from testdriver.record.reader import Record

pytestmark = pytest.mark.slow


def digest_at_the_end(connection):
    connection.sendall(hashlib.sha256(connection.makefile("rb").read()).digest())


def dial(proxy):
    return socket.create_connection(("127.0.0.1", proxy.port), timeout=60)


def test_stall_loses_no_byte_and_passes_on_a_half_close():
    data = Random(1).randbytes(4_000_000)
    options = ["--failure-model", "(42, 5, 20)", "--out", "run"]
    with (
        tcp_server(digest_at_the_end) as server,
        listening("proxy", "--to", server, *options) as proxy,
        dial(proxy) as client,
    ):
        for start in range(0, len(data), 40_000):
            client.sendall(data[start : start + 40_000])
            time.sleep(0.002)
        client.shutdown(socket.SHUT_WR)
        assert client.makefile("rb").read() == hashlib.sha256(data).digest()
    assert {note["mode"] for note in Record(Path("run")).notes("fault")} == {"stall"}


def test_nothing_passes_during_a_stall():
    def greet_later(connection):
        time.sleep(0.3)
        connection.sendall(b"hello")

    with (
        tcp_server(greet_later) as server,
        listening("proxy", "--to", server, "--failure-model", ALWAYS_FAILING) as proxy,
        dial(proxy) as client,
        pytest.raises(TimeoutError),
    ):
        client.settimeout(1)
        client.recv(1)


@pytest.mark.parametrize(("mode", "expected"), [("reset", "reset"), ("disconnect", b"")])
def test_a_cut_reaches_both_ends(mode, expected):
    endings = queue.Queue()

    def note_ending(connection):
        try:
            endings.put(connection.recv(1))
        except ConnectionResetError:
            endings.put("reset")

    options = ["--failure-model", "(42, 200, 1)", "--failure-mode", mode]
    with (
        tcp_server(note_ending) as server,
        listening("proxy", "--to", server, *options) as proxy,
        dial(proxy) as client,
    ):
        note_ending(client)
        assert [endings.get(timeout=60), endings.get(timeout=60)] == [expected, expected]


def test_a_server_that_is_down_resets_the_client():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with listening("proxy", "--to", f"127.0.0.1:{unheard.getsockname()[1]}") as proxy:
            with pytest.raises(ConnectionResetError), dial(proxy) as client:
                client.recv(1)
            assert "cannot connect to 127.0.0.1" in proxy.output


def test_an_http_target_loses_whole_responses():
    def answer_later(connection):
        connection.recv(1000)
        time.sleep(0.3)
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello")

    options = ["--failure-model", "(42, 200, 1000000000)", "--out", "run"]
    with (
        tcp_server(answer_later) as server,
        listening("proxy", "--to", server.replace("tcp", "http"), *options) as proxy,
        dial(proxy) as client,
    ):
        client.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        wait_until(lambda: Record(Path("run")).notes("fault"))
        client.settimeout(0.2)
        with pytest.raises(TimeoutError):
            client.recv(1)
