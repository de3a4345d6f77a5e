"""Only the guilty test gets a bad outcome. On a fake link and clock, so that no test here waits."""

import random

import pytest
from support.fake_link import World, drive, make_task, sound_cases

from testdriver.driver.jobs.job import Job

OUTCOME_OF_FAULT = {
    "crash": "crash",
    "hang": "timeout",
    "skip": "error",
    "only-diagnostic": "error",
    "twice": "error",
    "unlabelled-twice": "error",
    "invalid-utf8": "error",
    "error": "error",
    "unlabelled": "pass",
    "diagnostic": "pass",
    "lose-once": "pass",
    "kill-once": "pass",
}


@pytest.mark.parametrize("habit", ["none", "buffers", "one-shot", "drops-work", "swaps"])
def test_an_awkward_executor_fails_nothing(habit):
    heard = drive(sound_cases(15, t4={"say": "wrong"}), World([habit]))
    assert (len(heard.verdict_of), heard.not_passing(), heard.notes) == (15, {4: "fail"}, [])


@pytest.mark.parametrize("habit", ["none", "buffers"])
@pytest.mark.parametrize("fault", OUTCOME_OF_FAULT)
def test_one_fault_touches_one_test(fault, habit):
    heard = drive(sound_cases(12, t7=fault), World([habit]))
    assert heard.outcomes() == dict.fromkeys(range(12), "pass") | {7: OUTCOME_OF_FAULT[fault]}


@pytest.mark.parametrize("seed", range(100))
def test_any_mix_of_faults_gives_each_test_its_own_outcome(seed):
    chance = random.Random(seed)
    count = chance.randint(5, 60)
    # Without labels, a doubled reply and a skipped one can hide each other; the protocol page says so.
    kinds = [fault for fault in OUTCOME_OF_FAULT if fault != "unlabelled-twice"]
    faults = {index: chance.choice(kinds) for index in chance.sample(range(count), 4)}
    cases = sound_cases(count, **{f"t{index}": fault for index, fault in faults.items()})
    heard = drive(cases, World([chance.choice(["none", "buffers"])]), per_process=chance.choice([None, None, 7]))
    assert heard.outcomes() == {index: OUTCOME_OF_FAULT.get(faults.get(index), "pass") for index in range(count)}


def test_a_crash_keeps_its_status_and_last_words():
    verdict = drive(sound_cases(5, t2="crash")).verdict_of[2]
    assert (verdict.reason, verdict.stderr) == ("the executor exited with status 3 without a reply", "last words of t2")


def test_a_missing_reply_is_the_protocols_error_and_a_reported_one_is_not():
    verdicts = drive(sound_cases(3, t0="skip", t1="error")).verdict_of
    assert [verdicts[0].protocol_error, verdicts[1].protocol_error] == [True, False]


@pytest.mark.parametrize("habit", ["none", "buffers", "drops-work"])
def test_the_limit_is_for_each_test(habit):
    cases = sound_cases(6, t0={"sleep": 8}, t1={"sleep": 8}, t4={"sleep": 8})
    assert drive(cases, World([habit]), timeout=10).outcomes() == dict.fromkeys(range(6), "pass")


def test_a_test_just_past_the_limit_times_out():
    assert drive(sound_cases(3, t1={"sleep": 11}), timeout=10).not_passing() == {1: "timeout"}


def test_without_a_limit_a_slow_test_passes():
    assert drive(sound_cases(2, t1={"sleep": 100}), timeout=0).outcomes() == {0: "pass", 1: "pass"}


def test_a_crash_that_needs_an_earlier_test_blames_nobody_but_is_noted():
    heard = drive(sound_cases(6, t1="poison", t4="victim"))
    assert heard.outcomes() == dict.fromkeys(range(6), "pass")
    doubt, note = heard.notes
    assert (doubt["topic"], doubt["executor"]) == ("doubt", "fake")
    assert (note["topic"], note["incident"]) == ("warning", {"label": "t4", "index": 4, "sent": [[0, 6]]})
    flaky = drive(sound_cases(6, t1="poison", t4="victim"), allows_flaky=True)
    assert [note["topic"] for note in flaky.notes] == ["warning"]


@pytest.mark.parametrize(("habit", "words"), [("dead", "exited with status 1"), ("mute", "raise --timeout")])
def test_an_executor_that_answers_nothing_cannot_start(habit, words):
    heard = drive(sound_cases(20), World([habit]), version=False)
    (note,) = heard.notes
    assert (heard.verdict_of, note["topic"], words in note["message"]) == ({}, "error", True)


def test_an_executor_that_dies_on_every_test_is_given_up():
    heard = drive(sound_cases(100), World(["dead"]))
    assert set(heard.outcomes().values()) == {"crash"} and len(heard.verdict_of) < 20
    assert [note["topic"] for note in heard.notes] == ["failure"]


def test_a_long_row_of_bad_tests_is_no_reason_to_give_up():
    heard = drive(sound_cases(40, **{f"t{n}": "crash" for n in range(20)}))
    assert heard.outcomes() == {n: "crash" if n < 20 else "pass" for n in range(40)}


def test_max_fail_stops_at_that_many_failures():
    heard = drive(sound_cases(9, t2={"say": "x"}, t4={"say": "x"}, t6={"say": "x"}), max_fail=2)
    assert heard.not_passing() == {2: "fail", 4: "fail"} and 8 not in heard.verdict_of


def test_per_process_limits_what_a_process_is_sent():
    world = World()
    drive(sound_cases(7), world, per_process=3)
    assert [len(link.labels) for link in world.links] == [3, 3, 1]


def test_tests_that_wait_behind_a_slow_one_go_back_for_an_idle_job():
    world = World()
    task = make_task(sound_cases(30, t20={"sleep": 1.5}), world, jobs=2)
    with task.run.idling():
        Job(task).work()
    assert task.sink.outcomes() == dict.fromkeys(range(30), "pass")
    assert len(world.links) > 1 and [index for _, index in task.slowest] == [20]
