"""Times the executors of a run against each other, on the tests that all of them passed.

Other work on the machine only ever adds time. So the tests are cut into batches short enough to slip between
interruptions, the executors take turns at each batch, and a batch's time is its best of all rounds. One process
may be luckier than the next, so each ratio is taken within several *heats*, each with a fresh process of every
executor. Heats are added until the interval around the median ratio allows a verdict.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import accumulate, chain, islice
from operator import truediv
from pathlib import Path
from statistics import median
from typing import NamedTuple

from testdriver.core.errors import UserError
from testdriver.core.identity import Identity
from testdriver.core.results import Outcome
from testdriver.core.text import visible
from testdriver.driver.executors.base import Executor
from testdriver.driver.probe import probe_version
from testdriver.driver.settings import DEFAULT_TIMEOUT
from testdriver.driver.verifier import load_verifier, verifier_of
from testdriver.files.stderr import say
from testdriver.record.reader import Record, Section
from testdriver.site.identities import identities_of
from testdriver.site.speed import Pace, Speed, Verdict, settled
from testdriver.site.stopwatch import Batch, Stopwatch, TimedTest
from testdriver.transport.signals import Stop

_MOST_TESTS = 1000
_FEWEST_HEATS, _FEWEST_ROUNDS = 5, 3
# While a verdict is unclear, measuring may take this many times as long as was asked for.
_OVERTIME = 5
_WARMING_SHARE = 0.1
# Well under a scheduler's time slice, and well over a trip through a pipe.
_BATCH_SECONDS = 0.0005
_CONFIDENCE = 0.9
# Less than this is within what two builds of one program may differ by.
_NOTABLE_RATIO = 1.1


class Heat(NamedTuple):
    """For one process of each executor: the seconds for a test, and the seconds to the first reply."""

    times: Sequence[float]
    starts: Sequence[float]


def bench(
    record: Record, sections: Sequence[Section], seconds: float, executor_of: Callable[[Section], Executor]
) -> Iterator[Speed]:
    """One Speed for each suite that two executors ran. Each takes about `seconds`, besides starting."""
    sections = [section for section in sections if section.is_data]
    identities = identities_of(sections)
    by_data: dict[tuple[str, int], list[Section]] = {}
    for section in sections:
        by_data.setdefault((section.type, section.suite.id), []).append(section)
    # A site has one table for a suite, so of several sets of data the most used is taken.
    by_suite = {suite: own for (suite, _), own in sorted(by_data.items(), key=lambda item: len(item[1]))}
    executors: dict[str, Executor] = {}
    for suite, own in sorted(by_suite.items()):
        rivals = [section for section in own if section.counts[Outcome.PASS]]
        tests = _common_tests(rivals) if len(rivals) > 1 else []
        if not tests:
            why = "it has no test outside a sequence that two or more executors all pass"
            say(f"note: {visible(suite)} is left out: {why}")
            continue
        executors |= {s.executor: _ready(record, executor_of(s)) for s in rivals if s.executor not in executors}
        heats = _heats(record, rivals[0], [executors[s.executor] for s in rivals], tests, seconds / _FEWEST_HEATS)
        paces = measure([identities[section.executor] for section in rivals], heats, seconds * _OVERTIME)
        if _is_unclear(paces):
            say(f"warning: some times for {visible(suite)} are unclear. Give more --seconds, or use a quieter machine.")
        yield settled(Speed(visible(suite), int(time.time()), len(tests), paces))


def _common_tests(sections: Sequence[Section]) -> list[TimedTest]:
    """Spread evenly over the suite. A step of a sequence cannot be sent by itself, and so is left out."""
    steps = set(chain.from_iterable(sections[0].suite.sequences))
    passed = sorted(set.intersection(*(set(section.indices([Outcome.PASS])) for section in sections)) - steps)
    chosen, suite = passed[:: math.ceil(len(passed) / _MOST_TESTS) or 1], sections[0].suite
    pairs = zip(suite.lines(chosen), suite.cases(chosen), strict=True)
    return [TimedTest(request, case) for (_, request, _), (_, case) in pairs]


def _ready(record: Record, recorded: Executor) -> Executor:
    """The executor as it ran, set up, and built with optimisation if it is a bundled one that has such a build."""
    executor = recorded.prepared(optimised=True)
    probe = probe_version(executor, _timeout(record), Stop())
    if probe.problem:
        raise UserError(f"{executor.name} cannot start: {probe.problem}")
    return executor.with_variables(probe.exported).changed(setup="")


def _timeout(record: Record) -> float:
    return DEFAULT_TIMEOUT if record.settings.timeout is None else record.settings.timeout


def _heats(
    record: Record, section: Section, executors: Sequence[Executor], tests: Batch, seconds: float
) -> Iterator[Heat]:
    """As many as are asked for, of about `seconds` each."""
    folder, named = Path(record.settings.folder), record.settings.verifier
    verifier = verifier_of(section.suite.info, folder) or load_verifier(named and str(folder / named))
    while True:
        with ExitStack() as stack:
            watches, starts = [], []
            for executor in executors:
                watches.append(stack.enter_context(Stopwatch(executor, verifier, _timeout(record))))
                starts.append(watches[-1].time_start(tests[0]))
            # By the fastest, for which the trip through the pipe counts most.
            warm = min(_take_turns(watches, [tests], seconds * _WARMING_SHARE, fewest_rounds=1))
            size = math.ceil(len(tests) * min(1, _BATCH_SECONDS / warm))
            batches = [tests[start : start + size] for start in range(0, len(tests), size)]
            totals = _take_turns(watches, batches, seconds * (1 - _WARMING_SHARE), _FEWEST_ROUNDS)
        yield Heat([total / len(tests) for total in totals], starts)


def _take_turns(
    watches: Sequence[Stopwatch], batches: Sequence[Batch], seconds: float, fewest_rounds: int
) -> list[float]:
    """For each one, the sum of its best times for the batches."""
    best = [[math.inf] * len(batches) for _ in watches]
    end, rounds = time.monotonic() + seconds, 0
    while rounds < fewest_rounds or time.monotonic() < end:
        for number, batch in enumerate(batches):
            for turn in range(rounds, rounds + len(watches)):
                own = turn % len(watches)
                best[own][number] = min(best[own][number], watches[own].time(batch))
        rounds += 1
    return list(map(sum, best))


def measure(identities: Sequence[Identity], heats: Iterator[Heat], most_seconds: float) -> list[Pace]:
    """Fastest first. It takes heats until every verdict is clear, or the time is up."""
    end = time.monotonic() + most_seconds
    taken = list(islice(heats, _FEWEST_HEATS))
    while _is_unclear(paces := _rank(identities, taken)) and time.monotonic() < end:
        taken.append(next(heats))
    return paces


def _is_unclear(paces: Sequence[Pace]) -> bool:
    return any(pace.verdict == "unclear" for pace in paces)


def median_interval(values: Sequence[float]) -> tuple[float, float]:
    """Two of the values, between which the true median lies with `_CONFIDENCE`, however they are distributed.

    Each value is as likely to be below that median as above, so the number of those below is binomial.
    """
    size, ordered = len(values), sorted(values)
    chances = accumulate(math.comb(size, below) / 2**size for below in range(size))
    left_out = max(0, sum(chance <= (1 - _CONFIDENCE) / 2 for chance in chances) - 1)
    return ordered[left_out], ordered[-1 - left_out]


def _verdict(ratio: float, low: float, high: float) -> Verdict:
    if ratio >= _NOTABLE_RATIO:
        return "slower" if low > 1 else "unclear"
    return "same" if low > 1 / _NOTABLE_RATIO and high < _NOTABLE_RATIO else "unclear"


def _rank(identities: Sequence[Identity], heats: Sequence[Heat]) -> list[Pace]:
    times = list(zip(*(heat.times for heat in heats), strict=True))
    starts = zip(*(heat.starts for heat in heats), strict=True)
    best_of_heat = [min(heat.times) for heat in heats]
    fastest = min(times, key=lambda own: sorted(map(truediv, own, best_of_heat))[len(own) // 2 :])
    paces = []
    for identity, own, start in zip(identities, times, starts, strict=True):
        ratios = list(map(truediv, own, fastest))
        figures = median(ratios), *median_interval(ratios)
        verdict = "fastest" if own is fastest else _verdict(*figures)
        paces.append(Pace(identity, median(own), median(start), *figures, verdict))
    return sorted(paces, key=lambda pace: (pace.verdict != "fastest", pace.ratio))
