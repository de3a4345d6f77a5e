import gc
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import ROOT

from testdriver.files.locking import locked

UNPACK = ROOT.parent / "shared" / "data" / "unpack"
NO_PUBLIC_DATA = "needs the public data: see docs/architecture.md"

# Examples call `python3` and `testdriver`, whether or not the virtual environment was activated.
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
# A background job starts with SIGINT ignored, and would pass that on to the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# By default, Python looks for garbage after every 700 new objects.
gc.set_threshold(50_000)


def pytest_collection_finish():
    """Each full collection would else walk all modules and test items again."""
    gc.freeze()


@pytest.fixture
def tmp_path(request, tmp_path_factory):
    """pytest's own lists all earlier folders to number the next, which costs more than most tests do."""
    return Path(tempfile.mkdtemp(prefix=request.node.originalname[:24], dir=tmp_path_factory.getbasetemp()))


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test starts in an empty folder, and sees none of the caller's settings."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("TEP_") or name in ("GITHUB_STEP_SUMMARY", "WS_FAILURE_MODEL", "FORCE_COLOR"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def shared_data(tmp_path_factory, worker_id):
    """The public test data, unpacked once for all workers. TESTDRIVER_SHARED_DATA names a ready copy."""
    if ready := os.environ.get("TESTDRIVER_SHARED_DATA"):
        return ROOT / ready
    if not UNPACK.exists():
        pytest.skip(NO_PUBLIC_DATA)
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "shared-data"
    with locked(folder.with_suffix(".lock")):
        if not folder.exists():
            subprocess.run([UNPACK, folder], check=True, stdout=subprocess.DEVNULL)
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip_in_ci((yield))


def _refuse_skip_in_ci(report):
    # The public data is the one thing that CI cannot install.
    if report.skipped and os.environ.get("CI") and NO_PUBLIC_DATA not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"a skip is a failure in CI: {report.longrepr}"
    return report
