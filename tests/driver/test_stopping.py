"""A run that is stopped from outside keeps what finished, says so, and leaves no process."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from support import TESTDRIVER, cli, is_running, outcomes_of, wait_until, write_suite
from support.scripted import logged, scripted, sound_tests

pytestmark = pytest.mark.slow

RUN = [*TESTDRIVER, "--data", "demo.jsonl", "--out", "run", "--timeout", "0"]


def start(command=None, **settings):
    logs = {"PID_LOG": "pids.log", "TEST_LOG": "tests.log"}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*RUN, "--exec", command or scripted()], env=os.environ | logs, **streams | settings)


def assert_no_process_is_left():
    assert logged("pids.log")
    wait_until(lambda: not any(map(is_running, logged("pids.log"))), 20)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal(number):
    tests = sound_tests(6)
    tests[3]["do"] = "hang-with-child"
    write_suite("demo.jsonl", tests)
    driver = start(scripted("ignore-sigterm"))
    wait_until(lambda: "t3" in logged("tests.log") and list(outcomes_of("run").values()).count("pass") == 3)
    driver.send_signal(number)
    said = "".join(driver.communicate())
    assert list(outcomes_of("run").values()) == 3 * ["pass"] + 3 * ["not_run"]
    assert_no_process_is_left()
    if number == signal.SIGKILL:
        assert "cut off" in cli("results", "run").stderr
    else:
        assert driver.returncode == 128 + number
        assert f"interrupted by {number.name}" in said


def test_a_closed_stdout():
    write_suite("demo.jsonl", sound_tests(5))
    driver = start()
    driver.stdout.close()
    said = driver.stderr.read()
    assert driver.wait() == 128 + signal.SIGPIPE
    assert not said
    assert set(outcomes_of("run").values()) == {"pass"}


def test_a_full_stdout():
    write_suite("demo.jsonl", sound_tests(5))
    with Path("/dev/full").open("w") as full:
        driver = start(stdout=full)
    assert "No space left" in driver.communicate()[1]
    assert driver.returncode == 2


def test_a_record_that_cannot_grow():
    write_suite("demo.jsonl", [test | {"say": "x" * 500, "sleep": 0.002} for test in sound_tests(400)])
    driver = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)))
    said = driver.communicate()[1]
    assert driver.returncode == 2
    assert "cannot write the run record" in said
    assert "Traceback" not in said
    outcomes = outcomes_of("run")
    assert len(outcomes) == 400
    assert set(outcomes.values()) == {"fail", "not_run"}
    assert_no_process_is_left()


def test_an_executor_has_a_moment_to_act_on_sigterm():
    Path("tidy.sh").write_text("trap 'sleep 0.05; touch tidied; exit' TERM\nsleep 600 &\ntouch started\nwait\n")
    write_suite("demo.jsonl", sound_tests(1))
    driver = start("sh tidy.sh; true")
    wait_until(Path("started").exists)
    driver.terminate()
    driver.communicate()
    assert Path("tidied").exists()
