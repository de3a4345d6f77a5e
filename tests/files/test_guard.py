"""We replace only what we made."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT, TESTDRIVER, cli, write_suite
from support.scripted import scripted, sound_tests

from testdriver.core.errors import UserError
from testdriver.files.guard import FileKind, Target, check_targets
from testdriver.monitor.options import WatchOptions
from testdriver.record.targets import record_targets
from testdriver.reports.files import ReportFiles
from testdriver.suites.packing import cache

pytestmark = pytest.mark.slow

NOTE = FileKind("note", rb"note:")
RELEASED = ROOT / "tests" / "released" / "fixtures" / "47286e6"


def run(*options, **settings):
    return cli("--exec", scripted(), "--data", "demo.jsonl", *options, env={"TEST_LOG": "../ran.log"}, **settings)


def contents():
    """Every file but the history, which notes refused runs too, and its .gitignore."""
    return {
        path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.parent.name != ".testdriver"
    }


@pytest.fixture
def project(monkeypatch):
    write_suite("project/demo.jsonl", sound_tests(3))
    monkeypatch.chdir("project")


@pytest.mark.parametrize("spell", [os.symlink, os.link])
def test_an_input_is_known_under_any_name_even_with_force(spell):
    Path("input").write_text("note: ours, and still needed")
    spell("input", "alias")
    with pytest.raises(UserError, match="overwrite the input input"):
        check_targets([Target(Path("alias"), NOTE, force=True)], [Path("input")])


def test_only_our_kind_or_an_empty_file_is_replaced():
    for name, text in {"ours": "note: old", "empty": "", "theirs": "my note: mine"}.items():
        Path(name).write_text(text)
    for name in ("ours", "empty", "new/file"):
        Target(Path(name), NOTE).write(b"note: new")
        assert Path(name).read_text() == "note: new"
    with pytest.raises(UserError, match="no note of testdriver's"):
        Target(Path("theirs"), NOTE).write(b"note: new")
    assert Path("theirs").read_text() == "my note: mine"


@pytest.mark.parametrize("second", ["here/a", "a/inside"])
def test_targets_may_not_be_in_each_others_way(second):
    Path("here").symlink_to(".")
    with pytest.raises(UserError, match="there"):
        check_targets([Target(Path("a"), NOTE), Target(Path(second), NOTE)])


@pytest.mark.parametrize(
    ("mine", "options"),
    [
        ("p/run.jsonl", ["--out", "p"]),
        ("p/tests.bin", ["--out", "p"]),
        ("p/known.json", ["--out", "p"]),
        ("demo.jsonl", ["--html", "demo.jsonl"]),
        ("demo.jsonl", ["--trace", "../project/demo.jsonl"]),
        ("README.md", ["--markdown", "README.md"]),
        ("known.toml", ["--known", "known.toml", "--junit", "known.toml"]),
        ("testdriver.toml", ["--junit", "testdriver.toml"]),
        ("r/run.jsonl", ["--out", "new", "--html", "new/run.jsonl"]),
        ("p/seed-2/console.log", ["--out", "p", "--failure-model", "(1, 9, 9)", "--seeds", "1..2"]),
    ],
)
def test_a_file_of_the_users_stops_the_run_before_it_starts(project, mine, options):
    if not Path(mine).exists():
        Path(mine).parent.mkdir(parents=True, exist_ok=True)
        Path(mine).write_text("" if mine.endswith(".toml") else '{"mine": true}\n')
    before = contents()
    done = run(*options)
    assert (done.returncode, contents()) == (2, before)
    assert "cannot write the" in done.stderr
    assert not Path("../ran.log").exists()


def test_our_own_files_are_replaced_but_not_a_baseline_or_a_drawing(project):
    options = ["--out", "r", "--html", "h", "--junit", "j", "--markdown", "m", "--badges", "b", "--trace", "t"]
    assert [run(*options).returncode, run(*options).returncode] == [0, 0]
    Path("../ran.log").unlink()
    shutil.copytree("r", "twin", copy_function=os.link)
    [badge] = Path("b").iterdir()
    badge.write_text('<svg xmlns="http://www.w3.org/2000/svg"><title>my logo</title></svg>')
    before = contents()
    assert "overwrite the input" in run("--baseline", "r", "--out", "twin").stderr
    assert "no badge of testdriver's" in run(*options).stderr
    assert contents() == before
    assert not Path("../ran.log").exists()


def test_what_the_first_release_wrote_is_ours():
    reports = Path(__file__).with_name("first_release")
    files = ReportFiles(
        {
            "junit": reports / "junit.xml",
            "markdown": reports / "report.md",
            "html": reports / "report-start.html",
            "badges": reports,
        }
    )
    targets = [*files.targets(["python3 executor.py"]), *WatchOptions(trace=RELEASED / "trace.xml").targets()]
    assert all(target.kind.describes(target.path) for target in targets)
    records = [target for folder in (RELEASED / "records").iterdir() for target in record_targets(folder)]
    with_content = [target for target in records if target.path.exists() and target.path.stat().st_size]
    assert {target.path.name for target in with_content} == {"run.jsonl", "tests.bin", "known.json"}
    assert all(target.kind.describes(target.path) for target in with_content)


def test_a_report_may_go_to_stdout_whatever_that_holds(project):
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        command = [*TESTDRIVER, "--exec", scripted(), "--data", "demo.jsonl", "--markdown", "/dev/stdout"]
        assert subprocess.run(command, stdout=log, check=False).returncode == 0
    assert Path("log").read_text().startswith("earlier\n## ")


def test_ddt_output_does_not_replace_the_test_data():
    folder = Path("mine", "python3", "icu76")
    folder.mkdir(parents=True)
    (folder / "demo_test.json").write_text(json.dumps({"tests": sound_tests(1)}))
    before = contents()
    layout = ["--file_base", ".", "--input_path", "mine/python3", "--output_path", "mine", "--icu_version", "icu76"]
    done = cli("--exec", "python3 -c pass", "--data", folder, *layout)
    assert (done.returncode, contents()) == (2, before)
    assert "no DDT output" in done.stderr


def test_tep_files_replace_only_their_like(project):
    def run_tests(report, log):
        variables = {"TEP_REPORT_FORMAT": "default", "TEP_TEST_REPORT_FILE_NAME": report, "TEP_LOG_FILE_NAME": log}
        return cli("run-tests", "testdriver", "--", "--exec", scripted(), "--data", "demo.jsonl", env=variables)

    before = contents()
    done = run_tests("demo.jsonl", "demo.jsonl")
    assert (done.returncode, contents()) == (81, before)
    assert "cannot write the test report demo.jsonl" in done.stderr
    assert "cannot write the log demo.jsonl" in done.stderr
    Path("report").write_text('<?xml version="1.0"?>\n<testsuites name="pytest tests"/>')
    Path("log").write_text('{\n  "logs": []\n}')
    assert run_tests("report", "log").returncode == 0
    assert '"t2"' in Path("report").read_text()
    assert json.loads(Path("log").read_text())["logs"]


def test_recording_fewer_tests_needs_force(project):
    def record(*options):
        return cli("record", "--exec", scripted(), "--data", "demo.jsonl", *options)

    assert record().returncode == 0
    before = contents()
    done = record("--label", "t1")
    assert (done.returncode, contents()) == (2, before)
    assert "2 tests of this suite would be lost" in done.stderr
    assert record("--label", "t1", "--force").returncode == 0
    assert len(Path("recorded/demo.jsonl").read_text().splitlines()) == 2


def test_import_keeps_a_test_that_was_added_by_hand():
    Path("demo_test.json").write_text(json.dumps({"tests": sound_tests(1)}))
    assert cli("import", "demo_test.json", "--out", "suites").returncode == 0
    with Path("suites/demo.jsonl").open("a") as suite:
        suite.write('{"label": "mine", "verify": 1}\n')
    before = contents()
    done = cli("import", "demo_test.json", "--out", "suites")
    assert (done.returncode, contents()) == (2, before)
    assert '"mine"' in done.stderr


def test_eviction_takes_only_entries():
    entry = b'{"type":"demo","info":{},"blocks":[]}\n'
    files = {"mine.jsonl": entry, "0" * 32: b"mine, named by its hash", "1" * 32: entry}
    for name, content in files.items():
        Path(name).write_bytes(content)
    cache.evict(Path(), 0)
    assert {path.name for path in Path().iterdir()} == {"mine.jsonl", "0" * 32}


def test_accepts_at_once_all_count():
    names = "abcd"
    for name in names:
        write_suite(f"{name}.jsonl", [{"label": f"{name}{n}", "say": n, "verify": "no"} for n in range(300)])
        assert cli("--exec", scripted(), "--data", f"{name}.jsonl", "--out", name).returncode == 1
    accepts = [subprocess.Popen([*TESTDRIVER, "accept", name, "--known", "known.toml"]) for name in names]
    assert [accept.wait() for accept in accepts] == [0] * 4
    assert all(f"{name}299" in Path("known.toml").read_text() for name in names)
