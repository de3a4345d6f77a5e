"""Runs an executor's set-up command. The variables that it exports stay in effect for the executor."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from testdriver.core.errors import UserError
from testdriver.core.exactjson import loads
from testdriver.core.mask import note_exports
from testdriver.driver.executors.base import Executor
from testdriver.transport.process import describe_status, start_process, stop_process
from testdriver.transport.signals import Stop
from testdriver.transport.system import system

_SAVE_ENVIRONMENT = "import json, os, sys; json.dump(dict(os.environ), open(sys.argv[1], 'w'))"
_SHELL_STATE = ("_", "PWD", "OLDPWD", "SHLVL", "PROMPT")


class SetupFailed(Exception):
    pass


def run_setup(executor: Executor, stop: Stop) -> dict[str, str]:
    """The variables that the command changed. Its output goes to our stderr."""
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch, "environment.json")
        save = [sys.executable, "-ISc", _SAVE_ENVIRONMENT, str(saved)]
        try:
            command = system.setup_command(executor.setup, save, executor.folder, executor.environment, Path(scratch))
            process = start_process(command, executor.folder, executor.environment, stdin=subprocess.DEVNULL, stdout=2)
        except OSError as error:
            raise SetupFailed(f"its set-up command cannot run: {error}") from None
        while (status := process.poll()) is None and not stop.requested:
            time.sleep(0.01)
        stop_process(process)
        if status:
            raise SetupFailed(f"its set-up command {describe_status(status)}")
        after: dict[str, str] = loads(saved.read_bytes()) if status == 0 and saved.exists() else {}
    before = {**os.environ, **executor.environment}
    exported = {name: value for name, value in after.items() if before.get(name) != value and name not in _SHELL_STATE}
    note_exports(executor.setup, exported)
    return exported


def set_up(executor: Executor) -> Executor:
    """The executor after its set-up command, for callers outside a run. Raises UserError."""
    try:
        return executor.with_variables(run_setup(executor, Stop())) if executor.setup else executor
    except SetupFailed as failure:
        raise UserError(f"{executor.name} cannot start: {failure}") from None
