import json
from pathlib import Path

import pytest
from support import cli, outcomes_of, results_of, write_suite
from support.scripted import logged, run_scripted, scripted, sound_tests

pytestmark = pytest.mark.slow

ALL = [f"t{n}" for n in range(30)]


def selected(*options):
    return list(run_scripted(sound_tests(30), *options)[1])


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        (["--label", "t1"], ["t1"]),
        (["--label", "t2?", "t3"], ["t3", *ALL[20:]]),
        (["--start", 27], ALL[27:]),
        (["--start", 4, "--limit", 2], ["t4", "t5"]),
    ],
)
def test_exactly_the_selected_tests_run(options, labels):
    assert selected(*options) == logged("tests.log") == labels


def test_a_sample_and_a_shuffle_follow_their_seed():
    sample = selected("--sample", 7, "--seed", 1)
    assert len(sample) == 7
    assert sample == selected("--sample", 7, "--seed", 1) != selected("--sample", 7, "--seed", 2)
    order = selected("--shuffle", "--seed", 1)
    assert logged("tests.log")[-30:] == order != ALL
    assert sorted(order) == sorted(ALL)
    assert order == selected("--shuffle", "--seed", 1)


@pytest.mark.parametrize("options", [["--label", "t1", "nothing*"], ["--start", 30], ["--type", "other", "demo"]])
def test_a_selection_that_matches_nothing_is_an_error(options):
    done = cli("--exec", scripted(), "--data", write_suite("demo.jsonl", sound_tests(30)), *options)
    assert (done.returncode, done.stdout) == (2, "")


def test_max_fail_leaves_the_rest_not_run():
    done, _ = run_scripted([test | {"say": "wrong"} for test in sound_tests(30)], "--max-fail", 3)
    assert done.returncode == 1
    assert list(outcomes_of("run").values()) == 3 * ["fail"] + 27 * ["not_run"]


def test_several_executors_and_types_make_one_matrix():
    write_suite("one.jsonl", sound_tests(2))
    write_suite("two.jsonl", sound_tests(3))
    done = cli("--exec", scripted(), scripted("crlf"), "--type", "ALL", "--data", ".", "--jobs", 2, "--json")
    summary = json.loads(done.stdout)
    assert summary["total"] == sum(summary["counts"].values()) == summary["counts"]["pass"] == 10
    assert [(s["type"], s["total"]) for s in summary["sections"]] == 2 * [("one", 2), ("two", 3)]
    assert len(results_of(summary["record"])) == 10


def test_a_run_in_which_nothing_was_verified_is_not_green():
    assert run_scripted([test | {"do": "unsupported"} for test in sound_tests(2)])[0].returncode == 2


def test_retries_mark_flaky_tests_and_keep_steady_failures():
    tests = sound_tests(4)
    tests[1]["do"], tests[2]["say"] = "wrong-once", "always wrong"
    done, results = run_scripted(tests, "--retries", 2)
    assert done.returncode == 1
    assert [(r["outcome"], r.get("flaky")) for r in results.values()] == [
        ("pass", None),
        ("pass", True),
        ("fail", None),
        ("pass", None),
    ]
    assert [logged("tests.log").count(label) for label in results] == [1, 2, 3, 1]


def test_rerun_failed_needs_nothing_but_the_run():
    tests = sound_tests(5)
    tests[1]["do"], tests[3]["do"] = "wrong-once", "error"
    run_scripted(tests)
    assert cli("--rerun-failed", "run", "--out", "again").returncode == 1
    assert outcomes_of("again") == {"t1": "pass", "t3": "error"}
    assert cli("--rerun-failed", "run", "--out", "run").returncode == 1
    assert outcomes_of("run") == {"t1": "pass", "t3": "error"}


def test_rerun_failed_keeps_the_verifier_and_names_tests_that_are_gone():
    Path("judge.py").write_text("import sys\ndef leaves(*_):\n    sys.exit(0)\n")
    assert run_scripted(sound_tests(2), "--custom-verifier", "judge:leaves")[0].returncode == 1
    write_suite("demo.jsonl", sound_tests(1))
    done = cli("--rerun-failed", "run", "--out", "again")
    assert outcomes_of("again") == {"t0": "error"}
    assert "demo#t1" in done.stderr


def test_a_listed_test_that_does_not_exist_fails_the_run():
    Path("list.json").write_text('[{"label": "t1"}, {"type": "demo", "label": "t9"}]')
    done, results = run_scripted(sound_tests(3), "--select-file", "list.json")
    assert (done.returncode, list(results)) == (1, ["t1"])
    assert "demo#t9" in done.stderr


def test_a_slow_test_is_named():
    tests = sound_tests(6)
    tests[2]["sleep"], tests[3]["sleep"] = 0.1, 1.5
    done, _ = run_scripted(tests, "--json")
    assert "t3" in [slow["label"] for slow in json.loads(done.stdout)["sections"][0]["slowest"]]
