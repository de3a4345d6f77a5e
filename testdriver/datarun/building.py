"""Builds the programs of the executors that need one for each suite, before the run begins."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from testdriver.core.errors import DataError, UserError
from testdriver.core.exactjson import loads
from testdriver.datarun.plan import Assignment
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.build_tools import side_by_side
from testdriver.driver.jobs.task import Task
from testdriver.driver.probe import Probe, probe_version


def _is_built_for_suite(executor: Executor) -> bool:
    return any(each.is_built_for_suite for each in [executor, *executor.members])


def _build(assignment: Assignment) -> None:
    suite, executor = assignment.suite, assignment.executor
    try:
        executor.build_program()
    except UserError as error:
        # One of several versions may lack what the code calls. It cannot start, and the others still run.
        if executor.identity:
            return
        test = next((loads(block.requests()[0]) for block in suite.all_blocks if block.count), None)
        unread = [field for field in executor.inputs.of_test(test or {}) if field not in executor.fields_read]
        if unread and error.hint and isinstance(error, DataError):
            error.hint += f" The suite also has {', '.join(unread)}."
        raise


def with_programs(plan: Sequence[Assignment]) -> list[Assignment]:
    """Build them side by side, and return the plan with those executors fitted. Raises UserError."""
    fitted = [each.fitted() if _is_built_for_suite(each.executor) else each for each in plan]
    side_by_side([partial(_build, each) for each in fitted if each.is_fitted])
    return fitted


def probe_of_programs(tasks: Sequence[Task], probe: Probe) -> Probe:
    """Add to the probe of the tasks' executor what could not be known before its programs were built."""
    state, run = tasks[0].state, tasks[0].run
    if probe.problem or not _is_built_for_suite(state.executor):
        return probe
    try:
        for task in tasks:
            state.executor.changed(inputs=task.inputs).build_program()
    except UserError as error:
        return replace(probe, problem=str(error))
    # This costs a start, so it waits for a crash. It then tells a `once` that fails from a test that does.
    program = state.executor.with_variables(probe.exported).changed(setup="")
    return replace(probe, ask_program=cache(partial(probe_version, program, run.settings.timeout, run.stop)))
