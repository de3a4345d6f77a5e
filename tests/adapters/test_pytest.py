import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import TESTDRIVER, cli, is_running, results_of, wait_until
from support.frameworks import accept_failures, copy_project, run_tests, write_program

pytestmark = pytest.mark.slow

FAILING = "test_a.py##test_fails[a#b|c]"


@pytest.fixture(autouse=True)
def project(own_folder, monkeypatch):
    copy_project("pytest")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("entries", "ran"),
    [
        pytest.param(["test1"], ["sub/test_b.py::test1", "test_a.py::test1"], id="a name is not a substring"),
        pytest.param(["TestS#test_t"], ["test_a.py::TestS::test_t"], id="a suite is not a substring"),
        pytest.param(
            ["test_a.py#TestS#test_t", "sub/test_b.py#TestS#test_u"],
            ["sub/test_b.py::TestS::test_u", "test_a.py::TestS::test_t"],
            id="two full entries",
        ),
        pytest.param(
            ["sub/test_b.py##test_z", "./test_a.py##test_y"],
            ["sub/test_b.py::test_z", "test_a.py::test_y"],
            id="files and names do not multiply",
        ),
        pytest.param(
            ["test_p[a b]", "test_p[x::y]", "test_p[$(touch injected)]"],
            ["test_a.py::test_p[$(touch injected)]", "test_a.py::test_p[a b]", "test_a.py::test_p[x::y]"],
            id="parameters",
        ),
        pytest.param(
            ["sub\\test_b.py##"],
            ["sub/test_b.py::TestS::test_u", "sub/test_b.py::test1", "sub/test_b.py::test_y", "sub/test_b.py::test_z"],
            id="a whole file",
        ),
        pytest.param(
            ["test10", "test_b#test_y", "test_a.py##test_z"],
            ["sub/test_b.py::test_y", "test_a.py::test10", "test_a.py::test_z"],
            id="mixed forms, and a module as the suite",
        ),
    ],
)
def test_runs_exactly_what_was_requested(entries, ran):
    run = run_tests("pytest", *entries)
    assert (run.status, run.ran) == (0, ran)
    assert "warning" not in run.stderr
    assert not Path("injected").exists()


def test_a_list_file_may_end_with_a_newline():
    Path("list").write_text("test10\n")
    run = run_tests("pytest", TEP_TESTS_TO_RUN_FILE="list")
    assert (run.status, run.ran) == (0, ["test_a.py::test10"])


def test_requested_tests_that_did_not_run_fail_by_name():
    run = run_tests("pytest", "test10", "--version", "test_skipped", "gone.py##test1")
    assert (run.status, run.ran) == (1, ["test_a.py::test10"])
    assert "3 requested tests did not run:\n  --version\n  test_skipped\n  gone.py##test1" in run.stderr
    assert run.outcomes == {
        "test_a.py##test10": "pass",
        "test_a.py##test_skipped": "not_run",
        "--version": "not_run",
        "gone.py##test1": "not_run",
    }


def test_an_expected_failure_ran_unless_pytest_left_it_out():
    Path("test_x.py").write_text(
        "import pytest\n"
        "@pytest.mark.xfail\ndef test_called(): assert 0\n"
        "@pytest.mark.xfail(run=False)\ndef test_left_out(): assert 0\n"
    )
    called = run_tests("pytest", "test_x.py##test_called")
    assert (called.status, called.outcomes) == (0, {"test_x.py##test_called": "skipped"})
    left_out = run_tests("pytest", "test_x.py##test_left_out")
    assert (left_out.status, left_out.outcomes) == (1, {"test_x.py##test_left_out": "not_run"})


def test_a_test_that_was_only_set_up_did_not_run():
    run = run_tests("pytest", "test10", extra=["--setup-plan"])
    assert (run.status, run.outcomes) == (1, {"test_a.py##test10": "not_run"})


@pytest.mark.parametrize("entry", ["nowhere", "gone.py##test1"])
def test_a_selection_that_finds_nothing_runs_nothing(entry):
    run = run_tests("pytest", entry)
    assert (run.status, run.ran, run.outcomes) == (1, [], {entry: "not_run"})


def test_a_failure_can_be_repeated_excused_and_compared():
    first = run_tests("pytest", out="first", options=["--html", "report.html", "--markdown", "report.md"])
    assert (first.status, len(first.ran)) == (1, 18)
    assert {label: outcome for label, outcome in first.outcomes.items() if outcome != "pass"} == {
        FAILING: "fail",
        "test_a.py##test_skipped": "skipped",
    }
    assert "test_fails" in Path("report.html").read_text()
    assert "fails" in Path("report.md").read_text()

    again = run_tests("pytest", options=["--rerun-failed", "first"])
    assert (again.status, again.ran) == (1, ["test_a.py::test_fails[a#b|c]"])

    assert cli("accept", "first", "--known", "known.toml", "--reason", "later").returncode == 0
    assert run_tests("pytest", options=["--known", "known.toml"]).status == 0

    source = Path("test_a.py")
    source.write_text(source.read_text().replace("def test10():\n    pass", "def test10():\n    assert 0"))
    assert run_tests("pytest", out="worse", options=["--known", "known.toml"]).status == 1
    difference = cli("diff", "first", "worse")
    assert difference.returncode == 1
    assert "test_a.py##test10" in difference.stdout


