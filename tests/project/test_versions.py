"""One table gives an executor for each version, and no result bears a version that it does not have."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from support import cli, cli_here, results_of, write_suite

from testdriver.core.identity import Identity, version_order
from testdriver.driver.executors.base import Executor
from testdriver.driver.probe import wrong_version
from testdriver.record.reader import Record

# It has the version that the file in its argument holds, and answers every test with that.
LIBRARY = """
import json, sys
version = open(sys.argv[1]).read().strip()
for line in sys.stdin:
    if line.startswith("#VERSION"):
        print(json.dumps({"platform": "lib", "platformVersion": version}), flush=True)
    elif line.startswith("{"):
        print(json.dumps({"label": json.loads(line)["label"], "result": version}), flush=True)
"""


def project(setup="echo {version} > v{version}", installed="v{version}", more=""):
    Path("library.py").write_text(LIBRARY)
    write_suite("data/demo.jsonl", [{"label": "a", "verify": "1.10"}])
    command = f"{shlex.quote(sys.executable)} -S library.py {installed}"
    table = f'versions = ["1.10", "1.9"]\nsetup = {json.dumps(setup)}\ncommand = {json.dumps(command)}\n'
    Path("testdriver.toml").write_text(f'data = "data"\n[executors.lib]\n{table}{more}')


def outcomes(run="run"):
    return [(result["executor"], result["outcome"]) for result in results_of(run)]


def identities(run="run"):
    return [section.info.identity_of(section.executor) for section in Record(Path(run)).sections]


def test_versions_sort_as_people_count():
    ordered = ["1.9", "v1.10-rc1", "1.10", "1.10.1", "10", "main"]
    as_text = sorted(ordered)
    assert sorted(as_text, key=version_order) == ordered


@pytest.mark.parametrize(
    ("declared", "told", "fits"),
    [
        ("20", "v20.20.2", True),
        ("20", "v22.20.2", False),
        ("1.1", "1.10", False),
        ("1.2.0", "1.2", True),
        ("1.2.0", "1.2.5", False),
        ("main", "3.0", True),
    ],
)
def test_a_declared_version_must_be_told(declared, told, fits):
    problem = wrong_version(Executor(required_version=declared), {"platformVersion": told})
    assert (problem == "") == fits


def test_exec_takes_all_versions_or_one():
    project()
    assert cli_here("--exec", "lib", "--out", "run").returncode == 1
    assert outcomes() == [("lib@1.9", "fail"), ("lib@1.10", "pass")]
    assert identities() == [Identity("lib", "1.9"), Identity("lib", "1.10")]
    assert cli_here("--exec", "lib@1.10").returncode == 0
    refused = cli_here("--exec", "lib@3")
    assert (refused.returncode, "lib@1.9, lib@1.10" in refused.stderr) == (2, True)


def test_a_version_has_its_own_data_also_in_a_rerun():
    project(more='data = "data{major}"\n[executors."lib@1.9"]\ndata = "old"\n')
    write_suite("data1/demo.jsonl", [{"label": "a", "verify": "1.10"}])
    write_suite("old/demo.jsonl", [{"label": "a", "verify": "1.9"}, {"label": "b", "verify": "?"}])
    cli_here("run", "--out", "run")
    assert outcomes() == [("lib@1.9", "pass"), ("lib@1.9", "fail"), ("lib@1.10", "pass")]
    cli_here("run", "--rerun-failed", "run", "--out", "again")
    assert [(result["executor"], result["label"]) for result in results_of("again")] == [("lib@1.9", "b")]


@pytest.mark.parametrize(
    ("setup", "installed", "cause"),
    [
        ("test {version} != 1.9 && echo {version} > v{version}", "v{version}", "set-up command"),
        ("echo 1.10 > v{version}", "v{version}", "is 1.10, not 1.9"),
        ("echo {version} > shared", "shared", "a later set-up command replaced it"),
    ],
)
def test_a_version_that_is_not_there_gets_no_test_and_stops_no_other(setup, installed, cause):
    project(setup, installed)
    done = cli_here("run", "--out", "run")
    assert done.returncode == 2
    assert cause in " ".join((done.stdout + done.stderr).split())
    assert outcomes() == [("lib@1.9", "not_run"), ("lib@1.10", "pass")]


def test_a_bundled_version_that_cannot_be_built_stops_no_other():
    done = cli("--exec", "java@0.1", "python", "--type", "list_fmt", "--limit", "1", "--out", "run", env={"PATH": ""})
    assert done.returncode == 2
    assert outcomes() == [("java@0.1", "not_run"), ("python", "pass")]


def test_the_entries_of_a_ddt_config_have_identities():
    project()
    Path("v").write_text("1.10")
    command = f"{shlex.quote(sys.executable)} -S library.py v"
    entries = [
        {"prereq": {"version": version}, "run": {"exec": command, "icu_version": icu}}
        for version, icu in [("20.1", "icu73"), ("22.1", "icu75"), ("22.1", "icu76"), ("", "icu78")]
    ]
    Path("run_config.json").write_text(json.dumps(entries))
    cli_here("--config", "run_config.json", "--data", "data", "--out", "run")
    assert [identity.version for identity in identities()] == ["20.1", "22.1+icu75", "22.1+icu76", "icu78"]
