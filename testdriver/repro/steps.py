"""The steps of its sequence that a recorded test needs before it."""

from typing import Any

from testdriver.core.block import unpack_case
from testdriver.core.results import Outcome
from testdriver.core.sequences import read_annotation
from testdriver.driver.executors.repro_line import as_sent
from testdriver.driver.jobs.sequences.alone import Step
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Section

_NOT_SENT = (Outcome.SKIPPED, Outcome.NOT_RUN, Outcome.UNSUPPORTED)


def was_sent(section: Section, index: int) -> bool:
    return OUTCOMES[section.codes[index]] not in _NOT_SENT


def steps_up_to(section: Section, index: int) -> list[Step]:
    """The steps that the executor carried out before the test, and then the test. An independent test has none."""
    earlier = [at for at in section.suite.earlier_steps(index) if was_sent(section, at)]
    return [line[1:] for line in section.suite.annotated_lines([*earlier, index])]


def is_step(section: Section, index: int) -> bool:
    return any(index in sequence for sequence in section.suite.sequences)


def earlier_inputs(steps: list[Step]) -> list[dict[str, Any]]:
    return [unpack_case(request, expected_reply).input for request, expected_reply, _ in steps[:-1]]


def requests_of(section: Section, steps: list[Step]) -> list[bytes] | None:
    """The lines that a pipe can feed to the executor. None if a step uses a saved value, which takes the driver."""
    if any(read_annotation(annotation).uses for _, _, annotation in steps):
        return None
    return [as_sent(section, request) for request, _, _ in steps]
