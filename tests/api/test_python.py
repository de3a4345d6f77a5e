"""The public API and the pytest plugin."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import ROOT, results_of, write_suite
from support.scripted import logged, scripted, sound_tests

from testdriver import api

KNOWN = 'format = 1\n[[issue]]\nlabels = ["t4"]\noutcome = "error"\nmessage = "it broke"\nreason = "a known bug"\n'


@pytest.fixture(autouse=True)
def suite(own_folder):
    tests = sound_tests(5)
    tests[1]["say"], tests[2]["do"], tests[3]["do"], tests[4]["do"] = "a\u202fb", "exit", "unsupported", "error"
    write_suite("project/demo.jsonl", tests)
    Path("project/known.toml").write_text(KNOWN)


def test_the_api_runs_and_reopens(capfd):
    run = api.run(scripted(), data="project", known="project/known.toml", out="run")
    assert (run.ok, bool(run), run.exit_status, run.total, run.counts["pass"]) == (False, False, 1, 5, 1)
    assert [(r["label"], r["outcome"]) for r in run.failures()] == [("t1", "fail"), ("t2", "crash")]
    assert list(api.open_run("run").results()) == results_of("run")
    assert [r["label"] for r in run.results("unsupported")] == ["t3"]
    assert api.run(scripted(), data=Path("project"), types="demo", labels=["t0", "t3"]).ok
    assert capfd.readouterr() == ("", "")


def test_the_api_raises_for_bad_usage():
    with pytest.raises(api.Error, match="no such file"):
        api.run(scripted(), data="missing")
    with pytest.raises(api.Error, match="not a run record"):
        api.open_run("project")


def run_pytest(executor, *options, data="demo.jsonl"):
    Path("project/test_demo.py").write_text(
        "from testdriver.pytest_plugin import suite\n"
        f"test_it = suite({executor!r}, {data!r}, known='known.toml', environment={{'TEST_LOG': 'tests.log'}})\n"
    )
    command = [sys.executable, "-m", "pytest", "project", "--junitxml", "junit.xml", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    cases = ElementTree.parse("junit.xml").iter("testcase")
    return done, {case.get("name"): [part.get("type") or part.tag for part in case] for case in cases}


@pytest.mark.slow
def test_each_test_is_a_pytest_item():
    done, items = run_pytest(scripted())
    assert items == {
        "demo[t0]": [],
        "demo[t1]": ["failure"],
        "demo[t2]": ["failure"],
        "demo[t3]": ["pytest.skip"],
        "demo[t4]": ["pytest.xfail"],
    }
    assert "a<U+202F>b" in done.stdout
    assert "last words of t2" in done.stdout


@pytest.mark.slow
def test_pytest_shows_no_frames_of_the_plugin_and_keeps_what_teardown_printed():
    Path("project/conftest.py").write_text("def pytest_runtest_teardown(item):\n    print('leaving', item.name)\n")
    done, _ = run_pytest(scripted(), "--xfail-tb" if pytest.version_tuple >= (8, 3) else "-rx")
    assert "XFAILURES" in done.stdout
    assert "def runtest" not in done.stdout
    assert "leaving demo[t1]" in done.stdout
    Path("project/conftest.py").unlink()
    done, _ = run_pytest(scripted(), "--durations=0", "--durations-min=0")
    assert done.stdout.count("s teardown project/") == 5


@pytest.mark.slow
def test_only_the_selected_items_reach_the_executor():
    done, _ = run_pytest(scripted(), "-k", "t0")
    assert done.returncode == 0
    assert logged("project/tests.log") == ["t0"]


@pytest.mark.slow
def test_a_missing_executor_or_suite_is_not_green():
    assert list(run_pytest("no-such-program")[1].values()) == 5 * [["failure"]]
    done, _ = run_pytest(scripted(), data="missing.jsonl")
    assert done.returncode == 2
    assert "no such file" in done.stdout


@pytest.mark.parametrize("start", [[sys.executable, "-m", "pytest"], [Path(sys.executable).with_name("pytest")]])
def test_a_project_may_have_its_own_module_named_testdriver(start):
    # The plugin is named here as an installation names it, whichever release of it is installed.
    (plugin,) = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["pytest11"].values()
    Path("testdriver.py").write_text("MINE = True")
    Path("test_mine.py").write_text("import testdriver\ndef test_it(): assert testdriver.MINE")
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run([*start, "-p", plugin, "test_mine.py"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
