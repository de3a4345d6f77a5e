"""A finished run, as the Python API and a report see it."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from testdriver.core.doubts import Doubt
from testdriver.core.results import BAD, Outcome, Result
from testdriver.record.reader import Record
from testdriver.record.result import RunResult
from testdriver.reports.summary import summary

if TYPE_CHECKING:
    from testdriver.reports.analysis import Analysis


class FinishedRun:
    """The results of a run. `record` and `analysis` are for our own reports, and are no part of the public API."""

    def __init__(self, record: Record, baseline: Record | None = None, exit_zero: bool = False) -> None:
        self.record = record
        self._baseline = baseline
        self._exit_zero = exit_zero

    @property
    def folder(self) -> Path:
        return self.record.folder

    @property
    def exit_status(self) -> int:
        return RunResult(self.record).exit_status(self._exit_zero)

    @property
    def ok(self) -> bool:
        """Whether something was verified and nothing unexpected happened."""
        return self.exit_status == 0

    def __bool__(self) -> bool:
        # Or `assert run(...)` could never fail.
        return self.ok

    @property
    def total(self) -> int:
        return self.record.total

    @property
    def counts(self) -> dict[str, int]:
        return {outcome.value: number for outcome, number in self.record.counts.items()}

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return summary(self.record)

    @property
    def doubts(self) -> list[Doubt]:
        return self.record.doubts

    @property
    def problems(self) -> list[str]:
        """What is wrong with the run apart from its tests, such as a doubt or an executor that cannot start."""
        return RunResult(self.record).problems

    def tests(self, *outcomes: str) -> Iterator[Result]:
        """All tests with their verdicts, or those with one of these outcomes."""
        return self.record.results([Outcome(name) for name in outcomes] or None)

    def results(self, *outcomes: str) -> Iterator[dict[str, Any]]:
        """The same as `tests`, in the form that `testdriver results` prints."""
        return (result.as_json() for result in self.tests(*outcomes))

    def failures(self) -> Iterator[dict[str, Any]]:
        """The results that make the run fail. Known issues are not among them."""
        return (result.as_json() for result in self.record.results(BAD) if result.unexpected)

    @cached_property
    def analysis(self) -> "Analysis":
        from testdriver.reports.analysis import Analysis, stored_baseline

        return Analysis(self.record, self._baseline or stored_baseline(self.record))

    def __repr__(self) -> str:
        counts = ", ".join(f"{number} {outcome}" for outcome, number in self.counts.items() if number)
        return f"<Run {self.folder}: {counts}; exit status {self.exit_status}>"
