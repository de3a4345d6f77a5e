"""Links under impairments and orders, through the Python API. Times have lower bounds only."""

import http.client
import socket
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from random import Random

import pytest
from support.servers import tcp_server, websocket_server
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.sync.client import connect

from testdriver.api import Error, open_network
from testdriver.record.reader import Record

DAY_MS = 86_400_000


def echo_bytes(connection):
    with suppress(OSError):
        while data := connection.recv(1 << 16):
            connection.sendall(data)


@contextmanager
def linked(server, settings=""):
    with server as url:
        Path("testdriver.toml").write_text(f'[links.db]\nto = "{url}"\n{settings}')
        with open_network() as network:
            yield network


def port_of(network):
    return int(network.url("db").rpartition(":")[2])


def dial(network):
    return socket.create_connection(("127.0.0.1", port_of(network)), timeout=60)


def echoed(client, data):
    client.sendall(data)
    with client.makefile("rb") as reply:
        return reply.read(len(data))


def is_refused(network):
    try:
        with dial(network) as client:
            return echoed(client, b"x") == b""
    except ConnectionError:
        return True


def test_a_cut_resets_open_and_new_connections_until_it_is_restored():
    with linked(tcp_server(echo_bytes)) as network, dial(network) as client:
        assert echoed(client, b"before") == b"before"
        network.cut("db")
        with pytest.raises(ConnectionResetError):
            client.recv(1)
        assert is_refused(network)
        network.restore("db")
        assert not is_refused(network)
    record = Record(network.folder)
    cut, restored = record.notes("link_fault")
    [period] = record.notes("fault_burst")
    assert (cut["link"], cut["message"], restored["message"]) == ("db", "cut", "restored")
    assert period["start"] <= cut["at"] <= period["end"] <= restored["at"]


@pytest.mark.parametrize("way", ["in", "out"])
def test_latency_holds_one_direction_and_a_restore_lets_it_go(way):
    heard = threading.Event()

    def greet_and_listen(connection):
        connection.sendall(b"hello")
        if connection.recv(1):
            heard.set()

    with linked(tcp_server(greet_and_listen)) as network:
        network.slow("db", latency=f"{way}:{DAY_MS}")
        with dial(network) as client:
            client.sendall(b"x")
            if way == "in":
                assert client.recv(5) == b"hello"
                assert not heard.wait(0.2)
                network.restore("db")
                assert heard.wait(60)
            else:
                assert heard.wait(60)
                client.settimeout(0.2)
                with pytest.raises(TimeoutError):
                    client.recv(5)
                network.restore("db")
                client.settimeout(60)
                assert client.recv(5) == b"hello"


def test_latency_is_added_each_way_but_not_for_each_message_in_flight():
    with linked(websocket_server(), "latency = 150") as network, connect(network.url("db"), proxy=None) as client:
        started = time.monotonic()
        # One after another these would take 150 s, which is past any test's limit.
        for number in range(1000):
            client.send(str(number))
        assert client.recv(60) == "0"
        assert time.monotonic() - started >= 0.3
        assert [client.recv(60) for _ in range(999)] == list(map(str, range(1, 1000)))


def test_several_impairments_at_once_lose_no_byte_and_keep_to_the_bandwidth():
    data = Random(1).randbytes(60_000)
    settings = 'latency = 5\njitter = 5\nslice = 3000\nbandwidth = "out:200"'
    with linked(tcp_server(echo_bytes), settings) as network, dial(network) as client:
        started = time.monotonic()
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        assert client.makefile("rb").read() == data
        assert time.monotonic() - started >= 0.3


@pytest.mark.parametrize("limit", [0, 1, 7])
def test_a_stream_is_cut_after_exactly_so_many_bytes(limit):
    with linked(tcp_server(echo_bytes), f'cut_after = "out:{limit}"') as network, dial(network) as client:
        client.sendall(b"0123456789")
        assert client.makefile("rb").read() == b"0123456789"[:limit]
    assert Record(network.folder).notes("link_fault")[-1]["message"] == f"cut after {limit} bytes out"


