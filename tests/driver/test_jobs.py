import os
import shlex
import sys

import pytest
from support.fake_link import World, make_task, sound_cases

from testdriver.api import run
from testdriver.driver.jobs.auto_jobs import AutoJobs, Reading, usable_cores
from testdriver.driver.jobs.scheduler import run_tasks
from testdriver.driver.replies.judging import say_the_same


def simulated_run(tests, test_seconds, startup, driver_seconds=0.0, jobs=1):
    """The jobs at the end of a run on 16 cores that begins with `jobs`, and the seconds that it takes."""
    auto, ready_at, done, now, tick = AutoJobs(jobs, most=16), [], 0.0, 0.0, 0.011
    while done < tests:
        auto.observe(Reading(now, done * driver_seconds, int(done), tests - int(done), startup))
        ready_at += [now + startup] * (auto.jobs - len(ready_at))
        done += sum(now >= moment for moment in ready_at) * tick / test_seconds
        now += tick
    return auto.jobs, now


@pytest.mark.parametrize(
    ("tests", "test_seconds", "startup"), [(16_000, 0.001, 0), (160, 0.1, 0), (10**6, 16e-6, 0.04)]
)
def test_auto_keeps_up_with_a_fixed_number_on_a_run_of_one_second(tests, test_seconds, startup):
    jobs, seconds = simulated_run(tests, test_seconds, startup)
    assert jobs == 16
    assert seconds < 1.1 * simulated_run(tests, test_seconds, startup, jobs=16)[1]


def test_auto_adds_no_job_that_cannot_help():
    assert simulated_run(10_000, 0.0001, startup=2)[0] == 1
    assert simulated_run(10_000, 0.001, startup=0.1, driver_seconds=0.00095)[0] == 1
    assert 3 <= simulated_run(100_000, 0.001, startup=0.1, driver_seconds=0.0002)[0] <= 5


def test_auto_does_not_wait_for_the_first_of_some_slow_tests():
    jobs, seconds = simulated_run(16, 5, startup=0.1)
    assert (jobs, seconds < 6) == (16, True)


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000"}, 8),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("3:cpu:/docker/1", {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ("", {}, 8),
    ],
)
def test_cores_are_limited_by_affinity_and_quotas(tmp_path, monkeypatch, groups, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(8)), raising=False)
    for name, text in {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{n}": t for n, t in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(tmp_path) == cores


# `waits` answers nothing at that point until `quick` has had its last test.
EXECUTOR = """
import json, pathlib, sys, time
role, mark = sys.argv[1], pathlib.Path(sys.argv[2])
for line in sys.stdin:
    if line.startswith("#EXIT"):
        break
    while role == ("version" if line[0] == "#" else "tests") and not mark.exists():
        time.sleep(0.02)
    if line[0] == "#":
        print('{"platform":"demo"}', flush=True)
        continue
    test = json.loads(line)
    if role == "quick" and test["test_type"] == "c":
        mark.touch()
    print(json.dumps({"label": test["label"], "result": True}), flush=True)
"""


@pytest.mark.parametrize("waits_at", ["version", "tests"])
def test_an_executor_that_hangs_does_not_hold_up_the_next(tmp_path, monkeypatch, waits_at):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "executor.py").write_text(EXECUTOR)
    (tmp_path / "data").mkdir()
    for name in "abc":
        (tmp_path / f"data/{name}.jsonl").write_text('{"label":"t","verify":true}\n')
    commands = [shlex.join([sys.executable, "executor.py", role, "mark"]) for role in (waits_at, "quick")]
    outcome = run(commands, data="data", jobs=2, timeout=30, out="run")
    assert outcome.ok
    assert "did not answer" not in (tmp_path / "run/run.jsonl").read_text()


@pytest.mark.parametrize(
    ("reply", "is_same"),
    [
        (b'{"result": true, "label": "\\u0061", "took": 3}', True),
        (b'{"label": "a", "result": true, "error": null}', True),
        (b'{"label": "a", "result": 1}', False),
        (b'{"label": "a", "result": "true"}', False),
        (b'{"label": "b", "result": true}', False),
        (b'{"label": "a", "result": true, "error": "no"}', False),
        (b'{"label": "a", "result": true, "unsupported": "no"}', False),
        (b'{"label": "a", "result": true, "note": "\xff"}', False),
        (b'{"label": "a", "result": true} {}', False),
    ],
)
def test_a_reply_in_another_style_must_say_the_same(reply, is_same):
    assert say_the_same([reply], [b'{"label":"a","result":true}']) is is_same


@pytest.mark.parametrize(
    ("second", "expected", "is_same"),
    [
        (b'{"label": "b", "result": {"x y": [1, 2]}}', b'{"label":"b","result":{"x y":[1,2]}}', True),
        (b'{"label": "b", "result": "x y"}', b'{"label":"b","result":"xy"}', False),
        (b'{"label": "b", "result": [1 2]}', b'{"label":"b","result":[12]}', False),
        (b'{"label": "b"}', b' {"label":"b"}', False),
    ],
)
def test_only_spaces_between_tokens_are_ignored(second, expected, is_same):
    replies = [b'{"label": "a", "result": [1]}', second]
    assert say_the_same(replies, [b'{"label":"a","result":[1]}', expected]) is is_same


def test_a_process_is_sent_only_a_few_large_tests_ahead():
    cases, world = sound_cases(40), World()
    for case in cases:
        case.input["padding"] = "." * 1_000_000
    task = make_task(cases, world)
    waiting_in_queue = []
    task.run.listener.progress = lambda *counts: waiting_in_queue.append(task.queue.size)
    run_tasks([task], task.run)
    assert waiting_in_queue[0] > 30
    assert [verdict.outcome for verdict in task.sink.verdict_of.values()] == ["pass"] * 40
