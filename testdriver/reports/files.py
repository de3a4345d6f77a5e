"""Writes the reports that were asked for. Each writer is imported only if it is used."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from testdriver.files.guard import FileKind, Target
from testdriver.record.reader import Record

# GitHub drops a step's whole summary if it is larger.
_STEP_SUMMARY_BYTES = 1024 * 1024
JUNIT = FileKind("JUnit report", rb'<\?xml [^>]*>\s*<testsuites [^>]*name="testdriver"')
_MARKDOWN = FileKind("Markdown report", rb"## \S+ testdriver: [^\n]+\n\s*\*\*[\d,]+ tests?\*\* in ")
_HTML = FileKind("HTML report", rb'\s*<!doctype html>.*<meta name="generator" content="testdriver ')


@dataclass(frozen=True)
class ReportFiles:
    """`badges` is a folder. `step_summary` is added to; the other files are replaced."""

    junit: Path | None = None
    markdown: Path | None = None
    html: Path | None = None
    badges: Path | None = None
    step_summary: Path | None = None

    @property
    def _own_markdown(self) -> Path | None:
        """The Markdown report, unless it is the step summary, which gets the same text."""
        is_same_file = self.markdown and self.step_summary and self.markdown.resolve() == self.step_summary.resolve()
        return None if is_same_file else self.markdown

    def targets(self, executors: Iterable[str] = ()) -> list[Target]:
        """The files that will be replaced. Badges are named after the `executors`, as far as those are known."""
        kinds = ((self.junit, JUNIT), (self._own_markdown, _MARKDOWN), (self.html, _HTML))
        targets = [Target(path, kind) for path, kind in kinds if path]
        if self.badges:
            from testdriver.reports.badge import badge_targets

            # With no name yet, one that stands in has the folder checked.
            targets += badge_targets(self.badges, list(executors) or [""]).values()
        return targets

    def write(self, record: Record, baseline: Record | None = None) -> list[str]:
        """Returns warnings."""
        warnings = []
        if self.junit:
            from testdriver.reports.junit import write_junit

            with Target(self.junit, JUNIT).open() as file:
                warnings += write_junit(record, file)
        if self.badges:
            from testdriver.reports.badge import write_badges

            write_badges(record, self.badges)
        if self.markdown or self.html or self.step_summary:
            warnings += self._write_analysed(record, baseline)
        return warnings

    def _write_analysed(self, record: Record, baseline: Record | None) -> list[str]:
        from testdriver.reports.analysis import Analysis, stored_baseline
        from testdriver.reports.markdown import MOST_BYTES, markdown

        analysis = Analysis(record, baseline or stored_baseline(record))
        if self.html:
            from testdriver.reports.html.page import page

            Target(self.html, _HTML).write(page(analysis).encode())
        if self._own_markdown:
            Target(self._own_markdown, _MARKDOWN).write(markdown(analysis).encode())
        if not self.step_summary:
            return []
        try:
            with self.step_summary.open("ab") as file:
                # A blank line keeps the heading out of whatever the step wrote before.
                gap = b"\n\n" * bool(file.tell())
                text = markdown(analysis, min(MOST_BYTES, _STEP_SUMMARY_BYTES - file.tell() - len(gap)))
                file.write(gap + text.encode() if text else b"")
        except OSError as error:
            return [f"cannot add to the step summary: {error}"]
        return [] if text else [f"cannot add to the step summary: {self.step_summary} is at GitHub's limit of 1 MiB"]
