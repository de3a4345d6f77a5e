"""Builds the programs of the executors that need one for each suite, before the run begins."""

from collections.abc import Iterable, Sequence
from functools import partial

from testdriver.core.errors import DataError, UserError
from testdriver.core.exactjson import loads
from testdriver.datarun.plan import Assignment
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.build_tools import side_by_side
from testdriver.driver.jobs.task import Task


def _is_built_for_suite(executor: Executor) -> bool:
    return any(each.is_built_for_suite for each in [executor, *executor.members])


def _build(assignment: Assignment) -> None:
    suite = assignment.suite
    executor = assignment.executor.for_suite(suite.info, suite.all_blocks)
    try:
        executor.build_program()
    except UserError as error:
        # One of several versions may lack what the code calls. It cannot start, and the others still run.
        if executor.identity:
            return
        test = next((loads(block.requests()[0]) for block in suite.all_blocks if block.count), None)
        unread = [field for field in executor.inputs.of_test(test or {}) if field not in executor.fields_read]
        if unread and isinstance(error, DataError):
            error.hint += f" The suite also has {', '.join(unread)}."
        raise


def build_programs(assignments: Iterable[Assignment]) -> None:
    """Build them side by side. Raises UserError."""
    side_by_side([partial(_build, each) for each in assignments if _is_built_for_suite(each.executor)])


def build_problem(tasks: Sequence[Task]) -> str:
    """Return why one executor has no program for one of its tasks, if that is so."""
    try:
        for task in (task for task in tasks if _is_built_for_suite(task.state.executor)):
            task.state.executor.changed(inputs=task.inputs).build_program()
    except UserError as error:
        return str(error)
    return ""
