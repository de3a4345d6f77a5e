"""Decides which of a run's failures are expected, and stores that in its record."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from testdriver.core.errors import UserError
from testdriver.record.reader import Record
from testdriver.run.stopped_steps import excuse_stopped_steps

if TYPE_CHECKING:
    from testdriver.triage.known.issues import Issue


class Expectations:
    """Known issues and a baseline. Their files are read at once, so that a mistake is found before the run."""

    def __init__(self, known: Sequence[Path] = (), baseline: Path | None = None, fail_on_stale: bool = False) -> None:
        if fail_on_stale and not known:
            raise UserError("--fail-on-stale needs a file of known issues", "Give one with --known FILE.")
        self.baseline = Record(baseline) if baseline else None
        self._fail_on_stale = fail_on_stale
        self._has_files = bool(known)
        self.issues: list[Issue] = []
        self._passed = []
        if known:
            from testdriver.triage.known.file import read_known

            files = [read_known(path) for path in dict.fromkeys(known)]
            self.issues = [issue for file in files for issue in file.issues]
            self._passed = [passed for file in files for passed in file.passed]

    @property
    def may_excuse(self) -> bool:
        """Whether known issues or a baseline were given."""
        return self._has_files or self.baseline is not None

    def apply(self, record: Record) -> None:
        """Replaces the record's earlier marks. With nothing to go by, it leaves the record as it is."""
        if not self.may_excuse:
            return
        report: dict[str, Any] = {"notes": []}
        for section in record.sections:
            section.known = {}
        self._apply_issues(record, report)
        self._apply_passed(record, report)
        if self.baseline:
            from testdriver.run.baseline import apply_baseline

            apply_baseline(self.baseline, record, report)
        record.save_known(report)

    def _apply_issues(self, record: Record, report: dict[str, Any]) -> None:
        if not self.issues:
            return
        from testdriver.run.lost_passes import notes_on_ignored_fields
        from testdriver.triage.known.review import describe_stale, fields_that_no_test_has, review

        found = review(record, self.issues)
        marks = {issue: issue.as_mark() for issue in self.issues}
        for section in record.sections:
            section.known = {index: marks[issue] for index, issue in found.excused[section.id].items()}
            excuse_stopped_steps(section)
        # One file serves many runs, so entries for what did not run are news only to those who are tidying up.
        idle = [issue for issue in found.idle if self._fail_on_stale or any(map(issue.names, record.sections))]
        report["idle"] = [issue.place for issue in idle]
        report["stale"] = describe_stale(found.stale)
        topic = "failure" if self._fail_on_stale else "warning"
        report["notes"] += [{"topic": topic, "message": stale["message"]} for stale in report["stale"]]
        report["notes"] += [doubt.as_note() for doubt in fields_that_no_test_has(record, found)]
        for section in record.sections:
            excusing = dict.fromkeys(found.excused[section.id].values())
            ignored = {issue.place: issue.entry.ignore for issue in excusing}
            report["notes"] += notes_on_ignored_fields(section, ignored, self._passed)

    def _apply_passed(self, record: Record, report: dict[str, Any]) -> None:
        if not self._passed or not record.settings.verify or record.producer == "explore":
            return
        from testdriver.run.lost_passes import notes_on_passes

        unused = [table for table in self._passed if not any(map(table.is_about, record.sections))]
        if self._fail_on_stale:
            report.setdefault("idle", []).extend(table.place for table in unused)
        report["notes"] += notes_on_passes(record, self._passed, unused)
