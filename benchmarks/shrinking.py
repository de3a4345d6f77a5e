"""Shrinking beside Hypothesis's, on three problems whose smallest input is known.

Each side starts from a failing input of its own drawing. Evaluations are counted from that input on. A size is the
number of integers and lists in an input.
"""

import sys
from pathlib import Path
from random import Random
from statistics import mean

from hypothesis import find, settings, strategies

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.smallest import PROBLEMS, shrunk, size_of

SEEDS = 40


def by_hypothesis(name: str, seed: int) -> tuple[object, int]:
    verdicts: list[bool] = []

    def fails(value: object) -> bool:
        verdicts.append(PROBLEMS[name][1](value))
        return verdicts[-1]

    integers = strategies.lists(strategies.integers())
    strategy = strategies.lists(integers) if "nested" in name else integers
    found = find(strategy, fails, settings=settings(database=None, max_examples=10_000), random=Random(seed))
    return found, len(verdicts) - verdicts.index(True) - 1


def main() -> None:
    print(
        "| Problem | Smallest size | Shrinker | Reached in | Mean size | Mean evaluations |\n|---|--:|---|--:|--:|--:|"
    )
    for name, (_, _, smallest) in PROBLEMS.items():
        for shrinker, shrink in (("testdriver", shrunk), ("Hypothesis", by_hypothesis)):
            values, evaluations = zip(*(shrink(name, seed) for seed in range(SEEDS)), strict=True)
            sizes = list(map(size_of, values))
            figures = f"{sizes.count(smallest) / SEEDS:.0%} | {mean(sizes):.1f} | {mean(evaluations):.0f}"
            print(f"| {name.capitalize()} | {smallest} | {shrinker} | {figures} |")


if __name__ == "__main__":
    main()
