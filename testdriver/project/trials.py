"""Repeats a command with other options: for each seed of a sweep, with fewer faults, or after each change of a file.

A repeat is a process of its own, so that it inherits no state and reads the project afresh. It is handed the options
as values, and makes its request from them just as the first run did.
"""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, Self

import msgspec

from testdriver.core.errors import UserError
from testdriver.core.exactjson import loads
from testdriver.core.mask import Mask, note_exports
from testdriver.core.metadata import RunSettings
from testdriver.core.results import BAD, Outcome
from testdriver.files.guard import FileKind, Target, check_targets
from testdriver.monitor.options import WatchOptions
from testdriver.project.faults import FaultOptions
from testdriver.project.private import project_of, run_mask
from testdriver.project.project import DEFAULT_CONFIG
from testdriver.project.request import OutputOptions
from testdriver.record.history import remember
from testdriver.record.layout import JOURNAL
from testdriver.record.next_run import mark_record
from testdriver.record.reader import Record
from testdriver.record.result import FAILED, OK, UNUSABLE, RunResult
from testdriver.record.targets import JOURNAL_KIND, record_targets
from testdriver.record.writer import new_run_folder
from testdriver.run.execute import conclude
from testdriver.run.request import RunRequest, Sweep
from testdriver.transport.process import describe_status, start_process, stop_process

LOG = "console.log"
_LOG_HEADING = b"What testdriver printed in this trial:\n"
_STOP_SECONDS = 10.0
_LOG_LINES_SHOWN = 10


def _log_target(out: Path) -> Target:
    # The first release wrote no heading, so its logs are known by the record beside them.
    return Target(out / LOG, FileKind("log", _LOG_HEADING), force=JOURNAL_KIND.describes(out / JOURNAL))


def trial_targets(out: Path) -> list[Target]:
    return [*record_targets(out), _log_target(out)]


class CommandOptions(Protocol):
    """The options of `run`, `scenarios`, `proxy` or `run-tests`."""

    @property
    def output(self) -> OutputOptions: ...

    @property
    def faults(self) -> FaultOptions: ...

    @property
    def watch(self) -> WatchOptions: ...

    def request(self, arguments: Sequence[str] | None) -> RunRequest: ...


def _changed(struct: Any, **fields: Any) -> Any:
    return msgspec.structs.replace(struct, **fields)


def _has_only_doubts(status: int, out: Path) -> bool:
    """Whether a trial ran to its end, and owes its status to doubts. The sweep or the shrink weighs those."""
    if status != UNUSABLE or not (out / JOURNAL).is_file():
        return False
    record = Record(out)
    return record.status == "complete" and bool(record.doubts) and not (record.next_run or record.notes("error"))


@dataclass(frozen=True)
class Invocation:
    """A command with its options, and the folder in which it runs. `arguments` only go into the record."""

    command: str
    options: CommandOptions
    arguments: Sequence[str] | None
    folder: Path

    @contextmanager
    def in_new_process(self) -> Iterator[list[str]]:
        """The words of a process that carries it out. The last is a file, in a folder that is gone afterwards.

        The process takes the file away once it has read it, and leaves in its place what set-up commands exported.
        """
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "invocation")
            file.write_bytes(pickle.dumps(self))
            # -P, since a folder named testdriver may lie in the current one.
            yield [sys.executable, "-Pm", "testdriver.cli.repeat", str(file)]

    def _mask(self, exports: Path) -> Mask:
        """What was private in a trial."""
        options: dict[str, Any] = msgspec.to_builtins(self.options, enc_hook=str)
        config = self.folder / (self.options.output.config or DEFAULT_CONFIG)
        arguments = list(self.arguments or [])
        settings = RunSettings(folder=str(self.folder), config=str(config), options=options, arguments=arguments)
        mask = run_mask(settings, project_of(settings))
        with suppress(OSError, ValueError):
            for setup, variables in loads(exports.read_bytes()):
                mask.add_setup(setup)
                note_exports(setup, variables)
        return mask

    def _with_faults(self, faults: FaultOptions) -> Self:
        return replace(self, options=_changed(self.options, faults=faults))

    def seeded(self, model: object) -> Self:
        return self._with_faults(
            _changed(self.options.faults, failure_model=str(model), seeds=None, replay_faults=None)
        )

    def replaying(self, run: Path) -> Self:
        return self._with_faults(FaultOptions(replay_faults=run.absolute()))

    def attempt(self, out: Path) -> tuple[Record, bool]:
        """Runs a trial into `out`. Returns its record, and whether it failed. Raises UserError if it could not run."""
        output = _changed(self.options.output, out=out.absolute(), trial=True, as_json=False, exit_zero=False)
        options = _changed(self.options, output=output, watch=_changed(self.options.watch, trace=None))
        _log_target(out).write(_LOG_HEADING)
        with replace(self, options=options).in_new_process() as words, tempfile.TemporaryFile() as printed:
            process = start_process(words, self.folder, stdin=subprocess.DEVNULL, stdout=printed, stderr=printed)
            try:
                status = process.wait()
            finally:
                stop_process(process, _STOP_SECONDS)
                printed.seek(0)
                text = self._mask(Path(words[-1])).hide_text(printed.read().decode(errors="replace"))
                _log_target(out).write(_LOG_HEADING + text.encode())
        if status not in (OK, FAILED) and not _has_only_doubts(status, out):
            said = text.splitlines()[-_LOG_LINES_SHOWN:]
            raise UserError(f"a trial of `testdriver {self.command}` {describe_status(status)}:", "\n".join(said))
        record = Record(out)
        return record, RunResult(record).is_red


@dataclass(frozen=True)
class SeedRun:
    """How one seed went. `first_failure` is empty unless it failed."""

    seed: int
    failed: bool
    faults: int
    is_in_doubt: bool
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


def run_seeds(sweep: Sweep, invocation: Invocation, out: Path | None) -> Iterator[SeedRun]:
    """Yields each seed's run as it ends. Their records go into folders under `out`, or under a new folder."""
    if out:
        # Nothing replaces a record in the folder itself, so it is marked as out of date.
        mark_record(out, invocation.command, RunSettings())
    out = out or new_run_folder()
    for folder in out.glob("seed-*"):
        if (number := folder.name.removeprefix("seed-")).isdecimal() and int(number) in sweep.seeds:
            check_targets(trial_targets(folder))
    for seed in sweep.seeds:
        record, failed = invocation.seeded(replace(sweep.model, seed=seed)).attempt(out / f"seed-{seed}")
        first_failure = _first_failure(record) if failed else ""
        yield SeedRun(
            seed, failed, len(record.notes("fault")), bool(record.doubts), record.folder, record.counts, first_failure
        )


def conclude_sweep(runs: Sequence[SeedRun], request: RunRequest) -> tuple[SeedRun, RunResult]:
    """Writes the reports of the seed that stands for the sweep: the first that fails, if there is one.

    A seed whose faults hit nothing is no flaw while others did hit. Any other doubt is the sweep's too.
    """
    chosen = min(runs, key=lambda run: (not run.failed, not run.faults, not run.is_in_doubt))
    remember(chosen.folder)
    return chosen, conclude(Record(chosen.folder), request.output)
