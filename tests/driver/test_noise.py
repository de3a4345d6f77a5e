"""What an executor prints besides its replies neither passes a test nor fails one."""

import json
import random
import sys
from pathlib import Path

import pytest
from support import cli, outcomes_of, write_suite
from support.fake_link import World, drive, sound_cases

from testdriver.core.results import MISSING, Case
from testdriver.driver.replies.protocol import LineSplitter, parse_version

NAMES_A_LEVEL = {"level": "warn", "error": "no config"}
NAMES_NO_LEVEL = {"at": 1700000000, "error": "no config"}
LIKE_A_REPLY = {"error": "no config"}
OUTCOME_AFTER = {"crash": "crash", "hang": "timeout", "skip": "error", "leave": "error"}


def must_fail(label, **fields):
    return Case(label, fields, MISSING, "error")


def among_sound_tests(case, place, count):
    cases = sound_cases(count)
    cases[place] = case
    return cases


@pytest.mark.parametrize(("place", "count"), [(0, 1), (0, 5), (2, 5), (4, 5)])
@pytest.mark.parametrize("log", [NAMES_A_LEVEL, NAMES_NO_LEVEL, LIKE_A_REPLY], ids=str)
@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_a_log_line_before_a_crash_or_a_hang_is_no_reply(fault, log, place, count):
    heard = drive(among_sound_tests(must_fail("bad", log=log, do=fault), place, count))
    assert heard.outcomes() == dict.fromkeys(range(count), "pass") | {place: OUTCOME_AFTER[fault]}
    assert "no config" in heard.verdict_of[place].diagnostics[-1]
    assert heard.notes == []


@pytest.mark.parametrize(
    "log",
    [NAMES_A_LEVEL, NAMES_NO_LEVEL, LIKE_A_REPLY, {"rejected": "a peer"}, {"unsupported": "an option"}],
    ids=str,
)
@pytest.mark.parametrize(("place", "count"), [(0, 1), (0, 5), (4, 5)])
@pytest.mark.parametrize("fault", ["skip", "leave"])
def test_a_log_line_does_not_stand_in_for_a_missing_reply(fault, log, place, count):
    heard = drive(among_sound_tests(must_fail("bad", log=log, do=fault), place, count))
    assert len(heard.verdict_of) == count
    assert heard.not_passing() in ({place: "error"}, {place: "crash"})


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_a_logged_result_is_no_reply_either(fault, count):
    cases = sound_cases(count, t0={"log": {"step": "load", "result": "v0"}, "do": fault})
    assert drive(cases).not_passing() == {0: OUTCOME_AFTER[fault]}


def test_a_log_line_does_not_shorten_a_long_time_limit():
    cases = sound_cases(2, t1={"log": LIKE_A_REPLY, "sleep": 100})
    assert drive(cases, timeout=200).outcomes() == {0: "pass", 1: "pass"}


def test_a_log_line_may_name_its_test():
    cases = sound_cases(3, t1={"log": {"level": "debug", "label": "t1", "msg": "starting"}})
    assert drive(cases).outcomes() == dict.fromkeys(range(3), "pass")


@pytest.mark.parametrize("habit", ["none", "buffers", "ignores-exit"])
def test_an_executor_that_never_labels_still_passes(habit):
    cases = [*sound_cases(2, t0="unlabelled", t1="unlabelled"), must_fail("bad", do="unlabelled-error")]
    assert drive(cases, World([habit])).outcomes() == dict.fromkeys(range(3), "pass")


def test_an_unlabelled_error_among_labelled_replies_passes_nothing():
    heard = drive(among_sound_tests(must_fail("bad", do="unlabelled-error"), 1, 3))
    assert heard.not_passing() == {1: "error"}
    assert "may be a log entry" in heard.verdict_of[1].reason


