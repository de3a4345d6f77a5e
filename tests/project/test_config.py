import json
from pathlib import Path

import pytest
from support import cli, results_of, write_suite
from support.scripted import scripted

pytestmark = pytest.mark.slow


def write_project():
    write_suite("project/suites/greeting.jsonl", [{"label": "a", "do": "env", "verify": "hello"}])
    write_suite("project/suites/slow.jsonl", [{"label": "a", "do": "hang", "verify": 1}])
    Path("project/sub").mkdir()
    text = f"""
        format = 1
        data = "suites"

        [executors.plain]
        command = {json.dumps(scripted())}
        environment = {{ SETTING = "hello" }}
        types = ["greeting"]

        [executors.built]
        command = "./made"
        folder = "sub"
        setup = {json.dumps(f"echo exec {json.dumps(scripted())} > made; chmod +x made; export SETTING=hello")}
        timeout = 3

        [reports]
        junit = "junit.xml"
        """
    Path("project/testdriver.toml").write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode())


def test_a_bare_run_does_the_whole_matrix():
    write_project()
    assert cli("run", "--out", "../run", cwd="project").returncode == 1
    assert [(r["executor"], r["type"], r["outcome"]) for r in results_of("run")] == [
        ("plain", "greeting", "pass"),
        ("built", "greeting", "pass"),
        ("built", "slow", "timeout"),
    ]
    assert "within 3 s" in Path("project/junit.xml").read_text()


def test_options_narrow_it_and_paths_follow_the_file():
    write_project()
    done = cli("--config", "project/testdriver.toml", "--exec", "built", "--type", "greeting", "--out", "run")
    assert done.returncode == 0
    assert [result["executor"] for result in results_of("run")] == ["built"]
    assert Path("project/junit.xml").is_file()


def test_the_option_overrides_an_executors_timeout():
    write_project()
    assert "within 0.5 s" in cli("--type", "slow", "--timeout", 0.5, cwd="project").stdout


def test_a_failing_set_up_command_runs_no_test():
    Path("testdriver.toml").write_text("[executors.python]\nsetup = 'exit 7'\n")
    done = cli("run", "--out", "run")
    assert done.returncode == 2
    assert "its set-up command exited with status 7" in done.stderr
    assert {result["outcome"] for result in results_of("run")} == {"not_run"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[executors.a]\ncomand = 'x'", "testdriver.toml:2: unknown key 'comand'\nDid you mean 'command'?"),
        ("\n[report]\nhtml = 'x'", "testdriver.toml:2: unknown key 'report'\nDid you mean 'reports'?"),
        ("timeout = 'long'", "testdriver.toml:1: Expected `float | null`"),
        ("jobs = \n", "line 1"),
        ("[executors.python]\ntypes = 'colation'", "Did you mean 'collation'?"),
        ("format = 2", "Upgrade"),
    ],
)
def test_a_mistake_in_the_file(text, message):
    Path("testdriver.toml").write_text(text)
    done = cli("run")
    assert done.returncode == 2
    assert message in done.stderr
