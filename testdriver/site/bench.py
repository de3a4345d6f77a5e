"""Times the executors of a run against each other, on the tests that all of them passed.

Other work on the machine only ever adds time. So the tests are cut into short batches, the executors take turns
at each batch, and a batch's time is its best of all rounds. One process may be luckier than the next, so all
that is done with several fresh sets of processes, which gives the spread.
"""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from operator import truediv
from pathlib import Path
from statistics import median

from testdriver.core.errors import UserError
from testdriver.core.identity import Identity
from testdriver.core.results import Outcome
from testdriver.core.text import visible
from testdriver.driver.executor import Executor
from testdriver.driver.kinds import ALIASES, recorded_executor
from testdriver.driver.probe import probe_version
from testdriver.driver.settings import DEFAULT_TIMEOUT
from testdriver.driver.suite_verifier import verifier_of
from testdriver.driver.toolchains import TOOLCHAINS
from testdriver.driver.verifier import load_verifier
from testdriver.files.stderr import say
from testdriver.record.reader import Record, Section
from testdriver.site.identities import identities_of
from testdriver.site.speed import Pace, Speed, Verdict
from testdriver.site.stopwatch import Batch, Stopwatch, TimedTest
from testdriver.transport.signals import Stop

_MOST_TESTS = 1000
_PROCESSES = 5
_FEWEST_ROUNDS = 3
# On a busy machine, measuring may take this many times as long as was asked for.
_OVERTIME = 5
_SETTLED_SHARE = 0.7
_RECURRING_SPREAD = 1.05
_BATCH_SECONDS = 0.002
# Less than this is within what two builds of one program may differ by.
_NOTABLE_RATIO = 1.1


def bench(record: Record, sections: Sequence[Section], seconds: float) -> Iterator[Speed]:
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
            say(f"note: {visible(suite)} is left out: it has no test that two or more executors all pass")
            continue
        executors |= {s.executor: _ready(record, s) for s in rivals if s.executor not in executors}
        times, starts, is_steady = _measure(record, rivals[0], [executors[s.executor] for s in rivals], tests, seconds)
        paces = rank([identities[section.executor] for section in rivals], times, starts, is_steady)
        if not is_steady:
            say(f"warning: the times for {visible(suite)} did not settle. Measure again on a quieter machine.")
        yield Speed(visible(suite), int(time.time()), len(tests), paces)


def _common_tests(sections: Sequence[Section]) -> list[TimedTest]:
    """Spread evenly over the suite."""
    passed = sorted(set.intersection(*(set(section.indices([Outcome.PASS])) for section in sections)))
    chosen, suite = passed[:: math.ceil(len(passed) / _MOST_TESTS) or 1], sections[0].suite
    pairs = zip(suite.lines(chosen), suite.cases(chosen), strict=True)
    return [TimedTest(request, case) for (_, request, _), (_, case) in pairs]


def _ready(record: Record, section: Section) -> Executor:
    """The executor as it ran, set up, and built with optimisation if it is a bundled one that has such a build."""
    executor = recorded_executor(section.executor, section.info, Path(record.settings.folder))
    name = executor.bundled.partition("@")[0]
    if (toolchain := TOOLCHAINS.get(ALIASES.get(name, name))) and toolchain.launch_optimised:
        launch = toolchain.launch_optimised()
        if launch.due:
            launch.due.run()
        executor = replace(executor, command=launch.command)
    probe = probe_version(executor, _timeout(record), Stop())
    if probe.problem:
        raise UserError(f"{executor.name} cannot start: {probe.problem}")
    return replace(executor.with_variables(probe.exported), setup="")


def _timeout(record: Record) -> float:
    return DEFAULT_TIMEOUT if record.settings.timeout is None else record.settings.timeout


