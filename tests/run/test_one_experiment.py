"""A record holds the results of one run, made with one set of settings."""

import os
import shlex
import sys
from pathlib import Path

import pytest
from support import cli, outcomes_of, write_suite
from support.killing import kill_on_opening
from support.scripted import scripted, sound_tests

from testdriver import api

pytestmark = pytest.mark.slow

GOOD = ["--exec", scripted(), "--data", "demo.jsonl", "--out", "run"]
BROKEN = ["--exec", "exit 3", "--data", "demo.jsonl", "--out", "run"]
PROJECT = 'data = "demo.jsonl"\n[executors.mine]\ncommand = "sh mine.sh"\nenvironment = { SETTING = "a" }\n'
JUDGE = "from rules import same\ndef judge(test, expected, actual):\n    return same(expected, actual)\n"


def files_of(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def green_record():
    write_suite("demo.jsonl", sound_tests(3))
    assert api.run(scripted(), data="demo.jsonl", out="run").ok


@pytest.mark.parametrize("moment", ["testdriver.toml", "known.toml", "demo.jsonl", "tests.bin"])
def test_a_run_that_is_killed_as_it_starts_does_not_inherit_a_green_record(moment):
    green_record()
    Path("testdriver.toml").write_text("timeout = 30\n")
    Path("known.toml").write_text("")
    write_suite("demo.jsonl", sound_tests(2))
    kill_on_opening(moment, *BROKEN, "--known", "known.toml")
    assert not api.open_run("run").ok
    assert cli("--resume", "run").returncode != 0
    assert set(outcomes_of("run")) == {"t0", "t1"}
    assert "pass" not in outcomes_of("run").values()


def test_the_resumed_run_may_be_green_by_its_own_results():
    green_record()
    write_suite("demo.jsonl", sound_tests(2))
    kill_on_opening("demo.jsonl", *GOOD)
    assert cli("--resume").returncode == 0
    assert outcomes_of("run") == {"t0": "pass", "t1": "pass"}
    assert set(files_of("run")) == {"run.jsonl", "tests.bin", ".testdriver-lock"}


def test_bad_data_costs_no_record_and_revives_none():
    green_record()
    before = files_of("run")
    Path("bad.jsonl").write_text("{")
    assert cli(*GOOD, "--data", "bad.jsonl").returncode == 2
    assert files_of("run") == before
    kill_on_opening("demo.jsonl", *BROKEN)
    assert cli(*GOOD, "--data", "bad.jsonl").returncode == 2
    assert not api.open_run("run").ok


def test_other_commands_mark_the_record_too():
    green_record()
    Path("a.feature").write_text("Feature: a\n")
    kill_on_opening("a.feature", "scenarios", "a.feature", "--out", "run")
    assert not api.open_run("run").ok
    assert "cannot be resumed" in cli("--resume", "run").stderr


@pytest.fixture
def project():
    write_suite("demo.jsonl", [test | {"say": "wrong"} for test in sound_tests(6)])
    Path("testdriver.toml").write_text(PROJECT)
    Path("mine.sh").write_text(f"exec {scripted()}\n")
    Path("judge.py").write_text(JUDGE)
    Path("other.py").write_text(JUDGE)
    Path("rules.py").write_text("def same(a, b):\n    return a == b\n")


# Options to add, an edit to a file, and what the refusal names.
CHANGES = [
    (["--no-verify"], None, "--no-verify"),
    (["--custom-verifier", "other.py:judge"], None, "the verifier"),
    (["--retries", "2"], None, "--retries"),
    (["--env", "SETTING=b"], None, "variable SETTING"),
    (["--raw-utf8"], None, "raw_utf8"),
    (["--failure-model", "(1, 100000, 1)"], None, "injected faults"),
    ([], ("judge.py", "return same", "return True or same"), "content of judge.py:judge"),
    ([], ("rules.py", "a == b", "True"), "content of judge.py:judge"),
    ([], ("mine.sh", "exec ", "exec env "), "content of mine.sh"),
    ([], ("testdriver.toml", "sh mine.sh", "sh mine.sh x"), "mine's command"),
    ([], ("testdriver.toml", "command", 'setup = "true"\ncommand'), "mine's setup"),
]


def test_resume_and_merge_refuse_other_settings(project):
    judged = ["--custom-verifier", "judge.py:judge"]
    cli(*judged, "--out", "run", "--max-fail", 1, "--per-process", 1)
    cli(*judged, "--out", "s1", "--shard", "1/2")
    before = files_of("run")
    for options, edit, named in CHANGES:
        file, old, new = edit or ("mine.sh", "", "")
        text = Path(file).read_text()
        Path(file).write_text(text.replace(old, new))
        cli(*([] if "--custom-verifier" in options else judged), *options, "--out", "s2", "--shard", "2/2")
        for done in (cli("--resume", "run", *options), cli("merge", "s1", "s2")):
            assert (done.returncode, named in done.stderr) == (2, True), (named, done.stderr)
        Path(file).write_text(text)
    assert files_of("run") == before
    done = cli("--resume", "run", "--max-fail", 99, "--jobs", 2, "--timeout", 60)
    assert "different timeouts: 10 s and 60 s" in done.stderr
    assert list(outcomes_of("run").values()) == ["fail"] * 6


def test_shards_from_checkouts_in_other_places_merge(project):
    files = files_of(".")
    for number in (1, 2):
        Path(f"m{number}").mkdir()
        for name, content in files.items():
            Path(f"m{number}", name).write_bytes(content)
        cli("--custom-verifier", "judge.py:judge", "--shard", f"{number}/2", "--out", "s", cwd=f"m{number}")
    assert cli("merge", "m1/s", "m2/s", "--out", "all").returncode == 1
    assert len(outcomes_of("all")) == 6


def built_by_setup(product, script):
    """A project whose set-up makes the program from `source`."""
    write_suite("demo.jsonl", [{"label": f"t{n}", "input": n, "verify": "wrong"} for n in range(6)])
    Path("source").write_text("#!/bin/sh\nprintf one\n")
    Path("build.sh").write_text(script)
    executor = f'each = "sh -c \'printf x\' {product}"\nsetup = "sh build.sh"\n'
    Path("testdriver.toml").write_text(f'data = "demo.jsonl"\n[executors.mine]\n{executor}')
    cli("--out", "run", "--max-fail", 1)
    cli("--out", "s1", "--shard", "1/2", "--exit-zero")


@pytest.mark.parametrize("product", ["made.sh", "made"])
def test_what_a_set_up_builds_must_stay_the_same(product):
    built_by_setup(product, f"cp source {product}; chmod +x {product}")
    cli("--out", "same", "--shard", "2/2")
    assert cli("merge", "s1", "same", "--exit-zero").returncode == 0
    Path("source").write_text("#!/bin/sh\nprintf two\n")
    # The old product is still in place, so only a digest from after the set-up shows the change.
    resumed = cli("--resume", "run")
    assert (resumed.returncode, f"the content of {product}" in resumed.stderr) == (2, True)
    cli("--out", "other", "--shard", "2/2")
    merged = cli("merge", "s1", "other", "--exit-zero")
    assert (merged.returncode, product in merged.stdout + merged.stderr) == (2, True)


def test_a_jar_that_is_only_packed_again_is_the_same_build():
    built_by_setup("made.jar", f"{shlex.quote(sys.executable)} -m zipfile -c made.jar source")
    before = Path("made.jar").read_bytes()
    os.utime("source", (10**9, 10**9))
    cli("--out", "same", "--shard", "2/2")
    assert Path("made.jar").read_bytes() != before
    assert cli("merge", "s1", "same", "--exit-zero").returncode == 0
    Path("source").write_text("other")
    cli("--out", "other", "--shard", "2/2")
    assert cli("merge", "s1", "other", "--exit-zero").returncode == 2


def test_a_short_setting_is_compared_between_machines(project, tmp_path):
    for out, shard, mode in (("s1", "1/2", "Strict1"), ("same", "2/2", "Strict1"), ("other", "2/2", "Loose1")):
        cli(
            "--out",
            out,
            "--shard",
            shard,
            "--env",
            f"WAY={mode}",
            env={"TESTDRIVER_CACHE": str(tmp_path / f"{out}-cache")},
        )
    assert cli("merge", "s1", "same", "--exit-zero").returncode == 0
    merged = cli("merge", "s1", "other", "--exit-zero")
    assert (merged.returncode, "variable WAY" in merged.stderr) == (2, True)
