"""`repro --shrink`: shrinks the input of a test of any run, as `explore` shrinks its own."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from testdriver.core.comparisons import comparison_to_show
from testdriver.core.errors import UserError
from testdriver.core.exactjson import dumps
from testdriver.core.replies import Verifier
from testdriver.core.results import MISSING, Case, Result
from testdriver.core.text import plural
from testdriver.driver.exchange import SEARCH_BUDGET
from testdriver.driver.jobs.sequences.alone import Step
from testdriver.driver.settings import DEFAULT_TIMEOUT, DriverSettings
from testdriver.driver.verifier import load_verifier, verifier_of
from testdriver.explore.hits import Hit, Referee
from testdriver.explore.learning import learn_fields, sample_of
from testdriver.explore.panel import Member, Panel, member_of
from testdriver.explore.recording import verdict_for
from testdriver.explore.reduction import Reducer
from testdriver.explore.schema import InputSchema
from testdriver.explore.step_panel import StepPanel
from testdriver.project.recorded import RecordedValues
from testdriver.record.masking import hide_verdict
from testdriver.record.reader import Record, Section
from testdriver.repro.steps import is_step, steps_up_to, was_sent
from testdriver.suites.suite import sent_type
from testdriver.transport.signals import Stop

_NO_DISPUTE = "Shrinking needs a crash, a hang, or two executors that disagree: a smaller input has no expectation."


@dataclass(frozen=True)
class Smallest:
    """What each executor says to the smallest test that shows the same. It has no expectation.

    For a sequence, `steps` has the earlier steps that are needed and then the test itself.
    """

    results: list[tuple[Section, Result]]
    steps: list[Step] = field(default_factory=list)
    remark: str = ""


def _members(record: Record, values: RecordedValues, sections: list[Section], timeout: float | None) -> list[Member]:
    limit = next((own for own in (timeout, record.settings.timeout) if own is not None), DEFAULT_TIMEOUT)
    return [member_of(values.executor(section), limit, Stop()) for section in sections]


def _verifier(record: Record, section: Section) -> Verifier | None:
    return load_verifier(record.settings.verifier) or verifier_of(section.suite.info, Path(record.settings.folder))


def _panel(record: Record, members: list[Member], section: Section, result: Result) -> Panel:
    info = section.suite.info
    usable = [own for own in (result.compare, info.compare) if comparison_to_show(own).passes_identical]
    referee = Referee(next(iter(usable), None), _verifier(record, section))
    return Panel(members, sent_type(result.type, info), referee, DriverSettings(raw_utf8=section.info.raw_utf8), Stop())


def _smallest(panel: Panel, section: Section, result: Result, folder: Path) -> Hit:
    info = section.suite.info
    cases = [*sample_of(list(section.suite.blocks()), info.compare).values(), Case(result.label, result.input)]
    files = [str(folder / file) for file in info.files]
    schema = InputSchema.of(sent_type(result.type, info), files, [case.input for case in cases])
    panel.warm_up(next((case.input for case in cases if case.label != result.label), result.input))
    whole = panel.confirm(result.input)
    if not whole:
        raise UserError(f"the test '{result.label}' cannot be shrunk", _NO_DISPUTE)
    small = Reducer(panel, learn_fields(cases, schema, panel), schema).shrunk(whole, lambda old, new: new.is_like(old))
    confirmed = panel.confirm(small.input)
    return confirmed if confirmed and confirmed.is_like(whole) else whole


def _fewest_steps(record: Record, members: list[Member], sections: list[Section], result: Result) -> tuple[Hit, str]:
    """Uses the steps that every executor was sent."""
    sent = [steps_up_to(section, result.index) for section in sections]
    everywhere = set(sent[0]).intersection(*sent[1:])
    steps = [step for step in sent[0] if step in everywhere]
    panel = StepPanel(members, sections[0].suite.info.compare, _verifier(record, sections[0]), Stop())
    if len(members) > 1:
        panel.calibrate(steps)
    if not (whole := panel.hit_on_last(steps)):
        raise UserError(f"the test '{result.label}' cannot be shrunk", _NO_DISPUTE)
    smallest, is_minimal = panel.shrunk(whole, SEARCH_BUDGET)
    ending = "" if is_minimal else f"; fewer may do, but the search ends after {SEARCH_BUDGET.seconds:g} s"
    return smallest, f"{len(smallest.steps):,} of {plural(len(steps), 'step')}{ending}"


def _ran_too(other: Section, section: Section, result: Result) -> bool:
    """Whether another executor can be asked. For a step, it must have been sent that step of the same suite."""
    if other is section or other.type != section.type or not other.is_data:
        return False
    if not is_step(section, result.index):
        return True
    return other.suite.sequences == section.suite.sequences and was_sent(other, result.index)


def shrink_result(record: Record, section: Section, result: Result, timeout: float | None) -> Smallest:
    """Shrinks the input of an independent test, and the list of steps before a step."""
    if not section.is_data:
        raise UserError(f"the test '{result.label}' is not from a data suite, so it has no input to shrink")
    sections = [section, *(other for other in record.sections if _ran_too(other, section, result))]
    values = RecordedValues(record)
    members = _members(record, values, sections, timeout)
    if is_step(section, result.index):
        hit, remark = _fewest_steps(record, members, sections, result)
    else:
        with _panel(record, members, section, result) as panel:
            hit, remark = _smallest(panel, section, result, Path(record.settings.folder)), ""
    names, shrunk = [own.executor for own in sections], []
    bare = replace(result, input=hit.input, request=b"", expected=MISSING, compare=None, known=None, diagnostics=[])
    for column, own in enumerate(sections):
        verdict = verdict_for(hit, column, names)
        answer = {name: getattr(verdict, name) for name in ("outcome", "actual", "reason", "stderr", "details")}
        answer = hide_verdict(answer, values.mask, partial(dumps, hit.input))
        shrunk.append((own, replace(bare, executor=own.executor, **answer)))
    return Smallest(shrunk, list(hit.steps), remark)
