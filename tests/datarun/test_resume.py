import os
import random
import subprocess
from pathlib import Path

import pytest
from support import TESTDRIVER, cli, is_running, outcomes_of, wait_until, write_suite
from support.scripted import logged, scripted, sound_tests

pytestmark = pytest.mark.slow

OUTCOME_OF = {None: "pass", "exit": "crash", "error": "error", "unsupported": "unsupported", "echo": "fail"}
LOGS = {"TEST_LOG": "tests.log", "PID_LOG": "pids.log"}
FIRST = ["--exec", scripted(), "--data", "demo.jsonl", "--out", "run"]


def write_mixed_suite(rng, count=150):
    faults = rng.choices(list(OUTCOME_OF), [40, 1, 3, 3, 3], k=count)
    tests = [test | {"do": do, "sleep": 0.003} for test, do in zip(sound_tests(count), faults, strict=True)]
    write_suite("demo.jsonl", tests)
    return {test["label"]: OUTCOME_OF[test["do"]] for test in tests}


def kill_after(tests_begun, arguments):
    Path("tests.log").write_text("")
    driver = subprocess.Popen([*TESTDRIVER, *arguments], env=os.environ | LOGS, stdout=subprocess.DEVNULL)
    wait_until(lambda: len(logged("tests.log")) >= tests_begun or driver.poll() is not None)
    driver.kill()
    driver.wait()
    wait_until(lambda: not any(map(is_running, logged("pids.log"))))


def finished():
    return {label for label, outcome in outcomes_of("run").items() if outcome != "not_run"}


@pytest.mark.parametrize("seed", range(3))
def test_killed_at_seeded_moments_a_run_still_gets_every_outcome(seed):
    rng = random.Random(seed)
    expected = write_mixed_suite(rng)
    kill_after(rng.randint(1, 40), [*FIRST, "--jobs", str(1 + seed % 2)])
    assert len(finished()) < len(expected)
    for _ in range(2):
        before = finished()
        kill_after(rng.randint(1, 40), ["--resume", "run"])
        assert not before & set(logged("tests.log"))
    with Path("run/run.jsonl").open("a") as journal:
        journal.write('{"kind":"passed","section":0,"ran')
    Path("elsewhere").mkdir()
    assert cli("--resume", "../run", cwd="elsewhere").returncode == 1
    assert outcomes_of("run") == expected
    assert cli("validate", "run").returncode == 0


def test_resume_refuses_other_data_or_another_version():
    write_mixed_suite(random.Random(0))
    kill_after(30, FIRST)
    journal = Path("run/run.jsonl").read_bytes()
    done = cli("--resume", "run", env={"VERSION": "2"})
    assert done.returncode == 2
    assert "the version of" in done.stderr
    assert "selection" in cli("--resume", "run", "--shuffle").stderr
    write_mixed_suite(random.Random(1))
    assert "the data or the selection changed" in cli("--resume", "run").stderr
    assert Path("run/run.jsonl").read_bytes() == journal
