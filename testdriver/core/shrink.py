"""The search for the least that a failure needs: the fewest faults or earlier tests, or the smallest input."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, pairwise
from typing import Generic, TypeVar

from msgspec import Struct

T = TypeVar("T")


class Budget(Struct, frozen=True):
    """How much a search may cost."""

    trials: float = math.inf
    seconds: float = math.inf


class Shrunk(Struct, Generic[T], frozen=True):
    """The shortest failing list that was found. It `is_minimal` if no single item can be left out."""

    items: list[T]
    is_minimal: bool


UNLIMITED = Budget()
_MOST_AT_ONCE = 16


class _Allowance:
    """What is left of a budget."""

    def __init__(self, budget: Budget) -> None:
        self.trials = budget.trials
        self._deadline = time.monotonic() + budget.seconds

    @property
    def is_spent(self) -> bool:
        return self.trials <= 0 or time.monotonic() > self._deadline


def shrink(items: Sequence[T], fails: Callable[[list[T]], bool], budget: Budget = UNLIMITED) -> Shrunk[T]:
    """Shortens `items`, which must fail while the empty list must not. `fails` is asked about no list twice."""
    passing: set[tuple[int, ...]] = set()
    allowance = _Allowance(budget)
    is_spent = False

    def still_fails(positions: tuple[int, ...]) -> bool:
        nonlocal is_spent
        if positions in passing:
            return False
        is_spent = allowance.is_spent
        if is_spent:
            return False
        allowance.trials -= 1
        if fails([items[position] for position in positions]):
            return True
        passing.add(positions)
        return False

    kept, parts = tuple(range(len(items))), 2
    while len(kept) > 1 and not is_spent:
        cuts = list(pairwise(len(kept) * part // parts for part in range(parts + 1)))
        if smaller := next(filter(still_fails, (kept[start:end] for start, end in cuts)), None):
            kept, parts = smaller, 2
        elif smaller := next(filter(still_fails, (kept[:start] + kept[end:] for start, end in cuts)), None):
            kept, parts = smaller, max(parts - 1, 2)
        elif parts < len(kept):
            parts = min(2 * parts, len(kept))
        else:
            break
    return Shrunk([items[position] for position in kept], is_minimal=not is_spent)


def shrink_input(
    value: T,
    ways: Sequence[Callable[[T], Iterable[T]]],
    first_failing: Callable[[list[T]], int | None],
    budget: Budget = UNLIMITED,
) -> T:
    """Makes a failing `value` smaller until none of the `ways`, which each propose smaller values, finds one.

    `first_failing` is given several values at once, since a round trip to a process costs more than a test does.
    It is asked about no value twice, unless that came after the failing one.
    """
    allowance, tried = _Allowance(budget), {repr(value)}

    def step(proposals: Iterable[T], start: int) -> tuple[int, T] | None:
        numbered = ((place, repr(each), each) for place, each in islice(enumerate(proposals), start, None))
        fresh, at_once = (each for each in numbered if each[1] not in tried), 1
        while not allowance.is_spent and (some := list({each[1]: each for each in islice(fresh, at_once)}.values())):
            found = first_failing([proposal for _, _, proposal in some])
            allowance.trials -= len(some)
            tried.update(text for _, text, _ in some[: None if found is None else found + 1])
            if found is not None:
                return some[found][0], some[found][2]
            at_once = min(2 * at_once, _MOST_AT_ONCE)
        return None

    has_shrunk = True
    while has_shrunk:
        has_shrunk = False
        for way in ways:
            # The proposals before a success would mostly fail again, so they wait for the next turn.
            place = 0
            while smaller := step(way(value), place):
                (place, value), has_shrunk = smaller, True
    return value
