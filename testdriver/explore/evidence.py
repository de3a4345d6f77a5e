"""The doubts of a search: the ways in which "no findings" can be true and yet show nothing. No I/O."""

from collections.abc import Iterator, Sequence

from testdriver.core.comparisons import comparison_of
from testdriver.core.doubts import Doubt
from testdriver.core.exactjson import equal
from testdriver.core.results import MISSING, Case
from testdriver.core.text import show_value
from testdriver.explore.recording import Explored
from testdriver.explore.search import Tally


def uncompared(explored: Explored) -> Iterator[Doubt]:
    """Where an executor or a whole suite was not compared, although it took part.

    A suite may hold every input that there is. A search can then only repeat it, and that is no reason for doubt.
    """
    tally, remedy = explored.tally, "Choose other executors or types, or give the search more time."
    if not tally.compared or (tally.has_left_suite and not tally.is_compared_beyond_suite):
        yield Doubt(explored.type, "no new input got two answers", remedy, unless_failed=True)
        return
    for column, name in enumerate(explored.names if tally.has_left_suite else ()):
        if column not in tally.answering:
            cause = f"{name} answered no new input, so nothing is known of it"
            yield Doubt(explored.type, cause, "Leave it out with --exec.", name, unless_failed=True)


def one_answer_to_all(explored: Explored, suite_tally: Tally, cases: Sequence[Case]) -> Iterator[Doubt]:
    """Executors that print their result instead of returning it agree on every input.

    A lone executor is searched for crashes, and need not return anything.
    """
    tallies = (explored.tally, suite_tally)
    rows = [tally.agreed[1] for tally in tallies if tally.agreed] + [each.hit.answers for each in explored.findings]
    results = [answer.actual for row in rows for answer in row if answer.actual is not MISSING]
    expected = [c.expected for c in cases if c.expected is not MISSING and comparison_of(c.compare).passes_identical]
    if len(explored.names) < 2 or not results or any(tally.has_other_result for tally in tallies):
        return
    if _are_all_equal(results) and not _are_all_equal(expected):
        cause = f"every result was {show_value(results[0])}, but the tests expect several"
        remedy = (
            "See with `testdriver run` whether the executors return the library's result. "
            'To compare only which inputs they accept, give the suite compare = "accepted".'
        )
        yield Doubt(explored.type, cause, remedy, unless_failed=True)


def _are_all_equal(values: Sequence[object]) -> bool:
    return all(equal(value, values[0]) for value in values)