@pytest.mark.parametrize("seed", range(60))
def test_any_mix_of_log_lines_and_faults_gives_each_test_its_own_outcome(seed):
    chance = random.Random(seed)
    truth = {None: "fail", "error": "pass", "crash": "crash", "hang": "timeout"}
    faults = chance.choices(list(truth), [4, 4, 1, 1], k=chance.randint(1, 12))
    cases = [must_fail(f"t{n}", do=fault, say="accepted") for n, fault in enumerate(faults)]
    habit = chance.choice(["none", "buffers", "swaps", "echoes", "one-shot"])
    for case in chance.sample(cases, chance.randint(1, len(cases))):
        case.input["log"] = chance.choice([NAMES_A_LEVEL, NAMES_NO_LEVEL, LIKE_A_REPLY])
    assert drive(cases, World([habit])).outcomes() == {n: truth[fault] for n, fault in enumerate(faults)}


@pytest.mark.parametrize("habit", ["none", "buffers", "swaps", "one-shot"])
def test_echoed_requests_fail_nothing_and_are_named(habit):
    heard = drive(sound_cases(9, t4={"say": "wrong"}, t6={"result": "an input field"}), World(["echoes", habit]))
    assert (len(heard.verdict_of), heard.not_passing()) == (9, {4: "fail"})
    (note,) = heard.notes
    assert "echoes its requests" in note["message"]


def test_an_echo_passes_nothing():
    cases = [must_fail("a", error="an input field", do="skip"), Case("b", {"result": "x", "do": "skip"}, "x")]
    heard = drive(cases, World(["echoes"]))
    assert heard.outcomes() == {0: "error", 1: "error"}
    assert "echoed the request" in heard.verdict_of[1].reason


def test_terminal_codes_count_only_inside_a_line():
    splitter = LineSplitter()
    lines = splitter.feed(b'\x1b[0m\x1b[0m {"a":1}\x1b[0m\r\n{"b":"\x1b[0m"}\n\x1b[0m')
    assert (lines, splitter.unfinished()) == ([b'{"a":1}', b'{"b":"\x1b[0m"}'], b"")


def test_a_log_line_is_no_version():
    assert parse_version(b'{"level":"info","time":1700000000}\n') is None


NOISY = """
import json, sys
print("\\x1b[0m", end="")
for line in sys.stdin:
    if line.startswith("#VERSION"):
        print('{"platform":"noisy","platformVersion":"1"}', flush=True)
    elif line.startswith("{"):
        test = json.loads(line)
        print(json.dumps({"label": test["label"], "result": test["say"]}))
        print(json.dumps(test), flush=True)
print("\\x1b[0m", end="")
"""


def test_a_real_executor_with_terminal_codes_and_a_debug_print(tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    write_suite("demo.jsonl", [{"label": f"t{n}", "say": n, "verify": n} for n in range(4)])
    options = ["--data", "demo.jsonl", "--per-process", 2, "--out", "run", "--json"]
    summary = json.loads(cli("--exec", f"{sys.executable} noisy.py", *options).stdout)
    assert outcomes_of("run") == {f"t{n}": "pass" for n in range(4)}
    assert summary["sections"][0]["version"]["platform"] == "noisy"
    assert len(summary["warnings"]) == 1 and "echoes" in summary["warnings"][0]


@pytest.mark.slow
@pytest.mark.parametrize("stray", ["half", "1\n", '{"result":1}', '{"result":1}\n', '{"label":"a","result":1}\n'])
def test_what_a_child_writes_among_the_replies_does_not_pass_a_wrong_answer(stray):
    """The Go and Java libraries cannot keep a child from the real stdout."""
    Path("stray").write_text(stray)
    Path("reply").write_text('{"label":"a","result":2}\n')
    write_suite("demo.jsonl", [{"label": "a", "verify": 1}])
    command = 'read -r line; case $line in "#VERSION") echo {};; *) cat stray; cat reply;; esac'
    assert cli("--exec", command, "--data", "demo.jsonl").returncode == 1
