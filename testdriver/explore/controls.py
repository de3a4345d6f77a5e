"""Notices when an input has spoilt a warm process, so that it answers other inputs differently from then on.

A key `__proto__` does that to many a JavaScript library. If one executor is spoilt, the search drowns in hits that are
none. If all are, they may agree on everything. So a few *controls*, inputs whose answers are known, are asked again.
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from testdriver.core.results import Outcome, Verdict
from testdriver.core.shrink import Budget, shrink
from testdriver.explore.fields import Input
from testdriver.explore.hits import RESULT, kind_of
from testdriver.explore.panel import Panel
from testdriver.triage.disagreement import FATAL

_MOST_CONTROLS, _INPUTS_FOR_A_CONTROL = 8, 128
# Each trial takes a new process.
_BUDGET_FOR_BLAME = Budget(trials=40, seconds=3)


class Spoiling(NamedTuple):
    """After the `culprit`, if a single one was found, the executor gives another answer to the `control`."""

    executor: str
    control: Input
    culprit: Input | None


class Controls:
    """`spoilings` has the first one of each executor."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self._known: deque[tuple[Input, Sequence[Verdict]]] = deque(maxlen=_MOST_CONTROLS)
        self.spoilings: dict[int, Spoiling] = {}

    def renew(self, inputs: Sequence[Input], rows: Sequence[Sequence[Verdict]]) -> None:
        """Takes some of these for controls, so that they are like the inputs that are being made."""
        answered = [(given, row) for given, row in zip(inputs, rows, strict=False) if kind_of(row[0]) == RESULT]
        self._known += (each for each in answered[::_INPUTS_FOR_A_CONTROL] if not _is_fatal(each[1]))

    def find_spoilt(self) -> bool:
        """Whether a process was spoilt since the last call. If so, all are new now."""
        suspects, changed = list(self._panel.lately_asked), self._changed()
        self._panel.lately_asked.clear()
        if not changed:
            return False
        column, control, known = changed
        self._panel.restart()
        if self._differs(control, known, self._panel.ask_after(column, [], control)):
            # The answer changes by itself, as the time of day does.
            self._known.clear()
            return False
        if column not in self.spoilings:

            def spoil(earlier: list[Input]) -> bool:
                return self._differs(control, known, self._panel.ask_after(column, earlier, control))

            culprits = shrink(suspects, spoil, _BUDGET_FOR_BLAME).items
            culprit = culprits[0] if len(culprits) == 1 < len(suspects) else None
            self.spoilings[column] = Spoiling(self._panel.members[column].executor.name, control, culprit)
        return True

    def _differs(self, control: Input, known: Verdict, answer: Verdict) -> bool:
        """A late reply only shows that the machine is busy."""
        if answer == known or answer.outcome is Outcome.TIMEOUT:
            return False
        return kind_of(answer) != RESULT or self._panel.referee.hit(control, [known, answer]) is not None

    def _changed(self) -> tuple[int, Input, Verdict] | None:
        inputs = [given for given, _ in self._known]
        for column, answers in self._panel.ask_each_process(inputs) if inputs else ():
            for (given, row), answer in zip(self._known, answers, strict=False):
                if kind_of(row[column]) == RESULT and self._differs(given, row[column], answer):
                    return column, given, row[column]
        return None


def _is_fatal(row: Sequence[Verdict]) -> bool:
    return any(answer.outcome in FATAL for answer in row)
