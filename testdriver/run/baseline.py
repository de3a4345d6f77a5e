"""--baseline: a failure that an earlier run had in the same way does not fail this one."""

from typing import Any

from testdriver.core.results import Outcome
from testdriver.core.text import plural
from testdriver.record.layout import CODES
from testdriver.record.reader import Record
from testdriver.triage.diff import diff


def apply_baseline(baseline: Record, record: Record, report: dict[str, Any]) -> None:
    """Marks those failures as known, and adds what changed to `report`."""

    found, folder = diff(baseline, record), str(baseline.folder)
    mark = {"reason": f"fails in the same way in the baseline {folder}", "baseline": folder}
    report["baseline"] = {"record": folder, **found.totals()}
    for part in found.sections:
        if (section := part.new) is None:
            continue
        section.known = dict.fromkeys(part.still_failing, mark) | section.known
        # Every other regression is an unexpected outcome, and fails the run as such.
        regressed = [section.codes[c.new] for c in part.changes if c.regression and c.new is not None]
        if lost := regressed.count(CODES[Outcome.UNSUPPORTED]):
            message = f"{section.executor} no longer supports {plural(lost, 'test')} of {section.type}"
            note = {"topic": "failure", "executor": section.executor}
            report["notes"].append(note | {"message": f"{message} that passed in {folder}"})
