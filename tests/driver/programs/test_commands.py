"""Programs as they are, in the commands around a run."""

import json
import subprocess
from pathlib import Path

import pytest
from support import cli, needs, outcomes_of, write_suite
from support.programs import results_for, write_project

from testdriver import api
from testdriver.driver.executors.repro_line import shared_line
from testdriver.record.reader import Record

pytestmark = pytest.mark.slow

UPPER = {"a": {"input": "a", "verify": "A"}, "b": {"input": "b", "verify": "wrong"}}
EACH = 'each = "tr a-z A-Z"'
CALL = 'call = "python:builtins:str.upper"'
CHAIN = f'chain = ["up", "same"]\n[executors.up]\n{CALL}\n[executors.same]\neach = "cat"'


def shell(line):
    return subprocess.run(line, shell=True, capture_output=True, check=True).stdout


def test_flags_declare_what_tables_do():
    write_project(EACH, {"good": {"n": 0, "text": "[1]", "verify": [1]}, "bad": {"text": "x", "compare": "rejected"}})
    each = ["--each", "grep 1", "--stdin", "text", "--stdout", "json", "--reject", "1"]
    done = cli("run", *each, "--call", "python:json:loads", "--args", "text", "--rejects", "ValueError", "--json")
    assert (done.returncode, json.loads(done.stdout)["counts"]["pass"]) == (0, 4)


@pytest.mark.parametrize("table", [EACH, CALL, CHAIN], ids=["each", "call", "chain"])
def test_a_record_is_enough_to_start_the_program_again(table):
    write_project(table, {"b": UPPER["b"], "a": UPPER["a"]})
    assert cli("run", "--exec", "it", "--out", "run", "--max-fail", "1").returncode == 1
    cli("run", "--resume", "run", "--max-fail", "5")
    assert outcomes_of("run") == {"b": "fail", "a": "pass"}
    Path("testdriver.toml").unlink()
    cli("run", "--rerun-failed", "run", "--out", "again")
    assert outcomes_of("again") == {"b": "fail"}
    (made,) = json.loads(cli("repro", "run", "--json").stdout)["reproductions"]
    assert made["confirmed"]
    assert b"B" in shell(made["command"])


@pytest.mark.parametrize("each", ["cat", "cat {input:file.x}", "printf %s {input}"])
def test_the_line_gives_the_very_bytes(each, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    inputs = {
        "-%s\\n '$(x)' \x1b1\té\n\n".encode(): "-%s\\n '$(x)' \x1b1\té\n\n",
        b"a\xff1": {"base64": "Yf8x"},
        b"": "",
    }
    tests = {str(n): {"input": value, "verify": 0} for n, value in enumerate(inputs.values())}
    results_for(f'each = "{each}"\nstdout = "bytes"\nenvironment = {{ A = "1" }}', tests)
    monkeypatch.setenv("A", "1")
    record = Record(Path("run"))
    (section,) = record.sections
    assert [shell(shared_line(record, section, result)) for result in section.results_at(range(3))] == list(inputs)


def test_the_line_names_the_inputs_file_while_that_is_unchanged():
    Path("valid").mkdir()
    Path("valid/x.in").write_text("a")
    Path("valid/x.out").write_text("wrong")
    suite = '[suites.s]\ncases = [{ input = "valid/*.in", expect = "{stem}.out" }]'
    Path("testdriver.toml").write_text(f"{suite}\n[executors.it]\n{EACH}")
    cli("run", "--out", "run")
    assert cli("repro", "run").stdout.splitlines()[-1] == "tr a-z A-Z < valid/x.in"
    Path("valid/x.in").write_text("b")
    assert cli("repro", "run").stdout.splitlines()[-1] == "printf a | tr a-z A-Z"


def test_the_api_and_the_plugin_take_a_configs_executors():
    write_project(CHAIN, UPPER)
    assert [result["label"] for result in api.run("it", config="testdriver.toml").failures()] == ["b"]
    Path("test_it.py").write_text(
        "from testdriver.pytest_plugin import suite\ntest_it = suite('it', 'demo.jsonl', config='testdriver.toml')"
    )
    assert b"1 failed, 1 passed" in subprocess.run(["pytest", "-q", "test_it.py"], capture_output=True).stdout


def test_record_takes_a_program_as_the_reference():
    write_project(EACH, UPPER)
    assert cli("record", "--each", "tr a-z A-Z", "--out", "made").returncode == 0
    lines = map(json.loads, Path("made/demo.jsonl").read_text().splitlines())
    assert [test["verify"] for test in lines if "label" in test] == ["A", "B"]


def test_doctor_finds_a_wrong_setting():
    write_project(CALL, UPPER)
    assert cli("doctor", "--exec", "it").returncode == 0
    done = cli("doctor", "--each", "cat", "--stdin", "text")
    assert done.returncode == 1
    assert "the test has no field 'text'" in done.stdout


def test_list_does_not_take_a_program_for_a_bundled_executor():
    write_project('each = "chromium"\nenvironment = { PATH = "nowhere" }', UPPER)
    first = json.loads(cli("list", "--json").stdout)["executors"][0]
    assert (first["state"], first["hint"]) == ("unavailable", "there is no program 'chromium' on PATH")


def test_a_cluster_runs_programs():
    write_project(CHAIN, UPPER)
    cli("run", "--exec", "it", "--cluster", "local", "--out", "run")
    assert outcomes_of("run") == {"a": "pass", "b": "fail"}


FAULTY = """
import os, sys
def inner(text):
    secret = text * 3
    if os.environ.get("STOP"):
        breakpoint()
    return 1 / 0
if sys.argv[1:] == ["serve"]:
    from testdriver.executor import serve
    serve(lambda test: inner(test["input"]))
elif __name__ == "__main__":
    inner(sys.stdin.read())
"""


@pytest.mark.parametrize(
    "table", ['call = "python:lib:inner"', 'command = "python3 lib.py serve"', 'each = "python3 lib.py"']
)
def test_an_exception_shows_its_place_and_can_be_debugged(table):
    Path("lib.py").write_text(FAULTY)
    write_project(table, {"a": {"input": "ab", "verify": 1}})
    assert 'lib.py", line 7, in inner' in cli("run", "--out", "run").stdout
    done = subprocess.run(
        "STOP=1 testdriver repro run --debug 2>&1", shell=True, input=b"p secret\nc\n", stdout=subprocess.PIPE
    )
    assert b"'ababab'" in done.stdout
    assert b"ZeroDivisionError" in done.stdout


@needs("node")
def test_the_node_starter_keeps_a_traceback():
    write_suite("words.jsonl", [{"label": "no text", "verify": []}])
    cli("new", "--protocol", "node", "mine")
    done = cli("run", "--data", "words.jsonl", "--exec", "node mine/executor.mjs")
    assert "words (" in done.stdout
