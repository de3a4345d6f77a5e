"""Whether two executors' values are one answer, by the verifier or the comparison of their suite."""

from testdriver.core import compare
from testdriver.core.replies import Verifier, judge
from testdriver.core.results import MISSING, Case, Outcome, Result


def _passes_for(wanted: Result, given: Result, verifier: Verifier | None) -> bool:
    # A pattern or a list of choices describes an expectation, and an answer is neither.
    declaration = wanted.compare if compare.accepts_identical(wanted.compare) else None
    try:
        compare.check_expectation(declaration, wanted.actual)
    except ValueError:
        return False
    case = Case(wanted.label, wanted.input, wanted.actual, declaration)
    return judge(case, {"result": given.actual}, verifier).outcome is Outcome.PASS


def are_alike(one: Result, other: Result, verifier: Verifier | None = None) -> bool:
    """Each would pass if the other were expected. A value that passed is never like one that failed."""
    outcomes = {one.outcome, other.outcome}
    if one.actual is MISSING or other.actual is MISSING or outcomes == {Outcome.PASS, Outcome.FAIL}:
        return False
    if not outcomes <= {Outcome.PASS, Outcome.FAIL, Outcome.INCONCLUSIVE}:
        return False
    return _passes_for(one, other, verifier) and _passes_for(other, one, verifier)
