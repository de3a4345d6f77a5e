"""Finds a program that gives one and the same answer to every input, as it does when a flag is mistyped.

Such an answer shows nothing. It must not become an expectation, and golden tests that expect it already prove nothing.
Many sound runs have only one answer too, so it is doubted only if no other input gets another, and only if it is:

- a failure, whatever file or argument the message quotes;
- something that a command prints, such as its usage, even for nonsense. A silent success is how linters answer;
- about to replace expectations that differ from each other.

A call that loses its result still refuses invalid inputs, and still answers the steps of a sequence that may have any
result. So before an update, the tests that expect a result are also looked at by themselves.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import filterfalse, islice
from typing import Any

from msgspec import Struct

from testdriver.core.comparisons import comparison_of
from testdriver.core.doubts import Doubt
from testdriver.core.exactjson import dumps, equal, loads
from testdriver.core.replies import rejection_in
from testdriver.core.results import MISSING, Outcome, Result, Verdict
from testdriver.core.streams import ARGS, ENVIRONMENT, FILES, INPUT_FILE, STATUS, STDERR, STDOUT, is_failure
from testdriver.core.text import plural, show_value, with_texts
from testdriver.datarun.evidence import EvidenceSearch, Test, example_for, is_interrupted
from testdriver.driver.jobs.task import Task
from testdriver.record.reader import Section

_WORD = re.compile(r"\w+|\S")
# A logger puts it before each message.
_TIME_OF_DAY = re.compile(r"\d\d:\d\d:\d\d(?:[.,]\d+)?")
_NONSENSE = ")]} nonsense from testdriver, to see whether the input is read \" ' <\n"
_NONSENSE_LABEL = "nonsense from testdriver"
_WITH_AN_ANSWER = (Outcome.PASS, Outcome.FAIL, Outcome.INCONCLUSIVE, Outcome.ERROR, Outcome.CRASH)


@lru_cache(maxsize=16)
def _words_in(text: str) -> list[str]:
    """Every answer is held against the first."""
    return _WORD.findall(_TIME_OF_DAY.sub("", text))


class _Answer(Struct, frozen=True):
    """`value` is the result, or else the message. `names` are the words that it can quote without reading the input."""

    test: Test
    verdict: Verdict
    value: Any
    has_failed: bool
    names: frozenset[str]

    def is_like(self, other: "_Answer") -> bool:
        names = self.names | other.names

        def without_names(text: str) -> str:
            return " ".join(filterfalse(names.__contains__, _words_in(text)))

        if self.has_failed != other.has_failed:
            return False
        if equal(self.value, other.value):
            return True
        return bool(names) and equal(with_texts(self.value, without_names), with_texts(other.value, without_names))


def _says_something(value: Any, is_golden: bool) -> bool:
    return any(value.values()) if is_golden and isinstance(value, dict) else bool(value)


class _Answers:
    """What one task has answered so far."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._executor = task.state.executor.changed(inputs=task.inputs)
        # Whether tests that were started in the same way got different answers.
        self.are_varied = False
        # By the arguments and variables of a golden test, the first answer and the number of tests.
        self._first: dict[bytes, _Answer] = {}
        self._tests: Counter[bytes] = Counter()
        self.inputs: set[int] = set()

    def input_of(self, test: Test) -> int:
        return hash(dumps(self._task.inputs.of_test(test)))

    def _settings_of(self, test: Test) -> bytes:
        return dumps([test.get(ARGS), test.get(ENVIRONMENT)]) if self._task.inputs.streams else b""

    def add(self, test: Test, verdict: Verdict) -> None:
        if verdict.outcome not in _WITH_AN_ANSWER or verdict.protocol_error:
            return
        tree, has_result = self._task.inputs.tree, verdict.actual is not MISSING
        has_failed = not has_result or bool(self._task.inputs.streams and is_failure(verdict.actual))
        names = []
        if has_failed or (tree and self._executor.isolates_tests):
            # A file that testdriver writes for a test is named after its field.
            names += [test["label"], str(test.get(INPUT_FILE, "")), *test]
            names += [tree.root, *tree.suffixes] if tree else []
            names += self._executor.arguments_for(test) if has_failed else []
        value = verdict.actual if has_result else verdict.message
        answer = _Answer(test, verdict, value, has_failed, frozenset(_WORD.findall(" ".join(names))))
        settings = self._settings_of(test)
        self.are_varied |= not answer.is_like(self._first.setdefault(settings, answer))
        self._tests[settings] += 1
        if test["label"] != _NONSENSE_LABEL:
            self.inputs.add(self.input_of(test))

    def only_one(self) -> _Answer | None:
        """A few tests with arguments of their own do not count against it: `--version` works despite any other flag."""
        if self.are_varied or not self._tests:
            return None
        ((usual, tests),) = self._tests.most_common(1)
        answer = self._first[usual]
        fails_in_every_way = answer.has_failed and all(map(answer.is_like, self._first.values()))
        return answer if 2 * tests > self._tests.total() or fails_in_every_way else None


