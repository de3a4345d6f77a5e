import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import TESTDRIVER, cli, is_running, wait_until, write_suite
from support.scripted import logged, scripted, sound_tests

pytestmark = pytest.mark.slow

PROJECT = f"""
data = "demo.jsonl"
[reports]
junit = "junit.xml"
[executors.mine]
command = "{scripted()}"
setup = "echo setup >> tests.log; . ./source.sh; date +%N > built"
"""


def said(start):
    return [line for line in Path("console.log").read_text().splitlines() if line.startswith(start)]


@contextmanager
def watching(*arguments):
    logs = {"TEST_LOG": "tests.log", "PID_LOG": "pids.log"}
    with Path("console.log").open("w") as console:
        command = [*TESTDRIVER, "--watch", *arguments]
        driver = subprocess.Popen(command, env=os.environ | logs, stdout=console, stderr=console)
    try:
        yield
    finally:
        driver.terminate()
        assert driver.wait(60) == 128 + signal.SIGTERM
    wait_until(lambda: not any(map(is_running, logged("pids.log"))))


def wait_for_round(number):
    wait_until(lambda: len(said("Watching")) >= number)


def save(text):
    """As editors do, by replacing the file."""
    Path("source.sh~").write_text(text)
    Path("source.sh~").replace("source.sh")


@pytest.fixture(autouse=True)
def project(own_folder):
    tests = [*sound_tests(2), {"label": "fixable", "do": "env", "verify": "right"}]
    write_suite("demo.jsonl", tests)
    Path("testdriver.toml").write_text(PROJECT)
    save("export SETTING=wrong")


@pytest.mark.parametrize("path", [".", "source.sh"])
def test_a_change_reruns_the_setup_and_then_the_failures_first(path):
    with watching(path, "--out", "run"):
        wait_for_round(1)
        save("export SETTING=right")
        wait_for_round(2)
        save("export SETTING=wrong")
        wait_for_round(3)
    in_order = ["setup", "t0", "t1", "fixable"]
    assert logged("tests.log") == [*in_order, "setup", "fixable", "t0", "t1", *in_order]
    assert ["fail" in line for line in said("3 tests")] == [True, False, True]
    assert said("Changed") == ["Changed: source.sh"] * 2


def test_an_edit_during_a_run_is_not_lost_and_bad_data_does_not_end_the_watch():
    save("while [ ! -e .testdriver/go ]; do sleep 0.05; done")
    with watching("."):
        wait_until(lambda: logged("tests.log"))
        Path("testdriver.toml").write_text("data = ")
        Path(".testdriver").mkdir(exist_ok=True)
        Path(".testdriver/go").touch()
        wait_for_round(2)
        assert said("error: testdriver.toml")
        Path("testdriver.toml").write_text(PROJECT)
        wait_for_round(3)
    assert len(said("3 tests")) == 2


def test_a_suite_that_is_saved_during_runs_is_run_again_each_time():
    Path("suites").mkdir()
    write_suite("suites/first.jsonl", sound_tests(1))
    Path("testdriver.toml").write_text(PROJECT.replace("demo.jsonl", "suites"))
    Path(".testdriver").mkdir()
    save("while [ ! -e .testdriver/go ]; do sleep 0.05; done; rm .testdriver/go")
    with watching("."):
        # A new file, and one that changes in every run, are otherwise taken for what the run writes.
        for number in range(1, 5):
            wait_until(lambda number=number: logged("tests.log").count("setup") == number)
            write_suite("suites/second.jsonl", sound_tests(number))
            Path(".testdriver/go").touch()
            wait_for_round(number)
    assert said("Changed")[:3] == ["Changed: suites/second.jsonl"] * 3


def test_code_that_is_saved_during_runs_is_run_again_each_time():
    Path(".testdriver").mkdir()
    save("while [ ! -e .testdriver/go ]; do sleep 0.05; done; rm .testdriver/go; echo same > generated.js")
    with watching("."):
        for number in range(1, 6):
            wait_until(lambda number=number: logged("tests.log").count("setup") == number)
            Path("new.py").write_text(f"VERSION = {number}")
            Path(".testdriver/go").touch()
            wait_for_round(number)
        wait_until(lambda: len(said("Changed")) == 5)
    assert said("Changed") == ["Changed: generated.js, new.py"] + ["Changed: new.py"] * 4


def test_what_cannot_be_watched_is_refused():
    assert "does not exist" in cli("--watch", "missing").stderr
    assert "every run writes to ." in cli("--watch", ".", "--out", ".").stderr
