"""`testdriver scenarios` as users run it."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from lxml import etree
from support import ROOT, TESTDRIVER, cli, is_running, needs, outcomes_of, results_of, wait_until
from support.chorus import write_feature

from testdriver.record.writer import RecordWriter

pytestmark = pytest.mark.slow

SERVICE = """
import os, time
from testdriver.steps import StepClient
client = StepClient("py")
open("pids", "a").write(f"{os.getpid()}\\n")
client.step("it works")(lambda: None)
client.step("it breaks")(lambda: print("said by the client", flush=True) or 1 / 0)
client.step("it sleeps")(lambda: open("asleep", "w") and time.sleep(999))
client.run()
time.sleep(999)
"""
CLIENT = f"--client={shlex.quote(sys.executable)} service.py"


@pytest.fixture(autouse=True)
def service(own_folder):
    Path("service.py").write_text(SERVICE)
    Path("chorus.properties").write_text("websockets.default.port=0")


def living_clients():
    return [pid for pid in Path("pids").read_text().split() if is_running(pid)]


@needs("chromium")
def test_the_example_of_a_page_and_a_service():
    shop = ROOT / "examples" / "shop"
    service = shlex.join([sys.executable, str(shop / "service.py")])
    done = cli("scenarios", shop, "--client", service, "--client", f"chromium:{shop}/index.html", "--json")
    assert (done.returncode, json.loads(done.stdout)["counts"]["pass"]) == (0, 3), done.stderr


def test_results_reach_reports_known_issues_and_repro():
    write_feature("Scenario: good\nWhen it works\nScenario: bad <&>\nWhen it breaks", uses=[])
    done = cli("scenarios", ".", CLIENT, "--out=run", "--junit=junit.xml", "--token", "hunter2")
    assert done.returncode == 1 and "test.feature:5" in done.stderr and "ZeroDivisionError" in done.stdout
    assert living_clients() == []
    assert "hunter2" not in done.stdout + done.stderr + Path("run/run.jsonl").read_text()
    assert [case.get("name") for case in etree.parse("junit.xml").iterfind(".//testcase[failure]")] == ["bad <&>"]
    bad = results_of("run")[1]
    assert bad["stderr"] == "said by the client"
    assert cli("accept", "run", "--known=known.toml", "--reason=later").returncode == 0
    again = cli(*shlex.split(bad["details"]["repro"])[1:], "--known=known.toml", "--fail-on-stale", "--out=again")
    assert (again.returncode, outcomes_of("again")) == (0, {"bad <&>": "fail"})


def test_each_server_gets_fresh_clients():
    Path("test.properties").write_text("websockets.default.scope=SCENARIO")
    write_feature("Scenario: a\nWhen it works\n@no\nScenario: b\nWhen it breaks\nScenario: c\nWhen it works")
    assert cli("scenarios", "test.feature", CLIENT, "--tags=!@no").returncode == 0
    assert len(Path("pids").read_text().split()) == 2 and living_clients() == []


def test_a_client_can_clean_up_on_sigterm():
    handler = "import signal; signal.signal(signal.SIGTERM, lambda *_: time.sleep(0.05) or os.mkdir('cleaned'))\n"
    Path("service.py").write_text(handler + SERVICE)
    assert cli("scenarios", write_feature("Scenario: s\nWhen it works"), CLIENT).returncode == 0
    assert Path("cleaned").exists() and living_clients() == []


@pytest.mark.parametrize(("step", "status"), [("it breaks", 0), ("it braeks", 1)])
def test_a_dry_run_fails_only_for_a_step_without_a_match(step, status):
    done = cli("scenarios", write_feature(f"Scenario: s\nWhen {step}"), CLIENT, "--dry-run")
    assert done.returncode == status and "/it breaks/ of py" in done.stdout


def test_ctrl_c_keeps_the_results_and_stops_the_clients():
    feature = write_feature("Scenario: a\nWhen it works\nScenario: b\nWhen it sleeps")
    with subprocess.Popen([*TESTDRIVER, "scenarios", feature, CLIENT, "--out=run"]) as process:
        wait_until(Path("asleep").exists)
        os.kill(process.pid, signal.SIGINT)
    assert (process.returncode, outcomes_of("run"), living_clients()) == (130, {"a": "pass", "b": "not_run"}, [])


@pytest.mark.parametrize(
    ("client", "status", "said"),
    [
        ("echo no database >&2; exit 3", 1, "no database"),
        ("no-such-program", 2, "the client `no-such-program` cannot start"),
        ("page.html", 2, "Write chromium:page.html"),
    ],
)
def test_a_client_that_cannot_start_is_not_waited_for(client, status, said):
    Path("test.properties").write_text("websockets.default.clientConnectTimeoutSeconds=9999")
    done = cli("scenarios", write_feature("Scenario: s\nWhen it works", "py"), "--client", client)
    assert done.returncode == status and said in done.stdout + done.stderr


def test_the_port_option_overrides_the_property_and_a_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = cli("scenarios", write_feature("Scenario: s\nWhen it works"), "--port", port)
    assert done.returncode == 2 and f"cannot listen on 127.0.0.1 port {port}" in done.stderr


def test_a_bad_file_starts_nothing_and_keeps_the_last_record():
    with RecordWriter.create(Path("run"), "scenarios"):
        pass
    earlier = Path("run/run.jsonl").read_text()
    done = cli("scenarios", write_feature("Scenario: s\nWhen it works\n| a |", uses=[]), CLIENT, "--out=run")
    assert done.returncode == 2 and "test.feature:4: data tables are not supported" in done.stderr
    assert Path("run/run.jsonl").read_text() == earlier and not Path("pids").exists()
