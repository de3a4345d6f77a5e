"""The phrases that start processes, and the names that those get."""

from collections import Counter
from collections.abc import Iterable, Iterator

from testdriver.scenarios.builtin_steps import compiled, split_names
from testdriver.scenarios.model import Step

NAME = r"([\w-]+)"
START_UNNAMED = ".*start an? (.*) process"
START_NAMED = f".*start an? (.+) process named {NAME}.*"
START_LISTED = r"Processes start ([\w, -]+)"


def listed(entries: str) -> Iterator[tuple[str, str]]:
    """The config and the name of each process in `A, B as NAME`."""
    for entry in split_names(entries):
        config, _, name = entry.partition(" as ")
        yield config.strip(), name.strip() or config


def numbered(config: str, earlier: int) -> str:
    return f"{config}-{earlier + 1}" if earlier else config


def names_given(steps: Iterable[Step], starts: Counter[str]) -> Iterator[str]:
    """The names that these steps may give to processes. `starts` counts the processes of each config."""
    for step in steps:
        if step.children:
            yield from names_given(step.children, starts)
        elif found := compiled(START_UNNAMED).match(step.text):
            starts[found[1]] += 1
            yield from (numbered(found[1], earlier) for earlier in range(starts[found[1]]))
        elif found := compiled(START_NAMED).match(step.text):
            starts[found[1]] += 1
            yield found[2]
        elif found := compiled(START_LISTED).match(step.text):
            starts.update(config for config, _ in listed(found[1]))
            yield from (name for _, name in listed(found[1]))
