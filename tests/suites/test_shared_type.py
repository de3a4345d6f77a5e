"""A native suite with the type of a declared one, as `explore --keep` writes it, runs on the same executors."""

import sys
from pathlib import Path

import pytest
from support.declared import write
from support.golden import run

from testdriver.record.reader import Record

# It answers with the type that it is sent.
EXECUTOR = """import json, sys
for line in sys.stdin:
    if line.startswith("{"):
        test = json.loads(line)
        print(json.dumps({"label": test["label"], "result": test["test_type"]}), flush=True)
    elif line.startswith("#VERSION"):
        print('{"platform": "echo"}', flush=True)
"""
CONFIG = f"""[suites.upper]
files = "c.json"
label = "text"
input = "text"
expect = "out"
[executors.it]
types = ["upper"]
command = ['{sys.executable}', "it.py"]
"""
KEPT = """{"suite": {"type": "upper"}}
{"label": "right", "text": "b", "verify": "upper"}
{"label": "wrong", "text": "c", "verify": "C"}
"""


def project(data="", file="found.jsonl"):
    write({"testdriver.toml": data + CONFIG, "it.py": EXECUTOR, "c.json": [{"text": "a", "out": "upper"}], file: KEPT})


def outcomes(*arguments):
    done = run(*arguments)
    assert done.status in (0, 1), done.text
    return {f"{result.type}#{result.label}": result.outcome.value for result in Record(Path("run")).results()}


@pytest.mark.parametrize(("file", "name"), [("found.jsonl", "found"), ("kept/upper.jsonl", "upper.jsonl")])
def test_both_run_and_the_file_keeps_its_name_when_it_runs_alone(file, name):
    project(f'data = ["{file}"]\n', file)
    kept = {f"{name}#right": "pass", f"{name}#wrong": "fail"}
    assert outcomes() == outcomes("--type", "upper") == kept | {"upper#a": "pass"}
    assert outcomes("--suite", "upper") == {"upper#a": "pass"}
    assert outcomes("--data", file) == outcomes("--type", name) == kept
    assert outcomes("--rerun-failed", "run") == {f"{name}#wrong": "fail"}


@pytest.mark.parametrize(("others", "name"), [((), "upper"), (("--suite", "upper"), "found")])
def test_the_failures_of_a_file_outside_the_config_run_again(others, name):
    project()
    assert outcomes("--data", "found.jsonl", *others)[f"{name}#right"] == "pass"
    assert outcomes("--rerun-failed", "run") == {f"{name}#wrong": "fail"}


@pytest.mark.parametrize(("other", "status"), [("", 1), ('[suites.new]\nfiles = "c.json"\ntype = "upper"\n', 2)])
def test_an_executor_that_names_the_only_table_of_a_type_takes_a_file_of_it(other, status):
    project()
    config = CONFIG.replace("[suites.upper]", '[suites.old]\ntype = "upper"').replace('["upper"]', '["old"]')
    write({"testdriver.toml": config + other})
    done = run("--data", "found.jsonl")
    assert (done.status, "1 pass, 1 fail" in done.text) == (status, status == 1)
