"""Publishes steps that talk to Redis through the link."""

import os
import time

from counter import Redis

from testdriver.steps import StepClient

redis = Redis(os.environ["TESTDRIVER_LINK_DB"])
client = StepClient("steps")


@client.step(r"the next visit is number (\d+)")
def count(number: str) -> None:
    counted = redis.call("INCR", "visits")
    assert counted == int(number), f"it is number {counted}"


@client.step("a visit cannot be counted")
def cannot_count() -> None:
    try:
        redis.call("INCR", "visits")
    except OSError:
        return
    raise AssertionError("it was counted")


@client.step(r"an answer takes at least (\d+) ms")
def is_slow(milliseconds: str) -> None:
    started = time.monotonic()
    redis.call("DBSIZE")
    assert time.monotonic() - started >= int(milliseconds) / 1000


client.run()
