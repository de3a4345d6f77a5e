"""Several releases of one library among the executors: which upgrade they span, and which release changed an answer."""

from collections.abc import Sequence
from itertools import pairwise

from testdriver.core.identity import Identity
from testdriver.driver.executors.base import Executor
from testdriver.explore.hits import NO_ANSWER, Hit, kind_of


def _identity(executor: Executor) -> Identity:
    return executor.identity or Identity(executor.name)


def in_order_of_release(executors: Sequence[Executor]) -> list[Executor]:
    """The releases of each library side by side, the oldest first."""
    libraries = [_identity(executor).implementation for executor in executors]

    def place(executor: Executor) -> tuple[int, object]:
        return libraries.index(_identity(executor).implementation), _identity(executor).order

    return sorted(executors, key=place)


def upgrade_of(executors: Sequence[Executor]) -> dict[str, str] | None:
    """The library with its first and its last release, if all the executors are releases of one."""
    identities = list(map(_identity, executors))
    if len(identities) < 2 or len({identity.implementation for identity in identities}) > 1:
        return None
    return {"library": identities[0].implementation, "from": identities[0].version, "to": identities[-1].version}


def changed_in(hit: Hit, executors: Sequence[Executor]) -> list[str]:
    """The name of each release whose answer is not that of the release before it."""
    camp_of = {column: number for number, camp in enumerate(hit.camps) for column in camp}
    answering = [column for column in range(len(executors)) if kind_of(hit.answers[column]) != NO_ANSWER]
    return [
        executors[later].name
        for earlier, later in pairwise(answering)
        if _identity(executors[earlier]).implementation == _identity(executors[later]).implementation
        and camp_of[earlier] != camp_of[later]
    ]
