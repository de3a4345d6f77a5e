"""The command line, the Python API and the pytest plugin make the same run of the same project."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import cli, write_suite

from testdriver import api
from testdriver.record.reader import Record

pytestmark = pytest.mark.slow

EXECUTOR = """
import os, pathlib
from testdriver.executor import Unsupported, serve

def answer(test):
    if test["text"] == "flaky" and "DECLINE" not in os.environ and not pathlib.Path("tried").exists():
        pathlib.Path("tried").touch()
        return "not yet"
    if test["text"] == "decline" or os.environ.get("DECLINE") in (test["text"], "all"):
        raise Unsupported("not here")
    return test["text"].upper()

serve(answer)
"""
TABLE = '[executors.mine]\ncommand = "python3 executor.py"\n'
KNOWN = '[[issue]]\nreason = "a known bug"\nlabels = "wrong"\nactual = "WRONG"\n'
SETTINGS = 'data = "demo.jsonl"\nknown = "known.toml"\ntimeout = 7\nretries = 2\n'
ALL_WELL = {"plain": "pass", "wrong": "fail", "flaky": "pass", "decline": "unsupported"}

# A config, and the status and outcomes that it must give.
PROJECTS = {
    "known issues, a timeout and retries": (SETTINGS + TABLE, 0, ALL_WELL),
    "no retries": (SETTINGS.replace("retries = 2", "") + TABLE, 1, ALL_WELL | {"flaky": "fail"}),
    "no known issues": (SETTINGS.replace('known = "known.toml"', "") + TABLE, 1, ALL_WELL),
    "a lost pass": (
        SETTINGS.replace("known.toml", "accepted.toml") + TABLE + 'environment = { DECLINE = "plain" }',
        1,
        ALL_WELL | {"plain": "unsupported"},
    ),
    "nothing verified": (
        SETTINGS + TABLE + 'environment = { DECLINE = "all" }',
        2,
        dict.fromkeys(ALL_WELL, "unsupported"),
    ),
}


def through_pytest():
    Path("test_it.py").write_text(
        'from testdriver.pytest_plugin import suite\ntest_it = suite("mine", config="testdriver.toml", out="run")'
    )
    done = subprocess.run([sys.executable, "-m", "pytest", "-p", "no:cacheprovider"], capture_output=True, text=True)
    assert "4 items" in done.stdout
    status = api.open_run("run").exit_status
    assert done.returncode == min(status, 1), done.stdout
    return status


WAYS = {
    "cli": lambda: cli("--exec", "mine", "--out", "run").returncode,
    "api": lambda: api.run("mine", config="testdriver.toml", out="run").exit_status,
    "pytest": through_pytest,
}


@pytest.mark.parametrize("name", PROJECTS)
def test_each_way_in_gives_the_same_settings_outcomes_and_status(name):
    config, status, outcomes = PROJECTS[name]
    Path("executor.py").write_text(EXECUTOR)
    Path("known.toml").write_text(KNOWN)
    tests = [{"label": text, "text": text, "verify": "right" if text == "wrong" else text.upper()} for text in ALL_WELL]
    write_suite("demo.jsonl", tests)
    Path("testdriver.toml").write_text(SETTINGS + TABLE)
    if "accepted.toml" in config:
        cli("run")
        assert cli("accept", "--known", "accepted.toml").returncode == 0
    Path("testdriver.toml").write_text(config)
    settings = []
    for way in WAYS.values():
        Path("tried").unlink(missing_ok=True)
        assert way() == status
        assert {test.label: test.outcome for test in api.open_run("run").tests()} == outcomes
        record = Record(Path("run"))
        assert (record.settings.timeout, record.settings.retries) == (7, 2 if "retries" in config else 0)
        stored = record.settings.changed(arguments=None, options=None).as_json()
        settings.append(json.dumps([stored, record.sections[0].info.executor]))
    assert len(set(settings)) == 1
