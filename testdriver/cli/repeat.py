"""The process in which a command is repeated: see project/trials.py."""

import pickle
import sys
from contextlib import suppress
from pathlib import Path

from testdriver.cli.main import run_guarded
from testdriver.cli.running import run_or_sweep
from testdriver.core.exactjson import dumps
from testdriver.core.mask import noted_exports
from testdriver.project.request import settings_here
from testdriver.project.trials import Invocation
from testdriver.record.next_run import announcing


def _repeat(file: Path) -> int:
    invocation: Invocation = pickle.loads(file.read_bytes())
    # The options may hold secrets, and nobody would remove the file if the first process were killed.
    file.unlink()
    try:
        with announcing(invocation.options.output.out, invocation.command, settings_here()):
            return run_or_sweep(invocation.options, invocation.arguments)
    finally:
        with suppress(OSError):
            file.write_bytes(dumps(noted_exports()))


if __name__ == "__main__":
    run_guarded(lambda: _repeat(Path(sys.argv[1])))
