"""Gives an executor inputs beyond those of the run, when the run's own answers do not show that it works.

They are sent under the type in question, are not judged, and leave no trace in the record. Neither injected faults nor
monitors get to see them.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from testdriver.core.block import pack_lines, unpack_case
from testdriver.core.comparisons import comparison_of
from testdriver.core.exactjson import dumps, loads, loads_as_written, request_as_written
from testdriver.core.results import Outcome, Verdict
from testdriver.core.sequences import read_annotation
from testdriver.core.streams import is_failure
from testdriver.core.tags import all_tags
from testdriver.datarun.whole_data import WholeData
from testdriver.driver.executors.base import Executor
from testdriver.driver.jobs.queue import TestQueue
from testdriver.driver.jobs.scheduler import Runner
from testdriver.driver.jobs.task import RunContext, Task
from testdriver.driver.settings import Unheard, Verdicts
from testdriver.suites.suite import Suite
from testdriver.transport.signals import Stop

# How many inputs go to one process after another. The first nearly always settles it.
_ROUNDS = (1, 3, 12, 48)
_INPUTS_FROM_A_SUITE = 32
# An executor that has failed a valid input gets this long for the others, and as long as some of its tests took.
_SECONDS_FOR_THE_REST, _TESTS_FOR_THE_REST = 2.0, 10
_QUIET_SECONDS = 3.0

Test = dict[str, Any]


def _spread(suite: Suite, executor: Executor, must_fail: bool) -> Iterator[Test]:
    """Some tests from all over the suite that the executor may be given: valid ones, or golden ones that must fail.

    Of a sequence only the first step may, since it needs no other.
    """
    chosen: list[bytes] = []
    begun: set[str] = set()
    is_golden = bool(comparison_of(suite.info.compare).streams)
    for block in suite.blocks:
        own = []
        for request, line, annotation in zip(block.requests(), block.expected(), block.annotations(), strict=True):
            wanted = loads(line) if is_golden or line.startswith(b" ") else {}
            marks, comparison = read_annotation(annotation), comparison_of(wanted.get("compare", suite.info.compare))
            is_of_the_kind = (is_golden and is_failure(wanted.get("result"))) == must_fail
            if is_of_the_kind and not (comparison.expects_refusal or marks.skip or marks.sequence in begun):
                own.append((request, line, annotation))
            if marks.sequence:
                begun.add(marks.sequence)
        for request, line, annotation in own[:: len(own) // _INPUTS_FROM_A_SUITE + 1]:
            case = unpack_case(request, line, annotation=annotation)
            if executor.without.keys().isdisjoint(all_tags(case.label, case.tags)):
                chosen.append(request)
    return map(loads_as_written, chosen[:: len(chosen) // _INPUTS_FROM_A_SUITE + 1])


def example_for(task: Task) -> str:
    """A line of config, with the fields of the task's tests."""
    fields = task.inputs.of_test(loads(task.queue.peek(0).requests[0])) or {"input": ""}
    keys = (name if name.isascii() and name.isidentifier() else dumps(name).decode() for name in fields)
    pairs = ", ".join(f'{key} = "..."' for key in keys)
    return f"valid_input = {{ {pairs} }}"


def is_interrupted(task: Task) -> bool:
    """--max-fail may stop a run at its last test, and known issues can then still make it green."""
    return task.run.stop.requested and not task.run.budget.exhausted


@dataclass(frozen=True)
class EvidenceSearch:
    """`say` tells a user who is kept waiting."""

    data: WholeData
    runner: Runner
    say: Callable[[str], None]

    def inputs(self, task: Task) -> Iterator[Test]:
        """`valid_input`, then the tests of its data, selected or not, first those of its own type. No label twice."""
        executor = task.state.executor
        for number, given in enumerate(executor.valid_input, 1):
            yield given | {"label": f"valid_input {number}"}
        labels = set()
        for must_fail in (False, True) if task.inputs.streams else (False,):
            for is_own in (True, False):
                for suite in (each for each in self.data.suites_of(task.name) if (each.type == task.type) == is_own):
                    for test in _spread(suite, executor, must_fail):
                        if test["label"] not in labels:
                            labels.add(test["label"])
                            yield test

    def tries(self, task: Task, inputs: Iterable[Test], has_failed_one: bool = False) -> Iterator[tuple[Test, Verdict]]:
        """Asks a round at a time, while the caller reads on. Only the first valid input gets a full timeout."""
        stop, began, is_said = Stop(), time.monotonic(), False
        seconds = _SECONDS_FOR_THE_REST + _TESTS_FOR_THE_REST * task.seconds / max(task.done, 1)
        deadline = began + seconds if has_failed_one else math.inf

        def meanwhile() -> None:
            nonlocal is_said
            if is_interrupted(task) or time.monotonic() > deadline:
                stop.request("stopped", "")
            elif time.monotonic() - began > _QUIET_SECONDS and not is_said:
                is_said = True
                self.say(f"note: trying {task.name} on other inputs, since its answers do not show that it works")

        settings = replace(task.run.settings, verify=False, max_fail=None, wrappers=(), jobs=1)
        run, waiting = RunContext(settings, Unheard(), stop, meanwhile=meanwhile), iter(inputs)
        sent_type = loads(task.queue.peek(0).requests[0])["test_type"]
        for size in _ROUNDS:
            tests, verdicts = [given | {"test_type": sent_type} for given in islice(waiting, size)], Verdicts()
            if not tests or is_interrupted(task):
                return
            expected = [b" " + dumps({"label": test["label"]}) for test in tests]
            block = pack_lines(list(map(request_as_written, tests)), expected)
            self.runner([task.for_tests(TestQueue([block]), verdicts, run)], run)
            yield from ((tests[index], verdict) for index, verdict in sorted(verdicts.items()))
            if stop.requested or any(verdict.outcome is Outcome.TIMEOUT for verdict in verdicts.values()):
                return
            # The first round tells what a start of the executor takes.
            deadline = min(deadline, time.monotonic() + seconds + len(_ROUNDS) * (time.monotonic() - began))
