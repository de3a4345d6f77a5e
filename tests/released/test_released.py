"""What a release wrote or accepted keeps working.

Each folder under `fixtures/` was made by the release at that commit, and must never be made again by later code.
`printed/` holds what that release said about each record. Later output may add keys, but not change or drop one.
The pages of the site are cut off after their heads, since every `publish` writes them anew.
"""

import json
import shutil
from pathlib import Path

import click
import pytest
from support import ROOT, cli, cli_here, outcomes_of, results_of

from testdriver.api import open_run
from testdriver.cli.main import cli as commands

FIXTURES = Path(__file__).with_name("fixtures")
RECORDS = sorted((folder.parents[1].name, folder.name) for folder in FIXTURES.glob("*/records/*"))
FLAGS = {
    (file.parent.name, line.partition(": ")[0]): line.partition(": ")[2].split()
    for file in sorted(FIXTURES.glob("*/flags.txt"))
    for line in file.read_text().splitlines()
}
# testdriver passed this flag only to itself. Neither the docs nor --help showed it.
INTERNAL_FLAGS = {"--trial"}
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


def copy_of(release):
    shutil.copytree(FIXTURES / release, ".", dirs_exist_ok=True)


def with_the_keys_of(earlier, now):
    if isinstance(earlier, dict) and isinstance(now, dict):
        return {key: with_the_keys_of(value, now[key]) for key, value in earlier.items() if key in now}
    if isinstance(earlier, list) and isinstance(now, list) and len(earlier) == len(now):
        return list(map(with_the_keys_of, earlier, now))
    return now


@pytest.mark.parametrize(("release", "name"), FLAGS)
def test_a_command_keeps_its_flags(release, name):
    command = commands
    for word in name.split():
        command = command.get_command(click.Context(command), word)
    flags = {flag for parameter in command.get_params(click.Context(command)) for flag in parameter.opts}
    assert set(FLAGS[release, name]) - INTERNAL_FLAGS - flags == set()


@pytest.mark.parametrize(("release", "name"), RECORDS)
def test_a_record_opens_with_the_same_results(release, name):
    copy_of(release)
    printed, run = json.loads(Path(f"printed/{name}.json").read_text()), open_run(f"records/{name}")
    now = {"exit_status": run.exit_status, "summary": run.summary(), "results": list(run.results())}
    assert with_the_keys_of(printed, now) == printed


@pytest.mark.slow
@pytest.mark.parametrize(("release", "name"), RECORDS)
def test_a_record_is_valid_and_gives_every_report(release, name):
    copy_of(release)
    assert cli("validate", f"records/{name}").returncode == 0
    assert (
        cli("report", f"records/{name}", "--html", "r.html", "--junit", "r.xml", "--markdown", "r.md").returncode == 0
    )
    has_passed = json.loads(Path(f"printed/{name}.json").read_text())["exit_status"] == 0
    assert ("testdriver: Passed" in Path("r.md").read_text()) == has_passed


def test_the_config_the_suite_and_the_known_issues_give_the_same_run():
    copy_of("47286e6")
    done = cli_here("run", "--out", "run", "--json", "--fail-on-stale")
    assert (done.returncode, json.loads(done.stdout)["known"]) == (0, 3)
    assert outcomes_of("run") == OUTCOMES


def test_a_stopped_record_is_resumed_with_its_own_options():
    copy_of("47286e6")
    Path("testdriver.toml").unlink()
    assert cli_here("--resume", "records/stopped", "--max-fail", 100).returncode == 1
    assert outcomes_of("records/stopped") == OUTCOMES


def test_shards_merge():
    copy_of("47286e6")
    Path("testdriver.toml").unlink()
    assert cli_here("merge", "records/shard-1", "records/shard-2", "--out", "run").returncode == 1
    assert outcomes_of("run") == OUTCOMES


@pytest.mark.slow
def test_a_records_failures_run_again():
    copy_of("47286e6")
    assert cli("--rerun-failed", "records/data", "--out", "run").returncode == 1
    assert outcomes_of("run") == {"wrong": "fail", "error": "error", "crash": "crash"}
    (found,) = json.loads(cli("repro", "records/data", "wrong", "--json").stdout)["reproductions"]
    assert found["confirmed"] and "é" in found["command"]


