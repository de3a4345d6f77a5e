"""--resume: checks that a record can be continued, and finds the tests that it still lacks."""

from collections.abc import Mapping, Sequence

from testdriver.core.errors import UserError
from testdriver.core.results import Outcome
from testdriver.core.text import show_value
from testdriver.datarun.plan import Assignment
from testdriver.datarun.stage import ResumedSection
from testdriver.driver.probe import Probe
from testdriver.record.layout import CODES
from testdriver.record.reader import Record, Section

_ONLY_NOT_RUN = bytes(code == CODES[Outcome.NOT_RUN] for code in range(256))
_START_AFRESH = "Results from before and after a change cannot be mixed; start a new run."


def sections_to_resume(record: Record, plan: Sequence[Assignment], probes: Mapping[str, Probe]) -> list[ResumedSection]:
    """The record's section for each assignment. Raises UserError if the run is no longer the same."""
    sections = [section for section in record.sections if section.is_data]
    before = [(s.executor, s.type, s.total, s.suite.info.digest) for s in sections]
    now = [(a.executor.name, a.suite.type, a.suite.total, a.suite.info.digest) for a in plan]
    if before != now:
        changed = ", ".join(sorted({entry[1] for entry in set(before) ^ set(now)}))
        raise UserError(f"cannot resume {record.folder}: the data or the selection changed ({changed})", _START_AFRESH)
    for section, assignment in zip(sections, plan, strict=True):
        if list(section.suite.blocks()) != assignment.suite.blocks and _labels(section) != assignment.suite.labels():
            raise UserError(f"cannot resume {record.folder}: the selection of {section.type} changed", _START_AFRESH)
        has_results = section.counts[Outcome.NOT_RUN] < section.total
        version = probes[section.executor].version
        if version != section.version and (has_results or section.version):
            raise UserError(
                f"cannot resume {record.folder}: the version of {section.executor} changed from "
                f"{show_value(section.version)} to {show_value(version)}",
                _START_AFRESH,
            )
    return [ResumedSection(s.id, bytes(s.codes.translate(_ONLY_NOT_RUN)), s.info.seconds or 0.0) for s in sections]


def _labels(section: Section) -> list[str]:
    return [label for block in section.suite.blocks() for label in block.labels()]
