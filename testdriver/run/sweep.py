"""--seeds: one command, repeated with each seed of a failure model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from testdriver.core.results import BAD, Outcome
from testdriver.files.guard import check_targets
from testdriver.record.reader import Record
from testdriver.run.request import Sweep
from testdriver.run.trials import Invocation, trial_targets


@dataclass(frozen=True)
class SeedRun:
    """How one seed went. `first_failure` is empty unless it failed."""

    seed: int
    failed: bool
    faults: int
    folder: Path
    counts: dict[Outcome, int]
    first_failure: str

    def as_json(self) -> dict[str, Any]:
        return {"seed": self.seed, "failed": self.failed, "faults": self.faults, "record": str(self.folder)}


def _first_failure(record: Record) -> str:
    for result in record.results(BAD):
        if result.unexpected:
            return f"{result.label}: {result.reason.partition(chr(10))[0] or result.outcome}"
    return next((str(note["message"]) for note in record.notes("failure")), "")


def run_seeds(sweep: Sweep, invocation: Invocation, out: Path) -> Iterator[SeedRun]:
    """Yields each seed's run as it ends. Their records go into folders under `out`."""
    for folder in out.glob("seed-*"):
        if (number := folder.name.removeprefix("seed-")).isdecimal() and int(number) in sweep.seeds:
            check_targets(trial_targets(folder))
    for seed in sweep.seeds:
        words = invocation.seeded(replace(sweep.model, seed=seed))
        record, failed = invocation.attempt(words, out / f"seed-{seed}")
        first_failure = _first_failure(record) if failed else ""
        yield SeedRun(seed, failed, len(record.notes("fault")), record.folder, record.counts, first_failure)
