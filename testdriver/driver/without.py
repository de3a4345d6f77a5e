"""An executor's `without`: tests with such a tag are `unsupported`, and are never sent."""

from testdriver.core.results import Outcome, Verdict
from testdriver.core.tags import all_tags
from testdriver.driver.task import Task


def settle_opted_out(task: Task) -> None:
    """Takes those tests out of a queue that no job has taken from yet, and records them."""
    without = task.state.executor.without
    if not without:
        return
    tests = (test for block in task.queue.blocks for test in zip(block.labels(), block.tags(), strict=True))
    reasons = {}
    for index, (label, own) in enumerate(tests):
        if lacking := [tag for tag in all_tags(label, own) if tag in without]:
            reasons[index] = f"without {lacking[0]}: {without[lacking[0]]}"
    if left_out := task.queue.leave_out(reasons):
        task.sink.verdicts((index, Verdict(Outcome.UNSUPPORTED, reason=reasons[index])) for index in left_out)
        task.finished(len(left_out), 0)
