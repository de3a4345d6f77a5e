import json
import shlex
import sys
from pathlib import Path

import pytest
from support import cli, needs, outcomes_of, write_suite
from support.scripted import logged, not_passing, run_scripted, scripted, sound_tests

from testdriver.record.reader import Record

pytestmark = pytest.mark.slow

STORMY = "(42, 10, 10)"
DIALLING_EXECUTOR = """
import json, os, time
from websockets.sync.client import connect
with connect(os.environ["TESTDRIVER_URL"], proxy=None) as driver:
    for line in (line for message in driver for line in message.splitlines()):
        if line == "#EXIT":
            break
        test = {} if line == "#VERSION" else json.loads(line)
        time.sleep(0.002)
        driver.send(json.dumps({"label": test["label"], "result": test["say"]} if test else {"platform": "dial"}))
"""


def notes(topic, run="run"):
    return Record(Path(run)).notes(topic)


def slow_tests(count=150):
    return [test | {"sleep": 0.001} for test in sound_tests(count)]


@needs("node")
def test_the_shared_suite_gives_the_outcomes_of_a_clean_run(shared_data):
    def outcomes(run, *options):
        cli("--exec", "node", "--type", "rdt_fmt", "--data", shared_data / "ddt/testData/icu78", "--out", run, *options)
        return Record(Path(run)).sections[0].codes

    clean = outcomes("clean")
    assert len(clean) == Record(Path("clean")).verified > 10_000
    for mode in ("drop", "kill"):
        assert outcomes(mode, "--failure-model", "(42, 200, 20)", "--failure-mode", mode) == clean
        assert {note["mode"] for note in notes("fault", mode)} == {mode}
        assert notes("fault_burst", mode)


@pytest.mark.parametrize("mode", ["drop", "delay", "disconnect", "kill"])
def test_only_the_executors_own_faults_are_blamed_on_it(mode):
    tests = slow_tests()
    for index, fault in {20: "exit", 60: "error", 120: "unsupported"}.items():
        tests[index]["do"] = fault
    tests[140]["say"] = "wrong"
    done, results = run_scripted(tests, "--failure-model", "(42, 25, 10)", "--failure-mode", mode, "--jobs", 2)
    assert not_passing(results) == {
        "t20": "crash",
        "t60": "error",
        "t120": "unsupported",
        "t140": "fail",
    }
    assert notes("fault")
    assert f"Faults are injected: mode {mode}, seed 42" in done.stderr


@pytest.mark.parametrize("habit", ["flush-at-exit", "swap-pairs", "crlf", "banner"])
def test_executors_with_habits_lose_nothing(habit):
    done, results = run_scripted(sound_tests(600), "--failure-model", "(42, 1, 10)", habits=[habit])
    assert not_passing(results) == {}
    # The schedule starts at the first reply, so a burst may miss an executor that answers only when it ends.
    assert notes("fault") or habit == "flush-at-exit"
    assert done.returncode == (0 if notes("fault") else 2)


def test_a_burst_does_not_count_against_the_timeout():
    done, _ = run_scripted(
        slow_tests(20), "--failure-model", "(42, 1, 4500)", "--timeout", 2, "--failure-mode", "delay"
    )
    assert done.returncode == 0
    assert len(logged("tests.log")) == 20
    assert max(note["seconds"] for note in notes("fault")) > 2


def test_a_test_whose_reply_was_dropped_is_sent_again_and_a_replay_drops_the_same():
    def hits(run):
        return sorted((note["direction"], note["key"], note["occurrence"]) for note in notes("fault", run))

    run_scripted(slow_tests(), "--failure-model", STORMY)
    lost = [json.loads(note["message"])["label"] for note in notes("fault") if note["direction"] == "in"]
    assert lost
    assert sorted(logged("tests.log")) == sorted([f"t{n}" for n in range(150)] + lost)
    done = cli("--exec", scripted(), "--data", "demo.jsonl", "--replay-faults", "run", "--out", "again")
    assert done.returncode == 0
    assert hits("again") == hits("run")


