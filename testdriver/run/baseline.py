"""--baseline: a failure that an earlier run had in the same way does not fail this one."""

from typing import Any

from testdriver.core.results import Outcome
from testdriver.core.text import plural
from testdriver.record.layout import CODES
from testdriver.record.reader import Record
from testdriver.run.joining import run_differences
from testdriver.triage.changes.diff import Diff, diff


def doubts_about(old: Record, new: Record, found: Diff) -> list[str]:
    """Warnings about what a comparison of two runs cannot show, or takes on trust."""
    doubts = []
    if differences := run_differences(old.settings, new.settings):
        doubts.append(f"{old.folder} was run with other settings: {'; '.join(differences)}")
    if not_run := old.counts[Outcome.NOT_RUN]:
        doubts.append(f"{old.folder} has no result to compare with for {plural(not_run, 'test')}")
    for part in found.sections:
        name = f"{part.section.executor} on {part.section.type}"
        if part.old is None:
            doubts.append(f"{name} has no counterpart in {old.folder}; give an executor the same name in both runs")
        if part.ignored_fields:
            fields = ", ".join(sorted(part.ignored_fields))
            doubts.append(f"failures of {name} count as the same as in {old.folder}, though they differ in: {fields}")
    return doubts


def apply_baseline(baseline: Record, record: Record, report: dict[str, Any]) -> None:
    """Marks those failures as known, and adds what changed to `report`."""
    found, folder = diff(baseline, record), str(baseline.folder)
    mark = {"reason": f"fails in the same way in the baseline {folder}", "baseline": folder}
    report["baseline"] = {"record": folder, **found.totals()}
    report["notes"] += [{"topic": "warning", "message": doubt} for doubt in doubts_about(baseline, record, found)]
    for part in found.sections:
        if (section := part.new) is None:
            continue
        section.known = dict.fromkeys(part.still_failing, mark) | section.known
        # Every other regression is an unexpected outcome, and fails the run as such.
        regressed = [section.codes[c.new] for c in part.changes if c.regression and c.new is not None]
        if lost := regressed.count(CODES[Outcome.UNSUPPORTED]):
            verb = "no longer supports" if part.old else "does not support"
            message = f"{section.executor} {verb} {plural(lost, 'test')} of {section.type} that passed in {folder}"
            report["notes"].append({"topic": "failure", "executor": section.executor, "message": message})
