import json
import queue
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support import cli, results_of
from support.servers import ALWAYS_FAILING, NEVER_FAILING, echo, listening, tcp_server, websocket_server
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.frames import Frame, Opcode
from websockets.sync.client import connect

from testdriver.record.reader import Record

pytestmark = pytest.mark.slow

endings = queue.Queue()
HANDSHAKE = (
    b"GET /?token=sesame HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


def dial(url, **settings):
    return connect(url, proxy=None, open_timeout=60, max_size=None, **settings)


def obliging(connection):
    try:
        while True:
            message = connection.recv()
            if message == "describe":
                connection.send(json.dumps([connection.request.path, list(connection.request.headers.raw_items())]))
            elif message == "leave":
                connection.send("last words")
                connection.close(4001, "as asked")
            elif message == "ping me":
                connection.send("the pong came" if connection.ping().wait(1) else "no pong came")
            elif message == "vanish":
                connection.socket.shutdown(socket.SHUT_RDWR)
            else:
                connection.send(message)
    except ConnectionClosed as closed:
        if connection.request.path.startswith("/base/watched"):
            endings.put(closed.rcvd)


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    settings = {
        "select_subprotocol": lambda connection, offered: "b" if "b" in offered else None,
        "process_request": lambda connection, request: (
            connection.respond(404, "no") if "gone" in request.path else None
        ),
        "max_size": None,
    }
    options = ["--failure-model", NEVER_FAILING, "--token", "sesame", "--max-message", 3_000_000]
    with (
        websocket_server(obliging, **settings) as server,
        listening(
            "proxy", "--listen", 0, "--to", f"{server}/base?own=1", *options, "--out", tmp_path_factory.mktemp("run")
        ) as proxy,
    ):
        yield lambda path="/?", **settings: dial(f"{proxy.url}{path}token=sesame", **settings)


def test_messages_pass_whole_with_their_kind(healthy):
    with healthy() as client:
        for message in ["", "größe 🙂", b"\x00\xff", b"", "x" * 2_000_000]:
            client.send(message)
            assert client.recv(60) == message
        client.send(["in ", "three ", "frames"])
        assert client.recv(60) == "in three frames"


def test_a_flood_keeps_its_order_up_to_the_close(healthy):
    messages = [f"{number} " * (number % 90) for number in range(1500)]
    with healthy(max_queue=None) as client:
        for message in [*messages, "leave"]:
            client.send(message)
        assert [client.recv(60) for _ in range(1501)] == [*messages, "last words"]


def test_the_handshake_is_passed_on_without_our_token(healthy):
    headers = {"Cookie": "a=1", "Authorization": "Bearer sesame"}
    with healthy(
        "/room?x=2&", subprotocols=["a", "b"], additional_headers=headers, origin="http://localhost"
    ) as client:
        client.send("describe")
        path, seen = json.loads(client.recv(60))
        assert client.subprotocol == "b"
    assert path == "/base/room?own=1&x=2"
    assert ["Cookie", "a=1"] in seen
    assert ["Origin", "http://localhost"] in seen
    assert "sesame" not in str(seen)


def test_close_codes_pass_both_ways(healthy):
    with healthy() as client:
        client.send("leave")
        assert client.recv(60) == "last words"
        with pytest.raises(ConnectionClosed) as closed:
            client.recv(60)
    assert (closed.value.rcvd.code, closed.value.rcvd.reason) == (4001, "as asked")
    with healthy("/watched?") as client:
        client.close(4002, "enough")
    ending = endings.get(timeout=60)
    assert (ending.code, ending.reason) == (4002, "enough")


def test_a_close_without_a_code_stays_so(healthy):
    with healthy("/watched?") as client:
        client.close(None)
    assert endings.get(timeout=60).code == 1005


def test_the_servers_headers_and_pings_reach_the_client(healthy):
    with healthy() as client:
        address = client.remote_address
        assert client.response.headers["Server"].startswith("Python/")
        client.send("ping me")
        assert client.recv(60) == "the pong came"
    # A client that does not read answers no ping, and the proxy does not answer for it.
    with socket.create_connection(address) as mute:
        mute.sendall(HANDSHAKE + Frame(Opcode.TEXT, b"ping me").serialize(mask=True))
        heard = b""
        while b"pong" not in heard:
            heard += mute.recv(1 << 16)
        assert b"no pong came" in heard


def test_a_malformed_frame_is_the_servers_to_refuse(healthy):
    with healthy() as client, pytest.raises(ConnectionClosed) as closed:
        client.socket.sendall(b"\x85\x80mask")
        client.recv(60)
    assert (closed.value.rcvd.code, closed.value.rcvd.reason) == (1002, "invalid opcode")


def test_a_client_that_gives_up_its_handshake_leaves_no_connection_to_the_server():
    left = threading.Event()

    def never_answer(connection):
        connection.makefile("rb").read()
        left.set()

    with tcp_server(never_answer) as server, listening("proxy", "--to", server.replace("tcp", "ws")) as proxy:
        with pytest.raises(TimeoutError):
            connect(proxy.url, proxy=None, open_timeout=0.3)
        assert left.wait(60)


def test_a_server_that_vanishes_is_not_made_to_look_polite(healthy):
    with healthy() as client, pytest.raises(ConnectionClosed) as closed:
        client.send("vanish")
        client.recv(60)
    assert closed.value.rcvd is None


def test_a_message_over_the_limit_closes_the_connection(healthy):
    with healthy() as client, pytest.raises(ConnectionClosed):
        client.send("x" * 3_000_001)
        client.recv(60)


@pytest.mark.parametrize(
    ("path", "origin", "status"), [("/gone?", None, 404), ("/?not", None, 401), ("/?", "https://example.org", 403)]
)
def test_refusals(healthy, path, origin, status):
    with pytest.raises(InvalidStatus, match=str(status)):
        healthy(path, origin=origin)


def test_a_server_that_is_down_gives_502():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with listening("proxy", "--to", f"ws://127.0.0.1:{unheard.getsockname()[1]}/?key=secret") as proxy:
            with pytest.raises(InvalidStatus, match="502") as refused:
                dial(proxy.url)
            assert "cannot connect" in proxy.output
            assert "secret" not in proxy.output + refused.value.response.body.decode()


def exchange(*options, env=None):
    """Sends 100 numbers to an echo server. Returns those that came back, and the run's hits."""
    with (
        websocket_server(echo) as server,
        listening("proxy", "--to", server, "--out", "run", *options, env=env) as proxy,
    ):
        received = []
        with dial(proxy.url) as client:
            for number in range(100):
                client.send(str(number))
                time.sleep(0.003)
            while "end" not in received:
                client.send("end")
                with suppress(TimeoutError):
                    while "end" not in received:
                        received.append(client.recv(0.1))
        assert proxy.stop() == 130
        assert "Faults are injected" in proxy.output
    hits = [note for note in Record(Path("run")).notes("fault") if note["message"] != "end"]
    return list(map(int, received[:-1])), hits


def test_drop_loses_exactly_the_recorded_messages_and_so_does_a_replay():
    received, hits = exchange(env={"WS_FAILURE_MODEL": "(42, 20, 20)"})
    assert hits
    assert received == sorted(set(range(100)) - {int(hit["message"]) for hit in hits})
    bursts = Record(Path("run")).notes("fault_burst")
    assert all(any(burst["start"] <= hit["at"] <= burst["end"] for burst in bursts) for hit in hits)
    Path("run").rename("first")
    assert exchange("--replay-faults", "first")[0] == received


def test_delay_keeps_every_message_and_the_order():
    received, hits = exchange("--failure-model", "(42, 20, 20)", "--failure-mode", "delay")
    assert received == list(range(100))
    assert hits


def test_disconnect_closes_both_ends_of_an_idle_connection():
    options = ["--failure-model", ALWAYS_FAILING, "--failure-mode", "disconnect"]
    with websocket_server(obliging) as server, listening("proxy", "--to", server, *options) as proxy:
        with dial(f"{proxy.url}/base/watched") as client, pytest.raises(ConnectionClosed) as closed:
            client.recv(60)
        assert (closed.value.rcvd.code, closed.value.rcvd.reason) == (1011, "injected fault")
        assert endings.get(timeout=60).code == 1011


@pytest.mark.parametrize(
    ("client", "status", "outcome", "reason"),
    [
        ('echo "$TESTDRIVER_URL" | cut -c1-14; exit 3', 1, "fail", "exited with status 3: ws://127.0.0.1"),
        ("exit 0", 2, "pass", ""),
        ("sleep 600", 1, "timeout", "--timeout"),
        ("./no-such-program", 2, "not_run", ""),
    ],
)
def test_the_clients_end_is_the_result(client, status, outcome, reason):
    limit = 0.2 if outcome == "timeout" else 60
    with websocket_server() as server:
        done = cli("proxy", "--to", server, "--client", client, "--timeout", limit, "--out", "run")
    [result] = results_of("run")
    assert (done.returncode, result["outcome"]) == (status, outcome)
    assert reason in result.get("reason", "")
    assert "no client connected to the server through it" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--to", "ftp://localhost"], "not a server's address"),
        (["--to", "localhost"], "not a server's address"),
        (["--to", "ws://localhost:1", "--host", "0.0.0.0"], "--token"),
        (["--to", "ws://localhost:1", "--failure-model", ALWAYS_FAILING, "--failure-mode", "kill"], "does not apply"),
        (["--to", "ws://localhost:1", "--failure-model", ALWAYS_FAILING, "--seeds", "1..2"], "needs --client"),
        (["--to", "localhost:1", "--failure-model", ALWAYS_FAILING, "--failure-mode", "drop"], "stall, reset"),
        (["--to", "localhost:1", "--token", "sesame"], "cannot check a token"),
    ],
)
def test_mistakes_are_refused(options, message):
    done = cli("proxy", *options)
    assert done.returncode == 2
    assert message in done.stderr
