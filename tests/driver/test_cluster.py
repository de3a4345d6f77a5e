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

distributed = pytest.importorskip("distributed")

OUTCOME_OF = {None: "pass", "exit": "crash", "error": "error", "echo": "fail", "twice": "error"}


@pytest.fixture
def cluster(tmp_path):
    """Starts a scheduler and one worker for each set of variables. Each worker has a folder of its own."""
    processes = []

    def dask(part, folder, variables, *options):
        Path(folder).mkdir()
        command = [sys.executable, "-m", f"distributed.cli.dask_{part}", "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", tmp_path / "scheduler.json", *options]
        processes.append(subprocess.Popen(command, cwd=folder, env=os.environ | variables, stderr=subprocess.DEVNULL))

    def start(*workers):
        dask("scheduler", "scheduler", {}, "--port", "0")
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


def test_a_local_cluster_runs_a_bundled_executor():
    options = ["--exec", "python", "--type", "plural_rules"]
    assert cli(*options, "--cluster", "local", "--jobs", 2, "--out", "run").returncode == 0
    cli(*options, "--out", "local")
    assert outcomes_of("run") == outcomes_of("local")
