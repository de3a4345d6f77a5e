"""--baseline: a failure that an earlier run had in the same way does not fail this one."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from testdriver.core.doubts import Doubt
from testdriver.core.results import BAD, UNVERIFIED, Outcome
from testdriver.core.text import plural
from testdriver.record.layout import OUTCOMES
from testdriver.record.reader import Record, Section
from testdriver.run.joining import run_differences
from testdriver.run.stopped_steps import excuse_stopped_steps
from testdriver.triage.bookkeeping import bookkeeping
from testdriver.triage.changes.diff import Diff, SectionDiff, diff
from testdriver.triage.changes.matching import match_tests
from testdriver.triage.identity import declared_bookkeeping, how_to_declare

_SAMPLE = 2000
_LOSSES = {
    Outcome.UNSUPPORTED: "no longer supports",
    Outcome.SKIPPED: "now skips",
    Outcome.INCONCLUSIVE: "has no verdict for",
    Outcome.PASS: "is no longer held to any expectation in",
}


def _undeclared_bookkeeping(old: Section, new: Section) -> list[str]:
    """Fields that look like line numbers or ids, and without which more tests would be found again."""
    sample = [case for _, case in new.suite.cases(range(0, new.total, max(1, new.total // _SAMPLE)))]
    if not (fields := bookkeeping(sample).difference(declared_bookkeeping(new.suite))):
        return []
    found = [sum(match_tests(old.suite, new.suite, False, ignore).new_paired) for ignore in ((), fields)]
    return sorted(fields) if found[1] > found[0] else []


def warnings_about(old: Record, new: Record, found: Diff) -> Iterator[str]:
    """What may explain a regression. None of it can hide one."""
    if differences := run_differences(old.settings, new.settings):
        yield f"{old.folder} was run with other settings: {'; '.join(differences)}"
    for part in found.sections:
        name = f"{part.section.executor} on {part.section.type}"
        if part.old is None:
            yield f"{name} has no counterpart in {old.folder}; give an executor the same name in both runs"
        has_new_failures = any(change.regression and change.cause == "data" for change in part.changes)
        if part.old and part.new and has_new_failures and (fields := _undeclared_bookkeeping(part.old, part.new)):
            yield (
                f"tests of {part.new.type} count as new, and differ from earlier ones only in {', '.join(fields)}. "
                + how_to_declare(part.new.suite, fields)
            )


def _unjudged(old: Record, new: Record, part: SectionDiff) -> int:
    """The number of tests that verify nothing now, and of which the old run does not show whether they passed."""
    if not part.new or not new.verified:
        return 0
    if part.old:
        is_same_data = part.old.suite.info.digest == part.new.suite.info.digest
        was_left_out = part.old.is_partial and part.new.is_data and (is_same_data or not part.new.is_partial)
    else:
        was_left_out = old.status != "complete" or bool(new.settings.scope and not old.settings.scope)
    without_result = {Outcome.NOT_RUN} if old.settings.verify else {Outcome.NOT_RUN, Outcome.INCONCLUSIVE}
    return sum(
        OUTCOMES[part.old.codes[change.old]] in without_result if part.old and change.old is not None else was_left_out
        for change in part.changes
        if change.new is not None and not change.regression and change.new not in part.new.known
        if OUTCOMES[part.new.codes[change.new]] in UNVERIFIED
    )


def doubts_about(old: Record, new: Record, found: Diff) -> Iterator[Doubt]:
    """Where a regression could hide. A failure cannot: without an old result it counts as new."""
    for part in found.sections:
        if unjudged := _unjudged(old, new, part):
            tests = f"{plural(unjudged, 'test')} of {part.section.type}"
            cause = f"{part.section.executor} does not verify {tests}, and this run does not show whether it did before"
            yield Doubt(str(old.folder), cause, "Compare with a run of all the tests.", part.section.executor)


def apply_baseline(baseline: Record, record: Record, report: dict[str, Any]) -> None:
    """Marks those failures as known, and adds what changed to `report`."""
    found, folder = diff(baseline, record), str(baseline.folder)
    mark = {"reason": f"fails in the same way in the baseline {folder}", "baseline": folder}
    report["baseline"] = {"record": folder, **found.totals()}
    report["notes"] += [{"topic": "warning", "message": text} for text in warnings_about(baseline, record, found)]
    report["notes"] += [doubt.as_note() for doubt in doubts_about(baseline, record, found)]
    for part in found.sections:
        if (section := part.new) is None:
            continue
        section.known = dict.fromkeys(part.still_failing, mark) | section.known
        excuse_stopped_steps(section, but_not={change.new for change in part.changes if change.regression})
        regressed = Counter(OUTCOMES[section.codes[c.new]] for c in part.changes if c.regression and c.new is not None)
        # A bad outcome fails the run by itself.
        for outcome in sorted(regressed.keys() - BAD):
            tests = f"{plural(regressed[outcome], 'test')} of {section.type}"
            message = f"{section.executor} {_LOSSES[outcome]} {tests} that passed in {folder}"
            report["notes"].append({"topic": "failure", "executor": section.executor, "message": message})
