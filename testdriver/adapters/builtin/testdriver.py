"""`testdriver run` itself. A suite is a test type, a name is a label, and a file is a suite file."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import fields

from testdriver.adapters.context import Context
from testdriver.adapters.errors import FrameworkError
from testdriver.adapters.fresh import stamp
from testdriver.adapters.matching import is_file, requested_files, within
from testdriver.adapters.model import Entry, Output, Reported, Request
from testdriver.core.results import Case, Verdict
from testdriver.record.layout import JOURNAL
from testdriver.record.reader import Record, Section
from testdriver.record.result import RunResult
from testdriver.suites.catalog import find_suites

_RUNNING_IN = "TESTDRIVER_ADAPTER_FOLDER"
_VERDICT_FIELDS = [field.name for field in fields(Verdict)]


def execute_tests(request: Request, context: Context) -> Output:
    if os.environ.get(_RUNNING_IN) == str(context.cwd):
        raise FrameworkError(f"the testdriver adapter would start itself for ever in {context.cwd}")
    own_folder = context.option("--out")
    folder = context.cwd / (own_folder or context.scratch / "run")
    command = [sys.executable, "-m", "testdriver", "run", *context.extra_args, "--json"]
    command += [] if own_folder else ["--out", str(folder)]
    if request.tests:
        wanted = [{"type": kind, "label": entry.name} for entry in request.tests for kind in _types(entry, context.cwd)]
        if not wanted:
            return Output(1, [])
        selection = context.scratch / "selection.json"
        selection.write_text(json.dumps(wanted))
        command += ["--select-file", str(selection)]
        if (files := requested_files(request.tests, context.cwd)) and not context.option("--data"):
            command += ["--data", *files]
    before = stamp(folder / JOURNAL)
    # Its summary would only repeat ours.
    with Path(os.devnull).open("wb") as nowhere:
        code = context.run(command, {_RUNNING_IN: str(context.cwd)}, stdout=nowhere)
    if stamp(folder / JOURNAL) == before:
        # It refuses a selection that matches nothing, and has said so.
        return Output(1 if request.tests else code, [])
    record = Record(folder)
    results = [test for section in record.sections for test in _reported(section, context.cwd)]
    problems = RunResult(record).problems
    # Without a problem, status 2 says that nothing was verified. The runner names the tests.
    return Output(min(code, 1) if request.tests and not problems else code, results, problems)


def _types(entry: Entry, folder: Path) -> list[str | None]:
    if not entry.file:
        return [entry.suite]
    types = find_suites([folder / entry.file]) if is_file(folder / entry.file) else {}
    return [name for name in types if entry.suite in (None, name)]


def _reported(section: Section, folder: Path) -> Iterator[Reported]:
    files = [within(folder, file) for file in section.suite.info.files]
    for result in section.results():
        yield Reported(
            result.label,
            Verdict(**{name: getattr(result, name) for name in _VERDICT_FIELDS}),
            result.type,
            other_files=files,
            case=Case(result.label, result.input, result.expected, result.compare),
            executor=result.executor,
            type=result.type,
        )
