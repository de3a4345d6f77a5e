"""Checks that a test which passed by being refused was refused for its input.

A script that dies on import refuses everything, and so passes every test of invalid input. Such passes count only if
the executor also gives a result to some test of the same type. Usually the run itself shows that. If it does not,
because it has only invalid tests or selects only those, the executor is given valid inputs until one gets a result:
its `valid_input`, then the valid tests of its data, selected or not. They are sent under the type in question, are not
judged, and leave no trace in the record. If none gets a result, the passes are in doubt.

An executor that works may still throw in its own code for some tests. That shows when a test which takes any error
passes with the very error that a valid test gets.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, islice
from typing import Any

from testdriver.core.block import pack_lines, unpack_case
from testdriver.core.comparisons import comparison_of
from testdriver.core.doubts import Doubt
from testdriver.core.exactjson import dumps, loads, loads_as_written, request_as_written
from testdriver.core.metadata import SectionInfo
from testdriver.core.replies import rejection_in
from testdriver.core.results import MISSING, Outcome, Verdict
from testdriver.core.sequences import read_annotation
from testdriver.core.tags import all_tags
from testdriver.core.text import plural, show_value
from testdriver.datarun.whole_data import WholeData
from testdriver.driver.executors.base import Executor
from testdriver.driver.jobs.queue import TestQueue
from testdriver.driver.jobs.scheduler import Runner
from testdriver.driver.jobs.task import RunContext, Task
from testdriver.driver.settings import ResultSink, Unheard
from testdriver.suites.suite import Suite
from testdriver.transport.signals import Stop

_MOST_MESSAGES = 10_000
_MESSAGE_CHARACTERS = 1000
# How many valid inputs go to one process after another. The first nearly always settles it.
_ROUNDS = (1, 3, 12, 48)
_INPUTS_FROM_A_SUITE = 32

Test = dict[str, Any]


class Answers:
    """A ResultSink that notes what kinds of answer one task gets, and passes them on to `sink`."""

    def __init__(self, sink: ResultSink | None = None) -> None:
        self._sink = sink
        self.has_result = False
        self.has_timeout = False
        self.passed_by_refusal = 0
        self.last_reason = ""
        # For each message of an `error` reply, the tests that passed with it, and how many others got it.
        self.passed_with_error: dict[str, list[int]] = {}
        self.failed_with_error: Counter[str] = Counter()

    def describe(self, info: SectionInfo) -> None:
        if self._sink:
            self._sink.describe(info)

    def passed(self, indices: Sequence[int]) -> None:
        if indices:
            self.has_result = True
        if self._sink:
            self._sink.passed(indices)

    def actuals(self, outcome: Outcome, indices: Sequence[int], actuals: Sequence[Any]) -> None:
        if indices:
            self.has_result = True
        if self._sink:
            self._sink.actuals(outcome, indices, actuals)

    def verdicts(self, verdicts: Iterable[tuple[int, Verdict]]) -> None:
        rows = list(verdicts)
        for index, verdict in rows:
            self.note(index, verdict)
        if self._sink:
            self._sink.verdicts(rows)

    def note(self, index: int, verdict: Verdict) -> None:
        self.last_reason = verdict.message or verdict.reason
        if verdict.actual is not MISSING and verdict.outcome is not Outcome.UNSUPPORTED:
            self.has_result = True
        elif verdict.outcome is Outcome.TIMEOUT:
            self.has_timeout = True
        elif verdict.outcome is Outcome.PASS:
            self.passed_by_refusal += 1
        is_error_reply = verdict.refuses and not verdict.protocol_error and rejection_in(verdict) is None
        if is_error_reply and len(self.passed_with_error) + len(self.failed_with_error) < _MOST_MESSAGES:
            message = verdict.message[:_MESSAGE_CHARACTERS]
            if verdict.outcome is Outcome.PASS:
                self.passed_with_error.setdefault(message, []).append(index)
            elif verdict.outcome is Outcome.ERROR:
                self.failed_with_error[message] += 1


def _valid_tests(suite: Suite, executor: Executor) -> Iterator[Test]:
    """Some tests from all over the suite that expect no refusal, and that the executor may be given.

    Of a sequence only the first step may, since it needs no other.
    """
    valid: list[bytes] = []
    begun: set[str] = set()
    for block in suite.blocks:
        own = []
        for request, line, annotation in zip(block.requests(), block.expected(), block.annotations(), strict=True):
            compare = loads(line).get("compare", suite.info.compare) if line.startswith(b" ") else suite.info.compare
            marks = read_annotation(annotation)
            if not (comparison_of(compare).expects_refusal or marks.skip or marks.sequence in begun):
                own.append((request, line, annotation))
            if marks.sequence:
                begun.add(marks.sequence)
        for request, line, annotation in own[:: len(own) // _INPUTS_FROM_A_SUITE + 1]:
            case = unpack_case(request, line, annotation=annotation)
            if executor.without.keys().isdisjoint(all_tags(case.label, case.tags)):
                valid.append(request)
    return map(loads_as_written, valid[:: len(valid) // _INPUTS_FROM_A_SUITE + 1])


def _inputs_to_try(task: Task, data: WholeData) -> Iterator[Test]:
    """Tests of the task's own type come before those of any other. No label comes twice."""
    executor = task.state.executor
    for number, given in enumerate(executor.valid_input, 1):
        yield given | {"label": f"valid_input {number}"}
    labels = set()
    for is_own in (True, False):
        for suite in (suite for suite in data.suites_of(task.name) if (suite.type == task.type) == is_own):
            for test in _valid_tests(suite, executor):
                if test["label"] not in labels:
                    labels.add(test["label"])
                    yield test


