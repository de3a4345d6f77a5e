"""The shell line that shows one recorded result again. Reports print it, and `repro` starts from it."""

from pathlib import Path

from testdriver.core.block import request_line
from testdriver.core.results import Case, Result
from testdriver.driver.executors.base import Executor, RecordedTest
from testdriver.driver.executors.kinds import described_executor
from testdriver.driver.executors.shell_lines import printable
from testdriver.driver.replies.protocol import as_raw_utf8
from testdriver.record.reader import Section
from testdriver.transport.system import system


def as_sent(section: Section, request: bytes) -> bytes:
    return as_raw_utf8(request) if section.info.raw_utf8 else request


def debug_line(section: Section, result: Result, *options: str) -> str:
    """Stands in for the other lines where the shell has no `printf`: the driver feeds the test, and judges nothing."""
    choice = ["--exec", section.executor, "--type", section.type, *options]
    label = ["--", result.label] if result.label.startswith("-") else [result.label]
    return printable(
        system.shell_line(["testdriver", "repro", "--debug", *choice, str(section.suite.path.parent), *label])
    )


def recorded_test(
    section: Section, result: Result, folder: Path | None = None, source: Path | None = None
) -> RecordedTest:
    request = result.request or request_line(Case(result.label, result.input), section.type)
    return RecordedTest(as_sent(section, request), result.details.get("reply", {}), folder, source)


def own_line(executor: Executor, test: RecordedTest) -> str | None:
    """The line that feeds the test to the program without the driver, if its kind can write one."""
    lines = []
    for step, given in executor.steps(test):
        is_here = not test.run_folder and step.folder == Path.cwd()
        lines.append((step.changed(folder=None) if is_here else step).repro_line(given))
    return printable("; ".join(filter(None, lines))) if all(lines) else None


def _through_driver(section: Section, result: Result) -> str:
    options = [("exec", section.executor), ("type", section.type), ("label", result.label)]
    if not section.suite.info.declaration:
        options += [("data", file) for file in section.suite.info.files[:1]]
    words = ["testdriver", *(f"--{name}={value}" for name, value in options)]
    return system.shell_line([*words, "--raw-utf8"] if section.info.raw_utf8 else words)


def repro_line(section: Section, result: Result, folder: Path | None = None, source: Path | None = None) -> str | None:
    """`folder` is where the run was, if that is not here. A producer without executors may give a line of its own."""
    executor = described_executor(section.info)
    if executor and (line := own_line(executor, recorded_test(section, result, folder, source))):
        return line if system.HAS_POSIX_SHELL else debug_line(section, result)
    other = _through_driver(section, result) if section.info.executor else result.details.get("repro")
    return printable(system.in_folder(other, folder)) if isinstance(other, str) else None
