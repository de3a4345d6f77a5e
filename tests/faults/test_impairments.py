import asyncio
from itertools import pairwise

import pytest

from testdriver.faults.hits import preview
from testdriver.faults.impaired import ImpairedChannel
from testdriver.faults.impairments import ImpairmentOptions, Impairments, OneWay
from testdriver.faults.injector import Injector, Seeded
from testdriver.faults.model import FailureModel
from testdriver.faults.modes import Mode
from testdriver.transport.channel import ChannelInfo


class Collector:
    receive = None

    def __init__(self):
        self.messages = []

    async def send(self, message):
        self.messages.append(message)

    async def close(self, code, reason):
        pass


def written(data, impairments, seed):
    async def main():
        channel = ImpairedChannel(collector, impairments, seed, True, None)
        await channel.send(data)
        await channel.close()

    collector = Collector()
    asyncio.run(main())
    return collector.messages


def test_slices_follow_the_seed():
    data = bytes(range(100))
    first, again, other = (written(data, OneWay(slice=4), seed) for seed in "aab")
    assert b"".join(first) == b"".join(other) == data
    assert set(map(len, first)) == {1, 2, 3, 4}
    assert first == again != other


def test_jitter_spreads_delays_around_the_latency(monkeypatch):
    monkeypatch.setattr("testdriver.faults.impaired.time", type("Clock", (), {"monotonic": lambda: 0.0}))

    def delays(seed):
        async def note(self, moment):
            moments.append(moment())

        async def main():
            channel = ImpairedChannel(Collector(), OneWay(latency=100, jitter=20), seed, False, None)
            for _ in range(200):
                await channel.send("x")
            await channel.close()

        moments = []
        monkeypatch.setattr(ImpairedChannel, "_wait_until", note)
        asyncio.run(main())
        return moments[::2]

    first = delays("a")
    assert 0.08 <= min(first) < 0.085 and 0.115 < max(first) <= 0.12
    assert first == delays("a") != delays("b")


def test_later_values_go_on_top_of_earlier_ones():
    declared = Impairments().changed(ImpairmentOptions(latency=(50,), cut_after=("in:0",)))
    changed = declared.changed(ImpairmentOptions(latency=("in:0",), bandwidth=(9,)))
    assert str(declared) == "latency 50 ms each way, a cut after 0 bytes in"
    assert str(changed) == "latency 50 ms out, bandwidth 9 kB/s each way, a cut after 0 bytes in"


@pytest.mark.parametrize("mode", [Mode.RESET, Mode.STALL])
@pytest.mark.parametrize("shared_clock", [True, False])
def test_only_on_a_shared_clock_does_a_burst_meet_new_connections(mode, shared_clock):
    model, now, notes = FailureModel(1, 300, 5000), 0.0, []
    plan = Seeded(model, mode, shared_clock=shared_clock)
    injector = Injector(plan, lambda topic, **fields: notes.append((topic, fields)), lambda: now)
    # `testdriver faults "(1, 300, 5000)"` lists these.
    bursts = [(0.0403, 7.2878), (7.5244, 9.6882), (9.6888, 19.196)]
    for number in range(100):
        now = number / 10
        link = injector.link(ChannelInfo("client", number))
        link.start()
        is_hit = link.cut_if_due(before_message=True) or link.meet("in", "ping", "ping") is not None
        link.close()
        assert is_hit == (shared_clock and any(start <= now < end for start, end in bursts))
    noted = [fields for topic, fields in notes if topic == "fault_burst"]
    assert len(noted) == (3 if shared_clock else 0)
    assert all(earlier["end"] < later["start"] for earlier, later in pairwise(noted))


@pytest.mark.parametrize(
    ("data", "shown"),
    [
        (b"*1\r\n$4\r\nPING\r\n", r"*1\r\n$4\r\nPING\r\n"),
        ("grüß".encode() + b"\xff\x1b", r"grüß\xff\x1b"),
        (b"x" * 5000, "x" * 160 + "…"),
    ],
)
def test_bytes_are_shown_as_text(data, shown):
    assert preview(data) == shown
