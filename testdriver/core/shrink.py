"""Delta debugging: the one search for the fewest faults, earlier tests or parts that a failure needs."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Budget:
    """How much a search may cost."""

    trials: float = math.inf
    seconds: float = math.inf


@dataclass(frozen=True)
class Shrunk(Generic[T]):
    """The shortest failing list that was found. It `is_minimal` if no single item can be left out."""

    items: list[T]
    is_minimal: bool


UNLIMITED = Budget()


def shrink(items: Sequence[T], fails: Callable[[list[T]], bool], budget: Budget = UNLIMITED) -> Shrunk[T]:
    """Shortens `items`, which must fail while the empty list must not. `fails` is asked about no list twice."""
    passing: set[tuple[int, ...]] = set()
    deadline = time.monotonic() + budget.seconds
    trials = 0
    is_spent = False

    def still_fails(positions: tuple[int, ...]) -> bool:
        nonlocal trials, is_spent
        if positions in passing:
            return False
        is_spent = trials >= budget.trials or time.monotonic() > deadline
        if is_spent:
            return False
        trials += 1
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
