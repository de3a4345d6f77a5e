"""An installed package adds a reader, an executor kind, a comparison and a report."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, cli, outcomes_of, write_suite

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples/plugin"
PLAIN_RUN = ("--each", "cat", "--data", "plain.jsonl")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    shutil.copytree(EXAMPLE, folder / "source")
    install = [sys.executable, "-m", "pip", "install", "-q", "--target", folder / "site", folder / "source"]
    subprocess.run(install, check=True)
    return folder / "site"


@pytest.fixture(autouse=True)
def project(installed, own_folder, monkeypatch):
    shutil.copytree(installed, "site")
    monkeypatch.setenv("PYTHONPATH", str(Path("site").absolute()))
    for name in ("testdriver.toml", "words.ini"):
        shutil.copy(EXAMPLE / name, name)
    write_suite("plain.jsonl", [{"label": "a", "input": "x", "verify": "x"}])


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


def test_all_four_rows_work_in_one_run():
    done = cli("run", "--out", "run")
    assert done.returncode == 0, done.stderr
    # SQLite leaves the accent in lower case, so only the plugin's comparison can pass that test.
    assert outcomes_of("run") == {"plain": "pass", "accents": "pass"}
    assert Path(".testdriver/words.tap").read_text() == "TAP version 14\n1..2\nok - plain\nok - accents\n"


def test_a_failure_is_shown_and_repeated_like_any_other(monkeypatch):
    edit("words.ini", "HELLO", "HULLO")
    done = cli("run", "--out", "run", "--report", "tap=own.tap")
    assert done.returncode == 1 and 'expected "hullo" in any case' in done.stdout
    assert "not ok - plain" in Path("own.tap").read_text()
    (found,) = json.loads(cli("repro", "run", "--json").stdout)["reproductions"]
    assert found["confirmed"]
    assert '"HELLO"' in subprocess.run(found["command"], shell=True, capture_output=True, text=True).stdout
    assert cli("doctor", "--exec", "sqlite").returncode == 0

    monkeypatch.delenv("PYTHONPATH")
    Path("testdriver.toml").unlink()
    assert cli("report", "run", "--markdown", "report.md").returncode == 0
    assert "HULLO" in Path("report.md").read_text()


def test_a_secret_in_a_plugins_code_reaches_no_file():
    query = "password FROM (SELECT 'hunter2hunter2' AS password) WHERE password = 'hunter2hunter2'"
    edit("testdriver.toml", "upper(:text)", query)
    assert cli("run", "--out", "run", "--markdown", "report.md").returncode == 1
    for written in ("run/run.jsonl", "report.md"):
        text = Path(written).read_text("utf-8")
        assert "hunter2" not in text and "PASSWORD" in text


def test_a_readers_doubt_gives_status_2_and_the_other_tests_still_run():
    edit("words.ini", "[accents]", "[forgotten]\n[accents]")
    done = cli("run", "--out", "run", "--exit-zero")
    assert done.returncode == 2 and "doubt: words.ini: the section [forgotten] is empty" in done.stderr
    assert outcomes_of("run") == {"plain": "pass", "accents": "pass"}


def test_a_report_replaces_only_its_own_kind_of_file():
    Path("notes.txt").write_text("mine")
    assert cli("run", "--report", "tap=notes.txt").returncode == 2
    assert Path("notes.txt").read_text() == "mine"


def test_a_broken_plugin_is_named_and_stops_only_what_needs_it():
    Path("site/testdriver_sample/__init__.py").write_text("import a_module_that_is_missing")
    Path("testdriver.toml").write_text('data = "plain.jsonl"\n[executors]\nsqlite.sql = "SELECT 1"\ncat.each = "cat"')
    assert cli("--exec", "cat").returncode == 0
    for arguments in (["--exec", "sqlite"], ["--exec", "cat", "--report", "tap=a.tap"]):
        done = cli(*arguments)
        assert done.returncode == 2
        assert "the plugin testdriver-sample is broken" in done.stderr and "a_module_that_is_missing" in done.stderr


def test_a_run_that_uses_no_plugin_does_not_look_for_any():
    Path("testdriver.toml").write_text('[executors.cat]\neach = "cat"\n[reports]\njunit = "junit.xml"')
    done = cli(*PLAIN_RUN, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0 and "testdriver.core.plugins" in done.stderr
    assert "importlib.metadata" not in done.stderr and "testdriver_sample" not in done.stderr
