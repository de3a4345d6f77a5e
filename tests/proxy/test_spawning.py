"""`spawn` with a failureModel injects the faults, or else refuses."""

import json
import socket
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import ROOT, needs, wait_until
from support.frameworks import TOOLS
from support.servers import listening, websocket_server
from websockets.sync.client import connect

from testdriver.transport.tcp import free_port

pytestmark = pytest.mark.slow

# The first burst begins after 1 ms, and outlasts the test.
ALWAYS = {"seed": 42, "MTBF": 1, "MFD": 1_000_000_000}
BANK = [sys.executable, str(ROOT / "examples/lost_message/bank.py"), "--port"]
NODE_SERVER = f"""
const server = new (require({json.dumps(str(TOOLS / "chorus/node_modules/ws"))}).Server)({{ port: +process.argv[1] }});
server.on("listening", () => console.log("is open on port", server.address().port));
server.on("connection", (socket) => socket.on("message", (data) => socket.send(data)));
"""


@contextmanager
def serving(**table):
    lines = [f"{key} = {json.dumps(value)}" for key, value in table.items()]
    Path("testdriver.toml").write_text("\n".join(["[programs.it]", *lines]))
    with listening("serve", "--port", 0) as server, connect(server.url, proxy=None) as control:

        def call(method, **params):
            control.send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"id": "it", **params}}))
            reply = json.loads(control.recv(60))
            return reply.get("result") or reply["error"]

        yield call, server


def is_answered(port, seconds):
    with connect(f"ws://127.0.0.1:{port}", proxy=None) as client:
        time.sleep(0.05)
        client.send('{"statement": 1}')
        try:
            return "statement" in str(client.recv(seconds))
        except TimeoutError:
            return False


@pytest.mark.parametrize("sign", ["ready", "port"])
@pytest.mark.parametrize("words", [BANK, pytest.param(["node", "-e", NODE_SERVER], marks=needs("node"))])
def test_a_plain_server_loses_messages_on_its_own_port(words, sign):
    port = free_port()
    with serving(command=[*words, str(port)], **{sign: port if sign == "port" else "is open"}) as (call, server):
        assert "pid" in call("spawn", failureModel=ALWAYS)
        assert not is_answered(port, 0.3)
        wait_until(lambda: any("is open" in line and line.endswith(str(port)) for line in server.output.splitlines()))
        assert call("kill")["faults"] == 1
        assert "pid" in call("spawn")
        assert is_answered(port, 60)
        assert "faults" not in call("kill")


@needs("redis-server")
def test_a_server_in_another_language_is_moved_by_its_port_mark_and_its_bytes_stall():
    port = free_port()
    with serving(command="redis-server --port {port} --bind 127.0.0.1 --save ''", port=port) as (call, _):
        assert "pid" in call("spawn", failureModel=ALWAYS | {"MFD": 1000})
        with socket.create_connection(("127.0.0.1", port), 60) as client:
            for _ in range(2):
                client.sendall(b"PING\r\n")
                assert client.recv(7) == b"+PONG\r\n"
                time.sleep(0.05)
        assert call("kill")["faults"] >= 1


@needs("redis-server")
def test_a_server_that_cannot_be_moved_is_refused_and_stopped():
    port = free_port()
    with serving(command=f"redis-server --port {port} --bind 127.0.0.1 --save ''", port=port) as (call, server):
        error = call("spawn", failureModel=ALWAYS)
        assert error["code"] == -32603
        assert "no fault can be injected into it" in error["message"]
        assert "with faults" not in server.output
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))


def test_a_client_loses_the_messages_of_its_websockets():
    script = """
import sys, time
from websockets.sync.client import connect
with connect(sys.argv[1], proxy=None) as client:
    time.sleep(0.05); client.send("hi")
    try: print("heard", client.recv(0.3), flush=True)
    except TimeoutError: print("heard nothing", flush=True)
    time.sleep(600)
"""
    with websocket_server() as url, serving(command=[sys.executable, "-c", script, url]) as (call, server):
        assert "pid" in call("spawn", failureModel=ALWAYS)
        wait_until(lambda: "[it] heard" in server.output)
        assert "[it] heard nothing" in server.output
        assert call("kill")["faults"] == 1
