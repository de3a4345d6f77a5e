import json
from pathlib import Path

import pytest
from support import cli, outcomes_of, results_of, write_suite
from support.scripted import scripted, sound_tests

pytestmark = pytest.mark.slow


def run(out, *options, **settings):
    return cli("--exec", scripted(), "--data", "data", "--out", out, *options, **settings)


@pytest.fixture(autouse=True)
def suites(own_folder):
    tests = sound_tests(40)
    for number, do in ((3, "exit"), (11, "echo"), (20, "unsupported"), (31, "diagnostic")):
        tests[number]["do"] = do
    tests[7]["say"] = "wrong"
    write_suite("data/large.jsonl", tests)
    write_suite("data/tiny.jsonl", sound_tests(1))


@pytest.mark.parametrize("selection", [(), ("--shuffle", "--limit", 25)])
def test_merged_shards_equal_one_run(selection):
    whole = json.loads(run("whole", "--json", *selection).stdout)
    for number in (1, 2, 3):
        run(f"s{number}", "--shard", f"{number}/3", *selection)
    done = cli("merge", "s3", "s1", "s2", "--out", "merged", "--json")
    assert done.returncode == 1
    assert json.loads(done.stdout)["counts"] == whole["counts"]
    timeless = [[result | {"seconds": 0, "stderr": ""} for result in results_of(name)] for name in ("merged", "whole")]
    assert timeless[0] == timeless[1]


def test_a_test_stays_in_its_shard_when_others_are_added():
    run("before", "--shard", "1/3", "--type", "large")
    write_suite("data/large.jsonl", sound_tests(60)[::-1])
    run("after", "--shard", "1/3", "--type", "large")
    assert {label for label in outcomes_of("after") if int(label[1:]) < 40} == set(outcomes_of("before"))


def test_merge_names_what_is_wrong_with_the_shards():
    run("s1", "--shard", "1/2")
    run("newer", "--shard", "2/2", env={"VERSION": "2"})
    run("third", "--shard", "2/3")
    run("plain")
    run("unverified", "--shard", "2/2", "--no-verify")
    write_suite("data/tiny.jsonl", sound_tests(2))
    run("changed", "--shard", "2/2")
    for others, message in [
        ([], "shard 2/2 is missing"),
        (["s1"], "shard 1/2 is repeated"),
        (["newer"], "different versions"),
        (["third"], "number of shards"),
        (["changed"], "the data differ"),
        (["unverified"], "ways of verifying"),
        (["plain"], "not a shard"),
    ]:
        done = cli("merge", "s1", *others, "--out", "merged")
        assert done.returncode == 2
        assert message in done.stderr
        assert not Path("merged").exists()


def test_a_shard_that_was_cut_off_does_not_merge_to_green():
    for number in (1, 2):
        run(f"s{number}", "--shard", f"{number}/2", "--type", "large", "--limit", 3)
    assert cli("merge", "s1", "s2").returncode == 0
    journal = Path("s2/run.jsonl")
    journal.write_bytes(journal.read_bytes()[:-5])
    done = cli("merge", "s1", "s2")
    assert done.returncode == 1
    assert "shard 2/2 (s2) was cut off" in done.stderr