def _try_valid_inputs(task: Task, data: WholeData, runner: Runner, stop: Stop) -> Answers:
    """Stops at the first result. Neither injected faults nor monitors get to see these tests."""
    answers, inputs = Answers(), _inputs_to_try(task, data)
    settings = replace(task.run.settings, verify=False, max_fail=None, wrappers=(), jobs=1)
    run = RunContext(settings, Unheard(), stop)
    sent_type = loads(task.queue.peek(0).requests[0])["test_type"]
    for size in _ROUNDS:
        if tests := [given | {"test_type": sent_type} for given in islice(inputs, size)]:
            expected = [b" " + dumps({"label": test["label"]}) for test in tests]
            block = pack_lines(list(map(request_as_written, tests)), expected)
            runner([task.for_tests(TestQueue([block]), answers, run)], run)
        if answers.has_result or answers.has_timeout:
            break
    return answers


def _example_for(task: Task) -> str:
    """A line of config, with the fields of the task's tests."""
    fields = task.inputs.of_test(loads(task.queue.peek(0).requests[0])) or {"input": ""}
    keys = (name if name.isascii() and name.isidentifier() else dumps(name).decode() for name in fields)
    pairs = ", ".join(f'{key} = "..."' for key in keys)
    return f"valid_input = {{ {pairs} }}"


def unproven_refusals(task: Task, answers: Answers, data: WholeData, runner: Runner) -> Iterator[Doubt]:
    """Raises a doubt if tests passed by a refusal, and no input at all can be found that gets a result."""
    if answers.has_result or not answers.passed_by_refusal or task.gave_up or task.state.cannot_start:
        return
    # --max-fail may stop a run at its last test, and known issues can then still make it green.
    stop = Stop() if task.run.budget.exhausted else task.run.stop
    tried = Answers() if stop.requested else _try_valid_inputs(task, data, runner, stop)
    if tried.has_result or stop.requested:
        return
    cause = f"it refused the invalid inputs of {task.type}, but nothing shows that it accepts any input"
    if tried.last_reason:
        cause += f". A valid one got: {show_value(tried.last_reason, 200)}"
    remedy = f"If it works, add a valid test, or name an input that it accepts in its table: {_example_for(task)}"
    yield Doubt(task.name, cause, remedy, task.name, unless_failed=True)


def shared_errors(task: Task, answers: Answers, failed_with: Counter[str]) -> Iterator[Doubt]:
    """`failed_with` counts the errors that the executor's valid tests got, over all its suites."""
    for message in sorted(answers.passed_with_error.keys() & failed_with.keys()) if answers.has_result else ():
        wanted = bytearray(sum(block.count for block in task.queue.blocks))
        for index in answers.passed_with_error[message]:
            wanted[index] = 1
        lines = compress(chain.from_iterable(block.expected() for block in task.queue.blocks), wanted)
        # A test that names its message has said which error it means.
        unnamed = sum(not isinstance(loads(line).get("result"), str) for line in lines)
        if unnamed:
            cause = (
                f"it passed {plural(unnamed, 'test')} of {task.type} with the same error that it failed "
                f"{failed_with[message]:,} with, so its own code may be what throws: {show_value(message, 200)}"
            )
            remedy = (
                "If that is the implementation refusing the input, answer `rejected`, "
                "or say so in its table with `rejects` or `errors_are_rejections = true`."
            )
            yield Doubt(task.name, cause, remedy, task.name, unless_failed=True)
            return
