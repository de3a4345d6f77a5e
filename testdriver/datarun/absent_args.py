"""Warns of a field in `args` that no test has. The function gets nothing in its place, and may refuse every input."""

from collections.abc import Iterator, Sequence

from testdriver.core.exactjson import dumps_ascii
from testdriver.datarun.plan import Assignment
from testdriver.suites.suite import Suite


def _may_have(suite: Suite, field: str) -> bool:
    """A search of the text, since decoding a large suite would take long."""
    if suite.unread or suite.info.partial:
        return True
    key = dumps_ascii(field) + b":"
    return any(key in request for block in suite.blocks for request in block.requests())


def absent_args(plan: Sequence[Assignment]) -> Iterator[str]:
    for name, executor in {assignment.executor.name: assignment.executor for assignment in plan}.items():
        suites = [assignment.suite for assignment in plan if assignment.executor.name == name]
        for field in executor.fields_read:
            if field not in ("label", "test_type") and not any(_may_have(suite, field) for suite in suites):
                yield f"{name}: no test has the field '{field}', which its table names"
