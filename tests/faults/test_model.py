import json
import math
import statistics
from itertools import islice, pairwise

import pytest
from support import cli_here

from testdriver.core.errors import UserError
from testdriver.faults.drawing import draw
from testdriver.faults.injector import Injector, Seeded
from testdriver.faults.model import Burst, FailureModel, parse_model
from testdriver.transport.channel import ChannelInfo

SAMPLES = 5000
# Kolmogorov-Smirnov's critical value at the 0.1% level.
CRITICAL = 1.95 / math.sqrt(SAMPLES)


def distance_from_exponential(values, mean):
    expected = [1 - math.exp(-value / mean) for value in sorted(values)]
    return max(max((n + 1) / len(values) - p, p - n / len(values)) for n, p in enumerate(expected))


class Simulation:
    """A link on a clock that the test moves."""

    def __init__(self, model, number=0, same_schedule=False):
        self.now, self.notes = 0.0, []
        plan = Seeded(model, same_schedule=same_schedule)
        self.injector = Injector(plan, lambda topic, **fields: self.notes.append((topic, fields)), lambda: self.now)
        self.link = self.injector.link(ChannelInfo("link", number))
        self.link.start()

    def is_hit_at(self, seconds):
        self.now = seconds
        return self.link.meet("in", "key", "message") is not None

    def bursts_until(self, seconds):
        self.now = seconds
        self.injector.finish()
        return [(fields["start"], fields["end"]) for topic, fields in self.notes if topic == "fault_burst"]

    def lengths_until(self, seconds):
        return [end - start for start, end in self.bursts_until(seconds)]


@pytest.mark.parametrize(("seed", "mtbf", "mfd"), [(42, 2000, 100), (0, 100, 100), (2**64 - 1, 5, 700)])
def test_both_lengths_are_exponential_and_independent(seed, mtbf, mfd):
    bursts = Simulation(FailureModel(seed, mtbf, mfd)).bursts_until(1.2 * SAMPLES * (mtbf + mfd) / 1000)[: SAMPLES + 1]
    assert len(bursts) == SAMPLES + 1
    healthy = [1000 * (later[0] - earlier[1]) for earlier, later in pairwise(bursts)]
    failing = [1000 * (end - start) for start, end in bursts[1:]]
    assert distance_from_exponential(healthy, mtbf) < CRITICAL
    assert distance_from_exponential(failing, mfd) < CRITICAL
    assert distance_from_exponential(failing, 1.2 * mfd) > CRITICAL
    assert abs(statistics.correlation(healthy, failing)) < 0.05
    assert abs(statistics.correlation(healthy[1:], failing[:-1])) < 0.05


@pytest.mark.parametrize(("mtbf", "mfd", "share"), [(200, 20, 1 / 11), (100, 100, 0.5), (10, 30, 0.75)])
def test_the_share_of_messages_hit_is_mfd_over_the_cycle(mtbf, mfd, share):
    link, step = Simulation(FailureModel(42, mtbf, mfd)), (mtbf + mfd) / 1000
    assert statistics.mean(link.is_hit_at(n * step) for n in range(10_000)) == pytest.approx(share, abs=0.015)


def test_traffic_does_not_move_the_schedule():
    idle, busy = Simulation(FailureModel(7, 50, 20)), Simulation(FailureModel(7, 50, 20))
    assert not busy.is_hit_at(0)
    assert sum(busy.is_hit_at(n / 1000) for n in range(3000)) > 300
    assert busy.lengths_until(3) == pytest.approx(idle.lengths_until(3), abs=1e-5)


def test_each_connection_has_its_own_schedule_unless_asked():
    def lengths(seed, number, same_schedule=False):
        return Simulation(FailureModel(seed, 50, 20), number, same_schedule).lengths_until(5)[:5]

    assert lengths(7, 1, same_schedule=True) == pytest.approx(lengths(7, 0), abs=1e-5)
    for other in (lengths(7, 0), lengths(7, 2), lengths(8, 0)):
        assert lengths(7, 1) != pytest.approx(other, abs=1e-3)


def test_the_schedule_is_pinned_to_the_generator_that_python_keeps_stable():
    # Random(42) starts 0.639 0.025 0.275 | 0.223 0.736 | 0.677 0.892. By von Neumann's rule the first falling run
    # is even, so it adds 1; the other two are odd, and give their first numbers.
    first = next(FailureModel(42, 2000, 100).bursts())
    assert first.start_ms == 2000 * (1 + 0.22321073814882275)
    assert first.end_ms == first.start_ms + 100 * 0.6766994874229113


@pytest.mark.parametrize("text", ["(42,2000,100)", " ( 42 , 2000 ,\t100 )\n"])
def test_spacing_is_free(text):
    assert parse_model(text, "X") == FailureModel(42, 2000, 100)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "42, 1, 1",
        "(1, 2)",
        "(1, 2, 3, 4)",
        "(1, 0, 3)",
        "(1, 2, 0)",
        "(-1, 2, 3)",
        "(1, 2.5, 3)",
        f"({2**64}, 1, 1)",
    ],
)
def test_a_malformed_model_names_its_source(text):
    with pytest.raises(UserError, match=r"^SOURCE: .* is not a failure model"):
        parse_model(text, "SOURCE")


def test_drawing():
    assert draw([Burst(200, 450), Burst(950, 1000)], 10) == "..##+....+\n0 1,000 ms"


def test_the_command_prints_the_schedule():
    printed = json.loads(cli_here("faults", "(42, 2000, 100)", "--count", 3, "--json").stdout)
    assert [(b["start_ms"], b["end_ms"]) for b in printed["bursts"]] == list(
        islice(FailureModel(42, 2000, 100).bursts(), 3)
    )
    table = cli_here("faults", "--count", 2, env={"WS_FAILURE_MODEL": "(42, 2000, 100)"}).stdout.splitlines()
    assert "4.8%" in table[0]
    assert table[2].split() == ["1", "2446.4", "2514.1", "67.7"]
    assert len(table) == 4
    assert cli_here("faults", "(42, 2000, 100)", "--count", 1, "--draw").stdout.splitlines()[1].endswith("..+##")
    assert cli_here("faults").returncode == 2
