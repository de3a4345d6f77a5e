"""The doubts of a search: the ways in which "no findings" can be true and yet show nothing. No I/O."""

from collections import Counter
from collections.abc import Iterator, Sequence

from testdriver.core.comparisons import comparison_of
from testdriver.core.doubts import Doubt
from testdriver.core.exactjson import equal
from testdriver.core.results import MISSING, Case
from testdriver.core.text import plural, show_value
from testdriver.driver.executors.base import Executor
from testdriver.explore.recording import Explored
from testdriver.explore.search import SuiteTrial
from testdriver.explore.subjects import Subject

_LEAST_COMPARED = 0.1


def doubts_of(explored: Explored, trial: SuiteTrial) -> Iterator[Doubt]:
    """For a search that ran to its end, of single inputs or of sequences."""
    yield from _uncompared(explored)
    yield from _one_answer_to_all(explored, trial)
    yield from _mostly_refused(explored.type, trial)


def nobody_to_compare_with(subjects: Sequence[Subject], executors: Sequence[Executor]) -> Iterator[Doubt]:
    """A user who gives several executors expects them to be compared. That takes a suite which two of them run."""
    if len(executors) > 1 and all(len(subject.executors) == 1 for subject in subjects):
        test_type, name = subjects[0].suite.type, subjects[0].executors[0].name
        remedy = "Add its type to the `types` of another. To search one executor for crashes, name it with --exec."
        yield Doubt(test_type, f"only {name} takes this suite, and no other suite has two executors", remedy)


def _uncompared(explored: Explored) -> Iterator[Doubt]:
    """Where an executor or a whole suite was not compared, although it took part.

    A suite may hold every input that there is. A search can then only repeat it, and that is no reason for doubt.
    """
    tally, remedy = explored.tally, "Choose other executors or types, or give the search more time."
    if not tally.compared or (tally.has_left_suite and not tally.is_compared_beyond_suite):
        yield Doubt(explored.type, "no new input got two answers", remedy, unless_failed=True)
        return
    if tally.first_unusable and tally.unusable > tally.compared:
        cause = f"nobody gave a usable reply to most inputs: {tally.first_unusable[1]}"
        yield Doubt(explored.type, cause, "Let the executors return values that JSON can hold.", unless_failed=True)
    elif _LEAST_COMPARED * (tally.total - tally.avoided) > tally.compared:
        cause = f"only {tally.compared:,} of {plural(tally.total, 'input')} got two answers"
        remedy = "See which executor answers `unsupported`. If that is right, narrow the search with --vary or --fix."
        yield Doubt(explored.type, cause, remedy, unless_failed=True)
    for column, name in enumerate(explored.names if tally.has_left_suite else ()):
        if column not in tally.answering:
            cause = f"{name} answered no new input, so nothing is known of it"
            yield Doubt(explored.type, cause, "Leave it out with --exec.", name, unless_failed=True)


def _one_answer_to_all(explored: Explored, trial: SuiteTrial) -> Iterator[Doubt]:
    """Executors that print their result instead of returning it agree on every input.

    A lone executor is searched for crashes, and need not return anything.
    """
    tallies = (explored.tally, trial.tally)
    rows = [tally.agreed[1] for tally in tallies if tally.agreed] + [each.hit.answers for each in explored.findings]
    results = [answer.actual for row in rows for answer in row if answer.actual is not MISSING]
    if len(explored.names) < 2 or not results or any(tally.has_other_result for tally in tallies):
        return
    expected = [case.expected for case in trial.cases if _expects_result(case)]
    expects_nothing = all(case.expected is MISSING for case in trial.cases)
    if _are_all_equal(results) and (expects_nothing or not _are_all_equal(expected)):
        cause = f"every result was {show_value(results[0])}, so nothing shows that the executors read the inputs"
        remedy = (
            "See with `testdriver run` whether the executors return the library's result. "
            'To compare only which inputs they accept, give the suite compare = "accepted".'
        )
        yield Doubt(explored.type, cause, remedy, unless_failed=True)


def _mostly_refused(test_type: str, trial: SuiteTrial) -> Iterator[Doubt]:
    """A slip in the call is the same for two releases, and then they agree by raising the same exception."""
    valid = sum(map(_expects_result, trial.tried))
    messages = Counter(message for case, message in trial.refused_by_all if _expects_result(case))
    if 2 * messages.total() > valid:
        ((message, _),) = messages.most_common(1)
        cause = (
            f"no executor gave a result to {messages.total():,} of the {valid:,} tests that expect one, "
            f"so their agreement shows little: {show_value(message, 200)}"
        )
        remedy = "See with `testdriver run` whether the call is right. If it is, leave those tests out with --skip."
        yield Doubt(test_type, cause, remedy, unless_failed=True)


def _expects_result(case: Case) -> bool:
    return case.expected is not MISSING and comparison_of(case.compare).passes_identical


def _are_all_equal(values: Sequence[object]) -> bool:
    return all(equal(value, values[0]) for value in values)
