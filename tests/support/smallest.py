"""Problems whose smallest failing input is known: for each a way to draw an input, its failure, and that size."""

import random

from testdriver.core.shrink import shrink_input
from testdriver.core.smaller import smaller


def _integers(chance):
    return [
        chance.randint(-(10 ** chance.randint(1, 9)), 10 ** chance.randint(1, 9)) for _ in range(chance.randint(0, 20))
    ]


def size_of(value):
    """How many numbers and lists it is made of."""
    return 1 + sum(map(size_of, value)) if isinstance(value, list) else 1


PROBLEMS = {
    "a list that differs from its reverse": (_integers, lambda items: items != items[::-1], size_of([0, 1])),
    "a list with a value of 900 or more": (_integers, lambda items: max(items, default=0) >= 900, size_of([900])),
    "five distinct integers across nested lists": (
        lambda chance: [_integers(chance)[:4] for _ in range(chance.randint(1, 10))],
        lambda lists: len({item for items in lists for item in items}) >= 5,
        size_of([[0, 1, -1, 2, -2]]),
    ),
}


def shrunk(name, seed):
    """The smallest input that is reached from a random failing one, and how many inputs were tried on the way."""
    draw, fails, _ = PROBLEMS[name]
    chance, tried = random.Random(seed), []
    while not fails(start := draw(chance)):
        pass

    def first_failing(values):
        tried.extend(values)
        return next((place for place, value in enumerate(values) if fails(value)), None)

    return shrink_input(start, [smaller], first_failing), len(tried)