def test_the_variable_leaves_pipes_alone():
    write_suite("demo.jsonl", slow_tests(50))
    done = cli("--exec", scripted(), "--data", "demo.jsonl", "--out", "run", env={"WS_FAILURE_MODEL": STORMY})
    assert (done.returncode, notes("fault"), notes("faults")) == (0, [], [])
    assert "WS_FAILURE_MODEL had no effect" in done.stderr


def test_kills_on_the_same_schedule_and_their_replay():
    run_scripted(slow_tests(100), "--failure-model", "(42, 30, 100)", "--failure-mode", "kill", "--same-schedule")
    lengths = [note["end"] - note["start"] for note in notes("fault_burst")]
    assert len(lengths) > 1
    assert lengths == pytest.approx([0.06767] * len(lengths), abs=1e-4)
    done = cli("--exec", scripted(), "--data", "demo.jsonl", "--replay-faults", "run", "--out", "again")
    assert done.returncode == 0
    assert [note["key"] for note in notes("fault", "again")] == [note["key"] for note in notes("fault")]


def test_the_option_beats_the_variable_which_beats_the_config():
    write_suite("demo.jsonl", sound_tests(2))
    Path("testdriver.toml").write_text('failure_model = "(1, 9, 9)"\nfailure_mode = "kill"\n')

    def declared(*options, **env):
        cli("--exec", scripted(), "--data", "demo.jsonl", "--out", "run", *options, env=env)
        [note] = notes("faults")
        return note["model"], note["mode"]

    assert declared() == ("(1, 9, 9)", "kill")
    assert declared(WS_FAILURE_MODEL="(2,9,9)") == ("(2, 9, 9)", "kill")
    assert declared("--failure-model", "(3,9,9)", WS_FAILURE_MODEL="(2,9,9)") == ("(3, 9, 9)", "kill")


def test_a_sweep_of_a_data_run():
    write_suite("demo.jsonl", slow_tests(50))
    options = ["--failure-model", STORMY, "--seeds", "3..4", "--out", "sweep", "--json"]
    done = cli("--exec", scripted(), "--data", "demo.jsonl", *options)
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["total"], summary["counts"]["pass"], summary["failing_seeds"]) == (0, 100, 100, [])
    assert notes("faults", "sweep/seed-4")[0]["model"] == "(4, 10, 10)"
    assert set(outcomes_of("sweep/seed-3").values()) == {"pass"}


@pytest.mark.parametrize(
    ("options", "variable", "message"),
    [
        (["--failure-model", "42,1,1"], "", '--failure-model: "42,1,1" is not a failure model'),
        ([], "(1, 0, 1)", "WS_FAILURE_MODEL"),
        (["--failure-mode", "kill"], "", "--failure-mode needs a failure model"),
        (["--failure-model", STORMY, "--failure-mode", "stall"], "", "drop, delay, disconnect, kill"),
        (["--seeds", "1..3"], "", "--seeds needs a failure model"),
        (["--seeds", "3..1"], STORMY, "A at most B"),
        (["--replay-faults", "."], "", "not a run record"),
        (["--replay-faults", ".", "--failure-model", STORMY], "", "leave out --failure-model"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(options, variable, message):
    write_suite("demo.jsonl", sound_tests(1))
    done = cli(
        "--exec", scripted(), "--data", "demo.jsonl", "--out", "run", *options, env={"WS_FAILURE_MODEL": variable}
    )
    assert done.returncode == 2
    assert message in done.stderr
    assert not Path("run").exists()


@pytest.mark.parametrize("mode", ["drop", "disconnect"])
def test_the_variable_reaches_an_executor_behind_a_websocket(mode):
    Path("dial.py").write_text(DIALLING_EXECUTOR)
    write_suite("demo.jsonl", sound_tests(100))
    options = ["--exec", f"ws:{shlex.quote(sys.executable)} dial.py", "--data", "demo.jsonl", "--failure-mode", mode]
    done = cli(*options, "--out", "run", env={"WS_FAILURE_MODEL": "(42, 60, 20)"})
    assert (done.returncode, set(outcomes_of("run").values())) == (0, {"pass"})
    assert notes("fault")
