"""Suites that know nothing of testdriver run under the failure model, although their addresses are hard-coded."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, needs, outcomes_of
from support.frameworks import TOOLS
from support.manual import blocks, copy_of_the_examples, shell
from support.servers import ALWAYS_FAILING, NEVER_FAILING, listening, websocket_server

from testdriver.record.reader import Record
from testdriver.transport.tcp import free_port

pytestmark = pytest.mark.slow

PYTHON = shlex.quote(sys.executable)
STORMY = {"WS_FAILURE_MODEL": "(42, 20, 20)"}

# Each suite starts its own server, sends 30 numbers, and expects them all back. A lost "end" is sent again.
NODE_SUITE = """
const assert = require("node:assert");
const { once } = require("node:events");
const { test } = require("node:test");
const { setTimeout: pause } = require("node:timers/promises");
const { WebSocket, WebSocketServer } = require("ws");

test("every number comes back", async (t) => {
  const server = new WebSocketServer({ port: PORT, path: "/echo" });
  server.on("connection", (socket) => socket.on("message", (data) => socket.send(String(data))));
  await once(server, "listening");
  const client = new WebSocket("ws://localhost:PORT/echo", { origin: "https://app.example" });
  t.after(() => (client.terminate(), server.close()));
  const heard = [];
  client.on("message", (data) => heard.push(String(data)));
  await once(client, "open");
  for (let number = 0; number < 30; number++) client.send(String(number)), await pause(3);
  while (!heard.includes("end")) client.send("end"), await pause(20);
  assert.strictEqual(heard.indexOf("end"), 30);
});
"""
PYTEST_SUITE = """
import asyncio
from websockets.asyncio.client import connect
from websockets.asyncio.server import serve

async def echo(connection):
    async for message in connection:
        await connection.send(message)

async def numbers_heard():
    async with serve(echo, "localhost", PORT), connect("ws://localhost:PORT/echo", proxy=None) as client:
        heard = []
        async def listen():
            async for message in client:
                heard.append(message)
        listening = asyncio.create_task(listen())
        for number in range(30):
            await client.send(str(number))
            await asyncio.sleep(0.003)
        while "end" not in heard:
            await client.send("end")
            await asyncio.sleep(0.02)
        return heard.index("end")

def test_every_number_comes_back():
    assert asyncio.run(numbers_heard()) == 30

def test_sums():
    assert 1 + 1 == 2
"""


def node_suite():
    port = free_port()
    shutil.copytree(TOOLS / "chorus/node_modules/ws", "node_modules/ws")
    Path("echo.test.js").write_text(NODE_SUITE.replace("PORT", str(port)))
    return ["proxy", "--to", f"ws://127.0.0.1:{port}/echo", "--client", "node --test"]


def pytest_suite():
    port = free_port()
    Path("test_echo.py").write_text(PYTEST_SUITE.replace("PORT", str(port)))
    return ["run-tests", "pytest", "--to", f"ws://127.0.0.1:{port}"]


def hits(run):
    return Record(Path(run)).notes("fault")


@pytest.mark.parametrize("suite", [pytest.param(node_suite, marks=needs("node")), pytest_suite])
def test_a_suite_loses_messages_under_the_variable_and_a_sweep_replays_and_shrinks(suite):
    command = suite()
    assert cli(*command).returncode == 0

    sweep = cli(*command, "--seeds", "42..42", "--out", "sweep", env={"WS_FAILURE_MODEL": "(0, 60, 10)"})
    assert sweep.returncode == 1
    assert "1 of 1 seed failed: 42" in sweep.stdout
    lost = {hit["message"] for hit in hits("sweep/seed-42")} - {"end"}
    assert lost

    replay = next(line for line in sweep.stdout.splitlines() if line.startswith("Replay: "))
    assert cli(*shlex.split(replay)[2:], "--out", "again").returncode == 1
    assert {hit["message"] for hit in hits("again")} - {"end"} == lost

    shrunk = json.loads(cli("repro", "sweep/seed-42", "--json").stdout)
    [fault] = shrunk["faults"]
    assert fault["message"] in lost
    assert shrunk["minimal"]


def test_run_tests_takes_the_projects_links_and_a_replay_keeps_the_selection():
    server = pytest_suite()[-1]
    Path("testdriver.toml").write_text(f'[links.echo]\nto = "{server}"')
    selected = {"TEP_TESTS_TO_RUN": "test_every_number_comes_back", "TEP_REPORT_FORMAT": "default"}
    done = cli("run-tests", "pytest", "--seeds", "42..42", "--out", "sweep", env=STORMY | selected)
    assert done.returncode == 1
    assert {hit["link"] for hit in hits("sweep/seed-42")} == {"echo 0"}
    assert "<failure" in Path("junit.xml").read_text()
    replay = next(line for line in done.stdout.splitlines() if line.startswith("Replay: "))
    cli(*shlex.split(replay)[2:], "--out", "again")
    assert list(outcomes_of("again").values()) == ["fail"]


def test_the_manuals_suite_with_a_server_on_a_free_port():
    copy_of_the_examples()
    [script] = [block for block in blocks("docs/systems/faults.md", "sh") if "run-tests pytest" in block]
    done = shell(script)
    assert done.returncode == 1, done.stderr
    assert "test_each_deposit_is_booked_once" in done.stdout
    assert cli("run-tests", "pytest", cwd="examples/lost_message").returncode == 0


def test_a_test_that_waits_forever_for_a_lost_message_fails_the_run():
    with websocket_server() as url:
        Path("test_wait.py").write_text(
            "import time\nfrom websockets.sync.client import connect\n"
            f"def test_it():\n with connect({url!r}) as c: time.sleep(0.1); c.send('hi'); c.recv()"
        )
        done = cli("run-tests", "pytest", "--failure-model", ALWAYS_FAILING, "--timeout", 4, "--out", "run")
    assert done.returncode == 1
    assert outcomes_of("run")["(whole run)"] == "timeout"


@pytest.mark.parametrize("options", [["--to", "ws://127.0.0.1:9"], ["--failure-model", ALWAYS_FAILING]])
def test_a_suite_that_never_meets_the_link_is_in_doubt(options):
    Path("test_sums.py").write_text("def test_sums(): assert 1 + 1 == 2")
    assert cli("run-tests", "pytest", *options).returncode == 2


ASKING = {
    "python": """
