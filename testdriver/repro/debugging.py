"""`repro --debug`: runs one recorded test with no time limit, and with the terminal free for a debugger."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.core.exactjson import request_keeping_digits
from testdriver.core.programs import Call, Each
from testdriver.core.results import Result
from testdriver.driver import protocol
from testdriver.driver.executor import Executor
from testdriver.driver.programs.call import host_words
from testdriver.driver.programs.fields import Unusable, feed_for
from testdriver.driver.programs.steps import Step, steps_of
from testdriver.driver.setup import set_up
from testdriver.files.reading import read_bytes
from testdriver.record.reader import Record, Section
from testdriver.transport.foreground import run_in_foreground
from testdriver.transport.process import describe_status
from testdriver.triage.repro_line import speaks_protocol


def _run_step(step: Step, executor: Executor, scratch: Path, lines: bytes | None) -> int:
    program, request = step.info.program, request_keeping_digits(step.test)
    if lines is not None:
        command = host_words(program) if isinstance(program, Call) else step.info.command
        return run_in_foreground(command, executor.folder, executor.environment, lines)
    if isinstance(program, Each):
        feed = feed_for(program, step.test, scratch)
        feed.write_files()
        return run_in_foreground(feed.words, executor.folder, executor.environment, feed.stdin)
    if isinstance(program, Call):
        test_file = scratch / "test.json"
        test_file.write_bytes(request)
        return run_in_foreground([*host_words(program), str(test_file)], executor.folder, executor.environment, None)
    lines = (protocol.as_raw_utf8(request) if step.info.raw_utf8 else request) + b"\n" + protocol.EXIT
    return run_in_foreground(step.info.command, executor.folder, executor.environment, lines)


def debug(
    record: Record, section: Section, result: Result, say: Callable[[str], None], send: Path | None = None
) -> None:
    """The executor's own output goes straight to ours. Nothing is judged. The file `send` takes the test's place."""
    steps = steps_of(section.info, result)
    if send and not speaks_protocol(section):
        raise UserError(f"--send needs an executor that reads lines from a pipe, and {section.executor} does not")
    lines = read_bytes(send) if send else None
    if not section.is_data or any(not s.info.command or (s.info.connect and not s.info.program) for s in steps):
        raise UserError(f"--debug needs a command or a function, and {section.executor} is neither", "Leave it out.")
    for step in steps:
        info = step.info
        folder = Path(record.settings.folder, info.folder)
        executor = set_up(Executor(section.executor, info.command, folder, info.environment, setup=info.setup))
        try:
            with tempfile.TemporaryDirectory(prefix="testdriver-") as scratch:
                status = _run_step(step, executor, Path(scratch), lines)
        except (OSError, Unusable) as error:
            raise UserError(f"{section.executor} cannot run this test here: {error}") from None
        say(f"{info.command} {describe_status(status)}")