def _replaces_different_expectations(task: Task, answer: _Answer, search: EvidenceSearch) -> bool:
    suites = (suite for suite in search.data.suites_of(task.name) if suite.type == task.type)
    others = set()
    for line in (line for suite in suites for block in suite.blocks for line in block.expected()):
        expected = loads(line).get("result")
        if _says_something(expected, bool(task.inputs.streams)) and not equal(expected, answer.value):
            others.add(dumps(expected))
        if len(others) > 1:
            return True
    return False


def _is_suspect(task: Task, section: Section, answers: _Answers, search: EvidenceSearch, is_taken: bool) -> bool:
    answer = answers.only_one()
    if answer is None:
        return False
    if answer.verdict.actual is MISSING:
        # Only `record` makes an expectation of a refusal. For the passes of one, see refusals.py.
        is_refusal = rejection_in(answer.verdict) is not None or answer.verdict.outcome is Outcome.ERROR
        return is_refusal and not task.settings.verify
    if answer.has_failed:
        return True
    if task.state.executor.isolates_tests and _says_something(answer.value, bool(task.inputs.streams)):
        return is_taken or len(answers.inputs) > 1
    # The later steps of other sequences cannot be tried, so what those expect is no reason for a doubt.
    if not (is_taken and section.counts[Outcome.FAIL]) or section.suite.sequences:
        return False
    return _replaces_different_expectations(task, answer, search)


def _nonsense_like(test: Test, task: Task) -> Test:
    """A test that is started in the same way, and has nonsense in all that it reads."""
    nonsense: Test = dict.fromkeys(task.inputs.of_test(test), _NONSENSE)
    if task.inputs.streams:
        nonsense |= {name: test[name] for name in (ARGS, ENVIRONMENT, INPUT_FILE) if name in test}
        nonsense |= {FILES: dict.fromkeys(test[FILES], _NONSENSE)} if isinstance(test.get(FILES), dict) else {}
    return nonsense | {"label": _NONSENSE_LABEL}


def _other_inputs(task: Task, answer: _Answer, answers: _Answers, search: EvidenceSearch) -> Iterator[Test]:
    unasked = (test for test in search.inputs(task) if answers.input_of(test) not in answers.inputs)
    yield from islice(unasked, 1)
    if task.state.executor.isolates_tests and not answer.has_failed and len(answers.inputs) > 1:
        yield _nonsense_like(answer.test, task)
    yield from unasked


def _doubt(task: Task, answer: _Answer, inputs: int, which: str = "") -> Doubt:
    said = answer.value
    if task.inputs.streams and isinstance(said, dict):
        said = said.get(STDERR) or said.get(STDOUT) or answer.verdict.stderr or {STATUS: said.get(STATUS)}
    cause = (
        f"it gave the same {'failure' if answer.has_failed else 'answer'} to every input of {task.type}{which} "
        f"({plural(inputs, 'input')} tried), so nothing shows that it reads them: {show_value(said, 200)}"
    )
    remedy = "Check how it is started. If it works, add a test that gets another answer"
    if answer.has_failed:
        remedy += f", or name an input that it accepts in its table: {example_for(task)}"
    return Doubt(task.name, cause, remedy if answer.has_failed else f"{remedy}.", task.name, unless_failed=True)


