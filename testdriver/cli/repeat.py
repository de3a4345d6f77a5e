"""The process in which a command is repeated: see project/trials.py."""

import pickle
import sys
from pathlib import Path

from testdriver.cli.main import run_guarded
from testdriver.cli.running import run_or_sweep
from testdriver.project.request import settings_here
from testdriver.project.trials import Invocation
from testdriver.record.next_run import announcing


def _repeat(invocation: Invocation) -> int:
    with announcing(invocation.options.output.out, invocation.command, settings_here()):
        return run_or_sweep(invocation.options, invocation.arguments)


if __name__ == "__main__":
    run_guarded(lambda: _repeat(pickle.loads(Path(sys.argv[1]).read_bytes())))
