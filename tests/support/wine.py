"""Runs the Windows Python that .ci/setup.d/windows.sh installs, under Wine."""

import os
import shutil
import subprocess
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

import psutil
import pytest

from support import ROOT
from support.executors import TOOLS

_FOLDER = TOOLS / "windows"
_PYTHON = _FOLDER / "python"
# Debian's Wine has no preloader. With random addresses, a new process now and then has its heap where Wine must map
# Windows' shared page, and then it cannot start.
_WINE = ["setarch", "--addr-no-randomize", "wine"]

needs_wine = pytest.mark.skipif(
    not (shutil.which("wine") and (_FOLDER / "prefix" / "made").exists()), reason=f"needs wine and {_FOLDER}"
)


def _variables():
    programs = (_PYTHON, _PYTHON / "Scripts", _PYTHON / "Library" / "bin")
    return os.environ | {
        "WINEPREFIX": str(_FOLDER / "prefix"),
        "WINEDEBUG": "-all",
        "WINEPATH": ";".join(f"Z:{folder}" for folder in programs),
        "LC_ALL": "C.UTF-8",
        "PYTHONPATH": f"Z:{ROOT}",
        # Apart from ours, since compiled tests hold the paths of their system.
        "PYTHONPYCACHEPREFIX": f"Z:{_FOLDER / 'pycache'}",
        "PYTHONDONTWRITEBYTECODE": "",
    }


def start_python(*arguments, cwd=None):
    """A process whose stdout has all its output."""
    # Wine's services would hold the pipe open, so they start first. They leave by themselves, after 15 idle seconds.
    for boot in (["wineserver", "--persistent=15"], [*_WINE, "cmd", "/c", "exit"]):
        subprocess.run(boot, env=_variables(), stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
    command = [*_WINE, _PYTHON / "python.exe", *map(str, arguments)]
    text = {"encoding": "cp1252", "errors": "replace"}
    return subprocess.Popen(command, cwd=cwd, env=_variables(), stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, **text)


def run_python(*arguments, cwd=None):
    """The exit status and the output."""
    with start_python(*arguments, cwd=cwd) as process:
        try:
            output = process.communicate()[0]
        finally:
            process.kill()
    return process.returncode, output


def processes_in(folder):
    """The Windows programs whose working folder is `folder`, as Linux sees them."""
    found = psutil.process_iter(["name", "cwd"])
    return [p for p in found if p.info["name"] == "python.exe" and p.info["cwd"] == str(Path(folder).resolve())]
