"""Runs the real command, and kills it at an exact moment."""

import os
import signal
import subprocess
import sys

_KILLER = """
import os, sys
from testdriver.cli.main import main

name = sys.argv.pop(1)

def kill(event, details):
    if event == "open" and str(details[0]).endswith(name):
        os.kill(os.getpid(), 9)

sys.addaudithook(kill)
main()
"""


def kill_on_opening(file, *arguments, env=None):
    """The driver gets SIGKILL as it opens a file whose name ends in `file`."""
    done = subprocess.run(
        [sys.executable, "-c", _KILLER, file, *map(str, arguments)],
        env=os.environ | (env or {}),
        stdout=subprocess.DEVNULL,
        timeout=120,
    )
    assert done.returncode == -signal.SIGKILL
