import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import TESTDRIVER, cli, wait_until, write_suite

from testdriver.files.locking import locked
from testdriver.record.layout import LOCK, RUNS
from testdriver.record.pruning import claiming, keep_latest_runs, size_of_runs
from testdriver.record.writer import RecordWriter


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make_run(name):
    with RecordWriter.create(RUNS / name, "run"):
        return RUNS / name


def names():
    return sorted(folder.name for folder in RUNS.iterdir())


def test_only_the_latest_are_kept():
    for day in range(1, 5):
        make_run(f"2026010{day}-000000")
    keep_latest_runs(2)
    assert names() == ["20260103-000000", "20260104-000000"]


def test_what_is_not_ours_alone_or_is_in_use_stays():
    make_run("nightly")
    (make_run("20260101-000000") / "notes.txt").write_text("mine")
    (make_run("20260102-000000") / "known.json").write_text("mine")
    baseline, being_written = make_run("20260103-000000"), make_run("20260104-000000")
    shutil.copytree(baseline, "elsewhere")
    (RUNS / "20260105-000000").symlink_to(Path("elsewhere").absolute(), target_is_directory=True)
    make_run("20260106-000000")
    before = sorted(Path().rglob("*.json*"))
    with locked(being_written / LOCK), claiming(baseline):
        keep_latest_runs(1)
    assert sorted(Path().rglob("*.json*")) == before


def test_the_size_counts_only_records_that_we_named():
    assert size_of_runs() == 0
    make_run("nightly")
    journal = make_run("20260101-000000") / "run.jsonl"
    assert size_of_runs() == journal.stat().st_size


@pytest.mark.slow
def test_a_project_asks_for_it():
    Path("testdriver.toml").write_text('keep_runs = 2\njobs = "auto"\n')
    old = [make_run(f"2020010{day}-000000").name for day in (1, 2, 3)]
    command = [sys.executable, "-m", "testdriver", "--exec", "python", "--limit", "1", "--exit-zero"]
    subprocess.run(command, check=True, capture_output=True)
    assert len(names()) == 2
    assert names()[0] == old[-1]


@pytest.mark.slow
@pytest.mark.parametrize("executor", ["./no-such-program", "python3 no-such-script.py"])
def test_runs_whose_executor_cannot_start_push_out_only_their_like(executor):
    Path("testdriver.toml").write_text("keep_runs = 1\n")
    good = make_run("20200101-000000").name
    for _ in range(2):
        command = [sys.executable, "-m", "testdriver", "--exec", executor, "--type", "list_fmt"]
        assert subprocess.run(command, capture_output=True, check=False).returncode == 2
    assert (names()[0], len(names())) == (good, 2)


def test_the_claim_of_a_run_that_was_killed_spares_nothing():
    (make_run("20260101-000000") / ".testdriver-claim-0123").touch()
    make_run("20260102-000000")
    keep_latest_runs(1)
    assert names() == ["20260102-000000"]


@pytest.mark.slow
def test_a_run_keeps_its_record_and_its_baseline_until_its_reports_are_written():
    write_suite("demo.jsonl", [{"label": "a", "input": 1, "verify": "right"}])
    Path("testdriver.toml").write_text('keep_runs = 1\ndata = "demo.jsonl"\n[executors.mine]\neach = "echo wrong"\n')
    cli("run")
    # Writing to a pipe holds the run up between its first report and its second.
    os.mkfifo("r.xml")
    with subprocess.Popen([*TESTDRIVER, "--baseline", "--junit", "r.xml", "--html", "r.html"]) as waiting:
        wait_until(lambda: list(RUNS.glob("*/known.json")) or waiting.poll())
        assert cli("run").returncode == 1
        assert len(names()) == 3
        assert "<skipped" in Path("r.xml").read_text()
    assert (waiting.returncode, Path("r.html").is_file()) == (0, True)
    cli("run")
    assert len(names()) == 1


@pytest.mark.parametrize("out", [None, Path(".testdriver/nightly")])
def test_git_ignores_our_folder(out):
    subprocess.run(["git", "init", "-q"], check=True)
    with RecordWriter.create(out, "run"):
        assert subprocess.check_output(["git", "status", "--porcelain"]) == b""
