"""The shell line that shows one recorded result again. Reports print it, and `repro` starts from it.

The line in a report is read by others, beside another copy of the project. So it is run in the project's folder, and
it names each variable instead of giving its value.
"""

import posixpath
from collections.abc import Callable
from pathlib import Path

from testdriver.core.block import request_line
from testdriver.core.exactjson import compact_json
from testdriver.core.results import Case, Result
from testdriver.core.stand_ins import PROJECT, STAND_IN, START, variable_of
from testdriver.driver.executors.base import Executor, RecordedTest
from testdriver.driver.executors.kinds import described_executor
from testdriver.driver.executors.shell_lines import naming_variables, printable
from testdriver.driver.replies.protocol import as_raw_utf8
from testdriver.record.reader import Record, Section
from testdriver.transport.system import system


def as_sent(section: Section, request: bytes) -> bytes:
    return as_raw_utf8(request) if section.info.raw_utf8 else request


def repro_command(section: Section, result: Result, run: str, *options: str) -> str:
    """`testdriver repro` for this result of the record in the folder `run`."""
    label = ["--", result.label] if result.label.startswith("-") else [result.label]
    words = ["testdriver", "repro", *options, "--exec", section.executor, "--type", section.type, run, *label]
    return printable(system.shell_line(words))


def recorded_test(
    section: Section, result: Result, folder: Path | None = None, source: Path | None = None
) -> RecordedTest:
    request = result.request or request_line(Case(result.label, result.input), section.type)
    return RecordedTest(as_sent(section, request), result.details.get("reply", {}), folder, source)


def _joined(executor: Executor, test: RecordedTest, line_of: Callable[[Executor, RecordedTest], str]) -> str | None:
    lines = [line_of(step, given) for step, given in executor.steps(test)]
    return printable("; ".join(lines)) if all(lines) and system.HAS_POSIX_SHELL else None


def own_line(executor: Executor, test: RecordedTest, result: Result) -> str | None:
    """The line that feeds the test to the program without the driver, from the current folder, if there is one."""

    def line_of(step: Executor, given: RecordedTest) -> str:
        is_here = not test.run_folder and (step.folder or Path()).absolute() == Path.cwd()
        line = (step.changed(folder=None) if is_here else step).repro_line(given)
        return naming_variables(line or "", compact_json(result.input))

    return _joined(executor, test, line_of)


def _from_project(record: Record, path: Path | str) -> str:
    """A path that starts from the run's folder, as it is reached from the project's. It may have stand-ins."""
    hidden: str = record.mask.hide_folders(Path(record.settings.folder, path).absolute().as_posix())
    if hidden.startswith((PROJECT, START)):
        return posixpath.normpath("." + hidden.partition("»")[2])
    return posixpath.normpath(hidden)


def shared_run_folder(record: Record) -> str:
    """Of a record outside the project, only the name is told."""
    place = _from_project(record, record.folder.absolute())
    return record.folder.absolute().name if Path(place).is_absolute() or "«" in place else place


def _through_driver(record: Record, section: Section, result: Result, executor: Executor | None) -> str:
    """For a test that takes the driver or the config to run."""
    options = [("exec", section.executor), ("type", section.type), ("label", result.label)]
    if record.settings.config and (config := _from_project(record, record.settings.config)) != "testdriver.toml":
        options.append(("config", config))
    if not section.suite.info.declaration:
        options += [("data", _from_project(record, file)) for file in section.suite.info.files[:1]]
    given = (record.settings.options or {}).get("data_options", {}).get("env", {})
    options += [("env", f"{name}={value}") for name, value in given.items()]
    words = ["testdriver", *(f"--{name}={value}" for name, value in options)]
    line = naming_variables(system.shell_line([*words, "--raw-utf8"] if section.info.raw_utf8 else words))
    declared = [name for name in (executor.environment if executor else ()) if name not in given]
    if declared and system.HAS_POSIX_SHELL:
        line += f"  # the config sets {', '.join(f'${name}' for name in declared if name.isprintable())}"
    return printable(line)


def _can_be_named(section: Section) -> bool:
    """Whether a shell can stand in for the executor's stand-ins. It has neither set-up commands nor other spellings."""
    stand_ins = STAND_IN.finditer(compact_json(section.info.executor))
    return all(not found["name"] or (variable_of(found[0]) and not found["spelling"]) for found in stand_ins)


def shared_line(record: Record, section: Section, result: Result) -> str | None:
    """The line for a report. A producer without executors may give a line of its own."""
    if not section.info.executor:
        own = result.details.get("repro")
        return printable(naming_variables(own)) if isinstance(own, str) else None
    if not system.HAS_POSIX_SHELL:
        return repro_command(section, result, shared_run_folder(record), "--debug")
    executor, given = described_executor(section.info), compact_json(result.input)

    def line_of(step: Executor, test: RecordedTest) -> str:
        folder = _from_project(record, step.folder or "")
        line = step.changed(folder=None if folder == "." else Path(folder)).repro_line(test) or ""
        # A kind may add paths of its own, such as that of the script which serves a function.
        return naming_variables(record.mask.hide_folders(line, public=given), given, changes_folder=folder != ".")

    is_alone = not section.suite.earlier_steps(result.index)
    if executor and is_alone and not executor.servers and _can_be_named(section):
        line = _joined(executor, recorded_test(section, result), line_of)
        if line:
            return line
    return _through_driver(record, section, result, executor)
