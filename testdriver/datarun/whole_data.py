"""All the tests that an executor has, also those that a run leaves out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from testdriver.core.errors import UserError
from testdriver.datarun.plan import Assignment, plan_run
from testdriver.datarun.request import Stage
from testdriver.suites.suite import Suite


class WholeData:
    """Serves the checks that must not depend on a selection or a shard. It reads a suite again only when asked."""

    def __init__(self, stage: Stage, plan: Sequence[Assignment], is_selected: bool) -> None:
        """`is_selected` says whether the plan may lack tests of the stage's types."""
        self._stage = stage
        self._plan = plan
        # The types of each wider reading. None at all means every type.
        self._readings = [stage.types] if is_selected else []
        if stage.types:
            self._readings.append(())
        self._read: dict[tuple[str, int], list[Suite]] = {}

    def suites_of(self, name: str) -> Iterator[Suite]:
        """The executor's suites as they were planned, then without the selection, then those of every type."""
        own = [assignment for assignment in self._plan if assignment.executor.name == name]
        yield from (assignment.suite for assignment in own)
        for number, types in enumerate(self._readings):
            if (name, number) not in self._read:
                self._read[name, number] = []
                # A fault in data that the run left out must not stop it.
                with suppress(UserError):
                    plan = plan_run([own[0].executor], self._stage.data, types, needs_expectations=False)
                    self._read[name, number] = [assignment.suite for assignment in plan]
            yield from self._read[name, number]