def test_a_message_that_does_not_fit_before_the_cut_is_not_split():
    with linked(websocket_server(), 'cut_after = "in:6"') as network, connect(network.url("db"), proxy=None) as client:
        client.send("éé")
        assert client.recv(60) == "éé"
        client.send("abc")
        with pytest.raises(ConnectionClosed, match="1011"):
            client.recv(60)


def test_what_is_held_does_not_keep_the_network_from_ending():
    with linked(tcp_server(echo_bytes)) as network:
        client = dial(network)
        assert echoed(client, b"a") == b"a"
        network.slow("db", latency=DAY_MS)
        client.sendall(b"held")
    with client, suppress(ConnectionResetError):
        assert client.recv(1) == b""


def page_or_websocket(connection, request):
    if "Upgrade" in request.headers:
        return None
    page = connection.respond(HTTPStatus.OK, f"page {request.path}")
    del page.headers["Connection"]
    return page


def get(network, path):
    client = http.client.HTTPConnection("127.0.0.1", port_of(network), timeout=60)
    try:
        client.request("GET", path)
        return client.getresponse().read()
    finally:
        client.close()


@pytest.mark.parametrize("scheme", ["ws", "http"])
def test_one_port_carries_http_and_websockets_and_a_cut_stops_both(scheme):
    @contextmanager
    def server():
        with websocket_server(process_request=page_or_websocket) as url:
            yield url.replace("ws", scheme, 1)

    with linked(server(), "latency = 1") as network:
        url = f"ws://127.0.0.1:{port_of(network)}"
        assert get(network, "/poll?n=1") == b"page /poll?n=1"
        with connect(url, proxy=None) as client:
            client.send("hi")
            assert client.recv(60) == "hi"
            network.cut("db")
            with pytest.raises(ConnectionClosed):
                client.recv(60)
        with pytest.raises(ConnectionError):
            get(network, "/")
        with pytest.raises((OSError, WebSocketException)):
            connect(url, proxy=None)
        network.restore("db")
        assert get(network, "/") == b"page /"


def test_a_connection_that_has_carried_http_can_still_become_a_websocket():
    with linked(websocket_server(process_request=page_or_websocket)) as network, dial(network) as reused:
        reused.sendall(b"GET /first HTTP/1.1\r\nHost: localhost\r\n\r\n")
        response = http.client.HTTPResponse(reused)
        response.begin()
        assert response.read() == b"page /first"
        with connect(network.url("db"), sock=reused) as client:
            client.send("hi")
            assert client.recv(60) == "hi"


def test_an_order_to_a_link_that_its_client_goes_around_proves_nothing():
    with pytest.raises(Error, match="no client connected"), linked(tcp_server(echo_bytes)) as network:
        network.cut("db")
    assert Record(network.folder).doubts


def test_nor_does_a_limit_that_no_connection_reaches():
    with pytest.raises(Error, match="enough bytes"), linked(tcp_server(echo_bytes)) as network, dial(network) as client:
        network.slow("db", cut_after=100)
        assert echoed(client, b"few") == b"few"


def test_orders_that_cannot_be_met_say_why():
    with linked(websocket_server()) as network:
        with pytest.raises(Error, match=r'no link "dbb"\nDid you mean \'db\''):
            network.cut("dbb")
        with pytest.raises(Error, match="only bytes can be sliced"):
            network.slow("db", slice=3)
        with pytest.raises(Error, match='latency: "up:5" is not a whole number'):
            network.slow("db", latency="up:5")
        with pytest.raises(Error, match="no program"):
            network.stop("db")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("\n[links.db]\n", r"toml:2: link 'db': to: \"db\" is not a server's address"),
        ('[programs.db]\ncommand = "x"\n[links.db]\n', "toml:3: link 'db': to: the program 'db' has no port"),
        ('[links.db]\nto = "localhost:1"\nlatency = -5\n', "latency: -5 is not a whole number"),
        ('[links.db]\nto = "localhost:1"\nlatncy = 5\n', "toml:3: unknown key 'latncy'"),
        (f'[programs.db]\ncommand = [{sys.executable!r}, "-V"]\nport = 0\n[links.db]\n', "without listening"),
    ],
)
def test_a_mistake_in_a_link_is_named(text, problem):
    Path("testdriver.toml").write_text(text)
    with pytest.raises(Error, match=problem), open_network():
        pass
