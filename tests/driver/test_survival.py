"""Only the guilty test gets a bad outcome, whatever the executor does."""

import random
from pathlib import Path

import pytest
from support import cli, outcomes_of, write_suite
from support.scripted import logged, not_passing, run_scripted, scripted, sound_tests

pytestmark = pytest.mark.slow

AWKWARD = [
    "one-shot",
    "flush-at-exit",
    "block-buffered",
    "swap-pairs",
    "ignore-exit",
    "never-exit",
    "spin-at-eof",
    "truncate-on-exit",
    "version-without-newline",
    "crlf",
    "banner",
    "flood-stderr",
    "leave-after-version",
    "ignore-sigterm",
]
OUTCOME_OF_FAULT = {
    "exit": "crash",
    "signal": "crash",
    "hang": "timeout",
    "skip": "error",
    "only-diagnostic": "error",
    "garbage": "error",
    "twice": "error",
    "twice-differently": "error",
    "invalid-utf8": "error",
    "endless": "error",
    "error": "error",
    "unsupported": "unsupported",
    "unlabelled": "pass",
    "diagnostic": "pass",
    "child": "pass",
}
# Long enough for a start on a busy machine.
TIMEOUT = 3


@pytest.mark.parametrize("habit", AWKWARD)
def test_an_awkward_executor_fails_nothing(habit):
    tests = sound_tests(15)
    tests[4]["say"] = "wrong"
    done, results = run_scripted(tests, habits=[habit])
    assert not_passing(results) == {"t4": "fail"}
    assert "scripted 1" in done.stdout
    assert "warning" not in done.stderr


@pytest.mark.parametrize("habits", [(), ("flush-at-exit",)], ids=["flushing", "buffering"])
@pytest.mark.parametrize("fault", OUTCOME_OF_FAULT)
def test_one_fault_touches_one_test(fault, habits):
    tests = sound_tests(12)
    tests[7]["do"] = fault
    done, results = run_scripted(tests, "--timeout", TIMEOUT, habits=habits)
    assert results["t7"]["outcome"] == OUTCOME_OF_FAULT[fault]
    assert not_passing(results).keys() <= {"t7"}
    status = 0 if OUTCOME_OF_FAULT[fault] in ("pass", "unsupported") else 1
    assert done.returncode == (2 if fault == "unlabelled" else status)
    assert results["t7"]["outcome"] == "pass" or results["t7"]["reason"]


@pytest.mark.parametrize("seed", range(16))
def test_any_mix_of_faults_gives_each_test_its_own_outcome(seed):
    rng = random.Random(seed)
    habits = set(rng.sample(AWKWARD, rng.randint(0, 3)))
    if {"ignore-exit", "spin-at-eof"} <= habits or "truncate-on-exit" in habits:
        # These hold replies until an exit that never comes, or that drops them.
        habits -= {"flush-at-exit", "block-buffered", "swap-pairs"}
    tests, expected = sound_tests(rng.randint(5, 40)), {}
    for test in rng.sample(tests, 5):
        fault = rng.choice([*OUTCOME_OF_FAULT, "wrong"])
        test.update({"say": "wrong"} if fault == "wrong" else {"do": fault})
        expected[test["label"]] = {OUTCOME_OF_FAULT.get(fault, "fail")}
        if fault in ("skip", "only-diagnostic", "garbage"):
            # Seen from outside, never leaving is a hang, and leaving unasked is a crash.
            stays = habits & {"never-exit", "truncate-on-exit"} or {"ignore-exit", "spin-at-eof"} <= habits
            expected[test["label"]] |= {"timeout"} if stays else set()
            expected[test["label"]] |= {"crash"} if "one-shot" in habits else set()
        if fault == "hang" and "truncate-on-exit" in habits:
            # Work that is dropped on #EXIT looks like a skipped reply.
            expected[test["label"]].add("error")
    _, results = run_scripted(tests, "--timeout", TIMEOUT, "--jobs", rng.choice([1, 1, 3]), habits=sorted(habits))
    assert len(results) == len(tests)
    wrong = {label: r for label, r in results.items() if r["outcome"] not in expected.get(label, {"pass"})}
    assert not wrong, (habits, [(r["input"], r["outcome"], r.get("reason")) for r in wrong.values()])


def test_a_crash_keeps_the_status_and_the_last_words():
    tests = sound_tests(5)
    tests[2]["do"] = "exit"
    done, results = run_scripted(tests)
    assert "status 3" in results["t2"]["reason"]
    assert results["t2"]["stderr"] == "last words of t2"
    assert "last words of t2" in done.stdout


def test_leaving_with_status_zero_is_a_crash_too():
    tests = sound_tests(9)
    tests[5] |= {"do": "exit", "status": 0}
    assert not_passing(run_scripted(tests)[1]) == {"t5": "crash"}


def test_a_crash_never_satisfies_an_expected_error():
    tests = [{"label": do, "do": do, "compare": "error"} for do in ("error", "exit", "invalid-utf8", "fine")]
    assert not_passing(run_scripted(tests)[1]) == {"exit": "crash", "invalid-utf8": "error", "fine": "fail"}


@pytest.mark.parametrize("place", [0, 5], ids=["before any reply", "later"])
def test_a_crash_that_does_not_repeat_blames_nobody_but_is_reported(place):
    tests = sound_tests(9)
    tests[place]["do"] = "exit-once"
    done, results = run_scripted(tests)
    assert not_passing(results) == {}
    assert f'exited with status 9 at demo "t{place}"' in done.stderr


