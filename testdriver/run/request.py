"""A run as it was asked for, with every option, variable and setting already weighed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from testdriver.core.mask import Mask
from testdriver.core.metadata import RunSettings
from testdriver.files.guard import Target, check_targets
from testdriver.record.targets import record_targets
from testdriver.reports.files import ReportFiles
from testdriver.run.attachment import Attachment
from testdriver.run.expectations import Expectations
from testdriver.run.producer import Producer

if TYPE_CHECKING:
    from testdriver.faults.model import FailureModel


@dataclass(frozen=True)
class Output:
    """What becomes of a run's results. Without `folder`, the record goes to a new one.

    `inputs` are files that must stay as they are, even if they are empty or of our own making.
    A run that is `in_history` becomes the last run, to which commands default.
    With `keep_runs`, only so many of the records in new folders are kept.
    """

    folder: Path | None = None
    expectations: Expectations = field(default_factory=Expectations)
    reports: ReportFiles = field(default_factory=ReportFiles)
    inputs: Sequence[Path] = ()
    traces: Sequence[Target] = ()
    in_history: bool = False
    keep_runs: int | None = None

    def check(self, others: Sequence[Target] = (), executors: Sequence[str] = ()) -> None:
        """Puts the record, the reports, the traces and `others` to the guard."""
        record = record_targets(self.folder) if self.folder else []
        baseline = record_targets(self.expectations.baseline.folder) if self.expectations.baseline else []
        inputs = [*self.inputs, *(target.path for target in baseline)]
        check_targets([*record, *self.reports.targets(executors), *self.traces, *others], inputs)


@dataclass(frozen=True)
class Sweep:
    """`--seeds`: the run is repeated under `model` with each of these seeds."""

    model: "FailureModel"
    seeds: range


@dataclass(frozen=True)
class RunRequest:
    """One run. `command` and `settings` go into the record. With `resume`, the output folder has the run to finish."""

    command: str
    producers: Sequence[Producer]
    output: Output = field(default_factory=Output)
    settings: RunSettings = field(default_factory=RunSettings)
    attachments: Sequence[Attachment] = ()
    resume: bool = False
    sweep: Sweep | None = None
    # A dry run need verify nothing to succeed.
    dry_run: bool = False
    # What is kept out of the record. By default that is what `settings` hold.
    mask: Mask | None = None

    def check_targets(self) -> None:
        """Puts all that the run will write to the guard. The producers must be prepared."""
        targets = [target for producer in self.producers for target in producer.targets()]
        self.output.check(targets, [name for producer in self.producers for name in producer.executor_names()])
