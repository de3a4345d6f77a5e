"""Repeats a command of ours under other faults. Each trial is a process, so that none inherits another's state."""

import subprocess
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.files.guard import FileKind, Target
from testdriver.record.layout import JOURNAL
from testdriver.record.reader import Record
from testdriver.record.result import FAILED, OK
from testdriver.record.targets import JOURNAL_KIND, record_targets
from testdriver.transport.process import describe_status, start_process, stop_process
from testdriver.transport.system import system

LOG = "console.log"
_LOG_HEADING = b"What testdriver printed in this trial:\n"
_STOP_SECONDS = 10.0
_LOG_LINES_SHOWN = 10
_FLAGS = ("--json", "--exit-zero", "--trial", "--same-schedule", "--shared-clock")
_SET_PER_TRIAL = {
    "--out",
    "--failure-model",
    "--seeds",
    "--replay-faults",
    "--trace",
    "--json",
    "--exit-zero",
    "--trial",
}
_SET_BY_REPLAY = {"--failure-mode", "--same-schedule", "--shared-clock"}


def _log_target(out: Path) -> Target:
    # The first release wrote no heading, so its logs are known by the record beside them.
    return Target(out / LOG, FileKind("log", _LOG_HEADING), force=JOURNAL_KIND.describes(out / JOURNAL))


def trial_targets(out: Path) -> list[Target]:
    return [*record_targets(out), _log_target(out)]


def _without(arguments: Sequence[str], options: Collection[str]) -> list[str]:
    kept, rest = [], iter(arguments)
    for argument in rest:
        if argument.partition("=")[0] not in options:
            kept.append(argument)
        elif "=" not in argument and argument not in _FLAGS:
            next(rest, None)
    return kept


@dataclass(frozen=True)
class Invocation:
    """A command such as `scenarios`, the arguments that followed it, and the folder that it ran in."""

    command: str
    arguments: Sequence[str]
    folder: Path

    def seeded(self, model: object) -> list[str]:
        return [self.command, *self._joined(_SET_PER_TRIAL, "--failure-model", str(model))]

    def replaying(self, run: Path) -> list[str]:
        here = self.folder.absolute()
        place = run.absolute().relative_to(here) if run.absolute().is_relative_to(here) else run.absolute()
        return [self.command, *self._joined(_SET_PER_TRIAL | _SET_BY_REPLAY, "--replay-faults", str(place))]

    def replay_line(self, run: Path) -> str:
        """For a shell in the current folder."""
        line = system.shell_line(["testdriver", *self.replaying(run)])
        return line if self.folder.samefile(".") else system.in_folder(line, self.folder)

    def attempt(self, words: Sequence[str], out: Path) -> tuple[Record, bool]:
        """The trial's record, and whether it failed. Raises UserError if it could not judge anything."""
        # -P, since a folder named testdriver may lie there.
        command = [sys.executable, "-Pm", "testdriver", words[0], "--trial", "--out", str(out.absolute()), *words[1:]]
        with _log_target(out).open() as log:
            log.write(_LOG_HEADING)
            log.flush()
            process = start_process(command, self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            status = process.wait()
        finally:
            stop_process(process, _STOP_SECONDS)
        if status not in (OK, FAILED):
            said = (out / LOG).read_text(errors="replace").splitlines()[1:][-_LOG_LINES_SHOWN:]
            raise UserError(
                f"`{system.shell_line(['testdriver', *words])}` {describe_status(status)}:", "\n".join(said)
            )
        return Record(out), status == FAILED

    def _joined(self, replaced: Collection[str], *added: str) -> list[str]:
        kept = _without(self.arguments, replaced)
        end = kept.index("--") if "--" in kept else len(kept)
        return [*kept[:end], *added, *kept[end:]]
