"""pytest. A plugin selects among the collected tests, since `-k` matches substrings and cannot quote."""

import json
import os
import shutil
from dataclasses import astuple
from pathlib import Path

from testdriver.adapters import injected
from testdriver.adapters.context import Context
from testdriver.adapters.matching import requested_files
from testdriver.adapters.model import Output, Request
from testdriver.adapters.pytest_events import read_pytest_events

_PLUGIN = "testdriver_bridge"
_TESTS_FAILED, _NO_TESTS = 1, 5
# The plugin gives this exit status in place of 1 if it has seen that failed tests are the only cause.
_ONLY_TESTS_FAILED = 86


def execute_tests(request: Request, context: Context) -> Output:
    local = (".venv/bin/pytest", "venv/bin/pytest")
    pytest = context.find("pytest", "Install it with: python -m pip install pytest", local)
    files = requested_files(request.tests, context.cwd)
    if files == []:
        return Output(1, [])
    paths = list(dict.fromkeys(map(_as_argument, files or ())))
    folder, copy = context.scratch, request.report_path()
    shutil.copyfile(Path(injected.__file__).with_name("pytest_bridge.py"), folder / f"{_PLUGIN}.py")
    entries, only_files = list(map(astuple, request.tests)), files if paths != files else None
    asked = {"entries": entries, "files": only_files, "wants_report": bool(copy)}
    (folder / "request.json").write_text(json.dumps(asked | {"only_tests_failed": _ONLY_TESTS_FAILED}))
    search_path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(folder)]))
    code = context.run([pytest, "-p", _PLUGIN, *paths, *context.extra_args], {"PYTHONPATH": search_path})
    unproven = ["something beside the tests set pytest's exit status"] if code == _TESTS_FAILED else []
    if code == _ONLY_TESTS_FAILED or (code == _NO_TESTS and request.tests):
        code = _TESTS_FAILED
    results, problems = read_pytest_events(folder, bool(context.stop.requested))
    if code > _TESTS_FAILED and not problems:
        problems.append(f"pytest exited with status {code}")
    report = folder / "junit.xml"
    if copy and report.exists():
        shutil.copyfile(report, copy)
    return Output(code, results, problems, wrote_report=report.exists(), unproven=unproven)


def _as_argument(file: str) -> str:
    """pytest takes a bracket for the start of a test's parameters, so the folder above it stands in for the file."""
    return file.partition("[")[0].rpartition("/")[0] if "[" in file else file
