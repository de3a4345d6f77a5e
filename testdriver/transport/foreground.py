"""Runs a process in the foreground, where a debugger in it can use our terminal."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from testdriver.transport.system import system

# Where the test takes up the child's stdin, this lets `breakpoint()` read its commands from ours.
_BREAKPOINT_MODULE = "testdriver_breakpoint"
_BREAKPOINT_SOURCE = """
import pdb, sys

commands = open({terminal!r})

def set_trace():
    pdb.Pdb(stdin=commands, stdout=sys.stderr).set_trace(sys._getframe(1))
"""


def run_in_foreground(
    command: str | Sequence[str], folder: Path | None, environment: Mapping[str, str], stdin: bytes | None
) -> int:
    """Returns the exit status, however long that takes. With `stdin` None, the process reads our own."""
    variables = dict(environment)
    # Ctrl-C is the child's to deal with. A handler, unlike SIG_IGN, is not inherited.
    before = signal.signal(signal.SIGINT, lambda number, frame: None)
    try:
        with tempfile.TemporaryDirectory(prefix="testdriver-") as scratch, system.lent_terminal() as (terminal, lend):
            if stdin is not None:
                Path(scratch, f"{_BREAKPOINT_MODULE}.py").write_text(
                    _BREAKPOINT_SOURCE.format(terminal=terminal), "utf-8"
                )
                search_path = {**os.environ, **environment}.get("PYTHONPATH")
                variables["PYTHONPATH"] = os.pathsep.join(filter(None, [search_path, scratch]))
                variables["PYTHONBREAKPOINT"] = f"{_BREAKPOINT_MODULE}.set_trace"
            return subprocess.run(**system.launch_options(command, folder, variables), input=stdin, **lend).returncode
    finally:
        signal.signal(signal.SIGINT, before)
