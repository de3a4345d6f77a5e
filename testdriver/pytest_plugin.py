"""Makes each test of a suite a pytest item. Public API: `suite`.

from testdriver.pytest_plugin import suite

test_collation = suite("node executor.js", data="suites/collation.jsonl")

pytest itself loads only `pytest_testdriver`, which calls the hooks of this module once a test module has imported it.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import chdir
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from testdriver.core.results import Result
    from testdriver.run.request import RunRequest

__all__ = ["suite"]


@dataclass(frozen=True)
class _Declaration:
    """The options of the run, under the names that `testdriver.api.run` has for them."""

    keywords: Mapping[str, Any]


def suite(
    executor: str | Iterable[str] = (),
    data: str | os.PathLike[str] | None = None,
    *,
    environment: Mapping[str, str] | None = None,
    **options: Any,
) -> object:
    """Assign the result to a name in a test module. Paths, and the command, start from that module's folder.

    The options are those of `testdriver.api.run`, such as `types`, `known`, `timeout` and `jobs`. With `config`, a
    testdriver.toml, its settings apply, and its executors and suites are the default.
    """
    return _Declaration({"executors": executor, "data": data, "env": environment, **options})


def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> pytest.Collector | None:
    # Not `isinstance`, which asks for `__class__` and so wakes a lazy object such as Django's settings.
    return _Suite.from_parent(collector, name=name, declaration=obj) if type(obj) is _Declaration else None


def pytest_sessionfinish(session: pytest.Session) -> None:
    """Drops our items' empty reports of setup and teardown, since pytest searches them all once for each failure."""
    terminal = session.config.pluginmanager.get_plugin("terminalreporter")
    if terminal and "" in terminal.stats and session.config.getoption("durations") is None:
        ours = {item.nodeid for item in session.items if isinstance(item, _Test)}
        terminal.stats[""] = [report for report in terminal.stats[""] if report.sections or report.nodeid not in ours]


# An executor's name, a type and a label.
_Key = tuple[str, str, str]


class _Suite(pytest.Collector):
    """Its selected items run as one batch, when the first of them is due."""

    def __init__(self, *, declaration: _Declaration, **node: Any) -> None:
        super().__init__(**node)
        self._keywords = declaration.keywords
        self._folder = self.path.parent
        self._collected = 0
        self._problems: list[str] = []

    def _request(self, out: Path | None = None, selected: "_Selected | None" = None) -> "RunRequest":
        from testdriver.core.errors import UserError
        from testdriver.project.caller import Caller
        from testdriver.project.keywords import options_from_keywords
        from testdriver.project.run import run_request

        options = options_from_keywords({"out": out, **self._keywords})
        if not (options.data_options.executors or options.data_options.programs or options.output.config):
            raise UserError("no executor is given")
        request = run_request(options, None, Caller(is_library=True, leaves_no_trace=True, exact=selected))
        if request.sweep or request.resume:
            raise UserError("`seeds` and `resume` do not apply under pytest")
        return request

    def collect(self) -> Iterator[pytest.Item]:
        from testdriver.core.errors import UserError
        from testdriver.core.text import visible, visible_lines

        try:
            with chdir(self._folder):
                keys = [key for producer in self._request().producers for key in producer.planned_tests()]
        except UserError as error:
            raise self.CollectError(visible_lines(str(error))) from None
        if not keys:
            raise self.CollectError("the project has no suite to run")
        self._collected = len(keys)
        has_several = len({executor for executor, _, _ in keys}) > 1
        for executor, test_type, label in keys:
            name = f"{test_type}[{executor}-{label}]" if has_several else f"{test_type}[{label}]"
            yield _Test.from_parent(self, name=visible(name), key=(executor, test_type, label))

    @cached_property
    def results(self) -> "dict[_Key, Result] | str":
        """The result of each selected item, or a text that says why they could not run."""
        from testdriver.core.errors import InternalError, UserError
        from testdriver.run.execute import execute_as_library

        keys = [item.key for item in self.session.items if isinstance(item, _Test) and item.parent is self]
        selected = _Selected(keys) if len(keys) < self._collected else None
        with tempfile.TemporaryDirectory() as scratch, chdir(self._folder):
            try:
                judged = execute_as_library(self._request(Path(scratch), selected))
            except InternalError as error:
                pytest.exit(str(error), pytest.ExitCode.INTERNAL_ERROR)
            except UserError as error:
                return str(error)
            results = {(result.executor, result.type, result.label): result for result in judged.record.results()}
            # A failing item fails the session by itself. A selection of a few items need not verify anything.
            if judged.exit_status(dry_run=selected is not None) and not any(results[key].unexpected for key in keys):
                failed = [
                    f"{key[0]} · {key[2]}: {result.outcome}" for key, result in results.items() if result.unexpected
                ]
                self._problems = [*judged.problems, *failed] or ["Nothing was verified: no test passed or failed."]
            return results

    def teardown(self) -> None:
        """Fails the session for what is wrong with the run apart from its items, such as a doubt."""
        from testdriver.core.text import visible_lines

        problems, self._problems = self._problems, []
        if problems:
            pytest.fail(visible_lines("\n".join(problems)), pytrace=False)


@dataclass(frozen=True)
class _Selected:
    """The items that pytest selected, as an ExactSelection."""

    keys: list[_Key]

    def labels_for(self, executor: str, test_type: str, suite: object = None) -> frozenset[str]:
        return frozenset(label for *own, label in self.keys if own == [executor, test_type])

    def review(self, plan: object) -> list[dict[str, Any]]:
        return []


class _Test(pytest.Item):
    parent: _Suite

    def __init__(self, *, key: _Key, **node: Any) -> None:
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

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        """A verdict has no traceback worth showing, and pytest would parse the source of each frame to make one."""
        if excinfo.errisinstance(pytest.fail.Exception):
            return excinfo.getrepr(style="value", tbfilter=lambda info: info.traceback[-1:], chain=False)
        return super().repr_failure(excinfo, style)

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