import sys, time
from websockets.sync.client import connect
for url in sys.argv[1:]:
    try:
        with connect(url, proxy=None) as client:
            time.sleep(0.05); client.send("hi"); print("got", client.recv(1))
    except (TimeoutError, ConnectionRefusedError) as error:
        print("got", "nothing" if isinstance(error, TimeoutError) else "refused")
""",
    "node": """
const { WebSocket } = require(process.env.TOOLS + "/chorus/node_modules/ws");
(async () => {
  for (const url of process.argv.slice(2)) {
    const client = new WebSocket(url);
    client.on("open", () => setTimeout(() => client.send("hi"), 50));
    console.log("got", await new Promise((resolve) => {
      client.on("message", (data) => resolve(String(data)));
      client.on("error", (error) => resolve(error.code === "ECONNREFUSED" ? "refused" : error));
      client.on("open", () => setTimeout(resolve, 1000, "nothing"));
    }));
    client.terminate();
  }
})();
""",
}


def answers(language, to, *urls):
    Path("ask").write_text(ASKING[language])
    client = " ".join([PYTHON if language == "python" else "node", "ask", *urls])
    done = cli("proxy", "--to", to, "--client", client, "--failure-model", ALWAYS_FAILING, env={"TOOLS": str(TOOLS)})
    return [line[4:] for line in done.stderr.splitlines() if line.startswith("got ")], done.returncode


@pytest.mark.parametrize("language", ["python", pytest.param("node", marks=needs("node"))])
def test_only_the_named_server_is_behind_the_link_and_it_still_refuses_while_it_is_down(language):
    with websocket_server() as named, websocket_server() as other:
        assert answers(language, named, other, named) == (["hi", "nothing"], 0)
        assert answers(language, named, other) == (["hi"], 2)
    assert answers(language, named, named) == (["refused"], 2)


@needs("node")
def test_a_connection_that_is_given_up_at_once_does_not_keep_its_server_open():
    port = free_port()
    Path("leave.js").write_text(f"""
const net = require("node:net");
const server = net.createServer((socket) => socket.resume().on("end", () => server.close()));
server.listen({port}, () => net.connect({port}).destroy());
""")
    done = cli("proxy", "--to", f"localhost:{port}", "--client", "node leave.js", "--timeout", 20)
    assert done.returncode == 0


def test_where_no_server_is_named_other_protocols_are_left_alone():
    Path("test_plain.py").write_text("""