def _one_answer(task: Task, section: Section, search: EvidenceSearch, is_taken: bool) -> Doubt | None:
    answers = _Answers(task)
    for result in section.results(_WITH_AN_ANSWER):
        answers.add(result.input | {"label": result.label}, result.as_given() or result)
        if answers.are_varied:
            return None
    if not (_is_suspect(task, section, answers, search, is_taken) and (answer := answers.only_one())):
        return None
    for test, verdict in search.tries(task, _other_inputs(task, answer, answers, search)):
        answers.add(test, verdict)
        if answers.are_varied:
            return None
    # One input cannot get different answers. A bare status, though, is what a script that dies on import gives too.
    is_bare = isinstance(answer.value, dict) and not _says_something(answer.value | {STATUS: 0}, is_golden=True)
    is_enough = len(answers.inputs) > 1 or (answer.has_failed and is_bare)
    stands = is_enough and answers.only_one() and not is_interrupted(task)
    return _doubt(task, answer, len(answers.inputs)) if stands else None


def _has_result(verdict: Verdict, task: Task) -> bool:
    return verdict.actual is not MISSING and not (task.inputs.streams and is_failure(verdict.actual))


def _expects_result(result: Result) -> bool:
    comparison = comparison_of(result.compare)
    return not (comparison.expects_refusal or (comparison.takes_any_result and result.expected is MISSING))


def _one_result(task: Task, section: Section, search: EvidenceSearch) -> Doubt | None:
    """The doubt for an update after which all the tests that expect a result would expect the same."""
    answers, of_any_step = _Answers(task), _Answers(task)
    expectations: set[bytes] = set()
    replaced = new = 0
    for result in section.results((Outcome.PASS, Outcome.FAIL)):
        if not _has_result(result, task):
            continue
        test, verdict = result.input | {"label": result.label}, result.as_given() or result
        if section.suite.sequences and not of_any_step.are_varied:
            of_any_step.add(test, verdict)
        if not _expects_result(result):
            continue
        answers.add(test, verdict)
        if answers.are_varied:
            return None
        # A query that has no results yet expects none.
        new += result.outcome is Outcome.FAIL and result.expected in (MISSING, [])
        is_silence = bool(task.inputs.streams) and not _says_something(result.expected, is_golden=True)
        if result.expected is not MISSING and not is_silence:
            expectations.add(dumps(result.expected))
            replaced += result.outcome is Outcome.FAIL
    # Steps are there to show a state, so sequences in which no result ever changes show nothing.
    is_stateless = new > 1 and of_any_step.only_one() and not section.suite.info.partial
    if not ((is_stateless or (replaced > 1 and len(expectations) > 1)) and (answer := answers.only_one())):
        return None
    # Of another sequence only the first step could be tried, which usually sets up.
    others = () if section.suite.sequences else _other_inputs(task, answer, answers, search)
    for test, tried in search.tries(task, others):
        if _has_result(tried, task):
            answers.add(test, tried)
        if answers.are_varied:
            return None
    # One input can get different answers only as a step.
    is_enough = len(answers.inputs) > 1 or section.suite.sequences
    stands = is_enough and answers.only_one() and not is_interrupted(task)
    return _doubt(task, answer, len(answers.inputs), " that expects a result") if stands else None


def one_answer_for_all(task: Task, section: Section, search: EvidenceSearch, takes_answers: bool) -> Doubt | None:
    """With `takes_answers`, those of the tests that did not pass are to become expectations."""
    is_taken = takes_answers and section.counts[Outcome.PASS] < section.total
    if task.state.cannot_start or not (is_taken or (task.inputs.streams and section.counts[Outcome.PASS])):
        return None
    doubt = _one_answer(task, section, search, is_taken)
    return doubt or (_one_result(task, section, search) if is_taken and section.counts[Outcome.FAIL] > 1 else None)
