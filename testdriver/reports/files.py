"""The table of reports, and the writing of those that were asked for. A writer is imported only if it is used."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, ClassVar

from msgspec import Struct

from testdriver.core.errors import UserError
from testdriver.core.plugins import Table
from testdriver.core.text import did_you_mean
from testdriver.files.guard import FileKind, Target
from testdriver.reports.finished import FinishedRun

# GitHub drops a step's whole summary if it is larger.
_STEP_SUMMARY_BYTES = 1024 * 1024


class Report:
    """A file that is made of a finished run. It is part of the public API, as `testdriver.plugins.Report`."""

    # What the file is called in messages.
    title: ClassVar[str] = "report"
    # A regular expression for the first bytes of every such file. No other file is ever replaced by one.
    starts_with: ClassVar[bytes] = rb"(?!)"

    def render(self, run: FinishedRun, file: IO[bytes]) -> Sequence[str] | None:
        """Writes the report, and may return warnings."""
        raise NotImplementedError

    def target(self, path: Path) -> Target:
        return Target(path, FileKind(self.title, self.starts_with))

    def targets(self, path: Path, executors: Sequence[str]) -> list[Target]:
        """The files that will be replaced. The run's `executors` are given as far as they are known yet."""
        return [self.target(path)]

    def write(self, run: FinishedRun, path: Path) -> Sequence[str]:
        with self.target(path).open() as file:
            return self.render(run, file) or []


class JUnit(Report):
    title = "JUnit report"
    starts_with = rb'<\?xml [^>]*>\s*<testsuites [^>]*name="testdriver"'

    def render(self, run: FinishedRun, file: IO[bytes]) -> list[str]:
        from testdriver.reports.junit import write_junit

        return write_junit(run.record, file)


class Markdown(Report):
    title = "Markdown report"
    starts_with = rb"## \S+ testdriver: [^\n]+\n\s*\*\*[\d,]+ tests?\*\* in "

    def render(self, run: FinishedRun, file: IO[bytes]) -> None:
        from testdriver.reports.markdown import markdown

        file.write(markdown(run.analysis).encode())


class Html(Report):
    title = "HTML report"
    starts_with = rb'\s*<!doctype html>.*<meta name="generator" content="testdriver '

    def render(self, run: FinishedRun, file: IO[bytes]) -> None:
        from testdriver.reports.html.page import page

        file.write(page(run.analysis).encode())


class Badges(Report):
    """A folder, with a file for each executor."""

    def targets(self, path: Path, executors: Sequence[str]) -> list[Target]:
        from testdriver.reports.badge import badge_targets

        # While no executor is known, an empty name stands in, so that the folder is checked.
        return list(badge_targets(path, list(executors) or [""]).values())

    def write(self, run: FinishedRun, path: Path) -> list[str]:
        from testdriver.reports.badge import write_badges

        write_badges(run.record, path)
        return []


REPORTS = Table(
    "testdriver.reports",
    Report,
    {name.lower(): f"{__name__}:{name}" for name in ("JUnit", "Markdown", "Html", "Badges")},
)


def _report(name: str) -> Report:
    if name not in REPORTS:
        hint = did_you_mean(name, REPORTS.names()) or f"The reports are {', '.join(REPORTS.names())}."
        raise UserError(f"there is no report '{name}'", hint)
    return REPORTS[name]()


def _add_to_step_summary(run: FinishedRun, path: Path) -> list[str]:
    from testdriver.reports.markdown import MOST_BYTES, markdown

    try:
        with path.open("ab") as file:
            # A blank line keeps the heading out of whatever the step wrote before.
            gap = b"\n\n" if file.tell() else b""
            text = markdown(run.analysis, min(MOST_BYTES, _STEP_SUMMARY_BYTES - file.tell() - len(gap)))
            file.write(gap + text.encode() if text else b"")
    except OSError as error:
        return [f"cannot add to the step summary: {error}"]
    return [] if text else [f"cannot add to the step summary: {path} is at GitHub's limit of 1 MiB"]


class ReportFiles(Struct, frozen=True):
    """The place of each report by its name. GitHub's `step_summary` is added to, and the others are replaced."""

    paths: Mapping[str, Path] = {}
    step_summary: Path | None = None

    def _reports(self) -> list[tuple[Report, Path]]:
        """Without a Markdown report that goes to the step summary, which gets the same text anyway."""
        twin = ("markdown", self.step_summary and self.step_summary.resolve())
        return [(_report(name), path) for name, path in self.paths.items() if (name, path.resolve()) != twin]

    def targets(self, executors: Iterable[str] = ()) -> list[Target]:
        names = list(executors)
        return [target for report, path in self._reports() for target in report.targets(path, names)]

    def write(self, run: FinishedRun) -> list[str]:
        """Returns warnings."""
        warnings = [warning for report, path in self._reports() for warning in report.write(run, path)]
        return warnings + (_add_to_step_summary(run, self.step_summary) if self.step_summary else [])
