"""The adapter for `testdriver run`."""

import shlex
import sys
from pathlib import Path

import pytest
from support import cli, results_of, write_suite
from support.frameworks import run_tests

pytestmark = pytest.mark.slow

EXECUTOR = """
import json, os, sys
for line in sys.stdin:
    if line.startswith("#EXIT"):
        break
    if line.startswith("#"):
        print("{}", flush=True)
        continue
    test = json.loads(line)
    with open(os.environ["WITNESS"], "a") as file:
        print(test["kind"], test["label"], file=file)
    print(json.dumps({"label": test["label"], "result": "yes"}), flush=True)
"""
EXTRA = ["--exec", shlex.join([sys.executable, "executor.py"]), "--data", "data"]


@pytest.fixture
def project():
    Path("executor.py").write_text(EXECUTOR)
    for kind in ("first", "second"):
        tests = [{"label": label, "kind": kind, "verify": "yes"} for label in ("1", "10", "t", "u", "y", "z", "*")]
        write_suite(f"data/{kind}.jsonl", [*tests, {"label": f"{kind} fails", "kind": kind, "verify": "no"}])


def test_runs_exactly_what_was_requested(project):
    entries = ["1", "first#t", "first#*", "data/first.jsonl##y", "data/second.jsonl##z", "data/second.jsonl#second#u"]
    run = run_tests("testdriver", *entries, extra=EXTRA)
    assert run.status == 0
    assert run.ran == ["first *", "first 1", "first t", "first y", "second 1", "second u", "second z"]


def test_a_requested_file_is_the_data(project):
    run = run_tests("testdriver", "data/second.jsonl##z", "data/second.jsonl##01", extra=EXTRA[:2])
    assert (run.status, run.ran) == (1, ["second z"])
    assert "1 requested test did not run:\n  data/second.jsonl##01" in run.stderr


def test_a_selection_that_finds_nothing_fails_by_name(project):
    run = run_tests("testdriver", "first#0001450", extra=EXTRA)
    assert (run.status, run.ran, run.outcomes) == (1, [], {"first#0001450": "not_run"})


@pytest.mark.parametrize("others", [[], ["first#1"]])
def test_a_test_that_no_executor_supports_did_not_run(project, others):
    answer = '("unsupported" if test["label"] == "t" else "result"): "yes"'
    Path("executor.py").write_text(EXECUTOR.replace('"result": "yes"', answer))
    run = run_tests("testdriver", "first#t", *others, extra=EXTRA)
    assert (run.status, run.outcomes["t"]) == (1, "not_run")
    assert "1 requested test did not run:\n  first#t" in run.stderr


def test_failures_keep_their_values_and_are_repeated_with_the_same_arguments(project):
    assert run_tests("testdriver", extra=EXTRA, out="whole").status == 1
    failures = [(r["type"], r["expected"], r["actual"]) for r in results_of("whole") if r["outcome"] == "fail"]
    assert failures == [("first", "no", "yes"), ("second", "no", "yes")]
    again = run_tests("testdriver", options=["--rerun-failed", "whole"])
    assert (again.status, again.ran) == (1, ["first first fails", "second second fails"])


def test_a_config_that_names_this_adapter_does_not_loop():
    Path("testdriver.toml").write_text('[[frameworks]]\nadapter = "testdriver"\n')
    done = cli("run")
    assert done.returncode in (1, 2)
    assert "would start itself for ever" in done.stderr
