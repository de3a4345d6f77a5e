"""`repro --shrink`: shrinks the input of a test of any run, as `explore` shrinks its own."""

from functools import partial
from pathlib import Path

from msgspec.structs import replace

from testdriver.core.comparisons import comparison_to_show
from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps
from testdriver.core.results import MISSING, Case, Result
from testdriver.driver.settings import DEFAULT_TIMEOUT, DriverSettings
from testdriver.driver.verifier import load_verifier, verifier_of
from testdriver.explore.disputes import Hit, Referee
from testdriver.explore.learning import learn_fields, sample_of
from testdriver.explore.panel import Panel, member_of
from testdriver.explore.recording import verdict_for
from testdriver.explore.reduction import Reducer
from testdriver.explore.schema import InputSchema
from testdriver.project.recorded import RecordedValues
from testdriver.record.masking import hide_verdict
from testdriver.record.reader import Record, Section
from testdriver.suites.suite import sent_type
from testdriver.transport.signals import Stop

_NO_DISPUTE = "Shrinking needs a crash, a hang, or two executors that disagree: a smaller input has no expectation."


def _panel(
    record: Record, values: RecordedValues, sections: list[Section], result: Result, timeout: float | None
) -> Panel:
    info, folder, stop = sections[0].suite.info, Path(record.settings.folder), Stop()
    executors = list(map(values.executor, sections))
    limits = (timeout, record.settings.timeout)
    members = [member_of(each, next((t for t in limits if t is not None), DEFAULT_TIMEOUT), stop) for each in executors]
    verifier = load_verifier(record.settings.verifier) or verifier_of(info, folder)
    usable = [own for own in (result.compare, info.compare) if comparison_to_show(own).passes_identical]
    settings = DriverSettings(raw_utf8=sections[0].info.raw_utf8)
    return Panel(members, sent_type(result.type, info), Referee(next(iter(usable), None), verifier), settings, stop)


def _smallest(panel: Panel, section: Section, result: Result, folder: Path) -> Hit:
    info = section.suite.info
    cases = [*sample_of(list(section.suite.blocks()), info.compare).values(), Case(result.label, result.input)]
    files = [str(folder / file) for file in info.files]
    schema = InputSchema.of(sent_type(result.type, info), files, [case.input for case in cases])
    panel.warm_up(next((case.input for case in cases if case.label != result.label), result.input))
    whole = panel.confirm(result.input)
    if not whole:
        raise UserError(f"the test '{result.label}' cannot be shrunk", _NO_DISPUTE)
    small = Reducer(panel, learn_fields(cases, schema, panel), schema).shrunk(whole)
    confirmed = panel.confirm(small.input)
    return confirmed if confirmed and confirmed.splits_like(whole) else whole


def shrink_result(
    record: Record, section: Section, result: Result, timeout: float | None
) -> list[tuple[Section, Result]]:
    """What each executor of the type says to the smallest input that shows the same. It has no expectation."""
    if not section.is_data:
        raise UserError(f"the test '{result.label}' is not from a data suite, so it has no input to shrink")
    sections = [section, *(s for s in record.sections if s.type == section.type and s.is_data and s is not section)]
    values = RecordedValues(record)
    with _panel(record, values, sections, result, timeout) as panel:
        dispute = _smallest(panel, section, result, Path(record.settings.folder))
    names, shrunk = [own.executor for own in sections], []
    bare = replace(result, input=dispute.input, request=b"", expected=MISSING, compare=None, known=None, diagnostics=[])
    for column, own in enumerate(sections):
        verdict = verdict_for(dispute, column, names)
        answer = {name: getattr(verdict, name) for name in ("outcome", "actual", "reason", "stderr", "details")}
        answer = hide_verdict(answer, values.mask, partial(dumps, dispute.input))
        shrunk.append((own, replace(bare, executor=own.executor, **answer)))
    return shrunk
