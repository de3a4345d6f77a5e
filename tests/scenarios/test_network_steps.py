"""The steps for a project's links and programs, on a real server and client. Times have lower bounds only."""

import json
import sys
from pathlib import Path

import pytest
from support import cli
from support.chorus import write_feature

from testdriver.record.reader import Record

pytestmark = pytest.mark.slow

SERVER = """\
import os, socketserver, sys

def answer(connection, *_):
    while data := connection.recv(1 << 16):
        if data == b"die":
            print("out of memory", flush=True)
            os._exit(3)
        connection.sendall(b"%09d" % os.getpid() if data == b"pid" else data)

socketserver.ThreadingTCPServer.allow_reuse_address = True
socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), answer).serve_forever()
"""
CLIENT = """\
import contextlib, os, socket, time
from testdriver.steps import StepClient

client, pids = StepClient("user"), []

@client.step("I connect")
def connect():
    global link
    link = socket.create_connection(("127.0.0.1", int(os.environ["TESTDRIVER_LINK_DB"].rpartition(":")[2])), 60)

def exchange(data, size):
    reads = []
    with contextlib.suppress(ConnectionError):
        link.sendall(data)
        while sum(map(len, reads)) < size and (read := link.recv(1 << 16)):
            reads.append(read)
    return reads

@client.step(r"(\\d+) of (\\d+) bytes come back(?: in at least (\\d+) ms)?")
def echo(wanted, size, milliseconds):
    data, started = os.urandom(int(size)), time.monotonic()
    reads = exchange(data, len(data))
    assert b"".join(reads) == data[: int(wanted)], f"{sum(map(len, reads))} came back"
    assert time.monotonic() - started >= int(milliseconds or 0) / 1000, "too soon"

@client.step("a new server answers")
def is_new():
    connect()
    pids.append(int(b"".join(exchange(b"pid", 9))))
    assert pids.count(pids[-1]) == 1, "it is the same"

@client.step("I ask for too much")
def overload():
    exchange(b"die", 1)
    time.sleep(0.3)

client.run()
"""


@pytest.fixture(autouse=True)
def project():
    Path("server.py").write_text(SERVER)
    Path("client.py").write_text(CLIENT)
    python = json.dumps(sys.executable)
    Path("testdriver.toml").write_text(f"""
        [programs.db]
        command = [{python}, "server.py", "{{port}}"]
        port = 0
        [programs.user]
        command = [{python}, "client.py"]
        [links.db]
        [[scenarios]]
        paths = ["test.feature"]
        clients = ["user"]
        port = 0
        """)


def run(body, *options, uses=()):
    """The exit status, and the outcome and reason of each scenario."""
    done = cli("scenarios", write_feature(body, uses=uses), "--port=0", "--out=run", *options)
    return done.returncode, {result.label: (result.outcome, result.reason) for result in Record(Path("run")).results()}


def test_impairments_apply_to_an_open_connection_and_end_with_the_scenario():
    _, results = run(
        """
        Background:
          Given I connect
          And 500 of 500 bytes come back
        Scenario: bandwidth
          When I limit the link to db to 50 kB/s
          Then 10000 of 10000 bytes come back in at least 200 ms
        Scenario: slices, a millisecond apart
          When I slice the link to db into 2 bytes
          Then 200 of 200 bytes come back in at least 99 ms
        Scenario: cut
          When I cut the link to db after 100 bytes
          Then 99 of 99 bytes come back
          And 0 of 2 bytes come back
        Scenario: another order leaves the count alone
          When I cut the link to db after 100 bytes
          Then 60 of 60 bytes come back
          When I slow the link to db by 1 ms
          Then 0 of 60 bytes come back
        Scenario: the same order counts anew
          When I cut the link to db after 100 bytes
          Then 60 of 60 bytes come back
          When I cut the link to db after 100 bytes
          Then 60 of 60 bytes come back
        Scenario: no bandwidth
          When I limit the link to db to 0 kB/s
        """,
        "--client=user",
    )
    assert "the least is 1" in results.pop("no bandwidth")[1]
    assert set(results.values()) == {("pass", "")}


def test_a_restart_gives_a_new_server_and_a_stopped_client_is_back_for_the_next_scenario():
    status, results = run(
        """
        Feature-Start:
          Given I start a web socket server
          And I start user
        Background:
          Given I wait for the web socket client user
        Scenario: restart
          Given a new server answers
          When I restart db
          Then 0 of 1 bytes come back
          And a new server answers
          And I stop user
          And I kill db
        Scenario: next
          Then a new server answers
        """,
        uses=["Web Sockets"],
    )
    assert (status, set(results.values())) == (0, {("pass", "")})


def test_a_server_that_dies_fails_its_scenario_or_else_the_run():
    status, results = run(
        """
        Scenario: dies
          Given I connect
          And I ask for too much
        Scenario: next
          Then a new server answers
        Feature-End:
          When I ask for too much
        """,
        "--client=user",
    )
    death = "the program db was not stopped, but exited with status 3: out of memory"
    assert (status, results) == (1, {"dies": ("crash", death), "next": ("pass", "")})
    assert [note["message"] for note in Record(Path("run")).notes("failure")] == [death]


def test_the_checks_of_processes_see_the_programs_of_the_project():
    _, results = run(
        """
        Scenario: server
          Then db is running
          When I stop db
          Then the process db is not running
        Scenario: client
          Then user is running
          And I wait for 0 seconds for user to stop
        """,
        "--client=user",
        uses=["Processes"],
    )
    assert results["server"] == ("pass", "")
    assert results["client"][1].endswith("user is still running after 0 s")


@pytest.mark.parametrize(("mode", "status", "on_tcp"), [("disconnect", 1, "disconnect"), ("drop", 0, "stall")])
def test_run_puts_bursts_on_a_tcp_link_in_every_mode(mode, status, on_tcp):
    write_feature(
        "Scenario: S\nGiven I connect\nAnd I wait for 50 milliseconds\nThen 5 of 5 bytes come back", uses=["Timers"]
    )
    # The first burst lasts from 1 ms to 1.4 s.
    done = cli("run", "--failure-model", "(42, 1, 2000)", "--failure-mode", mode, "--out=run")
    record = Record(Path("run"))
    assert done.returncode == status
    assert {(hit["link"], hit["mode"]) for hit in record.notes("fault")} == {("db 0", on_tcp)}