def _measure(
    record: Record, section: Section, executors: Sequence[Executor], tests: Batch, seconds: float
) -> tuple[list[list[float]], list[list[float]], bool]:
    """For each executor and each of its processes: the seconds for a test, and the seconds to the first reply.

    Last, whether the figures are steady: most of the times settled, or the ratios recur.
    """
    folder, named = Path(record.settings.folder), record.settings.verifier
    verifier = verifier_of(section.suite.info, folder) or load_verifier(named and str(folder / named))
    times: list[list[float]] = [[] for _ in executors]
    starts: list[list[float]] = [[] for _ in executors]
    settled: list[bool] = []
    for _ in range(_PROCESSES):
        with ExitStack() as stack:
            watches = []
            for executor, own in zip(executors, starts, strict=True):
                watches.append(stack.enter_context(Stopwatch(executor, verifier, _timeout(record))))
                own.append(watches[-1].time_start(tests[0]))
            for own, batches in zip(times, _take_turns(watches, tests, seconds / _PROCESSES), strict=True):
                own.append(sum(map(min, batches)) / len(tests))
                settled += map(_is_settled, batches)
    return times, starts, sum(settled) >= _SETTLED_SHARE * len(settled) or ratios_recur(times)


def ratios_recur(times: Sequence[Sequence[float]]) -> bool:
    """Whether the sets of processes gave nearly the same ratios, as when the machine's pace drifts for all alike.

    One set at either end may be an outlier.
    """
    inner = [sorted(map(truediv, own, times[0]))[1:-1] for own in times[1:]]
    return all(own[-1] <= own[0] * _RECURRING_SPREAD for own in inner)


def _take_turns(watches: Sequence[Stopwatch], tests: Batch, seconds: float) -> list[tuple[list[float], ...]]:
    """For each one and each batch, the seconds of every round."""
    warming_up = [watch.time(tests) for watch in watches]
    # By the fastest, for which the trip through the pipe counts most.
    size = math.ceil(len(tests) * min(1, _BATCH_SECONDS / min(warming_up)))
    batches = [tests[start : start + size] for start in range(0, len(tests), size)]
    times: list[list[list[float]]] = [[[] for _ in watches] for _ in batches]
    began, rounds = time.monotonic(), 0
    waiting = list(zip(batches, times, strict=True))
    while waiting:
        for batch, own in waiting:
            for turn in range(rounds, rounds + len(watches)):
                own[turn % len(watches)].append(watches[turn % len(watches)].time(batch))
        rounds, spent = rounds + 1, time.monotonic() - began
        if rounds >= _FEWEST_ROUNDS and spent >= seconds:
            has_time = spent < seconds * _OVERTIME
            waiting = [(batch, own) for batch, own in waiting if has_time and not all(map(_is_settled, own))]
    return list(zip(*times, strict=True))


def _is_settled(times: Sequence[float]) -> bool:
    """Whether the best time was nearly reached twice more, and so is not merely the least disturbed."""
    best, _, third = sorted(times)[:3]
    return third <= best * 1.03


def _verdict(ratios: Sequence[float]) -> Verdict:
    """One process at either end may be an outlier."""
    inner = sorted(ratios)[1:-1]
    if median(ratios) >= _NOTABLE_RATIO:
        return "slower" if inner[0] > 1 else "unclear"
    return "same" if inner[0] > 1 / _NOTABLE_RATIO and inner[-1] < _NOTABLE_RATIO else "unclear"


def rank(
    identities: Sequence[Identity], times: Sequence[list[float]], starts: Sequence[list[float]], is_steady: bool
) -> list[Pace]:
    """Fastest first. A ratio is between processes that took turns with each other."""
    best_of_turn = [min(turn) for turn in zip(*times, strict=True)]
    fastest = min(times, key=lambda own: sorted(map(truediv, own, best_of_turn))[len(own) // 2 :])
    paces = []
    for identity, own, start in zip(identities, times, starts, strict=True):
        ratios = [mine / best for mine, best in zip(own, fastest, strict=True)]
        verdict: Verdict = "unclear"
        if is_steady:
            verdict = "fastest" if own is fastest else _verdict(ratios)
        paces.append(Pace(identity, median(own), median(start), median(ratios), min(ratios), max(ratios), verdict))
    return sorted(paces, key=lambda pace: (pace.verdict != "fastest", pace.ratio))
