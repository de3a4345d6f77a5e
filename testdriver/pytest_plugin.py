"""Makes each test of a suite a pytest item. Public API: `suite`.

from testdriver.pytest_plugin import suite

test_collation = suite("node executor.js", data="suites/collation.jsonl")

pytest loads this module at every start, so the rest of testdriver is imported only when a suite is found.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from testdriver.core.results import Result
    from testdriver.datarun.request import Stage

__all__ = ["suite"]


@dataclass(frozen=True)
class _Declaration:
    executor: str
    data: str | os.PathLike[str]
    types: tuple[str, ...]
    known: str | os.PathLike[str] | None
    timeout: float | None
    jobs: int
    environment: Mapping[str, str] | None
    config: str | os.PathLike[str] | None


def suite(
    executor: str,
    data: str | os.PathLike[str],
    *,
    types: str | Iterable[str] = (),
    known: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
    jobs: int = 1,
    environment: Mapping[str, str] | None = None,
    config: str | os.PathLike[str] | None = None,
) -> object:
    """Assign the result to a name in a test module. Paths, and the command, start from that module's folder.

    With `config`, a testdriver.toml, the executor may be the name of one of its tables.
    """
    return _Declaration(
        executor,
        data,
        (types,) if isinstance(types, str) else tuple(types),
        known,
        timeout,
        max(jobs, 1),
        environment,
        config,
    )


def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> pytest.Collector | None:
    # Not `isinstance`, which asks for `__class__` and so wakes a lazy object such as Django's settings.
    return _Suite.from_parent(collector, name=name, declaration=obj) if type(obj) is _Declaration else None


class _Suite(pytest.Collector):
    def __init__(self, *, declaration: _Declaration, **node: Any) -> None:
        super().__init__(**node)
        self._declaration = declaration
        self._folder = self.path.parent

    @cached_property
    def _stage(self) -> "Stage":
        from testdriver.datarun.request import Stage
        from testdriver.driver.kinds import resolve
        from testdriver.project.project import Project, data_at

        own = self._declaration
        project = Project.open(self._folder / own.config) if own.config else Project()
        declared = project.declared_executor(own.executor).with_variables(own.environment or {})
        timeout = declared.timeout if own.timeout is None else own.timeout
        executor = resolve(replace(declared, folder=declared.folder or self._folder, timeout=timeout))
        return Stage([executor], data_at([self._folder / own.data]), own.types)

    def collect(self) -> Iterator[pytest.Item]:
        from testdriver.core.errors import UserError
        from testdriver.core.text import visible, visible_lines
        from testdriver.datarun.plan import plan_run

        try:
            plan = plan_run(self._stage.executors, self._stage.data, self._stage.types)
        except UserError as error:
            raise self.CollectError(visible_lines(str(error))) from None
        for assignment in plan:
            test_type = assignment.suite.type
            for label in assignment.suite.labels():
                yield _Test.from_parent(self, name=visible(f"{test_type}[{label}]"), key=(test_type, label))

    @cached_property
    def results(self) -> "dict[tuple[str, str], Result] | str":
        """The selected items run as one batch when the first of them is due. Text says why they could not."""
        from testdriver.core.errors import InternalError, UserError
        from testdriver.datarun.producer import DataRun
        from testdriver.datarun.request import DataRequest
        from testdriver.driver.settings import DriverSettings
        from testdriver.run.execute import execute_as_library
        from testdriver.run.expectations import Expectations
        from testdriver.run.request import Output, RunRequest

        keys = [item.key for item in self.session.items if isinstance(item, _Test) and item.parent is self]
        own = self._declaration
        suites = DataRequest([self._stage], DriverSettings(jobs=own.jobs), exact=_Selected(keys), quiet=True)
        with tempfile.TemporaryDirectory() as scratch:
            try:
                output = Output(Path(scratch), Expectations([self._folder / own.known] if own.known else []))
                record = execute_as_library(RunRequest("run", [DataRun(suites)], output)).record
            except InternalError as error:
                pytest.exit(str(error), pytest.ExitCode.INTERNAL_ERROR)
            except UserError as error:
                return str(error)
            return {(result.type, result.label): result for result in record.results()}


@dataclass(frozen=True)
class _Selected:
    """The types and labels of the items that pytest selected, as an ExactSelection."""

    keys: list[tuple[str, str]]

    def labels_for(self, executor: str, test_type: str) -> frozenset[str]:
        return frozenset(label for own_type, label in self.keys if own_type == test_type)

    def review(self, plan: object) -> list[dict[str, Any]]:
        return []


class _Test(pytest.Item):
    parent: _Suite

    def __init__(self, *, key: tuple[str, str], **node: Any) -> None:
        super().__init__(**node)
        self.key = key

    def runtest(self) -> None:
        from testdriver.core.results import Outcome
        from testdriver.core.text import visible, visible_lines

        results = self.parent.results
        if isinstance(results, str):
            pytest.fail(visible_lines(results), pytrace=False)
        result = results[self.key]
        if result.unexpected:
            pytest.fail(_explanation(result), pytrace=False)
        if result.outcome is not Outcome.PASS:
            if result.known:
                pytest.xfail(visible(str(result.known.get("reason", "a known issue"))))
            pytest.skip(visible(f"{result.outcome}: {result.reason}"))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def _explanation(result: "Result") -> str:
    from testdriver.core.text import show_input, visible_lines
    from testdriver.core.tracebacks import traceback_of
    from testdriver.reports.difference import difference_in, difference_text

    lines = [f"{result.outcome}: {result.reason}" if result.reason else str(result.outcome)]
    lines += [f"input    {show_input(result)}", *difference_text(difference_in(result))]
    stderr = result.stderr and f"stderr of the executor's process, which may have run other tests too:\n{result.stderr}"
    return visible_lines("\n".join([*lines, *result.diagnostics, *filter(None, [traceback_of(result), stderr])]))
