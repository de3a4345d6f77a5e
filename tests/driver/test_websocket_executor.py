"""Executors that dial in, without a browser."""

import http.client
import shlex
import sys
from pathlib import Path

import pytest
from support import cli, results_of, write_suite

from testdriver.driver.executors.command import command_executor
from testdriver.transport.link import Ended, Stderr
from testdriver.transport.page_server import PageServer

pytestmark = pytest.mark.slow

EXECUTOR = """
import json, os, sys, time
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect
time.sleep(float(sys.argv[1]))
url = os.environ["TESTDRIVER_URL"]
try:
    connect(url.partition("?")[0], proxy=None).__enter__()
    sys.exit("let in without the token")
except InvalidStatus:
    pass
with connect(url, proxy=None) as socket:
    for line in socket:
        if line == "#EXIT":
            break
        test = {"platform": "Dialer"} if line == "#VERSION" else json.loads(line)
        if test.get("label") == "slow":
            time.sleep(0.4)
        if test.get("label") in ("slow", "8999"):
            print(os.getpid(), file=open("pids", "a"))
        if test.get("label") == "dies":
            print("last words", flush=True)
            os._exit(7)
        socket.send(json.dumps({"label": test["label"], "result": 1} if "label" in test else test))
"""


def run(labels, delay, *options):
    Path("executor.py").write_text(EXECUTOR)
    write_suite("t.jsonl", [{"label": label, "verify": 1} for label in labels])
    cli("--exec", f"ws:{shlex.quote(sys.executable)} executor.py {delay}", "--data=t.jsonl", "--out=run", *options)
    return results_of("run")


def test_one_line_in_each_message_and_a_crash_costs_one_test():
    results = run(["a", "dies", "b"], 0)
    assert [result["outcome"] for result in results] == ["pass", "crash", "pass"]
    assert "status 7" in results[1]["reason"] and "last words" in results[1]["stderr"]


def test_the_time_to_dial_in_counts_against_no_test():
    assert [result["outcome"] for result in run(["a"], 1.5, "--timeout=1")] == ["pass"]


def test_an_executor_that_never_dials_in_is_given_up(monkeypatch):
    monkeypatch.setattr("testdriver.transport.websocket_link.CONNECT_SECONDS", 0.1)
    link, events = command_executor("ws:sleep 999").open(), []
    while Ended(127) not in events:
        events += link.receive(1)
    link.close()
    assert Stderr(b"it did not connect to TESTDRIVER_URL within 0.1 s\n") in events


@pytest.mark.parametrize(
    ("executor", "environment", "said"),
    [
        ("chromium", {"PATH": "", "TESTDRIVER_BROWSER": ""}, "no Chromium or Chrome is on PATH"),
        ("chromium", {"TESTDRIVER_BROWSER": "no-such-browser"}, "names 'no-such-browser'"),
        ("chromium:missing.html", {"TESTDRIVER_BROWSER": "true"}, "missing.html is not a file"),
        ("chromium", {"TESTDRIVER_BROWSER": "sh -c 'echo no display >&2; exit 1'"}, "no display"),
    ],
)
def test_a_browser_that_cannot_start(executor, environment, said):
    done = cli("--exec", executor, "--type=list_fmt", env=environment)
    assert done.returncode == 2 and said in done.stderr


def test_the_page_server_gives_out_only_the_pages_folder():
    Path("site").mkdir()
    for name in ("outside.txt", "site/page.html", "site/.env"):
        Path(name).write_text("text")
    server = PageServer(Path("site").absolute())

    def status(path, **headers):
        connection = http.client.HTTPConnection(server.authority)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    assert status("/page.html") == status("/testdriver.js") == 200
    assert status("/") == 404
    assert status("/../outside.txt") == status("/%2eenv") == status("/page.html", Host="example.org") == 403
    server.close()


def test_a_slow_first_reply_is_not_taken_for_buffering():
    # An executor that buffers is told to exit after each batch, and starting a browser is costly.
    results = run(["slow", *map(str, range(9000))], 0)
    assert {result["outcome"] for result in results} == {"pass"}
    assert len(set(Path("pids").read_text().split())) == 1