def test_a_stubborn_hang_with_a_child_leaves_no_process():
    tests = sound_tests(3)
    tests[1]["do"] = "hang-with-child"
    _, results = run_scripted(tests, "--timeout", TIMEOUT, habits=["ignore-sigterm"])
    assert not_passing(results) == {"t1": "timeout"}
    assert "--timeout" in results["t1"]["reason"]


def test_a_slow_test_survives_an_executor_that_drops_work_on_exit():
    tests = sound_tests(3)
    tests[0]["sleep"] = 6
    assert not_passing(run_scripted(tests, "--timeout", 60, habits=["truncate-on-exit"])[1]) == {}


def test_the_timeout_is_per_test_even_if_replies_wait_for_the_exit():
    tests = [test | {"sleep": 0.5} for test in sound_tests(8)]
    assert not_passing(run_scripted(tests, "--timeout", TIMEOUT, habits=["flush-at-exit"])[1]) == {}


def test_a_skipped_reply_does_not_shift_unlabelled_ones():
    # Shifted by one place, each of these wrong answers would match its neighbour's expectation.
    tests = [{"label": f"t{n}", "do": "unlabelled", "say": n - 1, "verify": n} for n in range(5)]
    tests[0]["do"] = "skip"
    _, results = run_scripted(tests, "--timeout", TIMEOUT)
    assert not_passing(results) == {"t0": "error", "t1": "fail", "t2": "fail", "t3": "fail", "t4": "fail"}


def test_diagnostics_are_folded_and_kept_beside_their_test():
    tests = sound_tests(6)
    for test in tests[1:4]:
        test["do"] = "diagnostic"
    done, results = run_scripted(tests)
    assert [label for label, result in results.items() if result.get("diagnostics") == ["! take care"]] == [
        "t1",
        "t2",
        "t3",
    ]
    assert done.stderr.count("! take care") == 2
    assert "repeated 3 times" in done.stderr


def test_leaving_after_the_version_costs_one_start():
    run_scripted(sound_tests(20), habits=["leave-after-version"])
    assert len(logged("pids.log")) == 2


def test_a_json_log_line_does_not_replace_the_reply():
    assert not_passing(run_scripted([test | {"do": "log-line"} for test in sound_tests(1)])[1]) == {}


def test_a_skip_that_does_not_repeat_teaches_no_false_habit():
    Path("skips").mkdir()
    tests = sound_tests(2)
    tests[0]["do"] = "skip-thrice"
    write_suite("other.jsonl", sound_tests(3))
    options = ["--data", write_suite("demo.jsonl", tests), "other.jsonl", "--timeout", TIMEOUT]
    assert cli("--exec", scripted("flush-at-exit"), *options).returncode == 0


def test_hangs_at_the_usual_places_are_not_taken_for_a_dead_executor():
    tests = sound_tests(101)
    for number in (0, 1, 50, 100):
        tests[number]["do"] = "hang"
    assert set(not_passing(run_scripted(tests, "--timeout", 1)[1]).values()) == {"timeout"}


def test_no_version_is_only_a_warning():
    done, _ = run_scripted(sound_tests(2), habits=["no-version"])
    assert done.returncode == 0
    assert "did not answer #VERSION" in done.stderr


@pytest.mark.parametrize("command", ["no-such-program-here", "echo cannot load libfoo >&2 && exit 1"])
def test_an_executor_that_cannot_start_gets_one_message(command):
    write_suite("demo.jsonl", sound_tests(500))
    done = cli("--exec", command, "--exec", scripted(), "--data", "demo.jsonl", "--out", "run")
    assert done.returncode == 2
    assert done.stderr.count("cannot start") == 1
    assert "not found" in done.stderr or "cannot load libfoo" in done.stderr
    assert "500 pass, 500 not_run" in done.stdout


def test_without_progress_the_rest_is_not_run():
    done, results = run_scripted([test | {"do": "exit"} for test in sound_tests(300)])
    assert done.returncode == 1
    assert done.stderr.count("gave up") == 1
    assert set(not_passing(results).values()) == {"crash", "not_run"}
    assert len(not_passing(results)) == 300
    assert len(logged("pids.log")) < 40


def test_a_long_row_of_crashes_is_not_taken_for_a_dead_executor():
    tests = sound_tests(40)
    for test in tests[:20]:
        test["do"] = "exit"
    assert not_passing(run_scripted(tests)[1]) == {f"t{n}": "crash" for n in range(20)}


def test_a_crash_costs_at_most_three_starts():
    tests = sound_tests(3000)
    for test in tests[150::300]:
        test["do"] = "exit"
    assert len(not_passing(run_scripted(tests)[1])) == 10
    assert len(logged("pids.log")) <= 30


def test_jobs_share_one_suite_and_run_each_test_once():
    write_suite("demo.jsonl", [test | {"sleep": 0.01} for test in sound_tests(60)])
    cli("--exec", scripted(), "--data", "demo.jsonl", "--jobs", 3, "--out", "run", env={"PID_LOG": "pids"})
    assert set(outcomes_of("run").values()) == {"pass"}
    assert len(logged("pids")) >= 3


def test_tests_behind_a_slow_one_go_to_another_job():
    tests = sound_tests(3000)
    tests[2000]["do"] = "hang"
    tests[2001]["do"] = "error"
    # The run stops at the first failure, which is the hang itself if its neighbour has to wait.
    _, results = run_scripted(tests, "--jobs", 2, "--timeout", 30, "--max-fail", 1)
    assert (results["t2000"]["outcome"], results["t2001"]["outcome"]) == ("not_run", "error")
