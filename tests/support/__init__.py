"""What the tests share: the real command line, suites on disk, and toolchain checks."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest
from click.testing import CliRunner

from testdriver.cli import main
from testdriver.core.exactjson import dumps
from testdriver.record.reader import Record

ROOT = Path(__file__).resolve().parents[2]
TESTDRIVER = [sys.executable, "-m", "testdriver"]


def cli(*arguments, cwd=None, env=None, stdin=None, timeout=300):
    """Runs the real command; by default in the test's own temporary folder."""
    done = subprocess.run(
        [*TESTDRIVER, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        stdin=subprocess.DEVNULL if stdin is None else None,
        capture_output=True,
        encoding="utf-8",
        # On Windows, text for people is in the system's code page.
        errors="replace" if psutil.WINDOWS else "strict",
        timeout=timeout,
    )
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return done


def cli_here(*arguments, env=None):
    """Like `cli`, but in this process, which saves the start of Python and the imports. Executors are still real.

    It is not for tests of signals, of the streams themselves, or of what one command leaves in memory for the next.
    """
    words, on_sigterm = ["testdriver", *map(str, arguments)], signal.getsignal(signal.SIGTERM)
    with CliRunner().isolation(env=env) as (stdout, stderr, _), patch.object(sys, "argv", words):
        try:
            main.run_guarded(lambda: main.invoke(main.cli, "testdriver"))
        except SystemExit as leaving:
            status = leaving.code
        finally:
            signal.signal(signal.SIGTERM, on_sigterm)
        sys.stderr.flush()
        done = subprocess.CompletedProcess(words, status, stdout.getvalue().decode(), stderr.getvalue().decode())
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return done


def results_of(run):
    """What `testdriver results` prints."""
    return [json.loads(dumps(result.as_json())) for result in Record(Path(run)).results()]


def outcomes_of(run):
    results = results_of(run)
    outcomes = {result["label"]: result["outcome"] for result in results}
    assert len(outcomes) == len(results)
    return outcomes


def write_suite(path, tests):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(test) + "\n" for test in tests))
    return path


def needs(*programs):
    """Skips for a missing toolchain. In CI, conftest.py turns any skip into a failure."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


def is_running(pid):
    try:
        return psutil.pid_exists(int(pid)) and (psutil.WINDOWS or psutil.Process(int(pid)).status() != "zombie")
    except psutil.NoSuchProcess:
        return False
