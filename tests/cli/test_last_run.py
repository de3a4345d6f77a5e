import json
from pathlib import Path

import pytest
from support import cli, outcomes_of, write_suite
from support.scripted import scripted, sound_tests

from testdriver import api

pytestmark = pytest.mark.slow

RUN = ["--exec", scripted(), "--data", "demo.jsonl"]


def write_tests(*failing):
    write_suite("demo.jsonl", [test | {"say": "x"} if test["label"] in failing else test for test in sound_tests(6)])


def test_without_any_run_there_is_a_plain_error():
    for words in (["results"], ["diff"], ["--resume"]):
        done = cli(*words)
        assert (done.returncode, "no run was made in this folder" in done.stderr) == (2, True)


def test_commands_take_the_last_run_and_say_so():
    write_tests()
    first = api.run(scripted(), data="demo.jsonl").folder
    write_tests("t2")
    cli(*RUN, "--exec", scripted("crlf"), "--out", "mine")
    for words, status, printed in [
        (["results", "--outcome", "fail"], 0, '"t2"'),
        (["explain"], 0, "t2"),
        (["compare"], 0, "demo"),
        (["repro", "--no-search"], 0, "t2: fail"),
        (["repro", "t3", "--no-search"], 0, "t3: pass"),
        (["accept", "--known", "known.toml"], 0, "added"),
        (["report"], 0, ""),
        (["diff", first], 1, "newly failing"),
    ]:
        done = cli(*words)
        assert (done.returncode, printed in done.stdout) == (status, True), done
        assert "Taking the last run: mine" in done.stderr
    assert Path("mine/report.html").exists()
    done = cli("diff")
    assert (done.returncode, f"Taking the last runs: {first}, mine" in done.stderr) == (1, True)
    assert cli("diff", "mine").returncode == 2


def test_options_without_a_value_take_the_last_run():
    write_tests("t0", "t4")
    cli(*RUN, "--out", "first", "--max-fail", 1, "--per-process", 1)
    assert "Taking the last run: first" in cli("--resume", "--max-fail", 9).stderr
    assert "not_run" not in outcomes_of("first").values()
    assert "nothing to resume" in cli("--resume").stderr
    assert cli(*RUN, "--baseline", "--exit-zero", "--out", "second").returncode == 0
    journal = json.loads(Path("second/run.jsonl").read_text().partition("\n")[0])
    assert "--baseline=first" in journal["settings"]["arguments"]
    cli(*RUN, "--out", "third")
    cli("--rerun-failed", "--out", "fourth")
    assert outcomes_of("fourth") == {"t0": "fail", "t4": "fail"}


def test_shards_merge_although_a_run_between_them_was_refused():
    write_tests()
    api.run(scripted(), data="demo.jsonl", out="all")
    cli(*RUN, "--shard", "1/2", "--out", "s1")
    assert cli(*RUN, "--label", "none", "--out", "all").returncode == 2
    cli(*RUN, "--shard", "2/2", "--out", "s2")
    done = cli("merge", "--out", "all")
    assert (done.returncode, "Taking the last runs: s1, s2" in done.stderr) == (0, True)


NO_RECORD = "the last run did not get as far as writing a record"


def test_no_command_takes_the_run_before_one_that_was_refused():
    write_tests("t2")
    cli(*RUN, "--out", "earlier")
    Path("bad.toml").write_text("jobs = [")
    assert cli(*RUN, "--config", "bad.toml").returncode == 2
    for words in ["accept --known known.toml", "results", "report", "publish --into site", "repro", "--rerun-failed"]:
        done = cli(*words.split())
        assert (done.returncode, NO_RECORD in done.stderr, "name that: earlier" in done.stderr) == (2, True, True), done
    assert not Path("known.toml").exists()
    assert cli("accept", "earlier", "--known", "known.toml").returncode == 0
    assert "Taking the last run: earlier" in cli(*RUN, "--baseline", "--out", "later").stderr
    assert "Taking the last run: later" in cli("results").stderr


@pytest.mark.parametrize("out", [None, "earlier"])
def test_a_refused_run_of_the_api_counts_too(out):
    write_tests()
    api.run(scripted(), data="demo.jsonl", out="earlier")
    with pytest.raises(api.Error):
        api.run(scripted(), data="absent.jsonl", out=out)
    assert NO_RECORD in cli("results").stderr


def test_a_missing_executor_does_not_let_accept_take_the_run_before():
    write_tests("t2")
    cli(*RUN, "--out", "earlier")
    assert cli("--exec", "no-such-program", "--data", "demo.jsonl").returncode == 2
    done = cli("accept", "--known", "known.toml")
    assert (done.returncode, Path("known.toml").exists()) == (2, False), done


def test_a_refused_run_leaves_no_file_where_none_was_made_before():
    assert cli(*RUN).returncode == 2
    assert not list(Path().iterdir())
