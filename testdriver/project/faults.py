"""Weighs the fault options, WS_FAILURE_MODEL and the project's failure model."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from testdriver.core.errors import UserError
from testdriver.faults.modes import Mode
from testdriver.files.stderr import say
from testdriver.project.config import Config
from testdriver.record.reader import Record
from testdriver.run.attachment import Attachment
from testdriver.run.request import Sweep

if TYPE_CHECKING:
    from testdriver.faults.model import FailureModel

_MODEL_HINT = 'Add, for example, --failure-model "(42, 2000, 100)".'


class FaultOptions(Struct, frozen=True):
    """The fault options as they were given. `seeds` are the first and the last."""

    failure_model: str | None = None
    failure_mode: str | None = None
    same_schedule: bool = False
    seeds: tuple[int, int] | None = None
    replay_faults: Path | None = None
    shared_clock: bool = False


class Faults(Struct, frozen=True):
    """What a run does about faults: nothing, inject them, or repeat itself with several seeds.

    `description` says which faults, for the record.
    """

    attachment: Attachment | None = None
    sweep: Sweep | None = None
    description: str = ""


def _model(options: FaultOptions, configured: str | None) -> "FailureModel | None":
    """The option, else the variable, else the project's. Any of them that is malformed is an error."""
    from testdriver.faults.environment import model_to_apply
    from testdriver.faults.model import parse_model

    inherited = model_to_apply()
    if options.failure_model is not None:
        return parse_model(options.failure_model, "--failure-model")
    projects = None if configured is None else parse_model(configured, "failure_model in the configuration file")
    return inherited or projects


def _mode(name: str | None, modes: Sequence[Mode]) -> Mode:
    if name is not None and name not in modes:
        raise UserError(f"the failure mode '{name}' does not apply here", f"Choose one of: {', '.join(modes)}.")
    return Mode(name or modes[0])


def _seeded_flags(options: FaultOptions) -> list[str]:
    """The given flags that describe a seeded schedule."""
    is_given = {
        "--failure-model": options.failure_model is not None,
        "--failure-mode": options.failure_mode is not None,
        "--same-schedule": options.same_schedule,
        "--shared-clock": options.shared_clock,
        "--seeds": options.seeds is not None,
    }
    return [flag for flag, given in is_given.items() if given]


def may_have_faults(options: FaultOptions) -> bool:
    """A quick check, so that a run without faults need not load their code."""
    return options != FaultOptions() or "WS_FAILURE_MODEL" in os.environ


def weigh_faults(options: FaultOptions, modes: Sequence[Mode], config: Config | None = None) -> Faults:
    """`modes` are those that the command's links can have; the first is the default."""
    config = config or Config()
    is_configured = config.failure_model is not None or config.failure_mode is not None
    if not (is_configured or may_have_faults(options)):
        return Faults()
    from testdriver.faults.attachment import FaultAttachment
    from testdriver.faults.injector import Replay, Seeded

    flags, model = _seeded_flags(options), _model(options, config.failure_model)
    if options.replay_faults:
        if flags:
            raise UserError(f"--replay-faults takes its faults from that run; leave out {flags[0]}")
        replay = Replay.of(Record(options.replay_faults))
        _mode(replay.mode, modes)
        return Faults(FaultAttachment(replay, announce=say), description=str(replay))
    if options.shared_clock and options.same_schedule:
        raise UserError("--shared-clock already gives all connections one schedule; leave out --same-schedule")
    mode = _mode(config.failure_mode if options.failure_mode is None else options.failure_mode, modes)
    if model is None:
        if flags:
            raise UserError(f"{flags[0]} needs a failure model", _MODEL_HINT)
        return Faults()
    # The variable alone is meant for WebSockets, and must not disturb executors on pipes.
    websockets_only = Mode.KILL in modes and options.failure_model is None and config.failure_model is None
    seeded = Seeded(model, mode, options.same_schedule, options.shared_clock)
    attachment = FaultAttachment(seeded, websockets_only, say, expects_websockets=bool(config.frameworks))
    if options.seeds is None:
        description = f"{seeded}, the same schedule" if options.same_schedule else str(seeded)
        return Faults(attachment, description=description)
    first, last = options.seeds
    return Faults(attachment, Sweep(model, range(first, last + 1)))
