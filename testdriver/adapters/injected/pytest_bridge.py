"""A pytest plugin that selects tests and passes on pytest's events.

It is copied into a new folder, and talks to the adapter through the files beside it.
"""

# The project's Python may be older than ours.
from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest
from _pytest import junitxml

_FOLDER = Path(__file__).parent
_REPORT = _FOLDER / "junit.xml"
_REQUEST = json.loads((_FOLDER / "request.json").read_bytes())
_ENTRIES = set(map(tuple, _REQUEST["entries"]))


class _OnlyTestsFailed(int):
    """Stands in for pytest's exit status 1. If it is still in place at the end, nothing else has set that status."""

    def __getattr__(self, name: str) -> Any:
        return getattr(pytest.ExitCode.TESTS_FAILED, name)


def _dotted(module: str) -> str:
    return re.sub(r"\.py$", "", module.replace("/", "."))


def _describe(item: pytest.Item) -> dict[str, Any]:
    """The fields of a Reported."""
    # A path may hold a bracket, and a parameter anything.
    module, _, address = item.nodeid.partition("::")
    classes = address.partition("[")[0].split("::")[:-1]
    dotted = [*_dotted(module).split("."), *classes]
    other_suites = [".".join(dotted[start:]) for start in range(len(dotted))]
    other_suites += ["::".join(classes[start:]) for start in range(len(classes))]
    return {
        "name": item.name,
        "suite": "::".join(classes),
        "file": _relative(item.path, item.config),
        "other_names": [getattr(item, "originalname", item.name)],
        "other_suites": other_suites,
    }


def _relative(path: Path, config: pytest.Config) -> str:
    return Path(os.path.relpath(path.parent.resolve() / path.name, config.invocation_params.dir)).as_posix()


def _is_wanted(item: pytest.Item) -> bool:
    test = _describe(item)
    return any(
        (name, suite, file) in _ENTRIES
        for name in (None, test["name"], *test["other_names"])
        for suite in (None, test["suite"], *test["other_suites"])
        for file in (None, test["file"])
    )


def _message(report: pytest.TestReport) -> str:
    """Worded as in pytest's JUnit XML, since known issues pin it."""
    if report.passed:
        return ""
    if hasattr(report, "wasxfail"):
        return re.sub("^reason: ", "", report.wasxfail)
    if isinstance(report.longrepr, tuple):
        return re.sub("^Skipped: ", "", report.longrepr[2])
    crash = getattr(report.longrepr, "reprcrash", None)
    message = str(crash.message if crash else report.longrepr)
    if report.when in ("setup", "teardown"):
        message = f'failed on {report.when} with "{message}"'
    return junitxml.bin_xml_escape(getattr(junitxml, "shorten_message", str)(message))


class _Events:
    """Writes each event at once, so that a test which ends the process loses no earlier result."""

    def __init__(self) -> None:
        # Opened before any test can replace `open`.
        self._file = (_FOLDER / "events.jsonl").open("a", buffering=1)
        self._failures = 0

    def _write(self, event: str, **fields: Any) -> None:
        self._file.write(json.dumps({"event": event, **fields}) + "\n")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._failures += report.failed
            name = _dotted(report.nodeid).replace("::", ".")
            self._write("uncollected", name=name, outcome=report.outcome, trace=str(report.longrepr))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._write("start", id=nodeid)

    # First, to see what the session counts. Later hooks make a test fail on account of its subtests.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        is_expected, is_subtest = hasattr(report, "wasxfail"), hasattr(report, "context")
        self._failures += report.failed and not is_expected
        self._write(
            "report",
            id=report.nodeid,
            worker=getattr(report, "worker_id", None),
            when=report.when,
            outcome="skipped" if report.failed and is_expected else report.outcome,
            is_expected=is_expected,
            subtest=(report.head_line or "")[len(report.location[2]) :].strip() if is_subtest else None,
            message=_message(report),
            trace=str(report.longrepr) if report.failed else "",
            printed=(report.capstdout, report.capstderr, report.caplog) if report.failed else ("", "", ""),
            seconds=report.duration,
        )

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Iterator[None]:
        # A plugin can also ask for failure through `shouldfail`, which --maxfail uses too.
        is_asked_for = session.shouldfail and not session.config.getoption("maxfail")
        if session.exitstatus is pytest.ExitCode.TESTS_FAILED and not is_asked_for:
            session.exitstatus = _OnlyTestsFailed(session.exitstatus)
        yield
        self._write("end", other_failures=session.testsfailed - self._failures)

    def pytest_unconfigure(self) -> None:
        self._file.close()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main() -> Generator[None, Any, None]:
    """Exit with a status of our own if only tests failed. An exception or an exit handler would replace it."""
    outcome = yield
    if not outcome.excinfo and isinstance(outcome.get_result(), _OnlyTestsFailed):
        outcome.force_result(_REQUEST["only_tests_failed"])


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    if _REQUEST["wants_report"] and hasattr(config.option, "xmlpath"):
        config.option.xmlpath = config.option.xmlpath or str(_REPORT)
    # The workers of pytest-xdist send their reports to the main process.
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Events())


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """Where a folder stands in for a requested file, nothing else in it is loaded."""
    if not _REQUEST["files"] or collection_path.is_dir() or collection_path.name == "__init__.py":
        return None
    return f"./{_relative(collection_path, config)}" not in _REQUEST["files"] or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if _ENTRIES:
        wanted = {item for item in items if _is_wanted(item)}
        config.hook.pytest_deselected(items=[item for item in items if item not in wanted])
        items[:] = [item for item in items if item in wanted]


def pytest_collection_finish(session: pytest.Session) -> None:
    # Every worker of pytest-xdist writes the same list.
    draft = _FOLDER / f"collected-{os.getpid()}"
    draft.write_text(json.dumps([(item.nodeid, _describe(item)) for item in session.items]))
    draft.replace(_FOLDER / "collected.json")


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if not (_REQUEST["wants_report"] and getattr(config.option, "xmlpath", None)):
        return
    if config.getoption("setuponly", False):
        # --setup-only and --setup-plan call no test, yet their report lists each as passed.
        _REPORT.unlink(missing_ok=True)
        return
    written = config.invocation_params.dir / Path(os.path.expandvars(config.option.xmlpath)).expanduser()
    if written != _REPORT and not hasattr(config, "workerinput"):
        shutil.copyfile(written, _REPORT)
