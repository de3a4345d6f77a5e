from random import Random

import pytest

from testdriver.core.shrink import Budget, Shrunk, shrink


@pytest.mark.parametrize("seed", range(30))
def test_finds_exactly_the_items_that_are_needed(seed):
    random = Random(seed)
    items = list(range(random.randint(1, 60)))
    needed = sorted(random.sample(items, random.randint(1, min(4, len(items)))))
    asked = []

    def fails(part):
        asked.append(tuple(part))
        return set(needed) <= set(part)

    assert shrink(items, fails) == Shrunk(needed, is_minimal=True)
    assert len(asked) == len(set(asked))


def test_one_cause_takes_logarithmic_time():
    asked = []
    assert shrink(range(1024), lambda part: asked.append(part) or 1023 in part).items == [1023]
    assert len(asked) <= 20


@pytest.mark.parametrize("budget", [Budget(trials=3), Budget(seconds=-1)])
def test_a_spent_budget_gives_a_list_that_fails_and_is_not_called_minimal(budget):
    asked = []
    found = shrink(range(1024), lambda part: asked.append(part) or 1023 in part, budget)
    assert (1023 in found.items, found.is_minimal) == (True, False)
    assert len(asked) <= 3
