"""Runs any list of steps outside a run, for callers that shrink or recombine sequences."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import replace as changed

from testdriver.core.block import annotation_line, pack_lines, unpack_case
from testdriver.core.results import Outcome, Verdict
from testdriver.core.sequences import read_annotation
from testdriver.driver.jobs.queue import TestQueue
from testdriver.driver.jobs.sequences.job import run_sequences
from testdriver.driver.jobs.sequences.steps import Judged
from testdriver.driver.jobs.task import ExecutorState, RunContext, Task
from testdriver.driver.settings import DriverSettings, Unheard
from testdriver.transport.signals import Stop

# A step's request, expected reply and annotation, as a block holds them.
Step = tuple[bytes, bytes, bytes]


def run_steps(
    state: ExecutorState, steps: Sequence[Step], compare: object, settings: DriverSettings, stop: Stop
) -> list[Verdict]:
    """The verdict of each step, after they have run as one sequence in a fresh process, with blame.

    The steps may come from any sequences, and their labels must differ. `compare` is their suite's comparison.
    """
    requests, expected_lines, annotations = zip(*steps, strict=True)
    in_one = [annotation_line(changed(read_annotation(line), sequence="steps")) for line in annotations]
    judged, run = Judged(), RunContext(replace(settings, max_fail=None), Unheard(), stop)
    queue = TestQueue([pack_lines(requests, expected_lines, in_one)])
    run_sequences(Task(state, "steps", compare, queue, judged, run, inputs=state.executor.inputs))
    verdicts = [Verdict(Outcome.NOT_RUN, reason="the executor did not get that far")] * len(steps)
    for index in judged.identical:
        verdicts[index] = Verdict(Outcome.PASS, unpack_case(requests[index], expected_lines[index]).expected)
    for outcome, indices, actuals in judged.answered:
        for index, actual in zip(indices, actuals, strict=True):
            verdicts[index] = Verdict(outcome, actual)
    for index, verdict in judged.rows:
        verdicts[index] = verdict
    return verdicts
