"""Finds the tests whose expectation says nothing about the answer, such as a golden file with only `[...]`."""

from collections.abc import Callable, Sequence
from typing import Any

from testdriver.core.comparisons import Comparison, comparison_of
from testdriver.core.doubts import Doubt
from testdriver.core.tags import Annotation
from testdriver.core.text import plural, show_value

_REMEDY = "Expect some part of the right answer. If any answer will do, "
_IF_GOLDEN = "check only the status, as a case with `status = 0` and no `stdout` does."
_OTHERWISE = 'take the expectation out, and say so: compare = "accepted", or in a table if_missing = "accept".'


class VacuousTests:
    """Those of one suite, as it is read. Where a verifier judges, an expectation may mean anything."""

    def __init__(self, usual: Comparison, has_verifier: bool) -> None:
        self._usual, self._has_verifier = usual, has_verifier
        self._can_be_vacuous = type(usual).is_vacuous is not Comparison.is_vacuous
        self._first: tuple[int, Any, Comparison] | None = None
        self._count = 0

    def look_at(
        self, start: int, expectations: Sequence[Any], own: Sequence[Any] = (), annotations: Sequence[Annotation] = ()
    ) -> None:
        """Takes the tests from the position `start` on. `own` has their declarations, if any has one."""
        if self._has_verifier or not (self._can_be_vacuous or own):
            return
        for offset, expected in enumerate(expectations):
            comparison = comparison_of(own[offset]) if own and own[offset] is not None else self._usual
            if comparison.is_vacuous(expected):
                # A step that sets up or saves needs no expectation at all.
                marks = annotations[offset] if annotations else Annotation()
                if not (marks.skip or marks.setup or marks.save):
                    self._first = self._first or (start + offset, expected, comparison)
                    self._count += 1

    def doubts(self, locate: Callable[[int], str]) -> list[Doubt]:
        if not self._first:
            return []
        position, expected, comparison = self._first
        cause = f"the test would pass with a wrong answer too, since it expects only {show_value(expected, 80)}"
        if self._count > 1:
            cause += f". The same goes for {plural(self._count - 1, 'more test')}"
        remedy = _REMEDY + (_IF_GOLDEN if comparison.streams else _OTHERWISE)
        return [Doubt(locate(position), cause, remedy, unless_failed=True)]
