"""A run as it was asked for, with every option, variable and setting already weighed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from testdriver.core.metadata import RunSettings
from testdriver.reports.files import ReportFiles
from testdriver.run.attachment import Attachment
from testdriver.run.expectations import Expectations
from testdriver.run.producer import Producer

if TYPE_CHECKING:
    from testdriver.faults.model import FailureModel


@dataclass(frozen=True)
class Output:
    """What becomes of a run's results. Without `folder`, the record goes to a new one."""

    folder: Path | None = None
    expectations: Expectations = field(default_factory=Expectations)
    reports: ReportFiles = field(default_factory=ReportFiles)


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
