"""Sequences on the fake link. Its executor answers how many steps its process has had, so a lost step shows."""

import random

import pytest
from support.fake_link import World, drive, make_task, packed

from testdriver.core.results import Case
from testdriver.driver.jobs.sequences.alone import run_steps

HABITS = [(), ("buffers",), ("swaps",), ("drops-work",), ("echoes",), ("resets",)]


def story(name, count, **special):
    """`t3="crash"` gives the step t3 that fault. A table gives it those inputs, but for an annotation's fields."""
    pairs = []
    for number in range(count):
        given = special.get(f"t{number}", {})
        given = {"do": given} if isinstance(given, str) else dict(given)
        step = {key: given.pop(key) for key in ("setup", "save", "uses") if key in given}
        expected = given.pop("verify", number + 1)
        compare = given.pop("compare", None)
        pairs.append((Case(f"{name}{number}", given, expected, compare), {"sequence": name, **step}))
    return pairs


def run(pairs, habits=(), **settings):
    world = World(["counts", *habits])
    heard = drive([case for case, _ in pairs], world, steps=[step for _, step in pairs], **settings)
    assert heard.finished == len(heard.verdict_of)
    return heard, world


def doubts(heard):
    return [note for note in heard.notes if note["topic"] == "doubt"]


def assert_no_process_lacked_a_step(world):
    for link in world.links:
        for labels in filter(None, map(str.split, " ".join(link.labels).split("#RESET"))):
            assert labels == [f"{labels[0][0]}{number}" for number in range(len(labels))]


@pytest.mark.parametrize("jobs", [1, 3])
def test_each_sequence_gets_a_fresh_process(jobs):
    heard, world = run(story("a", 50) + story("b", 1) + story("c", 9000), jobs=jobs, per_process=2)
    assert (len(heard.outcomes()), heard.not_passing(), len(world.links)) == (9051, {}, 3)


def test_an_executor_that_resets_itself_is_reused():
    heard, world = run(story("a", 2, t0={"sleep": 0.3}) + story("b", 2), ["resets"])
    assert heard.not_passing() == {}
    assert [link.labels for link in world.links] == [["a0", "a1", "#RESET", "b0", "b1"]]


def test_independent_tests_beside_sequences_share_a_process_of_their_own():
    alone = [(Case(f"x{number}", {}, number + 1), {}) for number in range(4)]
    heard, world = run(alone[:2] + story("a", 2) + alone[2:])
    assert (len(heard.outcomes()), heard.not_passing()) == (6, {})
    assert [link.labels for link in world.links] == [["a0", "a1"], ["x0", "x1", "x2", "x3"]]


@pytest.mark.parametrize(
    ("habits", "fault", "outcome"),
    [
        *((habits, "crash", "crash") for habits in HABITS),
        # An executor that drops its work on #EXIT looks the same when it hangs as when it skips.
        *((habits, "hang", "timeout") for habits in HABITS if "drops-work" not in habits),
        *((habits, "leave", "crash") for habits in [(), ("swaps",), ("resets",)]),
    ],
)
def test_the_steps_after_a_guilty_one_are_not_run(habits, fault, outcome):
    for guilty in (0, 1, random.Random(fault).randrange(2, 29), 29):
        heard, world = run(story("a", 3) + story("b", 30, **{f"t{guilty}": fault}) + story("c", 3), habits)
        later = dict.fromkeys(range(4 + guilty, 33), "not_run")
        assert (len(heard.outcomes()), heard.not_passing()) == (36, {3 + guilty: outcome} | later)
        assert all(f'"b{guilty}"' in heard.verdict_of[index].reason for index in later)
        assert doubts(heard) == []
        assert_no_process_lacked_a_step(world)


@pytest.mark.parametrize("habits", HABITS)
def test_a_crash_that_needs_an_earlier_step_is_blamed_where_it_happens(habits):
    heard, _ = run(story("a", 9, t2="poison", t7="victim"), habits)
    assert (heard.not_passing(), doubts(heard)) == ({7: "crash", 8: "not_run"}, [])


def test_a_crash_that_does_not_come_again_is_a_doubt():
    heard, world = run(story("a", 20, t7="crash-once"))
    assert (len(heard.outcomes()), heard.not_passing(), len(doubts(heard))) == (20, {}, 1)
    assert_no_process_lacked_a_step(world)


@pytest.mark.parametrize("fault", ["lose-once", "lose-quietly", "kill-once"])
def test_after_an_injected_fault_the_sequence_starts_anew(fault):
    heard, world = run(story("a", 9, t4=fault))
    assert (len(heard.outcomes()), heard.not_passing(), len(world.links)) == (9, {}, 2)


@pytest.mark.parametrize("fault", ["twice", "error", "invalid-utf8"])
def test_an_error_does_not_stop_the_sequence(fault):
    heard, _ = run(story("a", 9, t2=fault, t5=fault))
    assert (len(heard.outcomes()), heard.not_passing()) == (9, {2: "error", 5: "error"})


