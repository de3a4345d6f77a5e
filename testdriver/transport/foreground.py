"""Runs a process in the foreground, where a debugger in it can use our terminal."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

# Where the test takes up the child's stdin, this lets `breakpoint()` read its commands from ours.
_BREAKPOINT_MODULE = "testdriver_breakpoint"
_BREAKPOINT_SOURCE = """
import pdb, sys

commands = open({descriptor})

def set_trace():
    pdb.Pdb(stdin=commands, stdout=sys.stderr).set_trace(sys._getframe(1))
"""


def run_in_foreground(
    command: str | Sequence[str], folder: Path | None, environment: Mapping[str, str], stdin: bytes | None
) -> int:
    """Returns the exit status, however long that takes. With `stdin` None, the process reads our own."""
    variables = {**os.environ, **environment}
    terminal = os.dup(0)
    # Ctrl-C is the child's to deal with. A handler, unlike SIG_IGN, is not inherited.
    before = signal.signal(signal.SIGINT, lambda number, frame: None)
    try:
        with tempfile.TemporaryDirectory(prefix="testdriver-") as scratch:
            if stdin is not None:
                Path(scratch, f"{_BREAKPOINT_MODULE}.py").write_text(_BREAKPOINT_SOURCE.format(descriptor=terminal))
                variables["PYTHONPATH"] = os.pathsep.join(filter(None, [variables.get("PYTHONPATH"), scratch]))
                variables["PYTHONBREAKPOINT"] = f"{_BREAKPOINT_MODULE}.set_trace"
            is_line = isinstance(command, str)
            done = subprocess.run(command, shell=is_line, cwd=folder, env=variables, input=stdin, pass_fds=[terminal])
            return done.returncode
    finally:
        signal.signal(signal.SIGINT, before)
        os.close(terminal)
