"""Windows, as far as Wine stands for it."""

import signal
from pathlib import Path

import pytest
from support import ROOT, cli, outcomes_of, results_of, wait_until, write_suite
from support.scripted import logged, sound_tests
from support.wine import needs_wine, processes_in, run_python, start_python

pytestmark = [pytest.mark.slow, needs_wine, pytest.mark.timeout(900)]

# Those that depend on how pipes work. Crashes and hangs are among the portable tests.
MISBEHAVING = "flood-stderr or flush-at-exit or (flushing and endless)"


def run_pytest(*arguments):
    status, output = run_python("-m", "pytest", "-q", "-p", "no:cacheprovider", "--tb=short", *arguments, cwd=ROOT)
    assert status == 0, output
    assert "skipped" not in output


@pytest.mark.parametrize("file", sorted(path.name for path in (ROOT / "tests" / "portable").glob("test_*.py")))
def test_the_portable_tests(file):
    run_pytest(f"tests/portable/{file}")


def test_misbehaving_executors():
    run_pytest("tests/driver/test_survival.py", "-k", MISBEHAVING)


def test_the_bundled_executor_gives_the_same_outcomes(shared_data):
    options = ["--exec", "python", "--data", shared_data / "ddt/testData/icu78", "--type", "plural_rules", "list_fmt"]
    here = cli(*options, "--out", "linux")
    status, output = run_python("-m", "testdriver", *options, "--out", "windows")
    assert status == here.returncode, output

    def answers(run):
        return [(r["type"], r["label"], r["outcome"], r.get("actual")) for r in results_of(run)]

    assert {(kind, "pass") for kind in ("plural_rules", "list_fmt")} <= {(a[0], a[2]) for a in answers("linux")}
    assert answers("windows") == answers("linux")
    status, output = run_python("-m", "testdriver", "diff", "linux", "windows")
    assert status == 0, output


def test_ctrl_c_keeps_what_finished_and_leaves_no_process(monkeypatch):
    tests = sound_tests(5)
    tests[3]["do"] = "hang-with-child"
    write_suite("demo.jsonl", tests)
    monkeypatch.setenv("PID_LOG", "pids.log")
    executor = f"python -SE Z:{ROOT}/tests/support/scripted_executor.py"
    options = ["--exec", executor, "--data", "demo.jsonl", "--out", "run", "--timeout", "0"]
    with start_python("-m", "testdriver", *options) as driver:
        try:
            wait_until(
                lambda: len(logged("pids.log")) >= 2 and list(outcomes_of("run").values()).count("pass") == 3, 300
            )
            # The child has its id before Wine has given it its name.
            wait_until(lambda: len(processes_in(Path.cwd())) >= 3)
            # Wine turns this into Ctrl-C.
            driver.send_signal(signal.SIGINT)
            output = driver.communicate()[0]
        finally:
            driver.kill()
    assert driver.returncode == 130, output
    assert list(outcomes_of("run").values()) == 3 * ["pass"] + 2 * ["not_run"]
    wait_until(lambda: not processes_in(Path.cwd()))