import socket, time, threading
def test_server_speaks_first_and_client_half_closes():
    server = socket.create_server(("127.0.0.1", 0))
    def serve():
        with server.accept()[0] as connection:
            connection.sendall(b"hello ")
            connection.sendall(connection.makefile("rb").read())
    threading.Thread(target=serve).start()
    with socket.create_connection(server.getsockname(), 60) as client:
        assert client.recv(6) == b"hello "
        time.sleep(0.05); client.sendall(b"GET key\\r\\n"); client.shutdown(socket.SHUT_WR)
        assert client.makefile("rb").read() == b"GET key\\r\\n"
""")
    cli("run-tests", "pytest", "--failure-model", ALWAYS_FAILING, "--out", "run")
    assert (list(outcomes_of("run").values()), hits("run")) == (["pass"], [])


@needs("node")
def test_a_program_keeps_its_own_search_path_start_up_file_and_options():
    Path("own").mkdir()
    Path("own/sitecustomize.py").write_text("print('own start-up file')")
    Path("own/first.js").write_text("console.log('own options')")
    Path("testdriver.toml").write_text(
        f'[programs.both]\ncommand = "{PYTHON} -c 1; node -e 1"\n'
        'environment = { PYTHONPATH = "own", NODE_OPTIONS = "-r ./own/first.js" }'
    )
    said = cli("proxy", "--to", "ws://127.0.0.1:9", "--client", "both").stderr
    assert "[both] own start-up file\n[both] own options\n" in said


def test_a_child_of_ours_does_not_apply_the_variable_a_second_time():
    with listening("--port", 0, program=[sys.executable, ROOT / "examples/lost_message/bank.py"]) as bank:
        inner = f"{PYTHON} -m testdriver proxy --to {bank.url} --out inner --client 'exit 3'"
        cli("proxy", "--to", bank.url, "--client", inner, "--out", "outer", env={"WS_FAILURE_MODEL": NEVER_FAILING})
    assert [len(Record(Path(run)).notes("faults")) for run in ("outer", "inner")] == [1, 0]


@pytest.mark.parametrize(
    "start", ["import uvloop; run = uvloop.run", "import gevent.monkey; gevent.monkey.patch_all()"]
)
def test_libraries_with_sockets_of_their_own_are_led_too(start):
    library = re.match(r"import (\w+)", start)[1]
    pytest.importorskip(library)
    asking = {
        "gevent": ASKING["python"],
        "uvloop": """
import asyncio, sys
from websockets.asyncio.client import connect
async def ask():
    async with connect(sys.argv[1], proxy=None) as client:
        await asyncio.sleep(0.05); await client.send("hi"); await asyncio.sleep(0.05)
run(ask())
""",
    }
    Path("ask.py").write_text(start + asking[library])
    with websocket_server() as url:
        client = f"{PYTHON} ask.py {url}"
        done = cli("proxy", "--to", url, "--client", client, "--failure-model", ALWAYS_FAILING, "--out", "run")
    assert (done.returncode, [hit["message"] for hit in hits("run")]) == (0, ["hi"]), done.stderr


def test_the_frameworks_of_a_project_lose_messages_too():
    pytest_suite()
    Path("testdriver.toml").write_text('[[frameworks]]\nadapter = "pytest"')
    assert cli("run").returncode == 0
    assert cli("run", "--out", "run", env=STORMY).returncode == 1
    assert outcomes_of("run")["test_echo.py##test_every_number_comes_back"] == "fail"


def test_an_adapter_behind_a_link_still_learns_that_failures_may_be_known():
    Path("known.toml").touch()
    Path("own.py").write_text(
        "from testdriver.adapters import Output\n"
        "def execute_tests(request, context): print('may excuse:', context.may_excuse); return Output(0)"
    )
    done = cli("run-tests", "./own.py", "--to", "ws://127.0.0.1:9", "--known", "known.toml")
    assert "may excuse: True" in done.stdout


def test_a_handshake_that_the_proxy_cannot_read_is_left_to_the_server():
    Path("test_raw.py").write_text("""
import socket
def test_no_host():
    handshake = b"GET / HTTP/1.1\\r\\nConnection: upgrade\\r\\nUpgrade: websocket\\r\\n\\r\\n"
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        client.sendall(handshake)
        assert server.accept()[0].recv(1000) == handshake
""")
    cli("run-tests", "pytest", "--failure-model", NEVER_FAILING, "--out", "run")
    assert list(outcomes_of("run").values()) == ["pass"]