def test_an_executor_that_leaves_after_each_test_cannot_pass_a_second_step():
    heard, _ = run(story("a", 3, t1={"verify": 1}, t2={"verify": 1}), ["one-shot"])
    assert heard.outcomes() == {0: "pass", 1: "crash", 2: "not_run"}


@pytest.mark.parametrize("habits", HABITS)
@pytest.mark.parametrize(
    ("step", "own", "later"),
    [
        ({"setup": True, "verify": "other"}, "fail", "not_run"),
        ({"setup": True, "do": "error"}, "error", "not_run"),
        ({"do": "skip"}, "error", "not_run"),
        ({"setup": True, "do": "unsupported"}, "unsupported", "unsupported"),
        ({"do": "crashed"}, "crash", "not_run"),
    ],
)
def test_replies_after_a_failed_setup_or_a_reported_crash_do_not_count(habits, step, own, later):
    heard, _ = run(story("a", 4, t1=step, t3="crash") + story("b", 2), habits)
    assert (len(heard.outcomes()), heard.not_passing(), doubts(heard)) == (6, {1: own, 2: later, 3: later}, [])


def test_a_replay_spends_none_of_max_fail():
    wrong = {"verify": "other"}
    heard, _ = run(story("a", 4, t0=wrong, t2="crash") + story("b", 5, t1=wrong, t2=wrong), max_fail=3)
    assert heard.not_passing() == {0: "fail", 2: "crash", 3: "not_run", 5: "fail"}
    assert max(heard.outcomes()) == 5


SAVES = {"do": "id", "save": {"id": "id"}, "verify": {}, "compare": "subset"}


def test_a_replay_uses_the_values_of_its_own_process():
    heard, world = run(story("a", 4, t0=SAVES, t1="kill-once", t2={"say": "${id}", "uses": ("id",), "verify": 203}))
    assert (len(heard.outcomes()), heard.not_passing(), len(world.links)) == (4, {}, 2)
    assert heard.verdict_of[2].details == {"saved": {"id": 200}}


@pytest.mark.parametrize("saver", [{"save": {"id": "nowhere"}}, {"do": "error"}, {"do": "skip"}, {"save": {}}])
def test_a_step_is_not_sent_without_its_value(saver):
    heard, world = run(story("a", 3, t0=SAVES | saver, t1={"say": "${id}", "uses": ("id",)}))
    assert [heard.outcomes()[index] for index in (1, 2)] == ["not_run", "not_run"]
    assert {label for link in world.links for label in link.labels} == {"a0"}


@pytest.mark.parametrize(
    ("habits", "saver", "advice"), [(["buffers"], {}, "Flush"), ([], {"do": "unlabelled"}, "label")]
)
def test_an_executor_whose_values_come_too_late_is_told_so(habits, saver, advice):
    heard, _ = run(story("a", 2, t0=SAVES | saver, t1={"say": "${id}", "uses": ("id",)}), habits)
    assert 1 not in heard.outcomes()
    assert [advice in note["message"] for note in heard.notes if note["topic"] == "failure"] == [True]


def test_any_steps_can_run_as_one_sequence():
    pairs = story("a", 2)[:1] + story("b", 5, t3="crash")[2:]
    block = packed([case for case, _ in pairs], [step for _, step in pairs])
    steps = list(zip(block.requests(), block.expected(), block.annotations(), strict=True))
    task = make_task([], World(["counts"]))
    verdicts = run_steps(task.state, steps, None, task.settings, task.run.stop)
    assert [verdict.outcome for verdict in verdicts] == ["pass", "fail", "crash", "not_run"]
    assert [verdict.actual for verdict in verdicts[:2]] == [1, 2]


def true_outcomes(special, count):
    """What each step does when the steps run one by one."""
    outcome_of = {"crash": "crash", "crashed": "crash", "hang": "timeout", "error": "error", "twice": "error"}
    outcomes, has_stopped = [], False
    for step in (special.get(f"t{number}", {}) for number in range(count)):
        outcome = outcome_of.get(step.get("do"), "fail" if "verify" in step else "pass")
        outcomes.append("not_run" if has_stopped else outcome)
        has_stopped |= outcome in ("crash", "timeout") or (outcome != "pass" and "setup" in step)
    return outcomes


@pytest.mark.parametrize("seed", range(100))
def test_every_step_gets_its_true_outcome(seed):
    rng = random.Random(seed)
    faults = [{"do": do} for do in ("crash", "crashed", "hang", "error", "twice", "kill-once", "lose-once")]
    faults += [{"verify": "other"}, {"sleep": 0.4}]
    pairs, expected = [], []
    for name in "abc":
        count = rng.randint(1, 12)
        special = {f"t{rng.randrange(count)}": rng.choice(faults) | rng.choice([{}, {"setup": True}]) for _ in "123"}
        pairs += story(name, count, **special)
        expected += true_outcomes(special, count)
    heard, _ = run(pairs, rng.sample(["buffers", "swaps", "echoes", "resets"], rng.randint(0, 2)), timeout=3)
    assert [heard.outcomes()[index] for index in range(len(pairs))] == expected
    assert doubts(heard) == []
