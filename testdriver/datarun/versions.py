"""Doubts declared versions that nothing tells apart."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from testdriver.core.doubts import Doubt
from testdriver.driver.jobs.task import ExecutorState
from testdriver.driver.probe import is_unconfirmed


def _as_started(state: ExecutorState) -> tuple[object, ...]:
    """Its variables include those that its set-up command exported."""
    executor = state.executor
    return executor.text, executor.folder, executor.environment, executor.data, state.probe.version


def versions_that_are_one(states: Sequence[ExecutorState]) -> Iterator[Doubt]:
    """A version that a program cannot tell is taken on trust, but not if another version starts the same program."""
    declared = [state for state in states if state.executor.required_version and not state.cannot_start]
    for one, other in combinations(declared, 2):
        unconfirmed = [state for state in (one, other) if is_unconfirmed(state.executor, state.probe.version)]
        is_another_version = one.executor.required_version != other.executor.required_version
        if unconfirmed and is_another_version and _as_started(one) == _as_started(other):
            name = unconfirmed[-1].executor.name
            cause = f"{one.executor.name} and {other.executor.name} start the same program in the same way"
            yield Doubt(name, cause, "Put {version} in the command, the `folder` or a variable.", name)
