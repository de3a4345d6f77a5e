"""Shrinks the faults of a run to the fewest that still make a test fail, by replaying parts of them."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from testdriver.core.errors import UserError
from testdriver.core.results import FAILURES, Result
from testdriver.core.shrink import Budget, shrink
from testdriver.core.text import plural, visible, visible_lines
from testdriver.faults.hits import Hit, hits_of
from testdriver.faults.injector import Replay
from testdriver.files.guard import check_targets
from testdriver.project.trials import Invocation, trial_targets
from testdriver.record.layout import KNOWN
from testdriver.record.reader import Record
from testdriver.record.writer import RecordWriter, new_run_folder

MOST_RUNS = 200


@dataclass(frozen=True)
class FewestFaults:
    """The `hits` that a `failure` needs. Without `is_minimal` the search ran out of runs."""

    hits: list[Hit]
    started_with: int
    failure: Result
    folder: Path
    runs: int
    is_minimal: bool

    def text(self, replay_line: str) -> str:
        counts = f"{len(self.hits):,} of {plural(self.started_with, 'fault')}, found in {plural(self.runs, 'run')}"
        lines = [
            f"{visible(self.failure.label)}: {self.failure.outcome} "
            + (f"with {counts}:" if self.hits else "even without faults."),
            *(f"  {visible(str(hit))}" for hit in self.hits),
            *([] if self.is_minimal else [f"Fewer may be enough: the search ends after {MOST_RUNS} runs."]),
            *([visible_lines(f"Reason: {self.failure.reason}")] if self.failure.reason else []),
            visible(f"Replay: {replay_line}"),
        ]
        return "\n".join(lines)

    def as_json(self) -> dict[str, Any]:
        return {
            "failure": self.failure.as_json(),
            "faults": [hit.as_note() for hit in self.hits],
            "minimal": self.is_minimal,
            "runs": self.runs,
            "record": str(self.folder),
        }


def can_shrink(record: Record) -> bool:
    """Faults cannot fail a data-driven test, so it takes a failure of another kind."""
    others = [section for section in record.sections if not section.is_data]
    has_failure = any(True for section in others for _ in section.indices(FAILURES))
    return has_failure and bool(record.notes("fault")) and record.settings.arguments is not None


def same_failure(record: Record, target: Result) -> Result | None:
    """For a monitor, any failure of the same property: with fewer faults another message may show it."""
    for section in record.sections:
        if (section.executor, section.type) == (target.executor, target.type):
            for result in section.results([target.outcome]):
                is_alike = bool(section.suite.info.property) and result.unexpected == target.unexpected
                if is_alike or result.label == target.label:
                    return result
    return None


class _Search:
    """Keeps the record of the last trial that failed, which is the smallest so far, in `out`."""

    def __init__(
        self, invocation: Invocation, replay: Replay, target: Result, out: Path, progress: Callable[[str], None]
    ) -> None:
        self._invocation = invocation
        self._replay = replay
        self._target = target
        self._out = out
        self._progress = progress
        self.runs = 0
        self.hits: list[Hit] = []
        self.failure = target

    def fails(self, hits: list[Hit]) -> bool:
        self.runs += 1
        with tempfile.TemporaryDirectory() as scratch:
            with RecordWriter.create(Path(scratch, "faults"), "faults") as chosen:
                chosen.note("faults", mode=self._replay.mode, seed=self._replay.seed)
                for hit in hits:
                    chosen.note("fault", **hit.as_note())
            record, _ = self._invocation.replaying(chosen.folder).attempt(Path(scratch, "run"))
            found = same_failure(record, self._target)
            if found:
                self.hits, self.failure = hits_of(record), found
                (self._out / KNOWN).unlink(missing_ok=True)
                shutil.copytree(record.folder, self._out, dirs_exist_ok=True)
        self._progress(f"replay {self.runs}: {plural(len(hits), 'fault')}, {'fails' if found else 'does not fail'}")
        return found is not None


def shrink_faults(
    record: Record, invocation: Invocation, wanted: Sequence[Result], out: Path | None, progress: Callable[[str], None]
) -> FewestFaults:
    """Shrinks for the first of `wanted`, or else for the run's first failure. Runs the recorded command again."""
    failures = wanted or sorted(record.results(FAILURES), key=lambda result: not result.unexpected)
    replay = Replay.of(record)
    if out and out.resolve() == record.folder.resolve():
        raise UserError("--out would overwrite the run that is being shrunk; choose another folder")
    out = out or new_run_folder()
    check_targets(trial_targets(out))
    search = _Search(invocation, replay, failures[0], out, progress)
    if not search.fails(list(replay.hits)):
        raise UserError(
            f"'{failures[0].label}' did not end in '{failures[0].outcome}' again when all its faults were replayed",
            "The failure depends on more than which messages are hit, or the messages differ from run to run.",
        )
    is_minimal = search.fails([]) or shrink(replay.hits, search.fails, Budget(MOST_RUNS - search.runs)).is_minimal
    return FewestFaults(search.hits, len(replay.hits), search.failure, out, search.runs, is_minimal)
