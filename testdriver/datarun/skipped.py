"""The tests that their suite's table skips. They are in the plan, get `skipped`, and reach no executor."""

from testdriver.core.exactjson import loads
from testdriver.core.results import Outcome, Verdict
from testdriver.suites.suite import Suite


def skipped_tests(suite: Suite) -> dict[int, Verdict]:
    """The verdict of each, by its position."""
    if not suite.info.declaration:
        return {}
    lines = (line for block in suite.blocks for line in block.annotations())
    reasons = ((index, loads(line).get("skip")) for index, line in enumerate(lines) if b'"skip"' in line)
    return {index: Verdict(Outcome.SKIPPED, reason=reason) for index, reason in reasons if reason}


def leaving_out(wanted: bytes | None, positions: dict[int, Verdict], total: int) -> bytes | None:
    """A queue's mask, without the tests at these positions. None wants all."""
    if not positions:
        return wanted
    mask = bytearray(wanted or b"\1" * total)
    for index in positions:
        mask[index] = 0
    return bytes(mask)
