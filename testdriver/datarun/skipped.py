"""The tests that their suite leaves out, for every executor or for some. They are in the plan, and get `skipped`."""

from functools import lru_cache, partial

from testdriver.core.doubts import BROKEN_EXPECTATION, NO_EXPECTATION, Doubt, UnjudgedTests
from testdriver.core.results import Outcome, Verdict
from testdriver.core.sequences import read_annotation
from testdriver.driver.executors.base import Executor
from testdriver.suites.suite import Suite

_MARKS = ("skip", "only_for", "not_for")


def _verdict(name: str, line: bytes) -> Verdict | None:
    annotation = read_annotation(line)
    if annotation.skip:
        return Verdict(Outcome.SKIPPED, reason=annotation.skip)
    if annotation.only_for and name not in annotation.only_for:
        return Verdict(Outcome.SKIPPED, reason=f"only for {', '.join(annotation.only_for)}")
    return Verdict(Outcome.SKIPPED, reason=f"not for {name}") if name in annotation.not_for else None


def skipped_tests(suite: Suite, executor: Executor) -> dict[int, Verdict]:
    """The verdict of each, by its position. A suite knows an executor by its name without a version, in any case."""
    name = executor.identity.implementation if executor.identity else executor.name
    verdict_for = lru_cache(maxsize=1024)(partial(_verdict, name.casefold()))
    skipped: dict[int, Verdict] = {}
    start = 0
    for block in suite.blocks:
        if any(map(block.has_annotated, _MARKS)):
            verdicts = enumerate(map(verdict_for, block.annotations()), start)
            skipped |= {index: verdict for index, verdict in verdicts if verdict}
        start += block.count
    return skipped


def leaving_out(wanted: bytes | None, positions: dict[int, Verdict], total: int) -> bytes | None:
    """A queue's mask, without the tests at these positions. None wants all."""
    if not positions:
        return wanted
    mask = bytearray(wanted or b"\1" * total)
    for index in positions:
        mask[index] = 0
    return bytes(mask)


def doubts_about(selected: Suite) -> list[Doubt]:
    """The suite's doubts, without those about tests that the selection has left out."""
    doubts = selected.info.doubts
    others = [doubt for doubt in doubts if not isinstance(doubt, UnjudgedTests)]
    if len(others) == len(doubts):
        return doubts
    reasons = (read_annotation(line).skip for block in selected.blocks for line in block.annotations() if line)
    return doubts if any(reason in (NO_EXPECTATION, BROKEN_EXPECTATION) for reason in reasons) else others
