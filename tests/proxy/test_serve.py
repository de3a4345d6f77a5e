import json
import signal
from pathlib import Path

import pytest
from support import cli, is_running, wait_until
from support.servers import ALWAYS_FAILING, listening
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

pytestmark = pytest.mark.slow

CONFIG = """
[serve.teller]
command = 'echo "${WS_FAILURE_MODEL-unset} $GREETING" > seen; echo is up; exec sleep 600'
environment = { GREETING = "hello" }
reads_failure_model = true
ready = "is up"

[serve.stubborn]
command = 'trap "" TERM; sleep 600 & echo $! > grandchild; echo is up; wait'
ready = "is up"

[serve.tidy]
command = 'trap "exit 7" INT; echo is up; while :; do sleep 0.05; done'
ready = "is up"

[serve.broken]
command = 'printf "no \\\\033[31mluck\\\\n"; exit 3'
ready = "is up"

[serve.astray]
command = 'true'
folder = "nowhere"

[serve.mute]
command = 'exec sleep 600'
ready = "is up"
timeout = 0.1
"""


def dial(url, **settings):
    return connect(url, proxy=None, open_timeout=60, **settings)


def ask(client, message):
    client.send(message if isinstance(message, str) else json.dumps(message))
    return json.loads(client.recv(60))


def call(client, method, **params):
    reply = ask(client, {"jsonrpc": "2.0", "id": "call", "method": method, "params": params})
    assert (reply["jsonrpc"], reply["id"]) == ("2.0", "call")
    return reply.get("result") or reply["error"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve")
    (folder / "testdriver.toml").write_text(CONFIG)
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with listening("serve", "--config", folder / "testdriver.toml", "--port", 0, "--token", "sesame") as server:
        yield server


@pytest.fixture
def client(server):
    with dial(f"{server.url}/?token=sesame") as client:
        yield client


def test_a_missing_folder_is_named(client, folder):
    message = f"astray cannot start: {folder / 'nowhere'}: No such file or directory"
    assert call(client, "spawn", id="astray") == {"code": -32603, "message": message}


def test_spawn_sets_the_variable_and_kill_waits_for_the_end(client, folder):
    pid = call(client, "spawn", id="teller", failureModel={"seed": 42, "MTBF": 100, "MFD": 50})["pid"]
    assert (folder / "seen").read_text() == "(42, 100, 50) hello\n"
    assert call(client, "ping")["running"] == ["teller"]
    assert call(client, "spawn", id="teller") == {"code": -32600, "message": "teller is already running"}
    assert call(client, "kill", id="teller", signal="SIGKILL") == {"id": "teller", "status": -9}
    assert not is_running(pid)
    assert call(client, "kill", id="teller")["code"] == -32600
    call(client, "spawn", id="teller")
    assert (folder / "seen").read_text() == "unset hello\n"
    assert call(client, "kill", id="teller")["status"] == -15


def test_kill_sends_the_signal_that_was_asked_for(client):
    call(client, "spawn", id="tidy")
    assert call(client, "kill", id="tidy", signal="SIGINT")["status"] == 7


def test_a_program_that_never_gets_ready(client, server):
    error = call(client, "spawn", id="broken")
    assert (error["code"], error["data"]) == (-32603, {"output": ["no \x1b[31mluck"]})
    assert "status 3" in error["message"]
    assert "[broken] no <U+001B>[31mluck" in server.output
    assert "ran for 0.1 s" in call(client, "spawn", id="mute")["message"]
    assert call(client, "ping")["running"] == []


@pytest.mark.parametrize(
    ("params", "code"),
    [
        ({"id": "touch made"}, -32600),
        ({"id": "teller", "command": "touch made"}, -32602),
        ({"id": "\ud800"}, -32600),
        ({}, -32602),
        ({"id": "teller", "failureModel": {"seed": 1, "MTBF": 1}}, -32602),
        ({"id": "teller", "failureModel": {"seed": 1, "MTBF": 0, "MFD": 1}}, -32602),
        ({"id": "teller", "failureModel": {"seed": True, "MTBF": 1, "MFD": 1}}, -32602),
        ({"id": "teller", "failureModel": {"seed": "1", "MTBF": 1, "MFD": 1}}, -32602),
    ],
)
def test_only_configured_programs_start_with_sound_models(client, folder, params, code):
    assert call(client, "spawn", **params)["code"] == code
    assert call(client, "ping")["running"] == []
    assert not (folder / "made").exists()


@pytest.mark.parametrize(
    ("message", "code", "request_id"),
    [
        ("{", -32700, None),
        pytest.param("[" * 100_000, -32700, None, id="deep"),
        ([], -32600, None),
        ([1] * 101, -32600, None),
        ({"jsonrpc": "2.0", "method": 1, "params": "bar"}, -32600, None),
        ({"method": "ping", "id": 4}, -32600, 4),
        ({"jsonrpc": "2.0", "method": "reset", "id": 0}, -32601, 0),
        ({"jsonrpc": "2.0", "method": "spawn", "params": ["teller"], "id": 1}, -32602, 1),
    ],
)
def test_protocol_errors(client, message, code, request_id):
    reply = ask(client, message)
    assert (reply["error"]["code"], reply["id"]) == (code, request_id)


def test_batches_and_notifications(client):
    notification = {"jsonrpc": "2.0", "method": "ping"}
    client.send(json.dumps(notification))
    client.send(json.dumps([notification]))
    replies = ask(client, [notification | {"id": 1}, notification, 7])
    assert [(reply["id"], "result" in reply) for reply in replies] == [(1, True), (None, False)]


@pytest.mark.parametrize(
    ("path", "origin", "status"), [("/", None, 401), ("/?token=sesame", "https://example.org", 403)]
)
def test_strangers_are_refused(server, path, origin, status):
    with pytest.raises(InvalidStatus, match=str(status)):
        dial(server.url + path, origin=origin)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_children_end_with_the_server(number, status):
    Path("testdriver.toml").write_text(CONFIG)
    with listening("serve", "--port", 0) as server, dial(server.url) as client:
        pids = [call(client, "spawn", id="stubborn")["pid"], int(Path("grandchild").read_text())]
        assert all(map(is_running, pids))
        assert server.stop(number) == status
    wait_until(lambda: not any(map(is_running, pids)))


def test_the_variable_applies_to_the_control_connection():
    Path("testdriver.toml").write_text(CONFIG)
    with (
        listening("serve", "--port", 0, env={"WS_FAILURE_MODEL": ALWAYS_FAILING}) as server,
        dial(server.url) as client,
    ):
        assert "Faults are injected" in server.output
        with pytest.raises(TimeoutError):
            for _ in range(10_000):
                client.send('{"jsonrpc": "2.0", "id": 1, "method": "ping"}')
                client.recv(0.5)


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        ("", [], "no program to serve"),
        ('[serve.a]\ncomand = "x"\n', [], "testdriver.toml:2: unknown key 'comand'"),
        (CONFIG, ["--host", "0.0.0.0"], "--token"),
    ],
    ids=["empty", "misspelt", "open to all"],
)
def test_mistakes_are_refused(config, options, message):
    Path("testdriver.toml").write_text(config)
    done = cli("serve", "--port", 0, *options)
    assert done.returncode == 2
    assert message in done.stderr
