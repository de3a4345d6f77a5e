"""A real Dask scheduler and real workers on loopback."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import TESTDRIVER, cli, outcomes_of, wait_until, write_suite
from support.scripted import logged, scripted, sound_tests

pytestmark = pytest.mark.slow

OUTCOME_OF = {None: "pass", "exit": "crash", "error": "error", "echo": "fail", "twice": "error"}


@pytest.fixture
def distributed():
    """Its import takes half a second, which a run of the quick tests should not pay."""
    return pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path, distributed):
    """Starts a scheduler and one worker for each set of variables. Each worker has a folder of its own."""
    processes = []

    def dask(part, folder, variables, *options):
        Path(folder).mkdir()
        command = [sys.executable, "-m", f"distributed.cli.dask_{part}", "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", tmp_path / "scheduler.json", *options]
        processes.append(subprocess.Popen(command, cwd=folder, env=os.environ | variables, stderr=subprocess.DEVNULL))

    def start(*workers, scheduler=None):
        dask("scheduler", "scheduler", scheduler or {}, "--port", "0")
        for number, variables in enumerate(workers):
            dask("worker", f"worker{number}", {"TEST_LOG": "tests.log"} | variables, "--nthreads", "1", "--no-nanny")
        with distributed.Client(scheduler_file="scheduler.json", timeout=120) as client:
            client.wait_for_workers(len(workers), timeout=120)
        return json.loads(Path("scheduler.json").read_text())["address"], processes[1:]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def write_mixed_suite(count):
    faults = {5: "exit", 17: "error", 40: "echo", 77: "twice", count - 1: "exit"}
    tests = [test | {"do": faults.get(n), "sleep": 0.01} for n, test in enumerate(sound_tests(count))]
    write_suite("demo.jsonl", tests)
    return {test["label"]: OUTCOME_OF[test["do"]] for test in tests}


def test_killing_a_worker_in_mid_run_changes_no_outcome(cluster):
    expected = write_mixed_suite(300)
    address, workers = cluster({}, {})
    options = ["--exec", scripted(), "--data", "demo.jsonl"]
    driver = subprocess.Popen([*TESTDRIVER, *options, "--cluster", address, "--out", "run"], stdout=subprocess.DEVNULL)
    wait_until(lambda: len(logged("worker0/tests.log")) > 25 or driver.poll() is not None, 200)
    assert driver.poll() is None
    workers[0].kill()
    assert driver.wait() == 1
    cli(*options, "--out", "local")
    assert outcomes_of("run") == outcomes_of("local") == expected


def test_a_worker_with_another_version_is_refused(cluster):
    expected = write_mixed_suite(80)
    address, _ = cluster({"VERSION": "2"}, {})
    done = cli("--exec", scripted(), "--data", "demo.jsonl", "--cluster", address, "--out", "run")
    assert done.stderr.count("refused the worker") == 1
    assert outcomes_of("run") == expected
    assert not logged("worker0/tests.log")


def test_only_the_workers_need_testdriver(cluster, tmp_path):
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/testdriver.py").write_text("raise ImportError('not installed here')")
    hiding = {"PYTHONPATH": str(tmp_path / "hidden")}
    expected = write_mixed_suite(80)
    address, _ = cluster(hiding, {}, scheduler=hiding)
    done = cli("--exec", scripted(), "--data", "demo.jsonl", "--cluster", address, "--out", "run")
    assert outcomes_of("run") == expected
    assert done.stderr.count("refused the worker") == 1 and "not installed here" in done.stderr


def test_a_worker_stays_in_touch_during_a_long_setup(cluster, distributed, tmp_path):
    write_suite("demo.jsonl", sound_tests(3))
    setup = f"touch {tmp_path}/began; until [ -e {tmp_path}/go ]; do sleep 0.05; done"
    table = f"[executors.slow]\ncommand = {json.dumps(scripted())}\nsetup = {json.dumps(setup)}\n"
    Path("testdriver.toml").write_text(f'data = "demo.jsonl"\n{table}')
    address, _ = cluster({})
    driver = subprocess.Popen([*TESTDRIVER, "run", "--cluster", address], stdout=subprocess.DEVNULL)
    try:
        wait_until(lambda: Path("began").exists() or driver.poll() is not None, 200)
        with distributed.Client(address) as client:
            asking = client.scheduler.broadcast
            assert list(client.sync(asking, msg={"op": "ping"}, callback_timeout=60).values()) == [b"pong"]
    finally:
        Path("go").touch()
        status = driver.wait()
    assert status == 0


def test_a_local_cluster_runs_a_bundled_executor(distributed):
    options = ["--exec", "python", "--type", "plural_rules"]
    assert cli(*options, "--cluster", "local", "--jobs", 2, "--out", "run").returncode == 0
    cli(*options, "--out", "local")
    assert outcomes_of("run") == outcomes_of("local")
