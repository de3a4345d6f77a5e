"""Doubts a field that an executor's table names and no test has, such as a misspelt item of `args`.

The function gets nothing in its place. It may then fall back on a default, or refuse every input.
"""

from collections.abc import Iterator

from testdriver.core.doubts import Doubt
from testdriver.core.exactjson import loads
from testdriver.core.text import did_you_mean
from testdriver.datarun.whole_data import WholeData
from testdriver.driver.executors.base import Executor
from testdriver.driver.executors.inputs import DRIVERS_FIELDS
from testdriver.suites.suite import Suite


def _has(suite: Suite, field: str) -> bool:
    blocks = (block for block in suite.blocks if block.may_have(field))
    return any(field in loads(request) for block in blocks for request in block.requests())


def _some_fields(suite: Suite) -> list[str]:
    requests = (request for block in suite.blocks[:1] for request in block.requests())
    return list(dict.fromkeys(name for request in requests for name in loads(request) if name not in DRIVERS_FIELDS))


def absent_fields(executor: Executor, data: WholeData) -> Iterator[Doubt]:
    name = executor.name
    for field in dict.fromkeys(executor.fields_read):
        is_declared = field in DRIVERS_FIELDS or any(field in given for given in executor.valid_input)
        if not is_declared and not any(_has(suite, field) for suite in data.suites_of(name)):
            present = _some_fields(next(data.suites_of(name)))
            hint = did_you_mean(field, present) or f"The tests have {', '.join(present) or 'no fields'}."
            remedy = f"{hint} If the field is meant, and only this data lacks it, give it a value in `valid_input`."
            yield Doubt(name, f"no test has the field '{field}', which the executor names", remedy, name)