def test_the_line_to_repeat_a_failure_runs_that_test_alone():
    Path("test_c.py").write_text(
        "import pytest\n@pytest.mark.parametrize('x', ['a $b', ''])\ndef test_c(x): assert not x"
    )
    run_tests("pytest", "test_c", extra=["-k", "not nothing"])
    line = cli("repro", "record").stdout
    assert subprocess.run(line, shell=True, env=os.environ | {"WITNESS": "again"}).returncode == 1
    assert Path("again").read_text() == "test_c.py::test_c[a $b]\n"


def test_a_module_that_cannot_be_imported_fails_and_is_repeated_with_the_rest():
    Path("test_broken.py").write_text("import nowhere\n")
    first = run_tests("pytest", "test10", out="first")
    assert (first.status, first.ran) == (2, [])
    assert "pytest cannot collect test_broken" in first.stderr
    Path("test_broken.py").unlink()
    again = run_tests("pytest", options=["--rerun-failed", "first"])
    assert (again.status, again.ran) == (0, ["test_a.py::test10"])


def test_extra_arguments_and_the_report_variables():
    run = run_tests(
        "pytest",
        "test_p",
        extra=["--junitxml", "own.xml", "--junit-prefix", "1.10"],
        options=["--json"],
        TEP_REPORT_FORMAT="default",
        TEP_TEST_REPORT_FILE_NAME="unit.xml",
        TEP_TEST_REPORT_OUTPUT_DIR="reports/new",
    )
    assert (run.status, json.loads(run.stdout)["counts"]["pass"]) == (0, 4)
    for report in ("own.xml", "reports/new/unit.xml"):
        assert [case.get("classname") for case in ElementTree.parse(report).iter("testcase")] == ["1.10.test_a"] * 4


def test_selection_holds_in_xdist_workers():
    run = run_tests("pytest", "test1", extra=["-p", "xdist.plugin", "-n", "2"])
    assert (run.status, run.ran) == (0, ["sub/test_b.py::test1", "test_a.py::test1"])
    assert run.outcomes == {"sub/test_b.py##test1": "pass", "test_a.py##test1": "pass"}


def test_a_stale_report_is_not_read_when_pytest_dies():
    Path("test_c.py").write_text("import os\ndef test_c():\n    'DIE' in os.environ and os._exit(0)\n")
    arguments = {"extra": ["--junitxml=junit.xml"], "TEP_REPORT_FORMAT": "default"}
    assert run_tests("pytest", "test_c", **arguments).status == 0
    run = run_tests("pytest", "test_c", DIE="1", **arguments)
    assert (run.status, run.outcomes) == (1, {"test_c.py##test_c": "crash"})
    assert ElementTree.parse("junit.xml").find(".//error") is not None


def test_a_failed_teardown_does_not_count_a_test_twice():
    fixture = "import pytest\n@pytest.fixture\ndef f():\n    yield\n    raise OSError('late')\n"
    Path("test_c.py").write_text(f"{fixture}def test_c(f):\n    raise ValueError('early')\n")
    (result,) = results_of(run_tests("pytest", "test_c").record)
    assert result["outcome"] == "fail"
    assert "early" in result["reason"] and "late" in result["reason"]


def test_the_projects_own_pytest_comes_first():
    write_program(".venv/bin/pytest", f'echo local >>"$WITNESS"; exec {sys.executable} -m pytest "$@"')
    assert run_tests("pytest", "test10").ran == ["local", "test_a.py::test10"]


def test_an_interrupt_ends_pytest():
    hang = "import os, time\ndef test_c():\n    open('pid', 'w').write(f'{os.getpid()}\\n')\n    time.sleep(500)\n"
    Path("test_c.py").write_text(hang)
    environment = os.environ | {"TEP_TESTS_TO_RUN": "test_c", "WITNESS": "witness.txt", "TEP_LOG_FILE_NAME": "log"}
    with subprocess.Popen([*TESTDRIVER, "run-tests", "pytest"], env=environment) as runner:
        pid = int(wait_until(lambda: Path("pid").exists() and Path("pid").read_text()))
        runner.send_signal(signal.SIGINT)
    assert runner.returncode == 130
    assert not is_running(pid)
    assert json.loads(Path("log").read_text())["logs"][-1]["type"] == "TEST_RUN_END"


def test_a_test_that_ends_the_process_loses_no_result_and_cannot_be_excused():
    Path("test_c.py").write_text("import os\ndef test_a(): pass\ndef test_b(): os._exit(0)\ndef test_c(): pass\n")
    run = run_tests("pytest", extra=["test_c.py"])
    outcomes = {"test_c.py##test_a": "pass", "test_c.py##test_b": "crash", "test_c.py##test_c": "not_run"}
    assert (run.status, run.outcomes) == (1, outcomes)
    assert run_tests("pytest", out="again", options=["--baseline", "record"], extra=["test_c.py::test_b"]).status == 1


