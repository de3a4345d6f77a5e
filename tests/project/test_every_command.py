"""Every command reads the project, and takes a time limit in the same way."""

import json
from pathlib import Path

import pytest
from support import ROOT, cli, write_suite
from support.scripted import scripted

pytestmark = pytest.mark.slow


@pytest.fixture
def project():
    write_suite("data/greeting.jsonl", [{"label": "a", "do": "env", "verify": "hello"}])
    table = f"[executors.mine]\ncommand = {json.dumps(scripted())}\n"
    Path("testdriver.toml").write_text(f"data = 'data'\n{table}environment = {{ SETTING = 'hello' }}\n")


def test_a_framework_run_meets_the_known_issues_that_accept_wrote():
    Path("testdriver.toml").write_text('known = "known.toml"\n')
    Path("test_it.py").write_text("def test_it():\n    assert 1 == 2\n")
    assert cli("run-tests", "pytest", "--out", "run").returncode == 1
    assert cli("accept", "run").returncode == 0
    assert cli("run-tests", "pytest").returncode == 0


def test_merge_meets_the_projects_known_issues():
    write_suite("demo.jsonl", [{"label": "a", "say": 1, "verify": 2}])
    assert cli("--exec", scripted(), "--data", "demo.jsonl", "--shard", "1/1", "--out", "shard").returncode == 1
    Path("testdriver.toml").write_text('known = "known.toml"\n')
    cli("accept", "shard")
    assert cli("merge", "shard").returncode == 0


def test_record_takes_the_projects_executor_and_data(project):
    assert cli("record", "--exec", "mine").returncode == 0
    assert json.loads(Path("recorded/greeting.jsonl").read_text().splitlines()[1])["verify"] == "hello"


def test_doctor_takes_the_projects_executor_after_its_set_up():
    starter = ROOT / "executors/starters/python/executor.py"
    Path("testdriver.toml").write_text(
        f"[executors.mine]\ncommand = 'python3 $FILE'\nsetup = 'export FILE={starter}'\n"
    )
    done = cli("doctor", "--exec", "mine")
    assert (done.returncode, "0 faults" in done.stdout) == (0, True)


def test_list_and_validate_show_the_project(project):
    listed = json.loads(cli("list", "--json").stdout)
    assert (listed["executors"][0]["name"], listed["executors"][0]["version"]["platform"]) == ("mine", "scripted")
    assert [suite["type"] for suite in listed["suites"]] == ["greeting"]
    assert "1 test of greeting" in cli("validate").stdout


@pytest.mark.parametrize("value", ["nan", "-1", "inf"])
@pytest.mark.parametrize(
    "command",
    [
        "run",
        "doctor --exec true",
        "record --exec true --data .",
        "repro .",
        "scenarios .",
        "proxy --to tcp://127.0.0.1:1 --client true",
        "monitor check a b",
    ],
)
def test_a_timeout_that_is_no_time_is_refused(command, value):
    done = cli(*command.split(), f"--timeout={value}")
    assert (done.returncode, "give a number of seconds, or 0 for no limit" in done.stderr) == (2, True)
