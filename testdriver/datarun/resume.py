"""--resume: checks that a record can be continued, and finds the tests that it still lacks."""

from collections.abc import Mapping, Sequence

from testdriver.core.errors import UserError
from testdriver.core.metadata import RunSettings
from testdriver.core.results import Outcome
from testdriver.core.sequences import with_whole_sequences
from testdriver.core.text import show_value
from testdriver.datarun.plan import Assignment
from testdriver.datarun.stage import ResumedSection
from testdriver.driver.executors.kinds import describe_executor
from testdriver.driver.probe import Probe
from testdriver.driver.settings import DriverSettings
from testdriver.driver.sources import source_digests
from testdriver.record.layout import CODES
from testdriver.record.masking import hide_section, section_with_paths
from testdriver.record.reader import Record, Section
from testdriver.run import joining
from testdriver.run.joining import START_AFRESH

_ONLY_NOT_RUN = bytes(code == CODES[Outcome.NOT_RUN] for code in range(256))


def is_finished(record: Record) -> bool:
    """Whether nothing is left to resume."""
    return record.status == "complete" and not record.counts[Outcome.NOT_RUN]


def sections_to_resume(record: Record, plan: Sequence[Assignment], probes: Mapping[str, Probe]) -> list[ResumedSection]:
    """The record's section for each assignment. Raises UserError if the run is no longer the same."""
    sections = [section for section in record.sections if section.is_data]
    before = [(s.executor, s.type, s.total, s.suite.info.digest) for s in sections]
    now = [(a.executor.name, a.suite.type, a.suite.total, a.suite.info.digest) for a in plan]
    if before != now:
        changed = ", ".join(sorted({entry[1] for entry in set(before) ^ set(now)}))
        raise UserError(f"cannot resume {record.folder}: the data or the selection changed ({changed})", START_AFRESH)
    for section, assignment in zip(sections, plan, strict=True):
        if list(section.suite.blocks()) != assignment.suite.blocks and _labels(section) != assignment.suite.labels():
            raise UserError(f"cannot resume {record.folder}: the selection of {section.type} changed", START_AFRESH)
        has_results = section.counts[Outcome.NOT_RUN] < section.total
        version = record.mask.hide(probes[section.executor].version)
        if version != section.version and (has_results or section.version):
            raise UserError(
                f"cannot resume {record.folder}: the version of {section.executor} changed from "
                f"{show_value(section.version)} to {show_value(version)}",
                START_AFRESH,
            )
    return [ResumedSection(section.id, _unfinished(section), section.info.seconds or 0.0) for section in sections]


def _unfinished(section: Section) -> bytes:
    """A sequence that lacks an outcome runs again from its first step, since its process is gone."""
    return with_whole_sequences(section.codes.translate(_ONLY_NOT_RUN), section.suite.sequences)


def check_executors(record: Record, plan: Sequence[Assignment], settings: DriverSettings) -> list[str]:
    """Raises UserError unless the executors of a matching `plan` are those of the record. Returns warnings.

    Their set-up commands must have run.
    """
    earlier = record.settings
    now = RunSettings(folder=earlier.folder, timeout=settings.timeout)
    infos = {section.executor: section.info for section in record.sections if section.is_data}
    warnings = []
    for name, executor in {assignment.executor.name: assignment.executor for assignment in plan}.items():
        hidden = hide_section(describe_executor(executor).as_json(), record.mask, earlier.folder)
        before, after = infos[name], section_with_paths(hidden, record.mask)
        # The first release, whose records have no `options`, did not record this.
        after = after.changed(raw_utf8=before.raw_utf8 if earlier.options is None else settings.raw_utf8)
        both = joining.executor_settings(before, earlier), joining.executor_settings(after, now)
        changes = joining.executor_differences(name, *both)
        changed_code = joining.changed_sources(before.sources, source_digests(executor))
        changes += [f"the content of {file}" for file in changed_code]
        if changes:
            raise UserError(f"cannot resume {record.folder}: a change in {'; '.join(changes)}", START_AFRESH)
        warnings.append(
            joining.timeout_warning(name, joining.timeout_of(before, earlier), joining.timeout_of(after, now))
        )
        warnings.append(joining.uncompared_warning(name, *both))
    return list(filter(None, warnings))


def _labels(section: Section) -> list[str]:
    return [label for block in section.suite.blocks() for label in block.labels()]