def test_a_test_that_ends_its_xdist_worker_has_one_result():
    Path("test_c.py").write_text("import os\ndef test_a(): os._exit(0)\ndef test_b(): pass\n")
    run = run_tests("pytest", extra=["test_c.py", "-p", "xdist.plugin", "-n", "1"])
    assert (run.status, run.outcomes) == (1, {"test_c.py##test_a": "crash", "test_c.py##test_b": "pass"})


def test_a_session_that_a_test_ends_with_status_0_is_incomplete():
    Path("test_c.py").write_text("import pytest\ndef test_a(): pass\ndef test_b(): pytest.exit('enough', 0)\n")
    run = run_tests("pytest", extra=["test_c.py"])
    assert (run.status, run.outcomes) == (1, {"test_c.py##test_a": "pass", "test_c.py##test_b": "not_run"})


SUBTESTS = """
import os, unittest
BAD = os.environ["BAD"]

def test_fixture(subtests):
    for row in "abc":
        with subtests.test(row):
            if row in BAD: raise ValueError("wrong")

class TestCase(unittest.TestCase):
    def test_method(self):
        for row in "abc":
            with self.subTest(row):
                if row in BAD: raise ValueError("wrong")
"""


@pytest.mark.parametrize("extra", [[], ["-p", "xdist.plugin", "-n", "1"]], ids=["plain", "xdist"])
def test_a_known_subtest_does_not_excuse_another(extra):
    Path("test_c.py").write_text(SUBTESTS)
    assert run_tests("pytest", "test_c.py##", extra=extra, BAD="a").status == 1
    known = accept_failures()
    assert run_tests("pytest", "test_c.py##", options=known, extra=extra, BAD="a").status == 0
    assert run_tests("pytest", "test_c.py##", options=known, extra=extra, BAD="ac").status == 1
    both = "[a]: ValueError: wrong\n[c]: ValueError: wrong"
    assert [(r["outcome"], r["reason"], "known" in r) for r in results_of("record")] == [("fail", both, False)] * 2


def test_a_folder_may_have_brackets_in_its_name():
    Path("cases[v2]").mkdir()
    Path("cases[v2]/test_c.py").write_text("def test_a(): pass\nclass TestC:\n    def test_b(self): assert 0\n")
    first = run_tests("pytest", out="first", extra=["-k", "test_c.py", "-p", "no:junitxml"])
    assert first.outcomes == {"cases[v2]/test_c.py##test_a": "pass", "cases[v2]/test_c.py#TestC#test_b": "fail"}
    Path("test_broken.py").write_text("(")
    again = run_tests("pytest", options=["--rerun-failed", "first"])
    assert (again.status, again.ran) == (1, ["cases[v2]/test_c.py::TestC::test_b"])


def test_a_known_failure_does_not_hide_a_coverage_threshold():
    run_tests("pytest", "test_fails", out="first")
    extra = ["-p", "pytest_cov.plugin", "--cov=.", "--cov-fail-under=100"]
    run = run_tests("pytest", "test_fails", options=["--baseline", "first"], extra=extra)
    assert run.status == 1
    assert "a failure that belongs to no test" in run.stderr


@pytest.mark.parametrize(
    "conftest",
    [
        "def pytest_sessionfinish(session): session.exitstatus = 1",
        "def pytest_terminal_summary(): import pytest; pytest.exit('leak', 1)",
        "import sys\ndef pytest_unconfigure(): sys.tracebacklimit = 0; raise OSError('in teardown')",
        "import atexit, os; atexit.register(os._exit, 1)",
    ],
)
def test_a_known_failure_does_not_hide_another_cause_of_status_1(conftest):
    Path("own").mkdir()
    Path("own/test_own.py").write_text("def test_old(): assert False")
    assert "error: " not in run_tests("pytest", extra=["own"]).stderr
    known = accept_failures()
    assert run_tests("pytest", options=known, extra=["own"]).status == 0
    Path("own/conftest.py").write_text(conftest)
    run = run_tests("pytest", options=known, extra=["own"])
    assert run.status == 1
    assert "something beside the tests set pytest's exit status" in run.stderr


def test_a_rerun_and_the_log_with_a_secret_in_the_name_of_a_test():
    secret = {"SHOP_TOKEN": "hunter2-0123456789"}
    parameter = "@pytest.mark.parametrize('key', [os.environ['SHOP_TOKEN']])"
    Path("test_key.py").write_text(f"import os, pytest\n{parameter}\ndef test_key(key): assert False")
    entry = f"test_key.py##test_key[{secret['SHOP_TOKEN']}]"
    run_tests("pytest", entry, out="first", TEP_LOG_FILE_NAME="log.json", **secret)
    assert "hunter2" not in Path("log.json").read_text()
    again = run_tests("pytest", options=["--rerun-failed", "first"], **secret)
    assert list(again.outcomes.values()) == ["fail"]
    assert "does not hold the value of «$SHOP_TOKEN»" in run_tests("pytest", options=["--rerun-failed", "first"]).stderr