def test_a_trace_is_checked():
    copy_of("47286e6")
    done = cli_here("monitor", "local", ROOT / "examples/monitors/answered.xml", "trace.xml", "--json")
    assert (done.returncode, json.loads(done.stdout)["counts"]["pass"]) == (0, 2)


def outcomes_by_executor(run):
    return {(result["executor"], result["type"], result["label"]): result["outcome"] for result in results_of(run)}


def printed_outcomes():
    results = json.loads(Path("printed/data.json").read_text())["results"]
    return {(result["executor"], result["type"], result["label"]): result["outcome"] for result in results}


@pytest.mark.slow
def test_a_config_with_suites_and_programs_gives_the_same_run():
    copy_of("611f33d")
    done = cli("run", "--out", "run", "--json", "--fail-on-stale")
    assert (done.returncode, json.loads(done.stdout)["known"]) == (0, 5), done.stderr
    assert outcomes_by_executor("run") == printed_outcomes()
    assert cli("diff", "records/data", "run").returncode == 0


@pytest.mark.slow
def test_known_issues_of_format_2_still_hold_what_passed():
    copy_of("611f33d")
    Path("words.json").write_text(Path("words.json").read_text().replace('"HELLO",', '"HELLO", "skip": true,'))
    done = cli("run")
    assert done.returncode == 1 and "has lost 1 test of words" in done.stderr


@pytest.mark.slow
def test_the_executors_of_every_kind_are_started_again_from_a_record():
    copy_of("611f33d")
    Path("testdriver.toml").unlink()
    assert cli("--rerun-failed", "records/data", "--out", "run").returncode == 1
    assert outcomes_by_executor("run") == {test: o for test, o in printed_outcomes().items() if o == "fail"}
    found = json.loads(cli("repro", "records/data", "tree/b", "--json").stdout)["reproductions"]
    assert [each["confirmed"] for each in found] == [True, True, True]


@pytest.mark.slow
def test_shards_with_programs_merge():
    copy_of("611f33d")
    assert cli("merge", "records/shard-1", "records/shard-2", "--out", "run").returncode == 0
    assert outcomes_by_executor("run") == printed_outcomes()


@pytest.mark.slow
def test_a_stopped_record_with_a_function_is_resumed():
    copy_of("611f33d")
    # An `each` command's version is a digest of its file, and a function's names its Python. Both vary by machine.
    assert cli("run", "--out", "here").returncode == 0
    versions = [json.dumps(section["version"]) for section in open_run("here").summary()["sections"]]
    with Path("records/stopped/run.jsonl").open("a") as journal:
        journal.writelines(
            f'{{"kind":"about","section":{n},"about":{{"version":{v}}}}}\n' for n, v in enumerate(versions)
        )
    code = Path("executor.py").read_bytes()
    Path("executor.py").write_bytes(code + b"# edited\n")
    assert "the content of executor.py" in cli("--resume", "records/stopped").stderr
    Path("executor.py").write_bytes(code)
    done = cli("--resume", "records/stopped", "--max-fail", 100)
    assert done.returncode == 0, done.stderr
    assert outcomes_by_executor("records/stopped") == printed_outcomes()


@pytest.mark.slow
def test_a_site_takes_a_new_run_and_an_old_bench():
    copy_of("611f33d")
    before = json.loads(Path("site/data.json").read_text())
    addresses = [path for path in Path("site").rglob("*") if path.suffix in (".html", ".svg")]
    assert cli("publish", "records/excused", "bench.json", "--into", "site").returncode == 0
    after = json.loads(Path("site/data.json").read_text())
    assert all(path.is_file() for path in addresses)
    assert after["title"] == "Shouting"
    assert [(row["implementation"], row["counts"]["pass"]) for row in after["results"]] == [
        (row["implementation"], row["counts"]["pass"]) for row in before["results"]
    ]
    assert "fastest" in Path("site/index.html").read_text()
