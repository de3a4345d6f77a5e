import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from testdriver.files.locking import locked
from testdriver.record.layout import LOCK, RUNS
from testdriver.record.pruning import keep_latest_runs, size_of_runs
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
    keep_latest_runs(2, in_use=[])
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
    with locked(being_written / LOCK):
        keep_latest_runs(1, in_use=[baseline])
    assert sorted(Path().rglob("*.json*")) == before


def test_the_size_counts_only_records_that_we_named():
    assert size_of_runs() == 0
    make_run("nightly")
    journal = make_run("20260101-000000") / "run.jsonl"
    assert size_of_runs() == journal.stat().st_size


def test_a_project_asks_for_it():
    Path("testdriver.toml").write_text('keep_runs = 2\njobs = "auto"\n')
    old = [make_run(f"2020010{day}-000000").name for day in (1, 2, 3)]
    command = [sys.executable, "-m", "testdriver", "--exec", "python", "--limit", "1", "--exit-zero"]
    subprocess.run(command, check=True, capture_output=True)
    assert len(names()) == 2
    assert names()[0] == old[-1]


@pytest.mark.parametrize("executor", ["./no-such-program", "python3 no-such-script.py"])
def test_runs_whose_executor_cannot_start_push_out_only_their_like(executor):
    Path("testdriver.toml").write_text("keep_runs = 1\n")
    good = make_run("20200101-000000").name
    for _ in range(2):
        command = [sys.executable, "-m", "testdriver", "--exec", executor, "--type", "list_fmt"]
        assert subprocess.run(command, capture_output=True, check=False).returncode == 2
    assert (names()[0], len(names())) == (good, 2)
