"""The example with a real Redis: one command starts the server, the link and the client."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, cli
from support.manual import blocks, shell
from support.servers import listening
from websockets.sync.client import connect

from testdriver.record.reader import Record

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")]

BURSTS = ["--failure-model", "(0, 20, 5)", "--failure-mode", "reset", "--shared-clock"]


@pytest.fixture(autouse=True)
def example():
    shutil.copytree(ROOT / "examples" / "double_count", ".", dirs_exist_ok=True)


def ping(port):
    return subprocess.run(["redis-cli", "-p", str(port), "ping"], capture_output=True, text=True).stdout == "PONG\n"


def test_a_sweep_finds_the_double_count_and_one_fault_is_enough():
    assert cli("proxy", "--to", "db", "--client", "counter").returncode == 0

    swept = cli("proxy", "--to", "db", "--client", "counter", *BURSTS, "--seeds", "1..2", "--out", "sweep", "--json")
    assert swept.returncode == 1
    shrunk = json.loads(cli("repro", f"sweep/seed-{json.loads(swept.stdout)['failing_seeds'][0]}", "--json").stdout)
    [fault] = shrunk["faults"]
    assert (fault["direction"], fault["message"]) == ("in", r"*2\r\n$4\r\nINCR\r\n$6\r\nvisits\r\n")
    assert shrunk["failure"]["reason"].endswith("20 visits were counted as 21")

    mended = cli("proxy", "--to", "db", "--client", "mended", *BURSTS, "--seeds", "1..2", "--json")
    assert mended.returncode == 0
    hits = [hit for seed in json.loads(mended.stdout)["seeds"] for hit in Record(Path(seed["record"])).notes("fault")]
    assert any(hit["direction"] == "in" and "EVAL" in hit["message"] for hit in hits)


def test_on_a_shared_clock_most_new_connections_fail():
    options = ["--failure-model", "(1, 300, 5000)", "--failure-mode", "reset", "--shared-clock"]
    with listening("proxy", "--to", "db", *options) as proxy:
        assert sum(not ping(proxy.port) for _ in range(30)) > 15


def test_scenarios_cut_and_slow_the_link_and_stop_the_server():
    shutil.copytree(ROOT / "examples" / "double_count", "examples/double_count")
    Path("steps.py").unlink()
    [line] = [block for block in blocks("docs/systems/network.md", "sh") if "scenarios" in block]
    done = shell(f"{line.strip()} --out run --json")
    assert (done.returncode, json.loads(done.stdout)["counts"]["pass"]) == (0, 3)
    periods = [note["message"] for note in Record(Path("run")).notes("fault_burst")]
    assert {"cut", "latency 100 ms each way", "stopped"} <= set(periods)


def test_a_scenario_leaves_the_next_one_a_whole_system_even_if_it_fails():
    Path("broken.feature").write_text(
        """Feature: Broken
          Scenario: Breaks it
            When I cut the link to db
            And I kill db
            And I stop db
          Scenario: Finds it whole
            Then the next visit is number 1
        """
    )
    cli("scenarios", "broken.feature", "--client", "steps", "--port", "0", "--out", "run")
    endings = [(result.outcome, result.reason) for result in Record(Path("run")).results()]
    assert endings == [("fail", "And I stop db: db is not running"), ("pass", "")]


def test_in_scenarios_bursts_meet_the_links_and_spare_the_step_clients():
    options = ["--failure-model", "(42, 1, 1000000000)", "--failure-mode", "reset", "--shared-clock", "--out", "run"]
    done = cli("scenarios", "outage.feature", "--client", "steps", "--port", "0", *options)
    assert done.returncode == 1
    assert {hit["link"].split()[0] for hit in Record(Path("run")).notes("fault")} == {"db"}


@pytest.mark.parametrize("command", [["serve", "--port", "0"], ["proxy", "--to", "db", "--control", "0"]])
def test_the_control_server_cuts_slows_and_restores(command):
    with listening(*command) as running, connect(re.search(r"ws://[\d.:]+", running.output)[0], proxy=None) as control:

        def call(method, params):
            control.send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
            reply = json.loads(control.recv(60))
            return reply["result"] if "result" in reply else reply["error"]["code"]

        if command[0] == "serve":
            call("spawn", {"id": "db"})
        port = call("ping", None)["links"]["db"].rpartition(":")[2]
        assert ping(port)
        assert call("cut", {"id": "db"}) == {"id": "db", "state": "cut"}
        assert not ping(port)
        assert call("restore", {"id": "db"})["state"] == "latency 5 ms in"
        slowed = call("slow", {"id": "db", "latency": 1, "cut_after": "out:999"})
        assert slowed["state"] == "latency 1 ms each way, a cut after 999 bytes out"
        assert ping(port)
        assert (call("cut", {"id": "other"}), call("slow", {"id": "db", "lag": 1})) == (-32600, -32602)
        running.stop()
        record = Record(Path(re.search(r"Record: (.+)", running.output)[1]))
    assert "cut" in [note["message"] for note in record.notes("link_fault")]


def test_the_python_of_the_manual():
    [code] = blocks("docs/systems/network.md", "python")
    Path("test_outage.py").write_text(code)
    done = shell(f"{sys.executable} -m pytest -q test_outage.py")
    assert "1 passed" in done.stdout, done.stdout
