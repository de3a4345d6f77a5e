"""A run of each producer, and the commands around a run, on whatever system this is."""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from support import ROOT, TESTDRIVER, cli, is_running, outcomes_of, results_of, wait_until, write_suite
from support.scripted import logged, not_passing, run_scripted, scripted, sound_tests

from testdriver.core.errors import UserError
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter

pytestmark = pytest.mark.slow


def test_data_scenarios_a_framework_and_a_monitor():
    for example in ("everything", "monitors"):
        shutil.copytree(ROOT / "examples" / example, example)
    done = cli("run", "--out", "run", cwd="everything")
    assert done.returncode == 0, done.stdout + done.stderr
    executors = [(result["executor"], result["outcome"]) for result in results_of("everything/run")]
    assert executors == [(name, "pass") for name in ("fees", "fees", "fees", "scenarios", "pytest", "monitor")]
    assert Path("everything/.testdriver/report.html").stat().st_size


def test_the_proxy_relays_for_its_client():
    Path("client.py").write_text(
        "import os, socket, urllib.parse\n"
        "url = urllib.parse.urlsplit(os.environ['TESTDRIVER_URL'])\n"
        "with socket.create_connection((url.hostname, url.port)) as link:\n"
        "    open('received', 'wb').write(link.recv(5))\n"
    )
    with socket.create_server(("127.0.0.1", 0)) as server:
        options = ["--listen", "0", "--to", f"tcp://127.0.0.1:{server.getsockname()[1]}"]
        with subprocess.Popen([*TESTDRIVER, "proxy", *options, "--client", "python3 client.py"]) as proxy:
            server.settimeout(120)
            with server.accept()[0] as link:
                link.sendall(b"hello")
            assert proxy.wait() == 0
    assert Path("received").read_bytes() == b"hello"


def test_a_crash_a_hang_and_a_hanging_grandchild_each_cost_one_test():
    tests = sound_tests(9)
    tests[1]["do"], tests[4]["do"], tests[7]["do"] = "exit", "hang", "hang-with-child"
    _, results = run_scripted(tests, "--timeout", 3, habits=["ignore-sigterm"])
    assert not_passing(results) == {"t1": "crash", "t4": "timeout", "t7": "timeout"}


def test_a_killed_driver_leaves_no_process_and_its_run_resumes():
    tests = sound_tests(4)
    tests[2]["do"] = "hang-with-child"
    write_suite("demo.jsonl", tests)
    options = ["--exec", scripted(), "--data", "demo.jsonl", "--out", "run", "--timeout", "0"]
    with subprocess.Popen([*TESTDRIVER, *options], env=os.environ | {"PID_LOG": "pids.log"}) as driver:
        try:
            wait_until(lambda: len(logged("pids.log")) >= 2)
            with pytest.raises(UserError, match="another run is writing"):
                RecordWriter.reopen(Record(Path("run")))
            assert Record(Path("run")).sections[0].total == 4
        finally:
            driver.kill()
    wait_until(lambda: not any(map(is_running, logged("pids.log"))), 20)
    cli("run", "--resume", "run", env={"NO_HANGING": "1"})
    assert list(outcomes_of("run").values()) == 4 * ["pass"]


def test_labels_have_forward_slashes_and_a_legacy_code_page_shows_escapes():
    for name in ("a/one", "B/два"):
        Path("cases", name).parent.mkdir(parents=True)
        Path("cases", f"{name}.json").write_text(json.dumps([{"id": "x", "say": "да", "expect": "no"}]))
    Path("testdriver.toml").write_text(
        f"""
        suites.demo = {{files = "cases/**/*.json", label = "id", expect = "expect"}}
        executors.own.command = {json.dumps(scripted())}
        """
    )
    done = cli("run", "--out", "run", env={"PYTHONIOENCODING": "ascii"})
    assert r"\u0434\u0430" in done.stdout
    assert list(outcomes_of("run")) == ["B/два/x", "a/one/x"]
    assert cli("accept", "run", "--known", "known.toml").returncode == 0
    assert cli("run", "--known", "known.toml").returncode == 0


def test_a_new_executor_passes_the_doctor():
    made = cli("new", "--protocol", "python", "my executor")
    doctor = next(line.strip() for line in made.stdout.splitlines() if "testdriver doctor" in line)
    done = subprocess.run(doctor[doctor.index("testdriver") :], shell=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_explore_bench_and_publish():
    Path("cases.py").write_text(
        "def every(text):\n    return text.upper()\n"
        "def only_ascii(text):\n    return ''.join(c.upper() if c.isascii() else c for c in text)\n"
    )
    write_suite("upper.jsonl", [{"label": text, "text": text, "verify": text.upper()} for text in ("ab", "x y", "q1")])
    Path("testdriver.toml").write_text(
        """
        data = "upper.jsonl"
        executors.every = {call = "python:cases:every", args = "text"}
        executors.only-ascii = {call = "python:cases:only_ascii", args = "text"}
        """
    )
    explored = cli("explore", "--count", 300, "--out", "explored")
    assert explored.returncode == 1, explored.stdout + explored.stderr
    assert any(not result["input"]["text"].isascii() for result in results_of("explored"))
    for command in (
        "run --jobs auto --out run",
        "bench run --seconds 0 --out speed.json",
        "publish run speed.json --into site",
    ):
        done = cli(*command.split())
        assert done.returncode == 0, done.stdout + done.stderr
    page = Path("site/index.html").read_text("utf-8")
    assert "only-ascii" in page
    assert not [link for link in re.findall(r'href="([^"]*)"', page) if "\\" in link or "%5C" in link]


def test_an_unchanged_asyncio_suite_is_led_through_a_link():
    Path("test_echo.py").write_text("""
import asyncio, websockets
async def echo(connection):
    await connection.send(await connection.recv())
async def ask():
    async with websockets.serve(echo, "127.0.0.1", 0) as server:
        async with websockets.connect(f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}", proxy=None) as client:
            await asyncio.sleep(0.1)
            await client.send("hi")
            return await asyncio.wait_for(client.recv(), 0.5)
def test_echo():
    assert asyncio.run(ask()) == "hi"
""")
    done = cli("run-tests", "pytest", "--failure-model", "(42, 1, 1000000000)", "--out", "run")
    assert done.returncode == 1, done.stdout + done.stderr
    assert [note["message"] for note in Record(Path("run")).notes("fault")] == ["hi"]
