"""`repro --debug`: runs one recorded test with no time limit, and with the terminal free for a debugger."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.core.results import Result
from testdriver.driver.executors.repro_line import recorded_test
from testdriver.driver.executors.served import serving
from testdriver.driver.executors.setup import set_up
from testdriver.driver.replies import protocol
from testdriver.files.reading import read_bytes
from testdriver.project.recorded import RecordedValues
from testdriver.record.reader import Record, Section
from testdriver.repro.steps import requests_of, steps_up_to
from testdriver.transport.process import describe_status


def _with_earlier_steps(section: Section, result: Result) -> bytes | None:
    """The lines for a step of a sequence. None for a test that needs no other."""
    steps = steps_up_to(section, result.index)
    if len(steps) == 1:
        return None
    if not (requests := requests_of(section, steps)):
        hint = "`testdriver run --timeout 0 --label LABEL` runs it with no time limit."
        raise UserError("--debug cannot fill in the values that this sequence saves", hint)
    return b"\n".join([*requests, protocol.EXIT])


def debug(
    record: Record, section: Section, result: Result, say: Callable[[str], None], send: Path | None = None
) -> None:
    """The executor's own output goes straight to ours. Nothing is judged. The file `send` takes the test's place."""
    executor = RecordedValues(record).executor(section) if section.info.executor else None
    if executor is None:
        raise UserError(f"--debug needs a command or a function, and {section.executor} is neither", "Leave it out.")
    if send and executor.process is None:
        raise UserError(f"--send needs an executor that reads lines from a pipe, and {section.executor} does not")
    lines = read_bytes(send) if send else _with_earlier_steps(section, result)
    for step, test in executor.steps(recorded_test(section, result)):
        ready = set_up(step)
        try:
            with serving(executor.servers) as addresses, tempfile.TemporaryDirectory(prefix="testdriver-") as scratch:
                ready = ready.with_variables(addresses)
                status = ready.feed_in_foreground(lines) if lines else ready.debug(test, Path(scratch))
        except OSError as error:
            raise UserError(f"{section.executor} cannot run this test here: {error}") from None
        say(f"{record.mask.add_command(step.text)} {describe_status(status)}")
