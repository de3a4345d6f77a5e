"""Processes that slow each other's start are not blamed for it. On a fake link and clock."""

from contextlib import ExitStack

from support.fake_link import World, make_task, sound_cases

from testdriver.driver.jobs.job import Job
from testdriver.driver.jobs.session import Session


def outcomes(first_test, other_processes):
    """Of an executor that starts in a second when it is alone, with two seconds for each test."""
    task = make_task(sound_cases(1, t0=first_test), World(), timeout=2, jobs=16)
    task.state.buffering.startup = 1.0
    with ExitStack() as others:
        for _ in range(other_processes):
            others.enter_context(Session(task, None))
        Job(task).work()
    return task.sink.outcomes()


def test_a_start_up_among_sixteen_may_take_sixteen_times_as_long():
    assert outcomes({"sleep": 16}, other_processes=15) == {0: "pass"}


def test_a_process_that_is_alone_gets_one_start_up():
    assert outcomes({"sleep": 4}, other_processes=0) == {0: "timeout"}


def test_a_hang_among_sixteen_still_times_out():
    assert outcomes("hang", other_processes=15) == {0: "timeout"}
