"""What a release wrote or accepted keeps working.

Everything under `fixtures/` was made by the release at commit 47286e6, and must never be made again by later code.
`printed/` holds what that release said about each record. Later output may add keys, but not change or drop one.
"""

import json
import shutil
from pathlib import Path

import click
import pytest
from support import ROOT, cli, outcomes_of

from testdriver.api import open_run
from testdriver.cli.main import cli as commands

FIXTURES = Path(__file__).with_name("fixtures")
RECORDS = sorted(folder.name for folder in (FIXTURES / "records").iterdir())
FLAGS = dict(line.split(": ") for line in (FIXTURES / "flags.txt").read_text().splitlines())
OUTCOMES = {
    "plain": "pass",
    "wrong": "fail",
    "pattern": "pass",
    "must-fail": "pass",
    "error": "error",
    "declined": "unsupported",
    "crash": "crash",
    "tagged": "pass",
}


@pytest.fixture(autouse=True)
def own_copy(own_folder):
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)


def with_the_keys_of(earlier, now):
    if isinstance(earlier, dict) and isinstance(now, dict):
        return {key: with_the_keys_of(value, now[key]) for key, value in earlier.items() if key in now}
    if isinstance(earlier, list) and isinstance(now, list) and len(earlier) == len(now):
        return list(map(with_the_keys_of, earlier, now))
    return now


@pytest.mark.parametrize("name", FLAGS)
def test_a_command_keeps_its_flags(name):
    command = commands
    for word in name.split():
        command = command.get_command(click.Context(command), word)
    flags = {flag for parameter in command.get_params(click.Context(command)) for flag in parameter.opts}
    assert set(FLAGS[name].split()) - flags == set()


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_opens_with_the_same_results(name):
    printed, run = json.loads(Path(f"printed/{name}.json").read_text()), open_run(f"records/{name}")
    now = {"exit_status": run.exit_status, "summary": run.summary(), "results": list(run.results())}
    assert with_the_keys_of(printed, now) == printed


@pytest.mark.slow
@pytest.mark.parametrize("name", RECORDS)
def test_a_record_is_valid_and_gives_every_report(name):
    assert cli("validate", f"records/{name}").returncode == 0
    assert (
        cli("report", f"records/{name}", "--html", "r.html", "--junit", "r.xml", "--markdown", "r.md").returncode == 0
    )
    has_passed = json.loads(Path(f"printed/{name}.json").read_text())["exit_status"] == 0
    assert ("testdriver: Passed" in Path("r.md").read_text()) == has_passed


def test_the_config_the_suite_and_the_known_issues_give_the_same_run():
    done = cli("run", "--out", "run", "--json", "--fail-on-stale")
    assert (done.returncode, json.loads(done.stdout)["known"]) == (0, 3)
    assert outcomes_of("run") == OUTCOMES


def test_a_stopped_record_is_resumed_with_its_own_options():
    Path("testdriver.toml").unlink()
    assert cli("--resume", "records/stopped", "--max-fail", 100).returncode == 1
    assert outcomes_of("records/stopped") == OUTCOMES


def test_shards_merge():
    Path("testdriver.toml").unlink()
    assert cli("merge", "records/shard-1", "records/shard-2", "--out", "run").returncode == 1
    assert outcomes_of("run") == OUTCOMES


def test_a_records_failures_run_again():
    assert cli("--rerun-failed", "records/data", "--out", "run").returncode == 1
    assert outcomes_of("run") == {"wrong": "fail", "error": "error", "crash": "crash"}
    (found,) = json.loads(cli("repro", "records/data", "wrong", "--json").stdout)["reproductions"]
    assert found["confirmed"] and "é" in found["command"]


def test_a_trace_is_checked():
    done = cli("monitor", "local", ROOT / "examples/monitors/answered.xml", "trace.xml", "--json")
    assert (done.returncode, json.loads(done.stdout)["counts"]["pass"]) == (0, 2)
