"""Executors that answer one input in different ways. `compare` finds that in records, and `explore` in new inputs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from testdriver.core.comparisons import comparison_to_show
from testdriver.core.replies import Verifier, judge
from testdriver.core.results import Case, Outcome, Verdict

FATAL = (Outcome.CRASH, Outcome.TIMEOUT)

Answer = TypeVar("Answer", bound=Verdict | None, covariant=True)


@dataclass(frozen=True)
class Disagreement(Generic[Answer]):
    """One input, and an answer for each executor, which is called a column.

    A camp is a list of the columns that gave the same answer. The largest camp comes first, and a column without an
    answer is in none. There may be a single camp: all crashed, or all gave the same wrong answer.
    """

    input: dict[str, Any]
    answers: Sequence[Answer]
    camps: list[list[int]]

    def answer_of(self, camp: Sequence[int]) -> Verdict:
        answer: Verdict | None = self.answers[camp[0]]
        assert answer
        return answer

    @property
    def is_fatal(self) -> bool:
        return any(self.answer_of(camp).outcome in FATAL for camp in self.camps)

    @property
    def majority(self) -> list[int]:
        """The camp that has more than half of the answers, crashes and hangs aside. Empty if there is none."""
        camps = [camp for camp in self.camps if self.answer_of(camp).outcome not in FATAL]
        return camps[0] if camps and 2 * len(camps[0]) > sum(map(len, camps)) else []

    @property
    def odd_one_out(self) -> int | None:
        """The column that stands alone against the majority, if there is one."""
        others = [column for camp in self.camps if camp != self.majority for column in camp]
        return others[0] if len(others) == 1 else None


def camps_of(groups: Iterable[list[int]], agree: Callable[[int, int], bool]) -> list[list[int]]:
    """Joins groups of columns into camps, in which each two columns `agree`.

    Each pair is asked, since agreeing need not be transitive: 1.0 and 1.2 are both within 0.1 of 1.1.
    """
    camps: list[list[int]] = []
    for group in groups:
        for camp in camps:
            if all(agree(one, other) for one in camp for other in group):
                camp[:] = sorted(camp + group)
                break
        else:
            camps.append(group)
    return sorted(camps, key=len, reverse=True)


def are_alike(one: Any, other: Any, given: dict[str, Any], compare: Any, verifier: Verifier | None) -> bool:
    """Whether each of two results would pass if the other were expected."""
    # A pattern or a list of choices describes an expectation, and a result is neither.
    declaration = compare if comparison_to_show(compare).passes_identical else None

    def passes(expected: Any, actual: Any) -> bool:
        if declaration and not comparison_to_show(declaration).can_expect(expected):
            return False
        return judge(Case("", given, expected, declaration), {"result": actual}, verifier).outcome is Outcome.PASS

    return passes(one, other) and passes(other, one)
